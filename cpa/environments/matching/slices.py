"""The slices of reviewer matching."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import attrgetter

from cpa.core.game import target_edges
from cpa.core.players import partner_of
from cpa.core.tasks import Edge, Task
from cpa.environments.extensions.slicing import Measure, Slicing
from cpa.environments.matching.game import MatchingGame
from cpa.environments.matching.rules import cells_named
from cpa.environments.matching.vocabulary import PROPOSE


@lru_cache(maxsize=4096)
def _named_cells(game: MatchingGame) -> frozenset[Edge]:
    return frozenset(cell for said in game.utterances for cell in cells_named(said.text, game.reviewers))


def count_proposals(game: MatchingGame) -> int:
    return sum(said.move is not None and said.move.name == PROPOSE for said in game.utterances)


class MatchingSlicing(Slicing):
    measures = (Measure("amount of chat", "words", attrgetter("words")), Measure("proposals", "made", count_proposals))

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
