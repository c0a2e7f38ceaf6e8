"""A game of reviewer matching: the whole table, what each player saw, and what they said and proposed."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cpa.core.events import Answer, Question, Utterance
from cpa.core.game import Game
from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import Edge, Task
from cpa.environments.matching.assignment import best_total, in_every_best, proposed
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import ACCEPT, LINE_BREAK, NO, PROPOSE, REVIEWERS, YES, Reviewers, grid_of


def count_words(chat: Iterable[Utterance]) -> int:
    return sum(len(said.text.replace(LINE_BREAK, " ").split()) for said in chat)


@dataclass(frozen=True)
class MatchingGame(Game):
    id: str
    duration: int
    table: tuple[int, ...]  # Row by row.
    seen: tuple[frozenset[Edge], frozenset[Edge]]  # By player 1, and by player 2.
    scales: tuple[float, float]
    utterances: tuple[Utterance, ...]  # A proposal or a response has the number of the message before it.
    simulated: bool = False  # Agents played it.
    reviewers: Reviewers = REVIEWERS
    guesses: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())  # Each player's answers to their `questions`, if asked.

    @cached_property
    def values(self) -> dict[Edge, int]:
        return dict(zip(grid_of(self.reviewers), self.table, strict=True))

    @property
    def words(self) -> int:
        return count_words(self.utterances)

    def sees(self, player: int, cell: Edge) -> bool:
        return cell in self.seen[player - 1]

    def part(self, player: int) -> Table:
        return self._parts[player]

    @cached_property
    def _parts(self) -> dict[int, Table]:
        return {
            player: Table(
                tuple(value if cell in seen else None for cell, value in self.values.items()), scale, self.reviewers
            )
            for player, seen, scale in zip(PLAYERS, self.seen, self.scales, strict=True)
        }

    @cached_property
    def plan_edges(self) -> frozenset[Edge]:
        return in_every_best(self.values)

    def missing_edges(self, player: int) -> frozenset[Edge]:
        return self.plan_edges & (self.seen[partner_of(player) - 1] - self.seen[player - 1])

    def content(self) -> list[Any]:
        rows = dict(zip(self.reviewers, REVIEWERS, strict=True))  # A row goes by its usual name here.
        return [
            self.id,
            self.table,
            [sorted((rows[reviewer], paper) for reviewer, paper in seen) for seen in self.seen],
            [round(scale, 6) for scale in self.scales],  # Tools that save JSON keep different numbers of digits.
            [[u.second, u.speaker, u.text, u.move and [u.move.name, *u.move.args]] for u in self.utterances],
        ]

    def further_answers(self) -> list[Any]:
        return [] if self.reviewers == REVIEWERS else [self.reviewers]

    def questions(self, player: int) -> tuple[Question, ...]:
        return tuple(Question(self.duration - 1, cell, ("partner",)) for cell in self.part(player).highest)

    def answers(self, task: Task) -> list[Answer]:
        """Nobody was asked: what a player sees gives the answer exactly."""
        return [
            Answer(
                self.duration - 1,
                player,
                f"Do you see {' → '.join(cell)}",
                YES if self.sees(player, cell) else NO,
                place,
            )
            for player in PLAYERS
            for place, cell in enumerate(self.part(partner_of(player)).highest)
        ]

    def paired_answers(self, task: Task) -> list[tuple[str, str]]:
        return [
            (YES if self.sees(partner_of(player), cell) else NO, guess)
            for player in PLAYERS
            for cell, guess in zip(self.part(player).highest, self.guesses[player - 1], strict=False)
        ]

    @cached_property
    def best_total(self) -> float:
        return best_total(self.values)

    def plan_quality(self, chosen: Set[Edge]) -> float:
        return 100 * sum(self.values[cell] for cell in chosen) / self.best_total if self.best_total else 100.0

    @cached_property
    def agreed(self) -> frozenset[Edge] | None:
        """The last proposal that was accepted."""
        pending = agreed = None
        for move in (said.move for said in self.utterances if said.move):
            if move.name == PROPOSE:
                pending = proposed(move)
            elif move.name == ACCEPT:
                agreed = pending
        return agreed

    @property
    def players_quality(self) -> float | None:
        return self.plan_quality(self.agreed) if self.agreed else None
