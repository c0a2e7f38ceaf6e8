"""Hears the chat as typed claims."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from cpa.core.events import Message
from cpa.core.view import View
from cpa.environments.crafting.chat.claims import Reading
from cpa.environments.crafting.chat.conversation import read_chat
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.possible_recipes import Stated
from cpa.predictors.listener.crafting import partner, partner_signs, plan_prior, recipe_signs
from cpa.predictors.listener.crafting.hearing import Hearing


class ClaimsHearing(Hearing[Reading]):
    def __init__(self, *, models_partner: bool, knows_speakers: bool) -> None:
        self.models_partner = models_partner
        self.knows_speakers = knows_speakers
        self.weighs_speakers = models_partner and knows_speakers  # On the player's own recipes.
        self.recipe_signs = recipe_signs.weights(by_speaker=self.weighs_speakers)
        self.partner_signs = partner_signs.weights(by_speaker=knows_speakers)
        self.plan_prior = plan_prior.MINDCRAFT | plan_prior.ANY_SIZE
        self.partner_prior = partner.ANY_GAME | partner.MINDCRAFT

    def read(self, view: View[Plan], also_asks: Callable[[Message], bool] | None) -> list[Reading]:
        return read_chat(view.utterances, view.plan, view.player if self.knows_speakers else None, also_asks)

    def stated(self, view: View[Plan], turns: Sequence[Reading]) -> Stated:
        return recipe_signs.stated(view.plan, turns)

    def for_recipes(self, view: View[Plan], turns: Sequence[Reading]) -> Callable[[str, np.ndarray], np.ndarray]:
        player = view.player if self.weighs_speakers else None
        return recipe_signs.RecipeEvidence(view.plan, turns, player, list(self.recipe_signs)).of

    def for_lacking(
        self, view: View[Plan], turns: Sequence[Reading]
    ) -> dict[str, tuple[Mapping[str, int], int | None]]:
        return partner_signs.signs_in_chat(view.plan, turns, view.player)
