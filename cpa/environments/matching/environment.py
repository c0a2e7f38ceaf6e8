"""Reviewer matching as an environment."""

import random
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property, lru_cache
from operator import attrgetter
from pathlib import Path
from types import MappingProxyType
from typing import Any

from cpa.core.drawing import Colour, Matrix, MatrixCell
from cpa.core.encoding import Encoding
from cpa.core.environment import Environment, Measure
from cpa.core.events import Message, Move
from cpa.core.game import target_edges
from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import Edge, Task
from cpa.environments.matching.assignment import proposed_in_order
from cpa.environments.matching.features import MatchingFeatures
from cpa.environments.matching.game import MatchingGame
from cpa.environments.matching.grounding import MatchingGrounding
from cpa.environments.matching.play.rules import MatchingPlay
from cpa.environments.matching.prompts import MatchingPrompts
from cpa.environments.matching.rules import RULES, cells_named
from cpa.environments.matching.vocabulary import ANSWERS, PAPERS, PROPOSE, REVIEWERS

# The ids of the games that our models and the reader of the chat were designed on.
DESIGN_GAMES = frozenset(Path(__file__).with_name("design_games.txt").read_text(encoding="utf-8").split())
_SEEN_BY = {(True, True): "both players", (True, False): "player 1 alone", (False, True): "player 2 alone"}
_SHORT_MESSAGE = 120  # Letters.


@lru_cache(maxsize=4096)
def _named_cells(game: MatchingGame) -> frozenset[Edge]:
    return frozenset(cell for said in game.utterances for cell in cells_named(said.text, game.reviewers))


def _proposals(game: MatchingGame) -> int:
    return sum(said.move is not None and said.move.name == PROPOSE for said in game.utterances)


def _cell(game: MatchingGame, cell: Edge, player: int | None) -> MatrixCell:
    value, seeing = game.values[cell], (game.sees(1, cell), game.sees(2, cell))
    about = f"worth {value}, and seen by {_SEEN_BY.get(seeing, 'neither player')}"
    if player is None:
        return MatrixCell(value, any(seeing), about)
    if game.sees(player, cell):
        about += f" (player {player}'s screen showed {int(value * game.scales[player - 1])})"
    return MatrixCell(value, game.sees(player, cell), about)


