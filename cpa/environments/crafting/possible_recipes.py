"""The recipes that one hidden product may have: all of them, or a shortlist where there are too many."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from math import comb

import numpy as np

from cpa.environments.crafting.plan import Plan

Ingredients = frozenset[str]
Stated = Mapping[str, Sequence[Ingredients]]  # By product, what the chat gave for it, in whole or in part.

MOST_RECIPES = 1000
_SMALL_POOL = 8  # Up to this many unused materials, none is set aside for the product that it was given for.
_MOST_STATED = 8  # The last so many statements for a product are varied.


@dataclass(frozen=True, eq=False)
class Recipes:
    takes: np.ndarray  # recipe, material: whether it is an ingredient
    are_all: bool

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.asarray(self.takes.sum(1))


def _subsets(pool: Sequence[int], size: int, most: int, draw: random.Random) -> Iterator[tuple[int, ...]]:
    """All of this size, or `most` of them at random."""
    if size < 0:
        return
    if comb(len(pool), size) <= most:
        yield from combinations(pool, size)
    else:
        yield from (tuple(draw.sample(pool, size)) for _ in range(most))


def _shortlist(
    allowed: Sequence[int], pool: Sequence[int], stated: Sequence[frozenset[int]], sizes: range, draw: random.Random
) -> Iterator[frozenset[int]]:
    """What was stated, its near variants, and recipes with at most one material from outside the `pool`."""
    yield from stated
    for given in stated[-_MOST_STATED:]:
        yield from (given - {place} for place in given)
        yield from (given | {place} for place in allowed)
        yield from (given - {old} | {new} for old in given for new in pool[:_SMALL_POOL])
        for size in sizes:
            yield from map(given.union, _subsets(pool, size - len(given), 20, draw))

    share = MOST_RECIPES // (2 * len(sizes))
    others = [place for place in allowed if place not in pool]
    for size in sizes:
        yield from map(frozenset, _subsets(pool, size, share, draw))
        with_another = [(rest, other) for rest in _subsets(pool, size - 1, 20, draw) for other in others]
        for rest, other in draw.sample(with_another, min(share, len(with_another))):
            yield frozenset((*rest, other))


def _as_rows(recipes: Sequence[Sequence[int]], width: int) -> np.ndarray:
    takes = np.zeros((len(recipes), width), bool)
    rows = np.repeat(np.arange(len(recipes)), list(map(len, recipes)))
    takes[rows, [place for recipe in recipes for place in recipe]] = True
    return takes


@lru_cache(maxsize=4096)
def _all_recipes(allowed: tuple[int, ...], sizes: range, width: int) -> Recipes:
    recipes = [recipe for size in sizes for recipe in combinations(allowed, size)]
    return Recipes(_as_rows(recipes, width), are_all=True)


def possible_recipes(plan: Plan, product: str, stated: Stated) -> Recipes:
    """Without those that the player's own recipes rule out: by a cycle, or by using a material too often."""
    place_of = {material: place for place, material in enumerate(plan.materials)}
    allowed = tuple(
        place_of[material]
        for material in plan.materials[1:]
        if product not in plan.contents[material] and plan.uses[material] < plan.most_uses
    )
    if sum(comb(len(allowed), size) for size in plan.recipe_sizes) <= MOST_RECIPES:
        return _all_recipes(allowed, plan.recipe_sizes, len(plan.nodes))

    unused = set(plan.unused)
    if len(unused) > _SMALL_POOL:
        unused -= {part for other, given in stated.items() if other != product and given for part in given[-1]}
    pool = [place for place in allowed if plan.materials[place] in unused]
    own = [frozenset(map(place_of.__getitem__, given)).intersection(allowed) for given in stated.get(product, ())]
    listed = _shortlist(allowed, pool, own, plan.recipe_sizes, random.Random(place_of[product]))
    recipes = sorted({tuple(sorted(recipe)) for recipe in listed if len(recipe) in plan.recipe_sizes})
    return Recipes(_as_rows(recipes, len(plan.nodes)), are_all=False)
