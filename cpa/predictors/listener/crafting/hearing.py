"""What the belief needs from a way of hearing the chat."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from statistics import fmean
from typing import Generic, Protocol, TypeVar

import numpy as np

from cpa.core.events import Message
from cpa.core.view import View
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.possible_recipes import Stated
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


class Heard(Protocol):
    """One message, as the ToM tasks use it."""

    @property
    def second(self) -> int: ...
    @property
    def speaker(self) -> int | None: ...
    @property
    def named(self) -> tuple[str, ...]: ...
    @property
    def product(self) -> str | None: ...
    @property
    def asks(self) -> bool: ...
    @property
    def done(self) -> bool: ...
    @property
    def wants(self) -> bool: ...
    @property
    def may_change_belief(self) -> bool: ...


HeardT = TypeVar("HeardT", bound=Heard)


class Hearing(ABC, Generic[HeardT]):
    models_partner: bool
    # The features, by name, in the order of their columns.
    recipe_signs: Mapping[str, Weight]
    partner_signs: Mapping[str, Weight]
    plan_prior: Mapping[str, Weight]
    partner_prior: Mapping[str, Weight]

    @abstractmethod
    def read(self, view: View[Plan], also_asks: Callable[[Message], bool] | None) -> list[HeardT]:
        """The first n are those of the first n messages."""

    def stated(self, view: View[Plan], turns: Sequence[HeardT]) -> Stated:
        """What a shortlist of recipes must hold."""
        return {}

    @abstractmethod
    def for_recipes(self, view: View[Plan], turns: Sequence[HeardT]) -> Callable[[str, np.ndarray], np.ndarray]:
        """Gives, for a hidden product and its recipes, the evidence by recipe and sign."""

    @abstractmethod
    def for_lacking(self, view: View[Plan], turns: Sequence[HeardT]) -> dict[str, tuple[Mapping[str, int], int | None]]:
        """For each known recipe: the counts of its signs, and the second at which it was first given."""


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
