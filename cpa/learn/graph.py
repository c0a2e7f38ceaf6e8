"""The model of Bortoletto et al. (2024): a GATv2 plan encoder, one Transformer block and a linear scorer.

The scorer's logit is a·z_i + b·z_j + w·c. The last term is the same for all edges of a view, so chat, video
and ToM input can move them up or down together but can never reorder them. That is the paper's design.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.nn import GATv2Conv

from cpa.game.game import View
from cpa.game.plan import Edge, Plan
from cpa.game.tasks import THRESHOLD, candidates, naive_candidates
from cpa.game.vocabulary import MATERIALS, TOOLS
from cpa.learn.dropout import Dropout
from cpa.learn.model import Inputs, Schedule, Truth, answer_loss, answer_rows
from cpa.learn.sequence import SequenceModel
from cpa.learn.timeline import Timeline, TimelineReader, one_hot
from cpa.learn.transformer import CausalBlock
from cpa.runs.spec import RunSpec
from cpa.runs.tables import EdgeRow, Rows

DROPOUT = 0.1  # The paper gives no rate.


@lru_cache(maxsize=8192)
def _plan_tensors(plan: Plan) -> tuple[Tensor, Tensor, Tensor]:
    edges = sorted(plan.edges)
    return (
        torch.tensor([one_hot(material, MATERIALS) for material in plan.materials]),
        torch.tensor([[plan.materials.index(end) for end in edge] for edge in edges]).reshape(-1, 2).long(),
        torch.tensor([one_hot(plan.tools[ingredient], TOOLS) for ingredient, _ in edges]).reshape(-1, len(TOOLS)),
    )


class PlanEncoder(nn.Module):
    """Appendix A.3.1. Self-loops stay on: without them attention ignores the tool of a node's only edge."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.materials = nn.Linear(len(MATERIALS), width)
        self.tools = nn.Linear(len(TOOLS), width)
        self.first = GATv2Conv(width, width, heads=4, edge_dim=width)
        self.second = GATv2Conv(4 * width, width, heads=1, edge_dim=width)
        self.activate = nn.Sequential(nn.GELU(), Dropout(DROPOUT))

    def forward(self, plans: Sequence[Plan]) -> tuple[Float[Tensor, "view node width"], Float[Tensor, "view width"]]:
        """Node embeddings, padded with zeros, and their mean."""
        device, sizes = self.tools.weight.device, [len(plan.nodes) for plan in plans]
        materials, links, tools = zip(*map(_plan_tensors, plans), strict=True)
        firsts = accumulate(sizes, initial=0)
        edges = torch.cat([own + first for own, first in zip(links, firsts, strict=False)]).T.to(device)
        features = self.activate(self.tools(torch.cat(tools).to(device)))
        nodes = self.activate(self.materials(torch.cat(materials).to(device)))
        nodes = self.second(self.activate(self.first(nodes, edges, features)), edges, features)
        places = [view * max(sizes) + node for view, size in enumerate(sizes) for node in range(size)]
        padded = nodes.new_zeros(len(plans) * max(sizes), nodes.shape[1])
        padded = padded.index_copy(0, torch.tensor(places, device=device), nodes).unflatten(0, (len(plans), -1))
        return padded, padded.sum(1) / padded.new_tensor(sizes)[:, None]


class GraphModel(SequenceModel[Tensor]):
    def __init__(self, spec: RunSpec) -> None:
        super().__init__(spec)
        width = self.size.scaled(128, least=32)
        self.plan = PlanEncoder(width)
        self.head = self.tom_head(width, DROPOUT) if self.task.is_tom else nn.Linear(2 * width + self.size.width, 1)
        self.reader = TimelineReader(spec, with_questions=True)
        self.block = CausalBlock(width, self.reader.widths, self.size.width, DROPOUT)
        self.shortcut = True  # Off, it is the plain implementation that tests and the benchmark compare with.

    @property
    def schedule(self) -> Schedule:
        return Schedule(1e-4, 16, patience=25) if self.spec.size == "paper" else Schedule(2e-3, 16, patience=10)

    def encode(self, inputs: Inputs) -> Timeline:
        return self.reader.encode(inputs)

    def states(self, batch: Sequence[Timeline], seconds: Tensor | None) -> Tensor:
        return self._states(batch, self.plan([timeline.view.plan for timeline in batch])[1], seconds)

    def _states(self, batch: Sequence[Timeline], plans: Tensor, seconds: Int[Tensor, "view query"] | None) -> Tensor:
        streams, length = self.reader(batch, self.device), max(timeline.view.duration for timeline in batch)
        if seconds is not None and self.shortcut:
            return self.block.at(plans, streams, length, seconds)
        # With a query at every second there is nothing for the shortcut to skip.
        states = self.block.everywhere(plans, streams, length)
        return states if seconds is None else states.take_along_dim(seconds[..., None], 1)

    def forward(self, batch: Sequence[Timeline]) -> Tensor:
        """Logits: (question, class) for ToM, and (view, ingredient, product) for CPA."""
        nodes, plans = self.plan([timeline.view.plan for timeline in batch])
        if self.task.is_tom:
            return self.head(self.head_inputs(batch, plans, self._states(batch, plans, self.question_seconds(batch))))
        last = torch.tensor([[timeline.view.duration - 1] for timeline in batch], device=self.device)
        context, count = self._states(batch, plans, last), nodes.shape[1]
        # The linear layer over z_i ⊕ z_j ⊕ c, block by block, for all pairs at once.
        start, end, whole = self.head.get_parameter("weight")[0].split(
            [nodes.shape[2], nodes.shape[2], self.size.width]
        )
        logits = (nodes @ start)[:, :, None] + (nodes @ end)[:, None] + (context @ whole)[..., None]
        return logits.expand(-1, count, count) + self.head.get_parameter("bias")

    def _candidates(self, view: View) -> list[Edge]:
        return naive_candidates(view, self.spec.seed) if self.spec.sampling == "naive" else candidates(view, self.task)

    def loss(self, batch: Sequence[Timeline], output: Tensor, truths: Sequence[Truth]) -> Tensor:
        if self.task.is_tom:
            return answer_loss(output, truths, self.task)
        rows = []
        for place, (timeline, truth) in enumerate(zip(batch, truths, strict=True)):
            offered, index = self._candidates(timeline.view), timeline.view.plan.materials.index
            # Section 4.2 sums its positives over the whole plan, known edges included.
            positives = sorted(truth.plan if self.spec.loss == "full-plan" else truth.missing.intersection(offered))
            negatives = [edge for edge in offered if edge not in truth.missing]
            rows += [(place, index(a), index(b), 1) for a, b in positives]
            rows += [(place, index(a), index(b), 0) for a, b in negatives]
        view, start, end, label = torch.tensor(rows, device=self.device).reshape(-1, 4).long().T
        logits = output[view, start, end].float()
        return F.binary_cross_entropy_with_logits(logits, label.float(), reduction="sum") / len(batch)

    def decode(self, batch: Sequence[Timeline], output: Tensor) -> list[Rows]:
        if self.task.is_tom:
            return answer_rows(output, [timeline.view for timeline in batch], self.task)
        decoded: list[Rows] = []
        for timeline, chances in zip(batch, output.float().sigmoid().tolist(), strict=True):
            index = timeline.view.plan.materials.index
            scored = [(a, b, chances[index(a)][index(b)]) for a, b in self._candidates(timeline.view)]
            decoded.append([EdgeRow(a, b, chance, chance >= THRESHOLD) for a, b, chance in scored])
        return decoded
