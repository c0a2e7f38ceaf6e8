"""An explicit belief over what the plan is and what the partner lacks. docs/listener.md describes it.

Each environment has a belief of its own, in a folder here.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from cpa.core.environment import Environment
from cpa.core.errors import CpaError
from cpa.core.events import Message
from cpa.core.tasks import Edge
from cpa.core.view import Part, View
from cpa.environments.extensions.wording import Wording
from cpa.predictors.interface import options
from cpa.predictors.interface.declaration import Footprint, Traits
from cpa.predictors.interface.examples import Example, Inputs
from cpa.predictors.interface.explanation import Explanation
from cpa.predictors.interface.options import option
from cpa.predictors.interface.predictor import Prediction, Predictor
from cpa.predictors.listener.crafting import CraftingMind
from cpa.predictors.listener.matching import MatchingMind
from cpa.predictors.listener.mind import Mind

_MINDS: dict[str, type[Mind]] = {"crafting": CraftingMind, "matching": MatchingMind}


def readings(
    environment: Environment, chat: Sequence[Message], part: Part, player: int
) -> Sequence[Sequence[str]] | None:
    """Each message's claims in words. An environment that the listener does not know may give its own, or None."""
    read = _MINDS[environment.name].readings if environment.name in _MINDS else Wording.of(environment).claims
    return read(chat, part, player)


class Listener(Predictor):
    """Our model: it keeps a belief about the plan and about what the partner lacks, and each message updates it."""

    class Options(options.Options):
        chat: bool = option(
            True,
            "Whether it hears the chat at all.",
            label="Hears the chat",
            variants={"False": ["no chat"]},
            ablates="hearing the words",
            measured_without="speakers",
        )
        speakers: bool = option(
            True,
            "Whether it knows who said what.",
            label="Knows who spoke",
            variants={"False": ["words alone"], "True": ["words with speakers"]},
            ablates="knowing who spoke",
        )
        partner: bool = option(
            True,
            "Whether the chat or a label tells it anything about what the partner lacks.",
            label="Models the partner",
            variants={"False": ["no partner model", "no partner"]},
            ablates="any evidence on what the partner lacks",
            offered=False,
        )
        shrinkage: float = option(0.5, "How firmly the weights are held to those that they start from.", gt=0)

    environments = tuple(_MINDS)
    reads = "D+M"
    default_reads = "D"
    version = 3
    seeded = False
    threshold = False
    tom_inputs = ("labels",)
    traits = Traits(
        text_encoder="optional",
        text_encoder_in=("crafting",),
        footprint=Footprint((1.0, 3.0), epoch_seconds_in={"matching": (7.0, 3.0)}),
    )

    def build(self) -> None:
        self.mind = _MINDS[self.environment.name](self)

    def _require_its_environment(self, view: View) -> None:
        for name, mind in _MINDS.items():
            if isinstance(view.plan, mind.part_type) and name != self.environment.name:
                raise CpaError(
                    f"This listener was made for {self.environment.name} games, and {view.game} is a {name} game. "
                    f'Make it with environment="{name}".'
                )

    def _heard(self, inputs: Inputs) -> Inputs:
        return inputs if self.options.chat else replace(inputs, view=replace(inputs.view, utterances=()))

    def fit(self, training: Sequence[Example], validation: Sequence[Example]) -> None:
        for example in training:
            self._require_its_environment(example.view)
        self.mind.fit([replace(example, inputs=self._heard(example.inputs)) for example in training])

    def predict_batch(self, batch: Sequence[Inputs]) -> list[Prediction]:
        for item in batch:
            self._require_its_environment(item.view)
        return self.mind.predict_batch(list(map(self._heard, batch)))

    def choose_plan(self, view: View) -> Set[Edge] | None:
        return self.mind.choose_plan(self._heard(self.inputs_for(view)))

    def explain(self, inputs: Inputs) -> Explanation:
        return self.mind.explain(self._heard(inputs))

    def state(self) -> Mapping[str, Any]:
        return self.mind.state()

    def load_state(self, state: Mapping[str, Any]) -> None:
        self.mind.load_state(state)
