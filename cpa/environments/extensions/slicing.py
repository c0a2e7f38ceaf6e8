"""The parts of the test games that Compare scores apart."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cpa.core.environment import Extension
from cpa.core.game import target_answers, target_edges
from cpa.core.tasks import Edge, Task


@dataclass(frozen=True)
class Measure:
    """A number for each game, by whose thirds the scores are sliced."""

    name: str
    unit: str
    of: Callable[[Any], int]


AMOUNT_OF_CHAT = Measure("amount of chat", "messages", lambda game: len(game.utterances))


class Slicing(Extension):
    measures: tuple[Measure, ...] = (AMOUNT_OF_CHAT,)

    def view_slices(self, game: Any, player: int, task: Task) -> Mapping[str, str | None]:
        """For each way to slice OMK or PMK, the slice that this view is in."""
        return {"target": "some edges" if target_edges(game, player, task) else "nothing to find"}

    def question_slices(self, game: Any, player: int, task: Task) -> Sequence[Mapping[str, str]]:
        """The same for each question of this view."""
        return [{"true answer": self.environment.spoken(answer)} for answer in target_answers(game, player, task)]

    def edge_facts(self, game: Any, edge: Edge) -> Mapping[str, object]:
        """Further columns in the table of all edges."""
        return {}
