"""What `grounded` is told of a view besides its text. None of it may depend on which name a node has."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from cpa.core.environment import Extension
from cpa.core.events import Message
from cpa.core.tasks import Edge, Task
from cpa.core.view import View, node_names
from cpa.environments.extensions.features import Features, one_hot

Row = Sequence[float]


class Act(NamedTuple):
    """A move, or a part of one. It is read as a clause is, with its `kind` in place of words."""

    names: tuple[str, ...]
    kind: Row  # Flags or shares, from 0 to 1.


class AllowedSet(NamedTuple):
    """One answer to OMK or PMK that the game's rules allow."""

    edges: Collection[Edge]
    features: Row


class Grounding(Extension):
    """By default it knows what `Features` says of the known edges, and each move's name and arguments."""

    node_width = 0
    sight_width = 0
    set_width = 0

    @property
    def edge_width(self) -> int:
        return Features.of(self.environment).edge_width

    @property
    def act_width(self) -> int:
        return len(self.environment.moves)

    def edges(self, part: Any, edges: Sequence[Edge]) -> Sequence[Row]:
        """What the player sees of each of these, which are the known edges and the candidates."""
        known = Features.of(self.environment).graph(part).edges
        nothing = [0.0] * self.edge_width
        return [known.get(edge, nothing) for edge in edges]

    def nodes(self, view: View) -> Sequence[Row]:
        """In the order of `node_names`."""
        return [()] * len(node_names(view.plan))

    def sights(self, view: View) -> Sequence[Row]:
        """What the video shows of each node."""
        return [()] * len(node_names(view.plan))

    def acts(self, said: Message, following: Message | None, leaked_args: bool) -> list[Act]:
        """Of a message that has a move."""
        assert said.move
        return [Act(tuple(filter(None, said.move.args)), one_hot(said.move.name, self.environment.moves))]

    def allowed_sets(self, view: View, task: Task, leaked_args: bool) -> Sequence[AllowedSet] | None:
        """None if any set of candidates may be the answer."""
        return None
