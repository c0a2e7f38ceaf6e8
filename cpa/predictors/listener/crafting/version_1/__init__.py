"""How version 1 read and weighed the chat. Its stored runs still predict with this, and nothing else does."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from cpa.core.errors import CpaError
from cpa.core.events import Message
from cpa.core.view import View
from cpa.environments.crafting.plan import Plan
from cpa.predictors.listener.crafting import partner, plan_prior
from cpa.predictors.listener.crafting.hearing import Hearing
from cpa.predictors.listener.crafting.version_1 import partner_signs, recipe_signs
from cpa.predictors.listener.crafting.version_1.turns import Turn, read_turns
from cpa.predictors.listener.logit import Weight


class NamesHearing(Hearing[Turn]):
    def __init__(self, *, models_partner: bool) -> None:
        self.models_partner = models_partner
        self.recipe_signs = {name: Weight(start) for name, start in recipe_signs.EVIDENCE.items()}
        self.partner_signs = {sign.value: Weight(start) for sign, start in partner_signs.WEIGHTS.items()}
        self.plan_prior = plan_prior.MINDCRAFT
        self.partner_prior = partner.ANY_GAME

    def read(self, view: View[Plan], also_asks: Callable[[Message], bool] | None) -> list[Turn]:
        if not view.plan.has_mindcraft_rules:
            raise CpaError(
                f"This run is of listener's version 1, which knows only recipes of two ingredients, and {view.game} "
                "may have others. Train listener again."
            )
        return read_turns(view.utterances, also_asks)

    def for_recipes(self, view: View[Plan], turns: Sequence[Turn]) -> Callable[[str, np.ndarray], np.ndarray]:
        player = view.player if self.models_partner else None
        return lambda product, takes: recipe_signs.evidence(view.plan, product, turns, player, takes)

    def for_lacking(self, view: View[Plan], turns: Sequence[Turn]) -> dict[str, tuple[Mapping[str, int], int | None]]:
        plan = view.plan
        found = {product: partner_signs.signs_in_chat(plan, product, turns, view.player) for product in plan.recipes}
        return {
            product: ({sign.value: count for sign, count in counts.items()}, first_given)
            for product, (counts, first_given) in found.items()
        }
