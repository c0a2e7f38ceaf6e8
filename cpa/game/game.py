"""A whole game, and the part of it that one player has."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from cpa.game.events import Question, QuestionPair, Utterance, Video
from cpa.game.plan import Edge, Plan
from cpa.game.vocabulary import PLAYERS, partner_of


@dataclass(frozen=True)
class View:
    """All that a predictor may see. It holds no hidden recipe and no answer."""

    game: str
    player: int
    duration: int
    plan: Plan
    utterances: tuple[Utterance, ...]
    questions: tuple[Question, ...]
    video: Video | None

    def step(self, second: int) -> int:
        """The place of an event on the timeline: early and late chat counts from the first and last second."""
        return min(max(second, 0), self.duration - 1)

    def until(self, second: int) -> "View":
        """The view as it stood at the end of `second`."""
        return replace(
            self,
            duration=self.step(second) + 1,
            utterances=tuple(u for u in self.utterances if self.step(u.second) <= self.step(second)),
            questions=tuple(q for q in self.questions if self.step(q.second) <= self.step(second)),
        )


@dataclass(frozen=True)
class Game:
    id: str
    start: int  # Seconds from midnight.
    duration: int
    plan: Plan
    hidden: tuple[frozenset[str], frozenset[str]]  # The products whose recipe each player lacks.
    utterances: tuple[Utterance, ...]
    pairs: tuple[QuestionPair, ...]
    swapped: bool = False  # Account 2 is player 1.
    unpaired_records: int = 0
    videos: Mapping[str, Video] = field(default_factory=dict, compare=False)  # player1, player2, third

    def account(self, player: int) -> int:
        return partner_of(player) if self.swapped else player

    def missing_edges(self, player: int) -> frozenset[Edge]:
        return frozenset(edge for edge in self.plan.edges if edge[1] in self.hidden[player - 1])

    def pairs_met_by(self, player: int) -> list[QuestionPair]:
        return sorted(self.pairs, key=lambda pair: pair.record(partner_of(player)).second)

    def view(self, player: int) -> View:
        return self._views[player]

    @cached_property
    def _views(self) -> dict[int, View]:
        return {player: self._view(player) for player in PLAYERS}

    def _view(self, player: int) -> View:
        questions = tuple(
            Question(pair.record(partner_of(player)).second, pair.subjects, pair.record(player).forms)
            for pair in self.pairs_met_by(player)
        )
        plan = self.plan.hiding(self.hidden[player - 1])
        video = self.videos.get(f"player{player}")
        return View(self.id, player, self.duration, plan, self.utterances, questions, video)


def views_of(games: Iterable[Game]) -> list[View]:
    return [game.view(player) for game in games for player in PLAYERS]
