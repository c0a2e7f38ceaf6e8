from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional as F

import cpa


class Counter(cpa.TorchPredictor):
    """Scores an edge from how often each player named both its ends, and from its place in the plan."""

    environments = ("crafting",)
    tasks = ("omk", "pmk")
    reads = "D"

    class Options(cpa.Options):
        rate: float = 0.03
        hidden: int = 16

    def build(self) -> None:
        self.body = torch.nn.Sequential(torch.nn.Linear(4, self.options.hidden), torch.nn.ReLU())
        self.head = torch.nn.Linear(self.options.hidden, 1)

    def encode(self, inputs: Any) -> tuple[list[tuple[str, str]], torch.Tensor]:
        view, rows = inputs.view, []
        edges = cpa.candidates(view, self.task)
        for ingredient, product in edges:
            speakers = [said.speaker for said in view.utterances if {ingredient, product} <= set(said.names)]
            own = speakers.count(view.player)
            rows.append([own, len(speakers) - own, ingredient in view.plan.unused, product == view.plan.goal])
        return edges, torch.tensor(rows, dtype=torch.float).reshape(-1, 4).log1p()

    def forward(self, batch: Sequence[Any]) -> list[torch.Tensor]:
        logits = []
        for _, features in batch:
            hidden = self.body(features.to(self.device))
            hidden = cpa.site("hidden", hidden)
            logits.append(self.head(hidden)[:, 0])
        return logits

    def loss(self, batch: Sequence[Any], output: list[torch.Tensor], truths: Sequence[Any]) -> torch.Tensor:
        labels = [edge in truth.missing for (edges, _), truth in zip(batch, truths, strict=True) for edge in edges]
        logits = torch.cat(output).float()
        return F.binary_cross_entropy_with_logits(logits, logits.new_tensor(labels), reduction="sum") / len(batch)

    def decode(self, batch: Sequence[Any], output: list[torch.Tensor]) -> list[dict[tuple[str, str], float]]:
        pairs = zip(batch, output, strict=True)
        return [dict(zip(edges, logits.sigmoid().tolist(), strict=True)) for (edges, _), logits in pairs]
