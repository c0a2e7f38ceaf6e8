"""A view as numbers, for a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cpa.core.environment import Extension
from cpa.core.events import Message, Question
from cpa.core.players import PLAYERS
from cpa.core.tasks import Edge, Task
from cpa.core.view import Part, node_names


def one_hot(value: object, names: Sequence[object]) -> list[float]:
    return [float(value == name) for name in names]


@dataclass(frozen=True)
class PlanGraph:
    nodes: dict[str, list[float]]  # The features of each, in the order of `node_names`.
    edges: dict[Edge, list[float]]


class Features(Extension):
    """By default a node is known by its name, a question by its two subjects, and a move by its speaker."""

    edge_width = 1
    move_width = len(PLAYERS)

    @property
    def names(self) -> Sequence[str]:
        return self.environment.names

    @property
    def asks_at_the_end(self) -> bool:
        """Whether all ToM questions come after the last message."""
        return not self.environment.has_clock

    @property
    def node_width(self) -> int:
        return len(self.names)

    @property
    def question_width(self) -> int:
        return len(PLAYERS) + 2 * len(self.names)

    def graph(self, part: Any) -> PlanGraph:
        shown: Part = part
        return PlanGraph(
            {name: one_hot(name, self.names) for name in node_names(shown)},
            {edge: [1.0] for edge in sorted(shown.edges)},
        )

    def move(self, said: Message) -> list[float]:
        return one_hot(said.speaker, PLAYERS)

    def question(self, question: Question, player: int) -> list[float]:
        first, second = question.subjects
        return one_hot(player, PLAYERS) + one_hot(first, self.names) + one_hot(second, self.names)

    def question_alone(self, question: Question, task: Task) -> list[float]:
        """All that the question itself tells, for the control that sees nothing else."""
        return [float(name in question.subjects) for name in self.names]
