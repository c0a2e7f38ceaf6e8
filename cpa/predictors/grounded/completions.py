"""The answers that the game's rules allow, with their features. `grounded` spreads its probability over these alone."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, islice

from cpa.environments.crafting.completions import completions
from cpa.environments.crafting.plan import Plan, Recipe


@dataclass(frozen=True)
class Completion:
    recipes: tuple[Recipe, ...]
    features: tuple[float, ...]


COMPLETION_WIDTH = 6
_MOST_SETS = 2000  # Of lacked recipes. Larger sets are left out once there are this many.
_MOST_OF_A_SIZE = 5000


def _own_features(plan: Plan, recipes: tuple[Recipe, ...]) -> tuple[float, ...]:
    ingredient_lists = [recipe[1:] for recipe in recipes]
    uses = Counter(ingredient for ingredients in ingredient_lists for ingredient in ingredients)
    shared = [ingredient for ingredient, count in uses.items() if count > 1]
    shared_mined = sum(ingredient in plan.mined for ingredient in shared)
    shared_crafted = len(shared) - shared_mined
    repeated = len(ingredient_lists) - len(set(ingredient_lists))
    if plan.has_mindcraft_rules:  # All completions are of one size.
        return shared_mined, shared_crafted, repeated, 0, 0, 0
    known_sizes = set(map(len, plan.recipes.values()))
    reuses = uses.total() - sum(ingredient in plan.unused for ingredient in uses)
    of_new_size = sum(len(ingredients) not in known_sizes for ingredients in ingredient_lists)
    of_one_ingredient = sum(len(ingredients) == 1 for ingredients in ingredient_lists)
    return shared_mined, shared_crafted, repeated, reuses, of_new_size, of_one_ingredient


@lru_cache(maxsize=8192)
def own_completions(plan: Plan, stated: frozenset[Recipe]) -> tuple[Completion, ...]:
    """The ways to fill in the player's own hidden recipes."""
    return tuple(Completion(recipes, _own_features(plan, recipes)) for recipes in completions(plan, stated))


@lru_cache(maxsize=8192)
def partner_completions(plan: Plan) -> tuple[Completion, ...]:
    """Any set of whole recipes that the player knows, the goal's aside."""
    known = [(product, *sorted(parts)) for product, parts in plan.recipes.items() if product != plan.goal]
    lacked_sets: list[Completion] = []
    for count in range(len(known) + 1):
        # Games hide recipes from both players or from neither.
        is_one_sided = (count == 0) != (not plan.hidden)
        features = (
            4.0 if is_one_sided else 0.0,
            count == 1,
            count == 2,
            max(count - 2, 0),
            count == len(plan.hidden),
            count == len(known),
        )
        lacked_sets += [
            Completion(recipes, features) for recipes in islice(combinations(known, count), _MOST_OF_A_SIZE)
        ]
        if len(lacked_sets) > _MOST_SETS:
            break
    return tuple(lacked_sets)
