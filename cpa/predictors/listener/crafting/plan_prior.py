"""The features of a completed plan that do not depend on the chat."""

from enum import StrEnum
from functools import lru_cache
from math import log

import numpy as np

from cpa.core.errors import counted
from cpa.environments.crafting.completions import Completions
from cpa.environments.crafting.plan import MOST_INGREDIENTS, Plan
from cpa.predictors.listener.crafting import generator
from cpa.predictors.listener.logit import Weight


class Prior(StrEnum):
    OFTEN_DRAWN = "the game's generator often draws this shape"
    NEVER_DRAWN = "the game's generator never draws this shape"
    UNUSED = "a material is left unused"
    MINED_SHARED = "a mined material serves several recipes"
    CRAFTED_SHARED = "a crafted material serves several recipes"
    MUCH_SHARED = "a material serves three recipes or more"
    SAME_INGREDIENTS = "two recipes have the same ingredients"
    BOTH_MINED = "a recipe takes two mined materials"
    NESTED_INGREDIENTS = "a recipe takes a material and what is made of it"
    DEPTH = "the plan is deep"
    # Where recipes may have any size.
    SPARE = "a material goes into nothing"
    REUSED = "a material serves one more recipe"
    NEW_SIZE = "a recipe has a size that none of yours has"


_MINDCRAFT_STARTS = {
    Prior.OFTEN_DRAWN: 1.0,
    Prior.NEVER_DRAWN: -1.0,
    Prior.UNUSED: -5.0,
    Prior.MINED_SHARED: 0.0,
    Prior.CRAFTED_SHARED: 0.0,
    Prior.MUCH_SHARED: 0.0,
    Prior.SAME_INGREDIENTS: 0.0,
    Prior.BOTH_MINED: 0.0,
    Prior.NESTED_INGREDIENTS: 0.0,
    Prior.DEPTH: 0.0,
}
_SIZE_STARTS = dict(zip(range(1, MOST_INGREDIENTS + 1), (-2.0, 0.0, 0.0, -0.5, -2.0, -2.5), strict=True))
_SIZE_NAMES = {size: f"a recipe has {counted(size, 'ingredient')}" for size in _SIZE_STARTS}

MINDCRAFT = {feature.value: Weight(start) for feature, start in _MINDCRAFT_STARTS.items()}
WEIGHTS = MINDCRAFT | {
    Prior.SPARE.value: Weight(-3.0),
    Prior.REUSED.value: Weight(-1.3),
    Prior.NEW_SIZE.value: Weight(-0.5),
    **{_SIZE_NAMES[size]: Weight(start) for size, start in _SIZE_STARTS.items()},
}


def size_scores(plan: Plan, sizes: np.ndarray) -> np.ndarray:
    """What each recipe's size adds before training."""
    return np.array([0.0, *_SIZE_STARTS.values()])[sizes] * (not plan.has_mindcraft_rules)


def _generator_chances(plan: Plan, recipes: np.ndarray, unused_count: np.ndarray) -> np.ndarray:
    """For each completion, how likely the generator is to draw it. All are 0 in a plan too large to compute this."""
    chances = np.zeros(len(recipes))
    if recipes.shape[1] <= generator.MOST_RECIPES:
        products = [plan.materials.index(product) for product in (*plan.hidden, *plan.recipes)]
        for row in np.flatnonzero(unused_count == 0):
            lower, higher = recipes[row].T.tolist()
            chances[row] = generator.probability(frozenset(zip(products, lower, higher, strict=True)))
    return chances


