"""What the training loop needs of a model."""

from collections.abc import Sequence
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor, nn

from cpa.core.tasks import PAPERS_TASKS, Task
from cpa.core.view import View
from cpa.devices.cards import advising_on_memory
from cpa.predictors.interface.examples import Inputs, Truth
from cpa.predictors.interface.neural import NeuralPredictor
from cpa.predictors.interface.predictor import Prediction


class Network(NeuralPredictor, nn.Module):
    least_epochs = 0  # Patience ends no run before this.
    filled_epoch = 448  # Redrawn games fill an epoch up to this many views.
    pads = True  # If so, a batch has games of about one length.
    unkept_share = 0.0  # No epoch is kept from this first share of the training.
    clip: float | None = None  # The largest norm of the gradients.

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.options.rate, betas=(0.9, 0.99), eps=1e-8, fused=True)

    def rate_share(self, progress: float) -> float:
        """The share of the learning rate to use once this share of all epochs is done."""
        return 1.0

    def encode(self, inputs: Inputs) -> Any:
        """One view as tensors on the CPU. Done once a run. `forward` gets a list of these."""
        raise NotImplementedError(f"{type(self).__name__} needs a method encode(self, inputs).")

    def loss(self, batch: Sequence[Any], output: Any, truths: Sequence[Truth]) -> Float[Tensor, ""]:
        """The mean over the batch's views."""
        raise NotImplementedError(f"{type(self).__name__} needs a method loss(self, batch, output, truths).")

    def decode(self, batch: Sequence[Any], output: Any) -> Sequence[Prediction]:
        """For each view, what `predict` would return."""
        raise NotImplementedError(f"{type(self).__name__} needs a method decode(self, batch, output).")

    def use_device(self, device: str) -> None:
        with advising_on_memory(device):
            self.to(device)

    def fits_in_one_pass(self, views: Sequence[View]) -> bool:
        """Whether one pass can hold these views. If not, they are split, and their gradients accumulated."""
        return True


def layer_name(task: Task) -> str:
    """For a ModuleDict, where an environment's own name, such as "values", could be taken. Stored weights have it."""
    return str(task) if task in PAPERS_TASKS else f"{task} task"
