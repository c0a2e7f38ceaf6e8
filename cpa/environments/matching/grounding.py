"""What `grounded` is told of a matching view."""

from collections.abc import Sequence

from cpa.core.events import Message
from cpa.core.tasks import Edge
from cpa.environments.extensions.grounding import Act, Grounding, Row
from cpa.environments.matching.assignment import proposed_in_order
from cpa.environments.matching.features import cell_features
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import PROPOSE, REJECT


class MatchingGrounding(Grounding):
    act_width = 1

    def edges(self, part: Table, edges: Sequence[Edge]) -> list[Row]:
        unseen = [0.0] * self.edge_width
        return [cell_features(part.cells[edge]) if edge in part.cells else unseen for edge in edges]

    def acts(self, said: Message, following: Message | None, leaked_args: bool) -> list[Act]:
        """A proposal names each of its cells. Its kind is whether the next event rejects it."""
        assert said.move
        if said.move.name != PROPOSE:
            return []
        is_rejected = bool(following and following.move and following.move.name == REJECT)
        return [Act(cell, [is_rejected]) for cell in proposed_in_order(said.move)]
