"""Who made a claim, and the weights that depend on it."""

from collections.abc import Mapping
from enum import StrEnum
from statistics import fmean

from cpa.predictors.listener.logit import Weight


class Role(StrEnum):
    """Who made a claim, as the names of weights say it."""

    PARTNER = "the partner"
    PLAYER = "you"
    SOMEONE = "someone"  # For a listener that is not told who spoke.

    @staticmethod
    def of(speaker: int | None, player: int | None) -> "Role":
        if speaker is None or player is None:
            return Role.SOMEONE
        return Role.PLAYER if speaker == player else Role.PARTNER


def by_role(pairs: Mapping[str, tuple[Weight | None, Weight | None]], *, by_speaker: bool) -> dict[str, Weight]:
    """`pairs` has each sign's weight for the partner and for the player. Someone's starts between the two."""
    weights: dict[str, Weight] = {}
    for sign, pair in pairs.items():
        if by_speaker:
            roles = zip((Role.PARTNER, Role.PLAYER), pair, strict=True)
            weights |= {sign.format(role): weight for role, weight in roles if weight}
        else:
            starts, leasts, mosts = zip(*(weight or Weight(0, 0, 0) for weight in pair), strict=True)
            weights[sign.format(Role.SOMEONE)] = Weight(fmean(starts), min(leasts), max(mosts))
    return weights
