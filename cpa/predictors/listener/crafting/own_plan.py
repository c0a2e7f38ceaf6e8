"""One half of a world: the recipes that the player lacks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cpa.core.view import View
from cpa.environments.crafting.completions import Completions, search
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.possible_recipes import possible_recipes
from cpa.predictors.listener.crafting import plan_prior, recipe_signs
from cpa.predictors.listener.crafting.chat.claims import Reading
from cpa.predictors.listener.crafting.hearing import Hearing

_STRONG_EVIDENCE = 3.0  # A recipe with this much is kept even if it leaves materials unused.


@dataclass(frozen=True, eq=False)
class OwnPlans:
    completions: Completions
    features: np.ndarray  # completion, feature: the hearing's `recipe_signs`, and then the plan prior's


def own_plans(view: View[Plan], hearing: Hearing, turns: Sequence[Reading]) -> OwnPlans:
    """The search goes by the weights before training, so that the alternatives are the same during the fit."""
    plan = view.plan
    stated = recipe_signs.stated(plan, turns)
    player = view.player if hearing.weighs_speakers else None
    evidence_for = recipe_signs.RecipeEvidence(plan, turns, player, list(hearing.recipe_signs)).of
    starts = np.array([weight.start for weight in hearing.recipe_signs.values()])

    recipes = [possible_recipes(plan, product, stated) for product in plan.hidden]
    evidence = [evidence_for(product, listed.takes) for product, listed in zip(plan.hidden, recipes, strict=True)]
    scores = [
        signs @ starts + plan_prior.size_scores(plan, listed.sizes)
        for signs, listed in zip(evidence, recipes, strict=True)
    ]
    found = search(plan, recipes, scores, _STRONG_EVIDENCE)

    signs = np.zeros((len(found.choices), len(starts)))
    for place, listed in enumerate(found.recipes):
        if listed.takes.any():
            signs += evidence[place][found.choices[:, place]]
    return OwnPlans(found, np.hstack([signs, plan_prior.features(found)]))
