"""What `grounded` is told of a matching view."""

from cpa.core.events import Message
from cpa.core.grounding import Act, Grounding
from cpa.environments.matching.assignment import proposed_in_order
from cpa.environments.matching.vocabulary import PROPOSE, REJECT


class MatchingGrounding(Grounding):
    act_width = 1

    def acts(self, said: Message, following: Message | None, leaked_args: bool) -> list[Act]:
        """A proposal names each of its cells. Its kind is whether the next event rejects it."""
        assert said.move
        if said.move.name != PROPOSE:
            return []
        is_rejected = bool(following and following.move and following.move.name == REJECT)
        return [Act(cell, [is_rejected]) for cell in proposed_in_order(said.move)]
