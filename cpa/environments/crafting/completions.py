"""The ways to complete a player's plan: a recipe for each hidden product, with no cycle, that uses every material."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from math import inf
from statistics import fmean

import numpy as np

from cpa.environments.crafting.plan import Plan, Recipe
from cpa.environments.crafting.possible_recipes import Ingredients, Recipes, possible_recipes

MOST_COMPLETIONS = 3000  # Plans of the published sizes have fewer, so for them the search is exact.
_BEAM_BUDGET = 9000  # Beyond that, the beam is this wide divided by the number of hidden recipes.
_NARROWEST_BEAM = 200

# What a partial completion loses when the beam is cut.
_REUSE_COST = 3.0  # For each ingredient that another recipe takes too.
_IMBALANCE_COST = 0.5  # For each unused material more or fewer than the remaining recipes are expected to take.
_STATED_SCORE = 10.0
_USUALLY_EXACT = 12  # Materials.


@dataclass(frozen=True, eq=False)
class Completions:
    plan: Plan
    recipes: Sequence[Recipes]  # For each hidden product.
    choices: np.ndarray  # completion, hidden product: a row of its recipes
    reach: np.ndarray  # completion, hidden product, hidden product: whether the second goes into the first
    exact: bool  # Whether these are all that there are.

    @cached_property
    def takes(self) -> np.ndarray:
        """completion, hidden product, material"""
        takes = np.zeros((*self.choices.shape, len(self.plan.nodes)), bool)
        for place, recipes in enumerate(self.recipes):
            takes[:, place] = recipes.takes[self.choices[:, place]]
        return takes

    def named(self, row: int) -> dict[str, tuple[str, ...]]:
        """One completion, as the ingredients of each product."""
        names = self.plan.materials
        parts = (tuple(names[place] for place in np.flatnonzero(taken)) for taken in self.takes[row])
        return {product: recipe for product, recipe in zip(self.plan.hidden, parts, strict=True) if recipe}


@dataclass(frozen=True, eq=False)
class _Beam:
    """A row for each partial completion."""

    choices: np.ndarray
    reach: np.ndarray
    uses: np.ndarray  # row, material
    cost: np.ndarray
    allowance: np.ndarray  # How many more materials it may leave unused.


def _overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each row of the one and each of the other, the columns in which both are true."""
    return np.asarray(first.astype(np.float32) @ second.T.astype(np.float32))


class _Search:
    """A beam search that adds one hidden recipe at a time."""

    def __init__(self, plan: Plan, recipes: Sequence[Recipes], scores: Sequence[np.ndarray], strong: float) -> None:
        self.plan = plan
        self.recipes = list(recipes)
        self.scores = scores
        self.strong = strong
        holds = [[product in plan.contents[material] for material in plan.materials] for product in plan.hidden]
        self.holders = np.array(holds, bool).reshape(len(plan.hidden), len(plan.nodes))  # hidden product, material
        self.usual_size = fmean(map(len, plan.recipes.values())) if plan.recipes else 2

    def run(self, order: Sequence[int], width: int, *, may_cut: bool) -> _Beam | None:
        """None if the beam grows wider than `width`, unless it `may_cut`."""
        count = len(self.plan.hidden)
        uses = np.array([[self.plan.uses[material] for material in self.plan.materials]], np.int16)
        beam = _Beam(np.zeros((1, count), int), np.eye(count, dtype=bool)[None], uses, np.zeros(1), np.zeros(1))
        for done, place in enumerate(order, 1):
            extended = self._extended(beam, place, count - done, width, may_cut)
            if extended is None:
                return None
            beam = extended
        return beam

    def _extended(self, beam: _Beam, place: int, recipes_left: int, width: int, may_cut: bool) -> _Beam | None:
        # The arrays have a row for each partial completion, and a column for each recipe of the product.
        recipes, scores = self.recipes[place], self.scores[place].astype(np.float32)
        brings = _overlaps(recipes.takes, self.holders) > 0  # recipe, hidden product
        made_of_product = beam.reach[:, :, place]
        fits = _overlaps(made_of_product, brings) == 0
        if (is_full := beam.uses >= self.plan.most_uses).any():
            fits &= _overlaps(is_full, recipes.takes) == 0
        if not fits.any():  # The plan breaks the rules, so the product stays without a recipe.
            self.recipes[place] = Recipes(np.zeros((1, len(self.plan.nodes)), bool), are_all=True)
            return beam

        is_unused = beam.uses[:, 1:] == 0  # The goal is never used.
        newly_used = _overlaps(is_unused, recipes.takes[:, 1:])
        unused = is_unused.sum(1, dtype=np.float32)[:, None] - newly_used
        # Keep the extensions whose unused materials the remaining recipes can still take.
        room = max(self.plan.recipe_sizes[-1] * recipes_left, unused.min(where=fits, initial=inf))
        allowance = np.where(scores >= self.strong, recipes.sizes, 0).astype(np.float32)
        kept = np.flatnonzero(fits & (unused - allowance <= room + beam.allowance[:, None].astype(np.float32)))

        own_cost = _REUSE_COST * (recipes.sizes.astype(np.float32) - newly_used) - scores
        if len(kept) > width:
            if not may_cut:
                return None
            imbalance = _IMBALANCE_COST * abs(unused - self.usual_size * recipes_left)
            costs = (beam.cost[:, None].astype(np.float32) + own_cost + imbalance).ravel()[kept]
            # Ties are broken at random, or the first materials would fill the beam.
            costs += np.random.default_rng(0).random(len(kept), np.float32) / 100
            kept = np.sort(kept[costs.argpartition(width)[:width]])
        parent, chosen = np.divmod(kept, len(scores))

        choices = beam.choices[parent]
        choices[:, place] = chosen
        # Whatever holds the product now holds all that goes into its ingredients.
        reach = beam.reach[parent]
        gained = (brings[chosen][:, :, None] & reach).any(1)
        reach |= made_of_product[parent][:, :, None] & gained[:, None]
        return _Beam(
            choices,
            reach,
            beam.uses[parent] + recipes.takes[chosen],
            beam.cost[parent] + own_cost[parent, chosen],
            beam.allowance[parent] + allowance[chosen],
        )


