"""The base class of models that train by gradients. It brings the loop, devices, early stopping and curves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn import functional as F

from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.predictors.interface.examples import Example, Inputs
from cpa.predictors.interface.predictor import Prediction
from cpa.predictors.neural import loop
from cpa.predictors.neural.network import Network


class TorchPredictor(Network):
    """Make the layers in `build`, and write `encode`, `forward`, `loss` and `decode`."""

    def fit(self, training: Sequence[Example], validation: Sequence[Example]) -> None:
        parts = (loop.encoded(self, part) for part in (training, validation))
        self.summary["parameters"] = sum(parameter.numel() for parameter in self.parameters())
        self.summary["best_epoch"] = loop.fit(self, *parts)

    def predict_batch(self, batch: Sequence[Inputs]) -> Sequence[Prediction]:
        def work(part: list[Inputs]) -> Sequence[Prediction]:
            encoded = [self.encode(item) for item in part]
            return self.decode(encoded, self(encoded))

        return loop.in_batches(self, batch, [item.view for item in batch], work)

    def state(self) -> Mapping[str, Any]:
        return {name: tensor.detach().cpu().numpy() for name, tensor in self.state_dict().items()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in state.items()})


class ToMNetwork(TorchPredictor):
    """A network that gives ToM features and can be probed."""

    @property
    def answers(self) -> tuple[str, ...]:
        """Those that its ToM task allows."""
        return self.environment.answers[self.task]

    def features(self, views: Sequence[View]) -> list[Float[Tensor, "place width"]]:
        raise NotImplementedError

    def probe_states(self, inputs: Sequence[Inputs], task: Task) -> Float[Tensor, "question width"]:
        raise NotImplementedError

    def tom_features(self, views: Sequence[View]) -> list[np.ndarray]:
        def work(batch: list[View]) -> list[np.ndarray]:
            return [states.half().cpu().numpy() for states in self.features(batch)]

        return loop.in_batches(self, views, views, work)

    def probe(self, views: Sequence[View], task: Task) -> np.ndarray:
        def work(batch: list[View]) -> Sequence[Tensor]:
            states = self.probe_states([Inputs(view) for view in batch], task).cpu()
            return states.split([len(view.questions) for view in batch])

        return torch.cat(loop.in_batches(self, views, views, work)).numpy()


def answer_loss(
    logits: Float[Tensor, "question class"], answers: Sequence[Sequence[str]], classes: Sequence[str]
) -> Tensor:
    """Cross-entropy, averaged within each view and then over views. `answers` are by view."""
    labels = [classes.index(answer) for of_view in answers for answer in of_view]
    weights = [1 / len(of_view) / len(answers) for of_view in answers for _ in of_view]
    losses = F.cross_entropy(logits.float(), torch.tensor(labels, device=logits.device).long(), reduction="none")
    return (losses * losses.new_tensor(weights)).sum()


def likeliest_answers(
    logits: Float[Tensor, "question class"], views: Sequence[View], answers: Sequence[str]
) -> list[Prediction]:
    chances, picks = logits.float().softmax(-1).max(-1)
    rest = ({answers[pick]: chance} for pick, chance in zip(picks.tolist(), chances.tolist(), strict=True))
    return [[next(rest) for _ in view.questions] for view in views]
