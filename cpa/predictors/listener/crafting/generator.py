"""How likely MindCraft's own generator is to draw a plan. It is one feature of the prior, and its weight is learnt."""

from functools import lru_cache

Shape = frozenset[tuple[int, int, int]]  # Recipes as (product, lower ingredient, higher ingredient). The goal is 0.
MOST_RECIPES = 5


def _users(shape: Shape) -> dict[int, list[int]]:
    """For each ingredient, the products whose recipes take it."""
    users: dict[int, list[int]] = {}
    for product, lower, higher in shape:
        users.setdefault(lower, []).append(product)
        users.setdefault(higher, []).append(product)
    return users


def _made_of(material: int, users: dict[int, list[int]]) -> set[int]:
    """The products that `material` goes into, directly or not."""
    products: set[int] = set()
    waiting = list(users.get(material, ()))
    while waiting:
        product = waiting.pop()
        products.add(product)
        waiting += users.get(product, ())
    return products


@lru_cache(maxsize=200_000)
def probability(shape: Shape) -> float:
    """Summed over the orders in which it can grow, up to a factor that all plans of these materials share.

    A step takes one ingredient of one recipe, and puts in its place a new product made of it and a second material.
    That is a new mined one, or any other that makes no cycle, with equal chances.

    The sum is computed by undoing each step that could have been the last.
    """
    recipes = {product: (lower, higher) for product, lower, higher in shape}
    if len(recipes) == 1:
        return float(0 in recipes)
    users = _users(shape)
    total = 0.0
    for product, (lower, higher) in recipes.items():
        # The product that the last step added goes into exactly one recipe, its parent's.
        if len(users.get(product, ())) != 1:
            continue
        (parent,) = users[product]
        sibling = sum(recipes[parent]) - product  # The parent's other ingredient.
        ancestors = _made_of(product, users)
        for replaced, second in ((lower, higher), (higher, lower)):
            second_is_new = second not in recipes and len(users[second]) == 1
            second_was_in_use = len(users[second]) > 1
            if replaced == sibling or not (second_is_new or second_was_in_use):
                continue
            untouched = shape - {(product, lower, higher), (parent, *recipes[parent])}
            earlier_shape = untouched | {(parent, min(replaced, sibling), max(replaced, sibling))}

            # The step chose an ingredient of an earlier recipe, and then the second material.
            ingredient_choices = 2 * (len(recipes) - 1)
            earlier_ingredients = len(users) - 1 - second_is_new
            ruled_out = 1 + (
                len(ancestors) - 1
            )  # The replaced one, and the ancestors but the goal: no recipe takes it.
            second_choices = 1 + earlier_ingredients - ruled_out  # The 1 is a new mined material.
            total += probability(earlier_shape) / (ingredient_choices * max(second_choices, 1))
    return total
