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


@lru_cache(maxsize=8192)
def own_completions(plan: Plan, stated: frozenset[Recipe]) -> tuple[Completion, ...]:
    def features(chosen: tuple[Recipe, ...]) -> tuple[float, ...]:
        twice = [part for part, count in Counter(p for recipe in chosen for p in recipe[1:]).items() if count > 1]
        mined = sum(part in plan.mined for part in twice)
        same = len(chosen) - len({recipe[1:] for recipe in chosen})
        return mined, len(twice) - mined, same, 0, 0, 0

    return tuple(Completion(chosen, features(chosen)) for chosen in completions(plan, stated))


@lru_cache(maxsize=8192)
def partner_completions(plan: Plan) -> tuple[Completion, ...]:
    """Any set of whole recipes that the player knows, the goal's aside."""
    known = [(product, min(parts), max(parts)) for product, parts in plan.recipes.items() if product != plan.goal]
    found: list[Completion] = []
    for count in range(len(known) + 1):
        # Games hide recipes from both players or from neither.
        lopsided = (count == 0) != (not plan.hidden)
        features = (
            4.0 * lopsided,
            count == 1,
            count == 2,
            max(count - 2, 0),
            count == len(plan.hidden),
            count == len(known),
        )
        found += [Completion(chosen, features) for chosen in combinations(known, count)]
        if len(found) > BEAM:
            break
    return tuple(found)
