"""How likely MindCraft's own generator is to draw a plan. It is one feature of the prior, and its weight is learnt."""

from functools import lru_cache

Shape = frozenset[tuple[int, int, int]]  # Recipes as (product, lower ingredient, higher ingredient). The goal is 0.
MOST_RECIPES = 5


@lru_cache(maxsize=200_000)
def probability(shape: Shape) -> float:
    """Summed over the orders in which it can grow, up to a factor that all plans of these materials share.

    A step takes one ingredient of one recipe, and puts in its place a new product made of it and a second material.
    That is a new mined one, or any other that makes no cycle, with equal chances.
    """
    recipes = {product: (a, b) for product, a, b in shape}
    if len(recipes) == 1:
        return float(0 in recipes)
    users: dict[int, list[int]] = {}
    for product, a, b in shape:
        users.setdefault(a, []).append(product)
        users.setdefault(b, []).append(product)
    total = 0.0
    for product, (a, b) in recipes.items():
        if len(users.get(product, ())) != 1:
            continue
        (user,) = users[product]
        other, above, waiting = sum(recipes[user]) - product, set(), [user]
        while waiting:
            above.add(made := waiting.pop())
            waiting += users.get(made, ())
        for old, second in ((a, b), (b, a)):
            is_new = second not in recipes and len(users[second]) == 1
            if old != other and (is_new or len(users[second]) > 1):
                before = shape - {(product, a, b), (user, *recipes[user])} | {(user, min(old, other), max(old, other))}
                choices = 1 + len(users) - 2 - is_new - (len(above) - 1)
                total += probability(before) / (2 * (len(recipes) - 1) * max(choices, 1))
    return total
