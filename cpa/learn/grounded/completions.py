"""The answers that the game's rules allow. `grounded` spreads its probability over these alone."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from cpa.game.plan import Plan, made_from
from cpa.game.tasks import MAX_USES

Recipe = tuple[str, str, str]  # The product, then its ingredients by name.
BEAM = 2000  # Plans of the published sizes have fewer completions, so for them the search is exact.


@dataclass(frozen=True)
class Completion:
    recipes: tuple[Recipe, ...]
    features: tuple[float, ...]


COMPLETION_WIDTH = 6


@lru_cache(maxsize=8192)
def own_completions(plan: Plan, stated: frozenset[Recipe]) -> tuple[Completion, ...]:
    """Two ingredients for each hidden recipe, with no cycle, such that every material leads to the goal.

    `stated` steers the search in a plan too large to list. A plan that allows no such completion gets those
    that leave the fewest materials unused.
    """

    def unused(chosen: tuple[Recipe, ...]) -> int:
        return len(set(plan.unused).difference(*(recipe[1:] for recipe in chosen)))

    partial: list[tuple[Recipe, ...]] = [()]
    for done, product in enumerate(plan.hidden, 1):
        grown = []
        for chosen in partial:
            recipes = plan.recipes | {made: (a, b) for made, a, b in chosen}
            uses = plan.uses + Counter(part for recipe in chosen for part in recipe[1:])
            allowed = [m for m in plan.materials[1:] if product not in made_from(recipes, m) and uses[m] < MAX_USES]
            grown += [(*chosen, (product, a, b)) for a, b in combinations(allowed, 2)] or [chosen]
        # With no cycle, a plan in which every material but the goal is used has the goal as its only end.
        room = max(2 * (len(plan.hidden) - done), min(map(unused, grown)))
        partial = [chosen for chosen in grown if unused(chosen) <= room]
        if len(partial) > BEAM:
            partial = sorted(partial, key=lambda chosen: (-len(stated.intersection(chosen)), unused(chosen)))[:BEAM]

    def features(chosen: tuple[Recipe, ...]) -> tuple[float, ...]:
        twice = [part for part, count in Counter(p for recipe in chosen for p in recipe[1:]).items() if count > 1]
        mined = sum(part in plan.mined for part in twice)
        same = len(chosen) - len({recipe[1:] for recipe in chosen})
        return mined, len(twice) - mined, same, 0, 0, 0

    return tuple(Completion(chosen, features(chosen)) for chosen in partial)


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
