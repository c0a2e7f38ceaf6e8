"""Version 1's evidence, in the chat, for the recipes that the partner lacks."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

from cpa.environments.crafting.plan import Plan
from cpa.predictors.listener.crafting.version_1.turns import Turn


class Sign(StrEnum):
    """One kind of evidence about a recipe. The values name the weights in summaries and explanations."""

    PARTNER_ASKED = "the partner asked for it before anyone gave it"
    PARTNER_ASKED_AGAIN = "the partner asked for it again"
    PARTNER_GAVE_FIRST = "the partner gave it first"
    PARTNER_NAMED_INGREDIENTS = "the partner named both its ingredients first"
    PARTNER_REPEATED = "the partner repeated it"
    PARTNER_GAVE_WRONGLY = "the partner gave it wrongly"
    PARTNER_NAMED_PRODUCT = "the partner named the product before anyone gave its recipe"
    YOU_GAVE_FIRST = "you gave it first"
    YOU_GAVE_WHEN_PROMPTED = "you gave it after the partner named the product"
    YOU_NAMED_INGREDIENTS = "you named both its ingredients"
    YOU_ASKED = "you asked about it"


# The weights before training. A positive one speaks for the partner lacking the recipe.
WEIGHTS = {
    Sign.PARTNER_ASKED: 2.0,
    Sign.PARTNER_ASKED_AGAIN: 0.5,
    Sign.PARTNER_GAVE_FIRST: -3.0,
    Sign.PARTNER_NAMED_INGREDIENTS: -1.5,
    Sign.PARTNER_REPEATED: 0.0,
    Sign.PARTNER_GAVE_WRONGLY: 0.5,
    Sign.PARTNER_NAMED_PRODUCT: 0.3,
    Sign.YOU_GAVE_FIRST: 0.5,
    Sign.YOU_GAVE_WHEN_PROMPTED: 0.5,
    Sign.YOU_NAMED_INGREDIENTS: 0.3,
    Sign.YOU_ASKED: 0.0,
}


def _gives(turn: Turn, product: str, plan: Plan) -> bool:
    """Whether the turn names both ingredients of a recipe that the player knows, and gives them for nothing else."""
    ingredients = set(plan.recipes[product])
    if set(turn.named) == {product, *ingredients}:
        return True
    return set(turn.parts or turn.named) == ingredients and turn.product in (None, product)


def signs_in_chat(plan: Plan, product: str, turns: Sequence[Turn], player: int) -> tuple[Counter[Sign], int | None]:
    """The counts of evidence, and the second at which the recipe was first given."""
    counts = Counter[Sign]()
    first_given: int | None = None
    partner_named_product = False
    topic: str | None = None  # What the previous turn was about.
    for turn in turns:
        if not turn.named:
            continue
        by_player = turn.speaker == player
        if _gives(turn, product, plan):
            product_is_clear = product in turn.named or product == topic
            if first_given is not None:
                if not by_player:
                    counts[Sign.PARTNER_REPEATED] += 1
            elif product_is_clear:
                first_given = turn.second
                counts[Sign.YOU_GAVE_FIRST if by_player else Sign.PARTNER_GAVE_FIRST] += 1
                if by_player and partner_named_product:
                    counts[Sign.YOU_GAVE_WHEN_PROMPTED] += 1
            elif by_player:
                counts[Sign.YOU_NAMED_INGREDIENTS] = 1
            elif not counts[Sign.YOU_NAMED_INGREDIENTS]:
                counts[Sign.PARTNER_NAMED_INGREDIENTS] = 1
        elif turn.asks and turn.product == product:
            if by_player:
                counts[Sign.YOU_ASKED] += 1
            elif first_given is None:
                counts[Sign.PARTNER_ASKED] += 1
            else:
                counts[Sign.PARTNER_ASKED_AGAIN] += 1
        elif not by_player and turn.product == product and len(turn.parts) == 2:
            counts[Sign.PARTNER_GAVE_WRONGLY] += 1
        elif not by_player and turn.named == (product,) and first_given is None:
            counts[Sign.PARTNER_NAMED_PRODUCT] += 1

        if not by_player and product in turn.named:
            partner_named_product = True
        topic = turn.product or turn.named[-1]
    return counts, first_given
