"""Turns that were taken under earlier rules."""

from collections.abc import Sequence

from cpa.core.turns import Act, Turn


def todays_turns(turns: Sequence[Turn]) -> list[Turn]:
    """Under the first rules of matching, whatever followed a proposal turned it down, unless it accepted it."""

    def rejects(turn: Turn, before: Turn) -> bool:
        return before.act is Act.PROPOSE and turn.act in (Act.SAY, Act.PASS, Act.UNREADABLE)

    return [
        Turn(turn.player, Act.REJECT, turn.message) if place and rejects(turn, turns[place - 1]) else turn
        for place, turn in enumerate(turns)
    ]
