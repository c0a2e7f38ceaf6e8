"""What the claims in the chat say about the recipes that the player lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum
from math import log
from typing import NamedTuple

import numpy as np

from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.possible_recipes import Ingredients, Stated
from cpa.predictors.listener.crafting.chat.claims import Claim, Kind, Reading, standing
from cpa.predictors.listener.crafting.roles import Role, by_role
from cpa.predictors.listener.logit import Weight

_NEAR = 2  # Messages that name materials, before or after, within which a name is taken as the topic.


class Sign(StrEnum):
    """One kind of evidence for a recipe. The values, with a `Role` for {}, name the weights in explanations."""

    GAVE = "{} gave this recipe"
    ANSWERED = "{} gave these ingredients when the product was the topic"
    CONFIRMED = "{} confirmed this recipe"
    GUESSED = "{} asked whether this is the recipe"
    DENIED = "{} denied this recipe"
    TOOK_BACK = "{} gave this recipe and took it back"
    GAVE_LAST = "it is the last recipe that {} gave for the product"
    SINGLED_OUT = "{} picked these ingredients out of all the materials"
    GAVE_INGREDIENT = "{} gave one of these ingredients for the product"
    OTHER_ROLES = "{} named the product and these ingredients, in other roles"
    TOGETHER = "{} named these ingredients together"
    TOGETHER_NEAR_TOPIC = "{} named these ingredients together, next to talk of the product"
    NEAR_PRODUCT = "{} named an ingredient and the product close together"


# For the partner, who knows these recipes, and for the player, who does not.
_WEIGHTS = {
    Sign.GAVE: (Weight(5.0, least=4.0), Weight(1.0, least=0)),
    Sign.ANSWERED: (Weight(4.0, least=3.0), Weight(1.0, least=0)),
    Sign.CONFIRMED: (Weight(4.0, least=3.0), Weight(0.0, least=0)),
    Sign.GUESSED: (Weight(2.0, least=0), Weight(0.5, least=0)),
    Sign.DENIED: (Weight(-5.0, most=-4.0), Weight(-3.0, most=-2.0)),
    Sign.TOOK_BACK: (Weight(-1.5, most=-1.0), Weight(-0.5, most=0)),
    Sign.GAVE_LAST: (Weight(2.0, least=1.0), Weight(0.5, least=0)),
    Sign.SINGLED_OUT: (Weight(1.0, least=0.5), Weight(0.0, least=0)),
    Sign.GAVE_INGREDIENT: (Weight(1.0, least=0.5), Weight(0.3, least=0)),
    Sign.OTHER_ROLES: (Weight(1.0), Weight(0.5)),
    Sign.TOGETHER: (Weight(1.5), Weight(1.0)),
    Sign.TOGETHER_NEAR_TOPIC: (Weight(1.5), Weight(0.5)),
    Sign.NEAR_PRODUCT: (Weight(0.2), Weight(0.1)),
}
_SIGN_OF = {Kind.CONFIRMS: Sign.CONFIRMED, Kind.CHECKS: Sign.GUESSED, Kind.DENIES: Sign.DENIED}
_TELLING = (Kind.ASSERTS, Kind.CONFIRMS)
_REFUTES: dict[Kind, tuple[Kind, ...]] = {
    Kind.DENIES: (*_TELLING, Kind.CHECKS),
    **dict.fromkeys(_TELLING, (Kind.DENIES, Kind.WITHDRAWS)),
}


def weights(*, by_speaker: bool) -> dict[str, Weight]:
    return by_role({sign.value: pair for sign, pair in _WEIGHTS.items()}, by_speaker=by_speaker)


class _Piece(NamedTuple):
    """One piece of evidence."""

    sign: Sign
    role: Role
    parts: Ingredients
    is_whole: bool = True  # It is about the recipe with just these parts. Otherwise about all that have them.
    strength: float = 1.0


def stated(plan: Plan, readings: Sequence[Reading]) -> Stated:
    """What was given for a product comes after what was given for nothing in particular."""
    claims = [claim for claim in standing(readings) if claim.parts and claim.kind in (*_TELLING, Kind.CHECKS)]
    given: dict[str, list[Ingredients]] = defaultdict(list)
    for claim in claims:
        if claim.product in plan.hidden:
            given[str(claim.product)].append(frozenset(claim.parts))
    loose = [frozenset(claim.parts) for claim in claims if not claim.product and not _is_known(plan, claim)]
    return {product: [*loose, *given[product]] if given[product] else [*loose, frozenset()] for product in plan.hidden}


def _is_known(plan: Plan, claim: Claim) -> bool:
    """Whether a recipe that the player knows explains it."""
    named = set(claim.names)
    if claim.product in plan.recipes:
        return named <= {claim.product, *plan.recipes[claim.product]}
    return not claim.product and any(named == set(parts) for parts in plan.recipes.values())


class RecipeEvidence:
    def __init__(self, plan: Plan, readings: Sequence[Reading], player: int | None, names: Sequence[str]) -> None:
        """With no `player`, all speakers count alike. `names` are those of the weights."""
        self.plan = plan
        self.player = player
        self.column_of = {name: column for column, name in enumerate(names)}
        self.place_of = {material: place for place, material in enumerate(plan.materials)}
        self.claims = [claim for claim in standing(readings) if claim.parts and not _is_known(plan, claim)]
        self.naming = [(place, reading) for place, reading in enumerate(readings) if reading.named]

    def _near_talk_of(self, product: str) -> set[int]:
        """The places of the messages that have one about the product among their neighbours."""
        near = set()
        for number, (_, reading) in enumerate(self.naming):
            is_open = not any(len(claim.parts) > 1 for claim in reading.claims)
            if is_open and (reading.product == product or reading.named == (product,)):
                near |= {place for place, _ in self.naming[max(number - _NEAR, 0) : number + 1 + _NEAR]}
        return near

    def _unrefuted(self, product: str) -> list[Claim]:
        """The claims on the product. Of a recipe that was both given and denied, the later word counts."""
        kept: list[Claim] = []
        for claim in self.claims:
            if claim.product != product:
                continue
            has_authority = Role.of(claim.speaker, self.player) is not Role.PLAYER
            refuted = _REFUTES.get(claim.kind, ())
            kept = [
                earlier
                for earlier in kept
                if not (earlier.kind in refuted and set(earlier.parts) == set(claim.parts))
                or not (has_authority or earlier.speaker == claim.speaker)
            ]
            kept.append(claim)
        return kept

    def _claimed(self, product: str) -> Iterator[_Piece]:
        last_given: dict[Role, Ingredients] = {}
        for claim in self._unrefuted(product):
            role, parts = Role.of(claim.speaker, self.player), frozenset(claim.parts)
            if claim.kind is Kind.WITHDRAWS:
                if any(earlier.kind in _TELLING for earlier in claim.replaces):
                    yield _Piece(Sign.TOOK_BACK, role, parts)
                continue
            sign = _SIGN_OF.get(claim.kind, Sign.ANSWERED if claim.is_implied else Sign.GAVE)
            if claim.kind is Kind.DENIES:
                yield _Piece(sign, role, parts, is_whole=len(parts) > 1)
                continue
            if claim.kind in _TELLING:
                yield from (_Piece(Sign.GAVE_INGREDIENT, role, frozenset([part]), False) for part in parts)
            # One ingredient is far more often the start of a recipe than the whole of it.
            if len(parts) > 1 or set(map(len, self.plan.recipes.values())) & {1}:
                yield _Piece(sign, role, parts)
                last_given |= {role: parts} if claim.kind in _TELLING else {}
        for role, parts in last_given.items():
            yield _Piece(Sign.GAVE_LAST, role, parts)
            if not self.plan.has_mindcraft_rules:
                # A long recipe in a large plan is unlikely beforehand, and just as unlikely to be named by chance.
                yield _Piece(Sign.SINGLED_OUT, role, parts, strength=len(parts) * log(len(self.plan.nodes)))

    def _hinted(self, product: str) -> Iterator[_Piece]:
        near = self._near_talk_of(product)
        for claim in self.claims:
            role = Role.of(claim.speaker, self.player)
            if claim.product == product or claim.kind not in (*_TELLING, Kind.CHECKS):
                continue
            if product in claim.names:
                yield _Piece(Sign.OTHER_ROLES, role, frozenset(claim.names) - {product})
            elif not claim.product or (claim.is_implied and claim.kind is not Kind.CONFIRMS):
                yield _Piece(Sign.TOGETHER, role, frozenset(claim.parts))
                if claim.place in near and not claim.product:
                    yield _Piece(Sign.TOGETHER_NEAR_TOPIC, role, frozenset(claim.parts))
        for place, reading in self.naming:
            if not reading.claims and (product in reading.named or (place in near and len(reading.named) == 1)):
                role = Role.of(reading.speaker, self.player)
                others = (name for name in reading.named if name != product)
                yield from (_Piece(Sign.NEAR_PRODUCT, role, frozenset([name]), False) for name in others)

    def of(self, product: str, takes: np.ndarray) -> np.ndarray:
        """Log counts by recipe and sign. `takes` marks each recipe's ingredients."""
        sizes = takes.sum(1)
        evidence = np.zeros((len(takes), len(self.column_of)))
        for piece, count in Counter([*self._claimed(product), *self._hinted(product)]).items():
            applies = takes[:, [self.place_of[part] for part in piece.parts]].all(1)
            if piece.is_whole:
                applies &= sizes == len(piece.parts)
            evidence[applies, self.column_of[piece.sign.format(piece.role)]] += piece.strength * np.log2(1 + count)
        return evidence
