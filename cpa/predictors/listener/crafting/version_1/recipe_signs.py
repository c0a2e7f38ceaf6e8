"""Version 1's evidence for the recipes that the player lacks."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from cpa.environments.crafting.plan import Plan
from cpa.predictors.listener.crafting.version_1.turns import Turn

_NEAR = 2  # Turns that name materials, before or after, within which a name is taken as the topic.


class Speaker(StrEnum):
    PARTNER = "the partner"
    PLAYER = "you"


class Sign(StrEnum):
    """One kind of evidence for a recipe. The values, with a `Speaker` for {}, name the weights in explanations."""

    GAVE_IN_FULL = "{} gave this recipe in full"
    OTHER_ROLES = "{} named its three materials, in other roles"
    PAIR_AS_ANSWER = "{} named both ingredients after the product was asked for"
    PAIR_NEAR_TOPIC = "{} named both ingredients next to talk of the product"
    PAIR = "{} named both ingredients together"
    GAVE_INGREDIENT = "{} gave an ingredient for the product"
    INGREDIENT_NEAR_PRODUCT = "{} named an ingredient and the product close together"
    LAST_GIVEN = "it is the last recipe given for the product"
    DOUBTED = "it was doubted or taken back"


# The weights before training. The partner knows these recipes and the player does not, so the partner counts more.
_SIGN_WEIGHTS: dict[tuple[Sign, Speaker | None], float] = {
    (Sign.GAVE_IN_FULL, Speaker.PARTNER): 3.0,
    (Sign.GAVE_IN_FULL, Speaker.PLAYER): 1.0,
    (Sign.OTHER_ROLES, Speaker.PARTNER): 1.0,
    (Sign.OTHER_ROLES, Speaker.PLAYER): 0.5,
    (Sign.PAIR_AS_ANSWER, Speaker.PARTNER): 2.0,
    (Sign.PAIR_AS_ANSWER, Speaker.PLAYER): 0.5,
    (Sign.PAIR_NEAR_TOPIC, Speaker.PARTNER): 1.5,
    (Sign.PAIR_NEAR_TOPIC, Speaker.PLAYER): 0.5,
    (Sign.PAIR, Speaker.PARTNER): 1.5,
    (Sign.PAIR, Speaker.PLAYER): 1.0,
    (Sign.GAVE_INGREDIENT, Speaker.PARTNER): 0.5,
    (Sign.GAVE_INGREDIENT, Speaker.PLAYER): 0.3,
    (Sign.INGREDIENT_NEAR_PRODUCT, Speaker.PARTNER): 0.2,
    (Sign.INGREDIENT_NEAR_PRODUCT, Speaker.PLAYER): 0.1,
    (Sign.LAST_GIVEN, None): 1.5,
    (Sign.DOUBTED, None): -1.0,
}
_COLUMN = {key: column for column, key in enumerate(_SIGN_WEIGHTS)}
EVIDENCE = {sign.value.format(speaker): weight for (sign, speaker), weight in _SIGN_WEIGHTS.items()}


def _is_about_known(plan: Plan, turn: Turn, expecting_answer: bool) -> bool:
    """Whether a recipe that the player knows explains the turn. Two recipes may share their ingredients."""
    named = set(turn.named)
    if len(named) < 2:
        return False
    for product, ingredients in plan.recipes.items():
        whole_recipe = {product, *ingredients}
        if named == whole_recipe:
            return True
        if named == set(ingredients) and not expecting_answer:
            return True
        if turn.product == product and named <= whole_recipe:
            return True
    return False


def _is_about(turn: Turn, product: str) -> bool:
    if turn.product:
        return turn.product == product
    return turn.named == (product,)


def _is_retracted(turns: Sequence[Turn], place: int) -> bool:
    """Whether the speaker of the turn at `place` takes something back in the next two turns."""
    speaker = turns[place].speaker
    return any(later.retracts and later.speaker == speaker for later in turns[place + 1 : place + 3])


def _count_signs(plan: Plan, product: str, turns: Sequence[Turn], player: int | None) -> np.ndarray:
    """Counts by (ingredient, ingredient, sign) for one hidden product. A pair is counted in the order it was named.

    Evidence for a single ingredient fills its whole row, since it holds whatever the other ingredient is.
    """
    counts = np.zeros((len(plan.nodes), len(plan.nodes), len(EVIDENCE)))
    place_of = {material: place for place, material in enumerate(plan.materials)}
    naming_turns = [(place, turn) for place, turn in enumerate(turns) if turn.named]
    awaits_answer = False
    last_given: list[int] | None = None
    for number, (place, turn) in enumerate(naming_turns):
        speaker = Speaker.PLAYER if turn.speaker == player else Speaker.PARTNER
        if turn.asks and turn.product == product and player in (None, turn.speaker):
            awaits_answer = True
        nearby = naming_turns[max(number - _NEAR, 0) : number + 1 + _NEAR]
        is_topic = any(_is_about(other, product) for _, other in nearby if other is not turn)
        ingredients = [place_of[material] for material in turn.named if material != product]
        if _is_about_known(plan, turn, expecting_answer=awaits_answer or is_topic):
            continue

        # Evidence for each ingredient alone.
        names_product = product in turn.named
        if turn.product == product:
            counts[ingredients, :, _COLUMN[Sign.GAVE_INGREDIENT, speaker]] += 1
        elif names_product or (is_topic and len(set(turn.named)) == 1):
            counts[ingredients, :, _COLUMN[Sign.INGREDIENT_NEAR_PRODUCT, speaker]] += 1

        # Evidence for the pair.
        if len(ingredients) != 2:
            continue
        first, second = ingredients
        gives_recipe = False
        if names_product:
            # A mined material has no recipe, so a turn that has it as the product was misread.
            gives_recipe = turn.product in (product, None) or turn.product in plan.mined
            sign = Sign.GAVE_IN_FULL if gives_recipe else Sign.OTHER_ROLES
            counts[first, second, _COLUMN[sign, speaker]] += 1
        elif turn.product not in plan.hidden:
            counts[first, second, _COLUMN[Sign.PAIR, speaker]] += 1
            gives_recipe = awaits_answer or is_topic
            if gives_recipe:
                is_answer = awaits_answer and speaker is Speaker.PARTNER
                sign = Sign.PAIR_AS_ANSWER if is_answer else Sign.PAIR_NEAR_TOPIC
                counts[first, second, _COLUMN[sign, speaker]] += 1
            if awaits_answer:  # One of the two may be a slip, so each also counts alone.
                counts[ingredients, :, _COLUMN[Sign.GAVE_INGREDIENT, speaker]] += 1
        if not gives_recipe:
            continue

        # Only the latest statement of a recipe decides whether it is doubted, in whichever order it was named before.
        counts[second, first, _COLUMN[Sign.DOUBTED, None]] = 0
        counts[first, second, _COLUMN[Sign.DOUBTED, None]] = turn.doubts or _is_retracted(turns, place)
        if speaker is Speaker.PARTNER:
            awaits_answer = False
        # The player is only guessing, so their recipe replaces an earlier one only as a correction.
        if speaker is Speaker.PARTNER or last_given is None or turn.retracts:
            last_given = ingredients

    if last_given:
        first, second = last_given
        counts[first, second, _COLUMN[Sign.LAST_GIVEN, None]] = 1
    return counts


def evidence(plan: Plan, product: str, turns: Sequence[Turn], player: int | None, takes: np.ndarray) -> np.ndarray:
    """Log counts by recipe and sign. With no `player`, nobody lacks anything."""
    log_counts = np.log2(1 + _count_signs(plan, product, turns, player))
    first, second = np.nonzero(takes)[1].reshape(-1, 2).T
    return np.asarray(log_counts[first, second] + log_counts[second, first])  # The ingredients' order does not matter.
