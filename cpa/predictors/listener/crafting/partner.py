"""The other half of a world: which of the player's recipes the partner lacks. This is the model of the partner."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from heapq import heappop, heappush
from itertools import combinations

import numpy as np
from scipy import special

from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.crafting.plan import Plan
from cpa.predictors.listener.crafting import partner_signs
from cpa.predictors.listener.crafting.chat.claims import Reading
from cpa.predictors.listener.crafting.hearing import Hearing
from cpa.predictors.listener.logit import Weight

MOST_SETS = 4096  # Up to twelve known recipes, every set is weighed.


class Sign(StrEnum):
    """Evidence about a recipe from ToM labels. The values name the weights in summaries and explanations."""

    ANSWERED_NO = "the partner answered that they do not know it"
    ANSWERED_MAYBE = "the partner answered that they may know it"
    ANSWERED_KNOWS = "the partner answered that they know it, untold"
    ANSWERED_MADE = "the partner answered that they had made it, untold"
    ANSWERED_MAKING = "the partner answered that they were making it, untold"


class Prior(StrEnum):
    """The features of a set of lacked recipes that do not depend on the chat."""

    HAS_GOAL = "it is the goal's recipe"
    ONE_SIDED = "only one of you lacks anything"
    AS_MANY = "the partner lacks as many as you"
    MORE = "the partner lacks more than you"
    SIZE = "the partner lacks a further recipe"
    ALL = "the partner lacks every recipe that you could"
    HALF = "the partner lacks half of all recipes but the goal's"
    RARE_SIZE = "few other sets have this size"
    NEVER_DEALT = "only one of you lacks anything, which MindCraft never deals"


# The weights before training. A positive one speaks for the partner lacking the recipe.
_SIGN_WEIGHTS = {
    Sign.ANSWERED_NO: 2.0,
    Sign.ANSWERED_MAYBE: 1.0,
    Sign.ANSWERED_KNOWS: -2.0,
    Sign.ANSWERED_MADE: -0.5,
    Sign.ANSWERED_MAKING: -0.5,
}
_PRIOR_STARTS = {
    Prior.HAS_GOAL: -6.0,
    Prior.ONE_SIDED: -4.0,
    Prior.AS_MANY: 1.0,
    Prior.MORE: 0.0,
    Prior.SIZE: 0.0,
    Prior.ALL: 0.0,
    Prior.HALF: 0.0,
    Prior.RARE_SIZE: 0.5,
    Prior.NEVER_DEALT: -4.0,
}


def _signs(hearing: Hearing) -> dict[str, Weight]:
    return {**hearing.partner_signs, **{sign.value: Weight(start) for sign, start in _SIGN_WEIGHTS.items()}}


def features(hearing: Hearing) -> dict[str, Weight]:
    return _signs(hearing) | {feature.value: Weight(start) for feature, start in _PRIOR_STARTS.items()}


@dataclass(frozen=True, eq=False)
class Lacks:
    members: np.ndarray  # set, known recipe: 1 if the partner lacks it
    features: np.ndarray  # set, feature
    exact: bool


def _signs_in_labels(
    view: View, labels: Mapping[Task, Sequence[str]], product: str, first_given: int | None
) -> Counter[Sign]:
    """What the partner answered about themselves and this product."""
    signs_of_lacking = {(Task.KNOWLEDGE, "NO"): Sign.ANSWERED_NO, (Task.KNOWLEDGE, "MAYBE"): Sign.ANSWERED_MAYBE}
    signs_of_knowing = {
        (Task.KNOWLEDGE, "YES"): Sign.ANSWERED_KNOWS,
        (Task.STATUS, "YES"): Sign.ANSWERED_MADE,
        (Task.INTENTION, product): Sign.ANSWERED_MAKING,
    }
    counts = Counter[Sign]()
    for task, answers in labels.items():
        for question, answer in zip(view.questions, answers, strict=False):
            # Where the player's form is "partner", the partner was asked about themselves.
            if question.form(task) != "partner" or question.subject(task) not in (product, None):
                continue
            is_untold = first_given is None or question.second < first_given
            if (task, answer) in signs_of_lacking:
                counts[signs_of_lacking[task, answer]] += 1
            elif (task, answer) in signs_of_knowing and is_untold:
                counts[signs_of_knowing[task, answer]] += 1
    return counts


def _nearest_sets(costs: Sequence[float], count: int) -> Iterator[tuple[int, ...]]:
    """The sets of places with the smallest sums of `costs`, which are sorted and not negative."""
    yield ()
    waiting: list[tuple[float, tuple[int, ...]]] = [(costs[0], (0,))]
    for _ in range(count - 1):
        total, places = heappop(waiting)
        yield places
        last = places[-1]
        if last + 1 < len(costs):
            heappush(waiting, (total + costs[last + 1], (*places, last + 1)))
            heappush(waiting, (total + costs[last + 1] - costs[last], (*places[:-1], last + 1)))


def _candidate_sets(plan: Plan, evidence: np.ndarray) -> np.ndarray:
    """`Lacks.members`. `evidence` is each recipe's, in log odds."""
    recipe_count = len(plan.recipes)
    if 2**recipe_count <= MOST_SETS:
        sizes = sorted(range(recipe_count + 1), key=lambda size: abs(size - len(plan.hidden)))
        sets = [lacked for size in sizes for lacked in combinations(range(recipe_count), size)]
        rows = [[place in lacked for place in range(recipe_count)] for lacked in sets]
        return np.array(rows, float).reshape(len(rows), recipe_count)

    # Too many to list. These differ least from what the evidence says of each recipe alone.
    share = (len(plan.hidden) + 0.5) / (recipe_count + len(plan.hidden) + 1)
    is_goal = np.array([product == plan.goal for product in plan.recipes])
    log_odds = evidence + special.logit(share) + _PRIOR_STARTS[Prior.HAS_GOAL] * is_goal
    order = abs(log_odds).argsort(kind="stable")
    members = np.tile(log_odds > 0, (MOST_SETS, 1))
    for row, flipped in enumerate(_nearest_sets(abs(log_odds)[order].tolist(), MOST_SETS)):
        members[row, order[list(flipped)]] ^= True
    return members.astype(float)


