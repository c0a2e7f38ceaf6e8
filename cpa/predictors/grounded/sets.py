"""The head of OMK and PMK. It judges candidates one by one, or else the sets of them that the game allows."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional as F

from cpa.core.decoding import best_expected_f1, best_independent_edges
from cpa.core.tasks import Edge, Task
from cpa.core.view import View, candidates
from cpa.environments.extensions.grounding import Grounding
from cpa.predictors.grounded.graphs import Layout, Reading, floats, numbers
from cpa.predictors.interface.examples import Truth
from cpa.predictors.interface.predictor import Prediction

_GAIN = 12  # The few weights on whole sets must grow large before the layers overfit.


class Sets(NamedTuple):
    members: Float[Tensor, "set candidate"]  # 1 if the set has the candidate.
    features: Float[Tensor, "set feature"]


class Choice(NamedTuple):
    """What a view's answer is chosen from."""

    layout: Layout
    candidates: list[Edge]
    rows: Tensor  # Of the candidates, among the graph's edges.
    allowed: Sets | None


class Scores(NamedTuple):
    """Logits. A row for each edge of each view."""

    missing: Tensor
    in_plan: Tensor


@lru_cache(maxsize=8192)
def _allowed(view: View, task: Task, grounding: Grounding, leaked_args: bool) -> Sets | None:
    sets = grounding.allowed_sets(view, task, leaked_args)
    if not sets:
        return None
    column_of = {edge: column for column, edge in enumerate(candidates(view, task))}
    members = np.zeros((len(sets), len(column_of)), np.float32)
    for row, allowed in enumerate(sets):
        members[row, [column_of[edge] for edge in allowed.edges]] = 1
    return Sets(torch.from_numpy(members), floats([allowed.features for allowed in sets], grounding.set_width))


def choice_of(view: View, task: Task, layout: Layout, reading: Reading) -> Choice:
    edges = candidates(view, task)
    rows = numbers([layout.edges[edge] for edge in edges])
    return Choice(layout, edges, rows, _allowed(view, task, reading.grounding, reading.leaked_args))


def _marks(choices: Sequence[Choice], marked: Sequence[frozenset[Edge] | list[Edge]], like: Tensor) -> Tensor:
    """1 in the rows of these edges of each view, and 0 in the others."""
    rows: list[int] = []
    first = 0
    for choice, edges in zip(choices, marked, strict=True):
        row_of = choice.layout.edges
        rows += [first + row_of[edge] for edge in edges if edge in row_of]
        first += len(row_of)
    return torch.zeros_like(like).index_fill_(0, numbers(rows, like.device), 1)


def _by_view(choices: Sequence[Choice], logits: Tensor) -> list[Tensor]:
    """The candidates' logits."""
    parts = logits.split([len(choice.layout.edges) for choice in choices])
    return [part[choice.rows.to(logits.device)] for choice, part in zip(choices, parts, strict=True)]


class EdgeHead(nn.Module):
    def __init__(self, width: int, set_width: int) -> None:
        super().__init__()
        self.edge = nn.Linear(width, len(Scores._fields))
        self.set_weights = nn.Parameter(torch.zeros(set_width))

    def forward(self, states: Float[Tensor, "edge width"]) -> Scores:
        return Scores(*self.edge(states).float().T)

    def _set_logits(self, allowed: Sets, logits: Float[Tensor, " candidate"]) -> Float[Tensor, " set"]:
        members, features = (table.to(logits.device) for table in allowed)
        return members @ logits + _GAIN * features @ self.set_weights

    def _set_loss(self, choice: Choice, logits: Tensor, truth: Truth) -> Tensor:
        assert choice.allowed
        # The true set, or the nearest if this plan breaks the rules.
        is_missing = floats([edge in truth.missing for edge in choice.candidates], 1).T
        nearest = int((choice.allowed.members - is_missing).abs().sum(1).argmin())
        return -self._set_logits(choice.allowed, logits).log_softmax(0)[nearest]

    def loss(self, choices: Sequence[Choice], scores: Scores, truths: Sequence[Truth]) -> Tensor:
        """The mean over views."""
        if all(choice.allowed for choice in choices):
            views = zip(choices, _by_view(choices, scores.missing), truths, strict=True)
            return torch.stack([self._set_loss(*view) for view in views]).mean()
        is_candidate = _marks(choices, [choice.candidates for choice in choices], scores.missing)
        is_missing = _marks(choices, [truth.missing for truth in truths], scores.missing)
        total = F.binary_cross_entropy_with_logits(scores.missing, is_missing, is_candidate, reduction="sum")
        return total / len(choices)

    def plan_loss(self, choices: Sequence[Choice], scores: Scores, truths: Sequence[Truth]) -> Tensor:
        """Few edges are missing, and the whole plan gives more to learn from."""
        in_plan = _marks(choices, [truth.plan for truth in truths], scores.in_plan)
        return F.binary_cross_entropy_with_logits(scores.in_plan, in_plan, reduction="sum") / len(choices)

    def _best_guess(self, choice: Choice, logits: Tensor) -> Prediction:
        """Each edge's probability, and the set with the best expected F1."""
        if choice.allowed:
            members = choice.allowed.members.numpy()
            of_sets = self._set_logits(choice.allowed, logits).softmax(0).cpu().numpy()
            chances = np.minimum(of_sets @ members, 1.0)
            accepted = members[best_expected_f1(members, of_sets)]
        else:
            chances = logits.sigmoid().cpu().numpy()
            accepted = best_independent_edges(chances)
        judged = zip(choice.candidates, chances.tolist(), accepted.tolist(), strict=True)
        return {edge: (chance, bool(is_accepted)) for edge, chance, is_accepted in judged}

    def decode(self, choices: Sequence[Choice], scores: Scores) -> list[Prediction]:
        return list(map(self._best_guess, choices, _by_view(choices, scores.missing.detach())))
