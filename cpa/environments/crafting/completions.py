"""The ways to complete a player's plan that the game's rules allow."""

from collections import Counter
from functools import lru_cache
from itertools import combinations
from math import comb

from cpa.environments.crafting.plan import MAX_USES, Plan, made_from

Recipe = tuple[str, str, str]  # The product, then its ingredients by name.
BEAM = 2000  # Plans of the published sizes have fewer completions, so for them the search is exact.


def completions(plan: Plan, stated: frozenset[Recipe] = frozenset()) -> tuple[tuple[Recipe, ...], ...]:
    """Two ingredients for each hidden recipe, with no cycle, such that every material leads to the goal.

    `stated` steers the search in a plan too large to list. A plan that allows no such completion gets those
    that leave the fewest materials unused.
    """
    can_be_listed = comb(len(plan.materials) - 1, 2) ** len(plan.hidden) <= BEAM
    return _search(plan, frozenset() if can_be_listed else stated)


@lru_cache(maxsize=8192)
def _search(plan: Plan, stated: frozenset[Recipe]) -> tuple[tuple[Recipe, ...], ...]:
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
    return tuple(partial)