def _prior_columns(plan: Plan, members: np.ndarray) -> list[np.ndarray]:
    is_goal = np.array([product == plan.goal for product in plan.recipes], float)
    hideable_count = len(plan.recipes) - is_goal.sum()
    player_count = len(plan.hidden)
    partner_count = members.sum(1)
    sets_of_this_size = np.maximum(special.comb(hideable_count, partner_count), 1)
    is_one_sided = (partner_count == 0) != (player_count == 0)
    columns = {
        Prior.HAS_GOAL: members @ is_goal,
        Prior.ONE_SIDED: is_one_sided,
        Prior.AS_MANY: partner_count == player_count,
        Prior.MORE: partner_count > player_count,
        Prior.SIZE: partner_count,
        Prior.ALL: partner_count == hideable_count,
        Prior.HALF: partner_count == (hideable_count + player_count) // 2,
        Prior.RARE_SIZE: -np.log(sets_of_this_size),
        Prior.NEVER_DEALT: is_one_sided & plan.has_mindcraft_rules,
    }
    return [columns[feature] for feature in _PRIOR_STARTS]


def lacks(view: View, hearing: Hearing, turns: Sequence[Reading], labels: Mapping[Task, Sequence[str]]) -> Lacks:
    """Unless it models the partner, nothing that they say or answer depends on what they lack."""
    plan = view.plan
    signs = _signs(hearing)
    evidence = np.zeros((len(plan.recipes), len(signs)))  # known recipe, sign: log counts
    if hearing.models_partner:
        in_chat = partner_signs.signs_in_chat(plan, turns, view.player)
        for place, product in enumerate(plan.recipes):
            said, first_given = in_chat[product]
            answered = _signs_in_labels(view, labels, product, first_given)
            counts = {**said, **{sign.value: count for sign, count in answered.items()}}
            evidence[place] = np.log2([1 + counts.get(name, 0) for name in signs])
    members = _candidate_sets(plan, evidence @ [weight.start for weight in signs.values()])
    columns = np.column_stack([members @ evidence, *_prior_columns(plan, members)])
    return Lacks(members, columns, exact=2 ** len(plan.recipes) <= MOST_SETS)
