"""The answers to OMK and PMK that crafting's rules allow, each with features of its recipes."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import combinations, islice

import numpy as np

from cpa.core.events import Message
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.crafting.completions import completions
from cpa.environments.crafting.plan import Plan, Recipe
from cpa.environments.crafting.vocabulary import LACKS_RECIPE
from cpa.environments.extensions.grounding import AllowedSet, Row

_RECIPE_WIDTH = 8
SET_WIDTH = 6 + _RECIPE_WIDTH
_MOST_SETS = 2000  # Of lacked recipes. Larger sets are left out once there are this many.
_MOST_OF_A_SIZE = 5000


@dataclass(frozen=True)
class _Completion:
    recipes: tuple[Recipe, ...]
    features: Row


def _own_features(plan: Plan, recipes: tuple[Recipe, ...]) -> Row:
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
def _own_completions(plan: Plan, stated: frozenset[Recipe]) -> Sequence[_Completion]:
    """The ways to fill in the player's own hidden recipes."""
    return [_Completion(recipes, _own_features(plan, recipes)) for recipes in completions(plan, stated)]


@lru_cache(maxsize=8192)
def _partner_completions(plan: Plan) -> Sequence[_Completion]:
    """Any set of whole recipes that the player knows, the goal's aside."""
    known = [(product, *sorted(parts)) for product, parts in plan.recipes.items() if product != plan.goal]
    lacked_sets: list[_Completion] = []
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
            _Completion(recipes, features) for recipes in islice(combinations(known, count), _MOST_OF_A_SIZE)
        ]
        if len(lacked_sets) > _MOST_SETS:
            break
    return lacked_sets


def move_arguments(said: Message, leaked_args: bool) -> tuple[str | None, ...]:
    if not said.move:
        return ()
    may_hold_the_answer = said.move.name in LACKS_RECIPE and not leaked_args
    return said.move.args[:1] if may_hold_the_answer else said.move.args


def _recipes_in(said: Message, plan: Plan, leaked_args: bool) -> Iterator[Recipe]:
    """Those that the message's names could be: by its move, or else by what the player knows."""
    arguments = move_arguments(said, leaked_args)
    named = {name for name in (*arguments, *said.names) if name in plan.materials}
    if len(named) - 1 not in plan.recipe_sizes:
        return
    known = [name for name in plan.recipes if {name, *plan.recipes[name]} == named]
    for product in arguments[:1] or known or plan.hidden:
        if product in named:
            yield product, *sorted(named - {product})


class _Statements:
    """The recipes that the chat may have given."""

    def __init__(self, view: View, leaked_args: bool) -> None:
        self.plan = view.plan
        self.times: Counter[tuple[Recipe, bool]] = Counter()  # By recipe, and by whether the player gave it.
        self.latest: dict[tuple[str, bool], Recipe] = {}  # By product, likewise.
        for said in view.utterances:
            by_player = said.speaker == view.player
            for recipe in _recipes_in(said, view.plan, leaked_args):
                self.times[recipe, by_player] += 1
                self.latest[recipe[0], by_player] = recipe

    @property
    def recipes(self) -> frozenset[Recipe]:
        return frozenset(recipe for recipe, _ in self.times)

    def features(self, recipe: Recipe) -> np.ndarray:
        plan = self.plan
        product, *parts = recipe
        times_given = [math.log1p(self.times[recipe, by_player]) for by_player in (False, True)]
        is_latest = [self.latest.get((product, by_player)) == recipe for by_player in (False, True)]
        all_mined = all(part in plan.mined for part in parts)
        none_mined = not any(part in plan.mined for part in parts)
        repeats_a_known_one = any(set(parts) == set(known) for other, known in plan.recipes.items() if other != product)
        one_goes_into_another = any(other in plan.recipes.get(part, ()) for part in parts for other in parts)
        return np.array([*times_given, *is_latest, all_mined, none_mined, repeats_a_known_one, one_goes_into_another])


def allowed_sets(view: View, task: Task, leaked_args: bool) -> list[AllowedSet]:
    plan = view.plan
    statements = _Statements(view, leaked_args)
    features_of = cache(statements.features)
    allowed = []
    for completion in _own_completions(plan, statements.recipes) if task is Task.OMK else _partner_completions(plan):
        edges = [(part, product) for product, *parts in completion.recipes for part in parts]
        summed = sum(map(features_of, completion.recipes), np.zeros(_RECIPE_WIDTH))
        allowed.append(AllowedSet(edges, [*completion.features, *summed]))
    return allowed
