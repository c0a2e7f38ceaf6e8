"""What the listener needs of each environment's belief."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from typing import Any, ClassVar

from cpa.core.events import Message
from cpa.core.tasks import Edge
from cpa.predictors.interface.examples import Example, Inputs
from cpa.predictors.interface.explanation import Explanation
from cpa.predictors.interface.predictor import Prediction, Predictor

# Weighted F1 rewards giving rare answers more often than they are likeliest. So an answer's probability is divided by
# its count in training to this power.
TEMPER = 0.4
NOT_FOLLOWED = "says something that Listener is unsure of, which moves nothing"


class Mind(ABC):
    """Its other methods are those of `Predictor`."""

    part_type: ClassVar[type]  # Of the `plan` in its environment's views.

    def __init__(self, listener: Predictor) -> None:
        self.task = listener.task
        self.options = listener.options
        self.text_encoder = listener.spec.text_encoder
        self.summary = listener.summary

    @staticmethod
    @abstractmethod
    def readings(chat: Sequence[Message], part: Any, player: int) -> list[list[str]]:
        """What each message's text claims, as the player with this `part` reads it. Each follows a speaker's name."""

    @abstractmethod
    def fit(self, training: Sequence[Example]) -> None: ...

    @abstractmethod
    def predict_batch(self, batch: Sequence[Inputs]) -> list[Prediction]: ...

    @abstractmethod
    def explain(self, inputs: Inputs) -> Explanation: ...

    @abstractmethod
    def state(self) -> Mapping[str, Any]: ...

    @abstractmethod
    def load_state(self, state: Mapping[str, Any]) -> None: ...

    def choose_plan(self, inputs: Inputs) -> Set[Edge] | None:
        return None
