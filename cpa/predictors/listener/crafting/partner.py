"""The other half of a world: which of the player's recipes the partner lacks. This is the model of the partner."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
from scipy import special

from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.crafting.conversation import Turn
from cpa.environments.crafting.plan import Plan

MOST_SETS = 4096  # Up to twelve known recipes, every set is weighed.

# Each feature with the weight that it has before training, for a recipe that the partner lacks.
EVIDENCE = {
    "the partner asked for it before anyone gave it": 2.0,
    "the partner asked for it again": 0.5,
    "the partner gave it first": -3.0,
    "the partner named both its ingredients first": -1.5,
    "the partner repeated it": 0.0,
    "the partner gave it wrongly": 0.5,
    "the partner named the product before anyone gave its recipe": 0.3,
    "you gave it first": 0.5,
    "you gave it after the partner named the product": 0.5,
    "you named both its ingredients": 0.3,
    "you asked about it": 0.0,
}
LABELS = {
    "the partner answered that they do not know it": 2.0,
    "the partner answered that they may know it": 1.0,
    "the partner answered that they know it, untold": -2.0,
    "the partner answered that they had made it, untold": -0.5,
    "the partner answered that they were making it, untold": -0.5,
}
PRIOR = {
    "it is the goal's recipe": -6.0,
    "only one of you lacks anything": -4.0,
    "the partner lacks as many as you": 1.0,
    "the partner lacks more than you": 0.0,
    "the partner lacks a further recipe": 0.0,
    "the partner lacks every recipe that you could": 0.0,
    "the partner lacks half of all recipes but the goal's": 0.0,
    "few other sets have this size": 0.5,
}
FEATURES = EVIDENCE | LABELS | PRIOR


@dataclass(frozen=True, eq=False)
class Lacks:
    members: np.ndarray  # set, known recipe: 1 if the partner lacks it
    features: np.ndarray  # set, feature
    exact: bool


def gives(turn: Turn, product: str, plan: Plan) -> bool:
    """Whether the turn names both ingredients of a recipe that the player knows, and gives them for nothing else."""
    parts = set(plan.recipes[product])
    return set(turn.named) == {product, *parts} or (
        set(turn.parts or turn.named) == parts and turn.product in (None, product)
    )


def _heard(plan: Plan, product: str, turns: Sequence[Turn], player: int) -> tuple[Counter[str], int | None]:
    """The counts of evidence, and the second at which the recipe was first given."""
    counts, told, raised, topic = Counter[str](), None, False, None
    for turn in (turn for turn in turns if turn.named):
        mine = turn.speaker == player
        if gives(turn, product, plan):
            in_full = product in (*turn.named, topic)
            if told is not None:
                counts["the partner repeated it"] += not mine
            elif mine and in_full:
                counts.update(["you gave it first", *["you gave it after the partner named the product"] * raised])
            elif mine:
                counts["you named both its ingredients"] = 1
            elif in_full:
                counts["the partner gave it first"] += 1
            elif not counts["you named both its ingredients"]:
                counts["the partner named both its ingredients first"] = 1
            told = turn.second if told is None and in_full else told
        elif turn.asks and turn.product == product:
            first = (
                "the partner asked for it before anyone gave it" if told is None else "the partner asked for it again"
            )
            counts["you asked about it" if mine else first] += 1
        elif not mine and turn.product == product and len(turn.parts) == 2:
            counts["the partner gave it wrongly"] += 1
        elif not mine and turn.named == (product,) and told is None:
            counts["the partner named the product before anyone gave its recipe"] += 1
        raised |= not mine and product in turn.named
        topic = turn.product or turn.named[-1]
    return counts, told


def _answered(view: View, labels: Mapping[Task, Sequence[str]], product: str, told: int | None) -> Counter[str]:
    """What the partner answered about themselves. The player's own form of such a question is "partner"."""
    no, maybe, knows, made, making = LABELS
    meanings = {(Task.KNOWLEDGE, "NO"): no, (Task.KNOWLEDGE, "MAYBE"): maybe}
    untold = {(Task.KNOWLEDGE, "YES"): knows, (Task.STATUS, "YES"): made, (Task.INTENTION, product): making}
    return Counter(
        (meanings | (untold if told is None or question.second < told else {})).get((task, answer), "")
        for task, answers in labels.items()
        for question, answer in zip(view.questions, answers, strict=False)
        if question.form(task) == "partner" and question.subject(task) in (product, None)
    )


def lacks(view: View, turns: Sequence[Turn], labels: Mapping[Task, Sequence[str]], *, modelled: bool) -> Lacks:
    """Unless the partner is `modelled`, nothing that they say or answer depends on what they lack."""
    plan, count = view.plan, len(view.plan.recipes)
    evidence = np.zeros((count, len(EVIDENCE | LABELS)))
    for row, product in zip(evidence, plan.recipes if modelled else (), strict=False):
        counts, told = _heard(plan, product, turns, view.player)
        counts += _answered(view, labels, product, told)
        row[:] = np.log2([1 + counts[name] for name in EVIDENCE | LABELS])
    mine = len(plan.hidden)
    sizes = sorted(range(count + 1), key=lambda size: abs(size - mine))  # The likeliest come first in a large plan.
    order = (
        (-evidence @ list((EVIDENCE | LABELS).values())).argsort(kind="stable")
        if 2**count > MOST_SETS
        else range(count)
    )
    sets = list(islice((own for size in sizes for own in combinations(order, size)), MOST_SETS))
    members = np.array([[place in own for place in range(count)] for own in sets], float).reshape(len(sets), count)
    is_goal, theirs = np.array([product == plan.goal for product in plan.recipes], float), members.sum(1)
    hideable = count - is_goal.sum()
    prior = [
        members @ is_goal,
        (theirs == 0) != (mine == 0),
        theirs == mine,
        theirs > mine,
        theirs,
        theirs == hideable,
        theirs == (hideable + mine) // 2,
        -np.log(np.maximum(special.comb(hideable, theirs), 1)),
    ]
    return Lacks(members, np.column_stack([members @ evidence, *prior]), 2**count <= MOST_SETS)
