"""What a model must do. Training, inference, probing and what-ifs use nothing else of it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Generic, Literal, TypeVar

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional as F

from cpa.errors import CpaError
from cpa.game.game import View
from cpa.game.plan import Edge
from cpa.game.tasks import Task, subject
from cpa.runs.sizes import SIZES
from cpa.runs.spec import MODELS, RunSpec
from cpa.runs.tables import AnswerRow, Rows


@dataclass(frozen=True)
class Inputs:
    """A view, with the ToM input that travels beside it."""

    view: View
    features: Mapping[Task, Tensor] = field(default_factory=dict)
    labels: Mapping[Task, Sequence[str]] = field(default_factory=dict)  # An oracle: one answer a question.


@dataclass(frozen=True)
class Truth:
    """What a view should yield. Only `loss` is given it."""

    plan: frozenset[Edge]
    missing: frozenset[Edge]
    answers: Sequence[str]


@dataclass(frozen=True)
class Schedule:
    rate: float
    batch: int
    patience: int
    select_on: Literal["f1", "loss"] = "f1"
    least_epochs: int = 0
    clip: float | None = None


Encoded = TypeVar("Encoded")
Output = TypeVar("Output")


class Model(nn.Module, ABC, Generic[Encoded, Output]):
    def __init__(self, spec: RunSpec) -> None:
        super().__init__()
        self.spec, self.task, self.size = spec, spec.task, SIZES[spec.size]

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    @abstractmethod
    def schedule(self) -> Schedule: ...

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.schedule.rate, betas=(0.9, 0.99), eps=1e-8, fused=True)

    @abstractmethod
    def encode(self, inputs: Inputs) -> Encoded:
        """One view as tensors on the CPU. Done once a run."""

    @abstractmethod
    def forward(self, batch: Sequence[Encoded]) -> Output: ...

    @abstractmethod
    def loss(self, batch: Sequence[Encoded], output: Output, truths: Sequence[Truth]) -> Float[Tensor, ""]:
        """The mean over the batch's views."""

    @abstractmethod
    def decode(self, batch: Sequence[Encoded], output: Output) -> list[Rows]: ...

    def features(self, batch: Sequence[Encoded]) -> list[Float[Tensor, "place width"]]:
        """For each view, what a CPA model of this family takes as ToM features."""
        raise CpaError(f"The {self.spec.model} model gives no ToM features. Use --tom-input labels.")

    def probe_states(self, inputs: Sequence[Inputs], task: Task) -> Float[Tensor, "question width"]:
        """The hidden state at each question of these views, for a probe on `task`."""
        raise CpaError(f"The {self.spec.model} model has no state to probe. Probe another model.")


def build_model(spec: RunSpec) -> Model:
    module, _, name = MODELS[spec.model].partition(":")
    model: Model = getattr(import_module(module), name)(spec)
    return model


def answer_loss(logits: Float[Tensor, "question class"], truths: Sequence[Truth], task: Task) -> Tensor:
    """Cross-entropy, averaged within each view and then over views."""
    labels = [task.classes.index(answer) for truth in truths for answer in truth.answers]
    weights = [1 / len(truth.answers) / len(truths) for truth in truths for _ in truth.answers]
    losses = F.cross_entropy(logits.float(), torch.tensor(labels, device=logits.device).long(), reduction="none")
    return (losses * losses.new_tensor(weights)).sum()


def answer_rows(logits: Float[Tensor, "question class"], views: Sequence[View], task: Task) -> list[Rows]:
    chances, picks = logits.float().softmax(-1).max(-1)
    rest = zip([task.classes[pick] for pick in picks.tolist()], chances.tolist(), strict=True)
    return [[AnswerRow(q.second, subject(q, task), *next(rest)) for q in view.questions] for view in views]