def _contents(plan: Plan, takes: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """completion, material, material: whether the second goes into the first, or is it."""
    known = np.array(
        [[part in plan.contents[whole] for part in plan.materials] for whole in plan.materials], np.float32
    )
    hidden_places = [plan.materials.index(product) for product in plan.hidden]
    brought_by_hidden = reach.astype(np.float32) @ (takes @ known)
    return np.asarray(known + known[:, hidden_places] @ brought_by_hidden > 0)


@lru_cache(maxsize=1024)
def _mindcraft_columns(plan: Plan, takes_bytes: bytes, reach_bytes: bytes) -> dict[str, np.ndarray]:
    """Takes the search's arrays as bytes, so that it can be cached: most messages leave them as they were."""
    takes = np.frombuffer(takes_bytes, bool).reshape(-1, len(plan.hidden), len(plan.nodes))
    count = len(takes)
    contents = _contents(plan, takes, np.frombuffer(reach_bytes, bool).reshape(count, len(plan.hidden), -1))
    parts = np.nonzero(takes)[2].reshape(count, -1, 2)

    known_rows = [sorted(map(plan.materials.index, recipe)) for recipe in plan.recipes.values()]
    known = np.array(known_rows, int).reshape(-1, 2)
    # completion, recipe, 2: the hidden recipes and then the known ones.
    recipes = np.concatenate([parts, np.broadcast_to(known, (count, *known.shape))], axis=1)
    uses = (recipes.reshape(count, -1, 1) == np.arange(len(plan.nodes))).sum(1)  # completion, material
    unused_count = (uses[:, 1:] == 0).sum(1)  # The goal, at place 0, is never used.
    is_mined = np.isin(plan.materials, plan.mined)

    chances = _generator_chances(plan, recipes, unused_count)
    is_drawn = chances > 0
    log_chances = np.log(np.where(is_drawn, chances, 1))
    mean_log_chance = log_chances[is_drawn].mean() if is_drawn.any() else 0

    is_same_recipe = (recipes[:, :, None] == recipes[:, None]).all(3)  # completion, recipe, recipe
    rows = np.arange(count)[:, None, None]
    contains_the_other = contents[rows, recipes, recipes[..., ::-1]]

    columns = {
        Prior.OFTEN_DRAWN: np.where(is_drawn, log_chances - mean_log_chance, 0),
        Prior.NEVER_DRAWN: ~is_drawn,
        Prior.UNUSED: unused_count,
        Prior.MINED_SHARED: (uses[:, is_mined] > 1).sum(1),
        Prior.CRAFTED_SHARED: (uses[:, ~is_mined] > 1).sum(1),
        Prior.MUCH_SHARED: (uses > 2).sum(1),
        # Each recipe also matches itself. That adds the same to all completions, so the softmax removes it.
        Prior.SAME_INGREDIENTS: is_same_recipe.sum((1, 2)) / 2,
        Prior.BOTH_MINED: is_mined[recipes].all(2).sum(1),
        Prior.NESTED_INGREDIENTS: contains_the_other.sum((1, 2)),
        Prior.DEPTH: contents.sum((1, 2)) / len(plan.nodes),
    }
    return {feature.value: column for feature, column in columns.items()}


def _any_size_columns(plan: Plan, takes: np.ndarray) -> dict[str, np.ndarray]:
    uses = takes.sum(1) + [plan.uses[material] for material in plan.materials]
    sizes = takes.sum(2)
    return {
        Prior.SPARE.value: (uses[:, 1:] == 0).sum(1),
        # The more materials there are, the less likely it is that just this one is used again.
        Prior.REUSED.value: (uses - 1).clip(0).sum(1) * log(len(plan.nodes)),
        Prior.NEW_SIZE.value: (~np.isin(sizes, list(map(len, plan.recipes.values())))).sum(1),
        **{name: (sizes == size).sum(1) for size, name in _SIZE_NAMES.items()},
    }


def features(found: Completions) -> np.ndarray:
    """By completion and feature of `WEIGHTS`. Those of the other kind of plan are 0."""
    plan, takes = found.plan, found.takes
    columns: dict[str, np.ndarray] = {}
    if not plan.has_mindcraft_rules:
        columns = _any_size_columns(plan, takes)
    elif plan.hidden and takes.any(2).all():  # A plan that breaks the rules may leave a product without a recipe.
        columns = _mindcraft_columns(plan, takes.tobytes(), found.reach.tobytes())
    return np.column_stack([columns.get(name, np.zeros(len(takes))) for name in WEIGHTS])