def search(plan: Plan, recipes: Sequence[Recipes], scores: Sequence[np.ndarray], strong: float = inf) -> Completions:
    """The completions that leave as few materials unused as can be. Where they are too many, those that score best.

    `recipes` and their `scores` are by hidden product. A recipe that scores `strong` is kept even if it leaves
    materials unused, since a plan may break the rules.
    """
    places = range(len(plan.hidden))
    searching = _Search(plan, recipes, scores, strong)
    are_all = all(listed.are_all for listed in recipes)
    beam = searching.run(places, MOST_COMPLETIONS, may_cut=False) if are_all else None
    exact = beam is not None
    if beam is None:
        # What was told goes first, so that the guesses are made among the materials that it leaves.
        searching = _Search(plan, recipes, scores, strong)
        told_first = sorted(places, key=lambda place: -scores[place].max(initial=0))
        width = min(max(_BEAM_BUDGET // len(places), _NARROWEST_BEAM), MOST_COMPLETIONS)
        beam = searching.run(told_first, width, may_cut=True)
    assert beam is not None
    return Completions(plan, searching.recipes, beam.choices, beam.reach, exact)


@lru_cache(maxsize=4096)
def _listed(plan: Plan, stated: frozenset[Recipe]) -> tuple[tuple[tuple[Recipe, ...], ...], bool]:
    given: dict[str, list[Ingredients]] = defaultdict(list)
    for product, *parts in sorted(stated):
        given[product].append(frozenset(parts))
    recipes = [possible_recipes(plan, product, given) for product in plan.hidden]
    scores = []
    for product, listed in zip(plan.hidden, recipes, strict=True):
        rows = np.array([np.isin(plan.materials, list(parts)) for parts in given[product]], bool)
        is_stated = (listed.takes[:, None] == rows.reshape(-1, len(plan.nodes))).all(2).any(1)
        scores.append(_STATED_SCORE * is_stated)
    found = search(plan, recipes, scores)

    @cache
    def recipe(place: int, row: int) -> Recipe:
        parts = np.flatnonzero(found.recipes[place].takes[row])
        return plan.hidden[place], *(plan.materials[part] for part in parts)

    rows_of_recipes = ([recipe(*choice) for choice in enumerate(row)] for row in found.choices.tolist())
    return tuple(tuple(one for one in row if len(one) > 1) for row in rows_of_recipes), found.exact


def completions(plan: Plan, stated: frozenset[Recipe] = frozenset()) -> tuple[tuple[Recipe, ...], ...]:
    """By name. `stated` steers the search in a plan that has too many to list."""
    if plan.has_mindcraft_rules and len(plan.nodes) <= _USUALLY_EXACT:
        listed, exact = _listed(plan, frozenset())  # It is then the same at every moment of a game.
        if exact:
            return listed
    return _listed(plan, stated)[0]