class Matching(Environment[MatchingGame]):
    name = "matching"
    names = (*REVIEWERS, *PAPERS)
    tasks = (Task.KNOWLEDGE, Task.OMK, Task.PMK)
    answers = MappingProxyType({Task.KNOWLEDGE: ANSWERS})
    modalities = MappingProxyType({"D": "chat text", "M": "proposals"})
    rules = RULES
    measures = (Measure("amount of chat", "words", attrgetter("words")), Measure("proposals", "made", _proposals))
    prompts = MatchingPrompts()
    has_plan_quality = True
    folds = 5
    play = MatchingPlay

    introduction = (
        "In **DialOp**, two players give each of eight reviewers one of eight papers. Each sees part of a table of "
        "affinities, and they chat to find the best assignment. Its cells are the edges of their plan."
    )
    edges_note = (
        "The players give each reviewer (row) one paper (column). An edge is a cell, and its number is how well they "
        "fit. A player lacks a cell of the best plan if only the partner sees it."
    )
    timeline_note = "On the slider a dot is a message, a star a proposal, and a diamond the Knowledge questions."
    scores_note = (
        "Proposals are the assignments that the players put forward, so they hold the players' own answer. "
        "A rule that reads no chat shows what a player's own cells give away."
    )
    moves_caution = "give away the players' own solution"
    questions_note = (
        "Nobody was asked these questions: what each player saw gives the answers, so the players have no score."
    )
    key_move = PROPOSE

    @cached_property
    def features(self) -> MatchingFeatures:
        return MatchingFeatures(self.names)

    @cached_property
    def grounding(self) -> MatchingGrounding:
        return MatchingGrounding(self.features, self.moves)

    def redraw(self, game: MatchingGame, named: Set[Edge], rng: random.Random) -> MatchingGame:
        """The cells that nobody named change places, each with its value and who sees it.

        People name their best cells, so the rest are lower than fresh ones would be.
        """
        others = [cell for cell in game.values if cell not in named]
        dealt = dict(zip(others, rng.sample(others, len(others)), strict=True))
        origins = {cell: dealt.get(cell, cell) for cell in game.values}
        first, second = (frozenset(cell for cell, origin in origins.items() if origin in seen) for seen in game.seen)
        return replace(game, table=tuple(map(game.values.__getitem__, origins.values())), seen=(first, second))

    def encoding(self, games: Sequence[MatchingGame]) -> Encoding:
        from cpa.environments.matching.play.encoding import MatchingEncoding  # It loads NumPy.

        return MatchingEncoding()

    def draw(self, game: MatchingGame, player: int | None) -> Matrix:
        return Matrix(game.reviewers, PAPERS, {cell: _cell(game, cell, player) for cell in game.values})

    def check_plan(self, edges: Sequence[Edge]) -> None:
        ends = [name for edge in edges for name in edge]
        if len(set(ends)) < len(ends):
            raise ValueError("gave a reviewer or a paper twice. Each may be in one pair only")

    def spoken(self, name: str) -> str:
        return name.lower() if name in ANSWERS else name

    def move_text(self, move: Move) -> str:
        if move.name != PROPOSE:
            return f"{move.name} the proposal"
        cells = proposed_in_order(move)
        return f"{move.name} " + ", ".join(f"{reviewer.split()[0]} → {paper}" for reviewer, paper in cells)

    def colour(self, name: str) -> Colour:
        return (0, 158, 115) if name not in PAPERS else (204, 121, 167)

    def note(self, name: str, digest: str, game_ids: Collection[str]) -> str:
        origin = "DialOp (Lin et al. 2023): people's chat, with exactly known best plans."
        if designed_on := len(DESIGN_GAMES.intersection(game_ids)):
            share = "these" if designed_on == len(game_ids) else f"{designed_on} of these"
            return f"{origin} Listener and our network were designed on {share} games."
        return "Reviewer matching, as in DialOp (Lin et al. 2023). Nothing here was designed on these games."

    def lacks(self, game: MatchingGame, player: int) -> str:
        return f"{len(game.missing_edges(player))} of the plan's {len(game.plan_edges)} cells"

    def summary(self, game: MatchingGame) -> dict[str, Any]:
        quality = game.players_quality
        return {
            "messages": game.duration - 1,
            "words": game.words,
            "proposals": _proposals(game),
            "plan_cells": len(game.plan_edges),
            "players_quality": None if quality is None else round(quality, 1),
        }

    def details(self, game: MatchingGame) -> dict[str, Any]:
        return super().details(game) | {
            "reviewers": game.reviewers,
            "papers": PAPERS,
            "table": [[game.values[reviewer, paper] for paper in PAPERS] for reviewer in game.reviewers],
            "seen": {f"player{player}": list(game.part(player).cells) for player in PLAYERS},
            "scales": {f"player{player}": game.part(player).scale for player in PLAYERS},
            "best_total": game.best_total,
            "players_quality": game.players_quality,
        }

    def exchange(self, game: MatchingGame, player: int) -> list[Message]:
        """A short message that puts forward a cell which the player lacks, after their question if there is one."""
        chat = {said.second: said for said in game.messages if said.text and len(said.text) <= _SHORT_MESSAGE}
        for second, said in chat.items():
            lacked = [cell for cell in cells_named(said.text, game.reviewers) if cell in game.missing_edges(player)]
            if said.speaker != player and lacked:
                before = chat.get(second - 1)
                is_asked = before and before.speaker == player and "?" in before.text and {*before.names} & {*lacked[0]}
                return [before, said] if before and is_asked else [said]
        return []

    def view_slices(self, game: MatchingGame, player: int, task: Task) -> Mapping[str, str | None]:
        target = target_edges(game, player, task)
        if not target:
            return {"cells to find": "none"}
        named = len(target & _named_cells(game))
        return {"cells to find": "all named" if named == len(target) else "some named" if named else "never named"}

    def question_slices(self, game: MatchingGame, player: int, task: Task) -> Sequence[Mapping[str, str]]:
        return [
            {
                "true answer": "yes" if game.sees(partner_of(player), question.subjects) else "no",
                "the cell": "named" if question.subjects in _named_cells(game) else "never named",
            }
            for question in game.questions(player)
        ]

    def edge_facts(self, game: MatchingGame, edge: Edge) -> Mapping[str, object]:
        return {"value": game.values[edge], "in_plan": edge in game.plan_edges, "named": edge in _named_cells(game)}


MATCHING = Matching()
