"""What the paper's model and the baseline share: a state for any second, and a ToM head on it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.extensions.features import Features
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.sizes import SIZES, Size
from cpa.predictors.neural.dropout import Dropout
from cpa.predictors.neural.predictor import ToMNetwork
from cpa.predictors.neural.timeline import Timeline


class SequenceModel(ToMNetwork):
    @cached_property
    def size(self) -> Size:
        return replace(SIZES[self.spec.size], width=self.options.width)

    def states(
        self, batch: Sequence[Timeline], seconds: Int[Tensor, "view query"] | None
    ) -> Float[Tensor, "view query width"]:
        """The hidden states at the seconds asked for, or at every second."""
        raise NotImplementedError

    def tom_head(self, plan_width: int) -> nn.Module:
        """The head of Bara et al. (2023), over the plan, the question and the state."""
        input_width = plan_width + Features.of(self.environment).question_width + self.size.width
        hidden_width = self.size.scaled(512)
        dropout = self.options.dropout
        return nn.Sequential(
            nn.Linear(input_width, hidden_width),
            Dropout(dropout),
            nn.GELU(),
            Dropout(dropout),
            nn.Linear(hidden_width, len(self.answers)),
            Dropout(dropout),
        )

    def question_seconds(self, batch: Sequence[Timeline]) -> Int[Tensor, "view query"]:
        rows = []
        for timeline in batch:
            seconds = [timeline.view.step(question.second) for question in timeline.view.questions]
            rows.append(torch.tensor(seconds or [0], device=self.device))  # With no question, one of padding.
        return pad_sequence(rows, batch_first=True)

    def head_inputs(
        self, batch: Sequence[Timeline], plans: Float[Tensor, "view plan"], states: Float[Tensor, "view query width"]
    ) -> Float[Tensor, "question inputs"]:
        counts = [len(timeline.view.questions) for timeline in batch]
        asked = torch.cat([timeline.streams["questions"].values for timeline in batch]).to(self.device)
        plan_rows = torch.cat([plan.expand(count, -1) for plan, count in zip(plans, counts, strict=True)])
        return torch.cat([plan_rows, asked, _unpadded(states, counts)], 1)

    def features(self, views: Sequence[View]) -> list[Tensor]:
        batch = [self.encode(Inputs(view)) for view in views]
        states = self.states(batch, None)
        return [padded[: timeline.view.duration] for padded, timeline in zip(states, batch, strict=True)]

    def probe_states(self, inputs: Sequence[Inputs], task: Task) -> Tensor:
        batch = [self.encode(item) for item in inputs]
        states = self.states(batch, self.question_seconds(batch))
        return _unpadded(states, [len(timeline.view.questions) for timeline in batch])


def _unpadded(rows: Float[Tensor, "view query width"], counts: Sequence[int]) -> Float[Tensor, "question width"]:
    return torch.cat([padded[:count] for padded, count in zip(rows, counts, strict=True)])
