"""The other half of a world: which of the player's recipes the partner lacks. This is the model of the partner."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations, islice

import numpy as np
from scipy import special

from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.crafting.conversation import Turn
from cpa.environments.crafting.plan import Plan

MOST_SETS = 4096  # Up to twelve known recipes, every set is weighed.


class Sign(StrEnum):
    """One kind of evidence about a recipe. The values name the weights in summaries and explanations."""

    PARTNER_ASKED = "the partner asked for it before anyone gave it"
    PARTNER_ASKED_AGAIN = "the partner asked for it again"
    PARTNER_GAVE_FIRST = "the partner gave it first"
    PARTNER_NAMED_INGREDIENTS = "the partner named both its ingredients first"
    PARTNER_REPEATED = "the partner repeated it"
    PARTNER_GAVE_WRONGLY = "the partner gave it wrongly"
    PARTNER_NAMED_PRODUCT = "the partner named the product before anyone gave its recipe"
    YOU_GAVE_FIRST = "you gave it first"
    YOU_GAVE_WHEN_PROMPTED = "you gave it after the partner named the product"
    YOU_NAMED_INGREDIENTS = "you named both its ingredients"
    YOU_ASKED = "you asked about it"
    # These come from ToM labels, not from the chat.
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


# The weights before training. A positive one speaks for the partner lacking the recipe.
_SIGN_WEIGHTS = {
    Sign.PARTNER_ASKED: 2.0,
    Sign.PARTNER_ASKED_AGAIN: 0.5,
    Sign.PARTNER_GAVE_FIRST: -3.0,
    Sign.PARTNER_NAMED_INGREDIENTS: -1.5,
    Sign.PARTNER_REPEATED: 0.0,
    Sign.PARTNER_GAVE_WRONGLY: 0.5,
    Sign.PARTNER_NAMED_PRODUCT: 0.3,
    Sign.YOU_GAVE_FIRST: 0.5,
    Sign.YOU_GAVE_WHEN_PROMPTED: 0.5,
    Sign.YOU_NAMED_INGREDIENTS: 0.3,
    Sign.YOU_ASKED: 0.0,
    Sign.ANSWERED_NO: 2.0,
    Sign.ANSWERED_MAYBE: 1.0,
    Sign.ANSWERED_KNOWS: -2.0,
    Sign.ANSWERED_MADE: -0.5,
    Sign.ANSWERED_MAKING: -0.5,
}
_PRIOR_WEIGHTS = {
    Prior.HAS_GOAL: -6.0,
    Prior.ONE_SIDED: -4.0,
    Prior.AS_MANY: 1.0,
    Prior.MORE: 0.0,
    Prior.SIZE: 0.0,
    Prior.ALL: 0.0,
    Prior.HALF: 0.0,
    Prior.RARE_SIZE: 0.5,
}
FEATURES = {feature.value: weight for feature, weight in (_SIGN_WEIGHTS | _PRIOR_WEIGHTS).items()}


@dataclass(frozen=True, eq=False)
class Lacks:
    members: np.ndarray  # set, known recipe: 1 if the partner lacks it
    features: np.ndarray  # set, feature
    exact: bool


def gives(turn: Turn, product: str, plan: Plan) -> bool:
    """Whether the turn names both ingredients of a recipe that the player knows, and gives them for nothing else."""
    ingredients = set(plan.recipes[product])
    if set(turn.named) == {product, *ingredients}:
        return True
    return set(turn.parts or turn.named) == ingredients and turn.product in (None, product)


def _signs_in_chat(plan: Plan, product: str, turns: Sequence[Turn], player: int) -> tuple[Counter[Sign], int | None]:
    """The counts of evidence, and the second at which the recipe was first given."""
    counts = Counter[Sign]()
    first_given: int | None = None
    partner_named_product = False
    topic: str | None = None  # What the previous turn was about.
    for turn in turns:
        if not turn.named:
            continue
        by_player = turn.speaker == player
        if gives(turn, product, plan):
            product_is_clear = product in turn.named or product == topic
            if first_given is not None:
                if not by_player:
                    counts[Sign.PARTNER_REPEATED] += 1
            elif product_is_clear:
                first_given = turn.second
                counts[Sign.YOU_GAVE_FIRST if by_player else Sign.PARTNER_GAVE_FIRST] += 1
                if by_player and partner_named_product:
                    counts[Sign.YOU_GAVE_WHEN_PROMPTED] += 1
            elif by_player:
                counts[Sign.YOU_NAMED_INGREDIENTS] = 1
            elif not counts[Sign.YOU_NAMED_INGREDIENTS]:
                counts[Sign.PARTNER_NAMED_INGREDIENTS] = 1
        elif turn.asks and turn.product == product:
            if by_player:
                counts[Sign.YOU_ASKED] += 1
            elif first_given is None:
                counts[Sign.PARTNER_ASKED] += 1
            else:
                counts[Sign.PARTNER_ASKED_AGAIN] += 1
        elif not by_player and turn.product == product and len(turn.parts) == 2:
            counts[Sign.PARTNER_GAVE_WRONGLY] += 1
        elif not by_player and turn.named == (product,) and first_given is None:
            counts[Sign.PARTNER_NAMED_PRODUCT] += 1

        if not by_player and product in turn.named:
            partner_named_product = True
        topic = turn.product or turn.named[-1]
    return counts, first_given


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


def _candidate_sets(plan: Plan, evidence: np.ndarray) -> np.ndarray:
    """`Lacks.members`. A large plan has too many sets, so the likeliest sizes and recipes are taken first."""
    recipe_count = len(plan.recipes)
    sizes = sorted(range(recipe_count + 1), key=lambda size: abs(size - len(plan.hidden)))
    places = list(range(recipe_count))
    if 2**recipe_count > MOST_SETS:
        places = (-evidence @ list(_SIGN_WEIGHTS.values())).argsort(kind="stable").tolist()
    all_sets = (lacked for size in sizes for lacked in combinations(places, size))
    rows = [[place in lacked for place in range(recipe_count)] for lacked in islice(all_sets, MOST_SETS)]
    return np.array(rows, float).reshape(len(rows), recipe_count)


def _prior_columns(plan: Plan, members: np.ndarray) -> list[np.ndarray]:
    is_goal = np.array([product == plan.goal for product in plan.recipes], float)
    hideable_count = len(plan.recipes) - is_goal.sum()
    player_count = len(plan.hidden)
    partner_count = members.sum(1)
    sets_of_this_size = np.maximum(special.comb(hideable_count, partner_count), 1)
    columns = {
        Prior.HAS_GOAL: members @ is_goal,
        Prior.ONE_SIDED: (partner_count == 0) != (player_count == 0),
        Prior.AS_MANY: partner_count == player_count,
        Prior.MORE: partner_count > player_count,
        Prior.SIZE: partner_count,
        Prior.ALL: partner_count == hideable_count,
        Prior.HALF: partner_count == (hideable_count + player_count) // 2,
        Prior.RARE_SIZE: -np.log(sets_of_this_size),
    }
    return [columns[feature] for feature in _PRIOR_WEIGHTS]


def lacks(view: View, turns: Sequence[Turn], labels: Mapping[Task, Sequence[str]], *, modelled: bool) -> Lacks:
    """Unless the partner is `modelled`, nothing that they say or answer depends on what they lack."""
    plan = view.plan
    evidence = np.zeros((len(plan.recipes), len(_SIGN_WEIGHTS)))  # known recipe, sign: log counts
    if modelled:
        for place, product in enumerate(plan.recipes):
            counts, first_given = _signs_in_chat(plan, product, turns, view.player)
            counts += _signs_in_labels(view, labels, product, first_given)
            evidence[place] = np.log2([1 + counts[sign] for sign in _SIGN_WEIGHTS])
    members = _candidate_sets(plan, evidence)
    features = np.column_stack([members @ evidence, *_prior_columns(plan, members)])
    return Lacks(members, features, exact=2 ** len(plan.recipes) <= MOST_SETS)
