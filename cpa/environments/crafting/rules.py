"""Crafting's controls: short rules on the plan's shape, the move labels or the names in the chat."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from cpa.core.decoding import best_expected_f1
from cpa.core.environment import Rule
from cpa.core.tasks import Edge, Task
from cpa.core.view import View
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.vocabulary import LACKS_RECIPE, STATES_RECIPE

_MOST_COMPARED = 2000  # Completions.


@dataclass(frozen=True)
class Heard:
    """What a rule takes from the partner's messages."""

    recipes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Of products that the player lacks.
    asked: Set[str | None] = frozenset()  # Products that the partner asked for, or said they lack.
    stated: Set[str | None] = frozenset()  # Products whose recipe the partner gave.


def _products_in(view: View[Plan], moves: Sequence[str], *, by_player: bool) -> set[str | None]:
    chat = (said for said in view.utterances if (said.speaker == view.player) == by_player)
    return {said.move.args[0] for said in chat if said.move and said.move.name in moves}


def _heard_in_moves(view: View[Plan]) -> Heard:
    """Of several recipes for one product, the last that gives a whole one in the plan's materials counts."""
    recipes = {}
    for said in view.utterances:
        if said.speaker != view.player and said.move and said.move.name == STATES_RECIPE:
            product, *parts = said.move.args
            parts = list(filter(None, parts))
            is_whole = len(parts) in view.plan.recipe_sizes and all(part in view.plan.materials for part in parts)
            if product in view.plan.hidden and is_whole:
                recipes[str(product)] = list(map(str, parts))
    asked = _products_in(view, LACKS_RECIPE, by_player=False)
    return Heard(recipes, asked, _products_in(view, (STATES_RECIPE,), by_player=False))


def _product_among(named: Sequence[str], plan: Plan) -> str | None:
    """The names are the recipe that the player knows, or else a hidden one."""
    known = [name for name in named if {name, *plan.recipes.get(name, ())} == set(named)]
    hidden = [name for name in (named[0], named[-1], *named[1:-1]) if name in plan.hidden]
    return next(iter(known or hidden), None)


def _heard_in_words(view: View[Plan]) -> Heard:
    recipes, asked = {}, set()
    for said in (said for said in view.utterances if said.speaker != view.player):
        may_be_recipe = len(said.names) > 2 and len(said.names) - 1 in view.plan.recipe_sizes
        product = _product_among(said.names, view.plan) if may_be_recipe else None
        if product:
            recipes[product] = [name for name in said.names if name != product]
        elif len(said.names) == 1 and ("?" in said.text or "how" in said.text.lower().split()):
            asked.add(said.names[0])
    lacked = {product: parts for product, parts in recipes.items() if product in view.plan.hidden}
    return Heard(lacked, asked, recipes.keys())


def _edges_of(recipes: Mapping[str, Sequence[str]]) -> set[Edge]:
    return {(part, product) for product, parts in recipes.items() for part in parts}


def _plan_rule(view: View[Plan], task: Task) -> set[Edge]:
    plan = view.plan
    if task is Task.OMK:
        return {(part, product) for part in plan.unused for product in plan.hidden if part != product}
    return {edge for edge in plan.edges if edge[1] != plan.goal}


def _copy(view: View[Plan], task: Task) -> set[Edge]:
    heard = _heard_in_moves(view)
    if task is Task.OMK:
        return _edges_of(heard.recipes)
    raised = {*heard.asked, *_products_in(view, (STATES_RECIPE,), by_player=True)}
    return {edge for edge in _plan_rule(view, task) if edge[1] in raised}


def _copy_else_plan(view: View[Plan], task: Task) -> set[Edge]:
    copied = _copy(view, task)
    parts, products = {part for part, _ in copied}, {product for _, product in copied}
    return copied | {edge for edge in _plan_rule(view, task) if edge[0] not in parts and edge[1] not in products}


def _best_completion(plan: Plan, heard: Heard) -> set[Edge]:
    import numpy as np  # Commands that score nothing start sooner without it.

    from cpa.environments.crafting.completions import completions

    told = _edges_of(heard.recipes)
    stated = frozenset((product, *sorted(parts)) for product, parts in heard.recipes.items())
    options = [_edges_of({product: parts for product, *parts in recipes}) for recipes in completions(plan, stated)]
    most = max(len(edges & told) for edges in options)
    options = [edges for edges in options if len(edges & told) == most]
    if not plan.has_mindcraft_rules:  # Any recipe could take one more ingredient, so only the smallest count.
        fewest = min(map(len, options))
        options = [edges for edges in options if len(edges) == fewest]
    every = sorted(set().union(*options))
    column = {edge: place for place, edge in enumerate(every)}
    members = np.zeros((len(options), len(every)), np.float32)
    for row, edges in enumerate(options):
        members[row, [column[edge] for edge in edges]] = 1
    return options[best_expected_f1(members, np.full(len(options), 1 / len(options)), _MOST_COMPARED)]


def _search(view: View[Plan], task: Task, heard: Heard) -> set[Edge]:
    if task is Task.OMK:
        return _best_completion(view.plan, heard)
    hideable = _plan_rule(view, task) if view.plan.hidden else set()
    asked_for = {edge for edge in hideable if edge[1] in heard.asked}
    never_stated = {edge for edge in hideable if edge[1] not in heard.stated}
    return asked_for or never_stated or hideable


RULES = (
    Rule(
        "plan-rule",
        "Puts every unused material into every hidden recipe, and guesses that the partner lacks all but the goal.",
        _plan_rule,
        reads="",
        title="guess from the plan",
    ),
    Rule("copy", "Copies the recipes that the move labels state.", _copy, reads="M", title="copy the stated recipe"),
    Rule(
        "copy-else-plan",
        "Copies the recipes that the move labels state, and guesses the rest from the plan.",
        _copy_else_plan,
        reads="M",
        tasks=(Task.OMK,),
        title="copy, and guess the rest",
    ),
    Rule(
        "plan-search",
        "Lists every way to complete the plan that the game allows, and takes the one with the best expected F1.",
        lambda view, task: _search(view, task, Heard()),
        reads="",
        title="search the plan",
    ),
    Rule(
        "plan-and-moves",
        "Of all ways to complete the plan, takes the best that agrees with the move labels.",
        lambda view, task: _search(view, task, _heard_in_moves(view)),
        reads="M",
        title="search the plan",
    ),
    Rule(
        "plan-and-words",
        "Of all ways to complete the plan, takes the best that agrees with the materials that messages name.",
        lambda view, task: _search(view, task, _heard_in_words(view)),
        reads="D",
        title="search the plan",
    ),
)
