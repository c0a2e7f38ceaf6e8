"""What `grounded` is told of a crafting view."""

import math
from collections.abc import Sequence
from functools import lru_cache

from cpa.core.events import Message
from cpa.core.tasks import Edge, Task
from cpa.core.view import View
from cpa.environments.crafting.allowed import SET_WIDTH, allowed_sets, move_arguments
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.sights import sights
from cpa.environments.crafting.vocabulary import LACKS_RECIPE, STATES_RECIPE
from cpa.environments.extensions.features import one_hot
from cpa.environments.extensions.grounding import Act, AllowedSet, Grounding, Row

# Moves that mean the same for a plan share a kind, since each alone is too rare to learn from.
_KINDS = (
    (STATES_RECIPE,),
    LACKS_RECIPE,
    ("Directive-Make",),
    ("Directive-PutOn",),
    ("Directive-PickUp", "Directive-PutDown"),
    ("Statement-StepDone",),
    ("Statement-NextStep", "Statement-OwnAct"),
)
_REPLIES = ("AnsAff", "AnsNeg", "APOLOGY")


@lru_cache(maxsize=8192)
def _places_in_plan(plan: Plan) -> list[Row]:
    """For each material, its place in the plan and the plan's size. Counts are scaled to about 1."""

    @lru_cache
    def height(material: str) -> int:
        if material in plan.mined:
            return 0
        return 1 + max(map(height, plan.recipes.get(material, ())), default=0)

    rows: list[Row] = []
    for material in plan.materials:
        ingredients = plan.recipes.get(material, ())
        products = [product for product, recipe in plan.recipes.items() if material in recipe]
        rows.append(
            [
                material == plan.goal,
                material in plan.mined,
                material in plan.hidden,
                bool(ingredients),
                material in plan.unused,
                len(products) > 1,
                plan.goal in products,
                height(material) / 3,
                sum(ingredient in plan.hidden for ingredient in ingredients) / 2,
                sum(ingredient in plan.mined for ingredient in ingredients) / 2,
                len(plan.hidden) / 2,
                len(plan.recipes) / 4,
                len(plan.unused) / 3,
                len(plan.mined) / 4,
            ]
        )
    return rows


@lru_cache(maxsize=65_536)
def _relation(plan: Plan, ingredient: str, product: str) -> Row:
    """Where the ingredient's other uses lie, seen from the product."""
    users = {target for source, target in plan.edges if source == ingredient and target != product}
    parents = {target for source, target in plan.edges if source == product}
    ancestors = {other for other in plan.recipes if product in plan.contents[other]}
    return [
        bool(users & parents),
        bool(users & (ancestors - parents)),
        bool(users - ancestors),
        any(user not in plan.contents[plan.goal] for user in users),
        any(all(part in plan.mined for part in plan.recipes[user]) for user in users),
        plan.tools[ingredient] == plan.tools[product],
    ]


class CraftingGrounding(Grounding):
    edge_width = 6
    node_width = 19
    sight_width = 4
    act_width = len(_KINDS) + len(_REPLIES)
    set_width = SET_WIDTH

    def edges(self, part: Plan, edges: Sequence[Edge]) -> list[Row]:
        return [_relation(part, *edge) for edge in edges]

    def nodes(self, view: View) -> list[Row]:
        """The pop-ups so far are in the view, so labels add their answers and no more."""
        time = [math.log(view.duration) / 3 - 1.5, math.exp(-view.duration / 120), len(view.utterances) ** 0.5 / 5]
        rows: list[Row] = []
        for material, place in zip(view.plan.materials, _places_in_plan(view.plan), strict=True):
            times_asked = [sum(question.subjects[slot] == material for question in view.questions) for slot in (0, 1)]
            rows.append([*place, *map(math.log1p, times_asked), *time])
        return rows

    def sights(self, view: View) -> list[Row]:
        """How much of each block's colour has been in sight: ever, far off, lately and now."""
        if view.video is None:
            return [[0.0] * self.sight_width for _ in view.plan.materials]
        return sights(view.video, view.plan.materials, view.duration)

    def acts(self, said: Message, following: Message | None, leaked_args: bool) -> list[Act]:
        """Its kind includes the next message's move, if that answers or takes back."""
        assert said.move
        kind = [float(said.move.name in moves) for moves in _KINDS]
        reply = one_hot(following and following.move and following.move.name, _REPLIES)
        return [Act(tuple(filter(None, move_arguments(said, leaked_args))), kind + reply)]

    def allowed_sets(self, view: View, task: Task, leaked_args: bool) -> list[AllowedSet]:
        return allowed_sets(view, task, leaked_args)
