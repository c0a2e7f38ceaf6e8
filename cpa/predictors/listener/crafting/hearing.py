"""How much a listener makes of who said what."""

from collections.abc import Callable

from cpa.core.events import Message
from cpa.core.view import View
from cpa.environments.crafting.plan import Plan
from cpa.predictors.listener.crafting import partner_signs, recipe_signs
from cpa.predictors.listener.crafting.chat.claims import Reading
from cpa.predictors.listener.crafting.chat.conversation import read_chat


class Hearing:
    def __init__(self, *, models_partner: bool, knows_speakers: bool) -> None:
        self.models_partner = models_partner
        self.knows_speakers = knows_speakers
        self.weighs_speakers = models_partner and knows_speakers  # On the player's own recipes.
        # The features, by name, in the order of their columns.
        self.recipe_signs = recipe_signs.weights(by_speaker=self.weighs_speakers)
        self.partner_signs = partner_signs.weights(by_speaker=knows_speakers)

    def read(self, view: View[Plan], also_asks: Callable[[Message], bool] | None) -> list[Reading]:
        """The first n are those of the first n messages."""
        return read_chat(view.utterances, view.plan, view.player if self.knows_speakers else None, also_asks)
