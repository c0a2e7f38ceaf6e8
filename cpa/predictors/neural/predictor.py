"""The base class of models that train by gradients. It brings the loop, devices, early stopping and curves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional as F

from cpa.core.game import View
from cpa.core.tasks import Task
from cpa.devices.cards import advising_on_memory
from cpa.predictors.interface.neural import NeuralPredictor
from cpa.predictors.interface.predictor import Example, Inputs, Prediction, Truth
from cpa.predictors.neural import loop


class TorchPredictor(NeuralPredictor, nn.Module):
    """Make the layers in `build`, and write `encode`, `forward`, `loss` and `decode`."""

    least_epochs = 0  # Patience ends no run before this.
    clip: float | None = None  # The largest norm of the gradients.

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.options.rate, betas=(0.9, 0.99), eps=1e-8, fused=True)

    def encode(self, inputs: Inputs) -> Any:
        """One view as tensors on the CPU. Done once a run. `forward` gets a list of these."""
        raise NotImplementedError(f"{type(self).__name__} needs a method encode(self, inputs).")

    def loss(self, batch: Sequence[Any], output: Any, truths: Sequence[Truth]) -> Float[Tensor, ""]:
        """The mean over the batch's views."""
        raise NotImplementedError(f"{type(self).__name__} needs a method loss(self, batch, output, truths).")

    def decode(self, batch: Sequence[Any], output: Any) -> Sequence[Prediction]:
        """For each view, what `predict` would return."""
        raise NotImplementedError(f"{type(self).__name__} needs a method decode(self, batch, output).")

    def fit(self, training: Sequence[Example], validation: Sequence[Example]) -> None:
        parts = (loop.encoded(self, part) for part in (training, validation))
        self.summary["parameters"] = sum(parameter.numel() for parameter in self.parameters())
        self.summary["best_epoch"] = loop.fit(self, *parts)

    def predict(self, view: View) -> Prediction:
        return self.predict_batch([Inputs(view)])[0]

    def predict_batch(self, batch: Sequence[Inputs]) -> Sequence[Prediction]:
        def work(part: list[Inputs]) -> Sequence[Prediction]:
            encoded = [self.encode(item) for item in part]
            return self.decode(encoded, self(encoded))

        return loop.in_batches(self, batch, [item.view for item in batch], work)

    def state(self) -> Mapping[str, Any]:
        return {name: tensor.detach().cpu().numpy() for name, tensor in self.state_dict().items()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in state.items()})

    def _use_device(self, device: str) -> None:
        with advising_on_memory(device):
            self.to(device)

    def _fits(self, views: Sequence[View]) -> bool:
        """Whether one pass can hold these views. If not, they are split, and their gradients accumulated."""
        return True


class ToMNetwork(TorchPredictor):
    """A network that gives ToM features and can be probed."""

    def features(self, batch: Sequence[Any]) -> list[Float[Tensor, "place width"]]:
        raise NotImplementedError

    def probe_states(self, inputs: Sequence[Inputs], task: Task) -> Float[Tensor, "question width"]:
        raise NotImplementedError

    def tom_features(self, views: Sequence[View]) -> list[np.ndarray]:
        def work(batch: list[View]) -> list[np.ndarray]:
            return [own.half().cpu().numpy() for own in self.features([self.encode(Inputs(view)) for view in batch])]

        return loop.in_batches(self, views, views, work)

    def probe(self, views: Sequence[View], task: Task) -> np.ndarray:
        def work(batch: list[View]) -> Sequence[Tensor]:
            return (
                self.probe_states([Inputs(view) for view in batch], task).cpu().split([len(v.questions) for v in batch])
            )

        return torch.cat(loop.in_batches(self, views, views, work)).numpy()


def answer_loss(logits: Float[Tensor, "question class"], truths: Sequence[Truth], task: Task) -> Tensor:
    """Cross-entropy, averaged within each view and then over views."""
    labels = [task.classes.index(answer) for truth in truths for answer in truth.answers]
    weights = [1 / len(truth.answers) / len(truths) for truth in truths for _ in truth.answers]
    losses = F.cross_entropy(logits.float(), torch.tensor(labels, device=logits.device).long(), reduction="none")
    return (losses * losses.new_tensor(weights)).sum()


def likeliest_answers(logits: Float[Tensor, "question class"], views: Sequence[View], task: Task) -> list[Prediction]:
    chances, picks = logits.float().softmax(-1).max(-1)
    rest = ({task.classes[pick]: chance} for pick, chance in zip(picks.tolist(), chances.tolist(), strict=True))
    return [[next(rest) for _ in view.questions] for view in views]
