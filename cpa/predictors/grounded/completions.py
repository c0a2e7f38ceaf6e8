"""The answers that the game's rules allow, with their features. `grounded` spreads its probability over these alone."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from cpa.environments.crafting.completions import BEAM, Recipe, completions
from cpa.environments.crafting.plan import Plan


@dataclass(frozen=True)
class Completion:
    recipes: tuple[Recipe, ...]
    features: tuple[float, ...]


COMPLETION_WIDTH = 6


def _own_features(plan: Plan, recipes: tuple[Recipe, ...]) -> tuple[float, ...]:
    ingredient_pairs = [(first, second) for _, first, second in recipes]
    uses = Counter(ingredient for pair in ingredient_pairs for ingredient in pair)
    shared = [ingredient for ingredient, count in uses.items() if count > 1]
    shared_mined = sum(ingredient in plan.mined for ingredient in shared)
    shared_crafted = len(shared) - shared_mined
    repeated_pairs = len(ingredient_pairs) - len(set(ingredient_pairs))
    return shared_mined, shared_crafted, repeated_pairs, 0, 0, 0  # Padded to `COMPLETION_WIDTH`.


@lru_cache(maxsize=8192)
def own_completions(plan: Plan, stated: frozenset[Recipe]) -> tuple[Completion, ...]:
    """The ways to fill in the player's own hidden recipes."""
    return tuple(Completion(recipes, _own_features(plan, recipes)) for recipes in completions(plan, stated))


@lru_cache(maxsize=8192)
def partner_completions(plan: Plan) -> tuple[Completion, ...]:
    """Any set of whole recipes that the player knows, the goal's aside."""
    known = [(product, min(parts), max(parts)) for product, parts in plan.recipes.items() if product != plan.goal]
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
        lacked_sets += [Completion(recipes, features) for recipes in combinations(known, count)]
        if len(lacked_sets) > BEAM:
            break
    return tuple(lacked_sets)
