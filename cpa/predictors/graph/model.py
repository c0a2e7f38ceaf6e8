"""The model of Bortoletto et al. (2024): a GATv2 plan encoder, one Transformer block and a linear scorer.

The default scorer's logit is a·z_i + b·z_j + w·c. The last term is the same for all edges of a view, so chat, video
and ToM input can move them up or down together but can never reorder them. That is the paper's design.
"""

import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, product

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.nn import GATv2Conv

from cpa.core.tasks import Edge, Task
from cpa.core.view import Part, View, candidates, node_names
from cpa.environments.extensions.features import Features
from cpa.predictors.graph import GraphDeclared
from cpa.predictors.graph.transformer import CausalBlock
from cpa.predictors.interface.examples import Inputs, Truth
from cpa.predictors.interface.predictor import Prediction
from cpa.predictors.mentions import edges_in_view
from cpa.predictors.neural.dropout import Dropout
from cpa.predictors.neural.predictor import answer_loss, likeliest_answers
from cpa.predictors.neural.sequence import SequenceModel
from cpa.predictors.neural.timeline import Timeline, TimelineReader
from cpa.predictors.sites import Block, batched_site, is_watched

_MOST_PAIRS = 2**21  # Three times what a batch of the longest published game has.


@lru_cache(maxsize=8192)
def _plan_tensors(plan: Part, features: Features) -> tuple[Tensor, Tensor, Tensor]:
    """The nodes' features, each edge's two places among the nodes, and the edges' features."""
    graph = features.graph(plan)
    places = {name: place for place, name in enumerate(graph.nodes)}
    return (
        torch.tensor(list(graph.nodes.values())),
        torch.tensor([[places[end] for end in edge] for edge in graph.edges]).reshape(-1, 2).long(),
        torch.tensor(list(graph.edges.values())).reshape(-1, features.edge_width),
    )


def naive_candidates(view: View, seed: int) -> list[Edge]:
    """As many OMK pairs as `candidates` gives, drawn uniformly from all that the player does not know."""
    pairs = product(view.plan.sources, view.plan.targets)
    unknown = [(source, target) for source, target in pairs if source != target]
    unknown = [edge for edge in unknown if edge not in view.plan.edges]
    draw = random.Random(f"{seed}/{view.game}/{view.player}")
    return sorted(draw.sample(unknown, len(candidates(view, Task.OMK))))


class PlanEncoder(nn.Module):
    """Appendix A.3.1. Self-loops stay on: without them attention ignores the features of a node's only edge."""

    def __init__(self, features: Features, width: int, dropout: float, direction: str) -> None:
        super().__init__()
        self.features, self.direction = features, direction
        # Stored weights have these names for the layers on the nodes' and the edges' features.
        self.materials = nn.Linear(features.node_width, width)
        self.tools = nn.Linear(features.edge_width, width)
        self.first = GATv2Conv(width, width, heads=4, edge_dim=width)
        self.second = GATv2Conv(4 * width, width, heads=1, edge_dim=width)
        self.activate = nn.Sequential(nn.GELU(), Dropout(dropout))

    def forward(self, plans: Sequence[Part]) -> tuple[Float[Tensor, "view node width"], Float[Tensor, "view width"]]:
        """Node embeddings, padded with zeros, and their mean."""
        device = self.tools.weight.device
        node_rows, links, edge_rows = zip(*(_plan_tensors(plan, self.features) for plan in plans), strict=True)
        sizes = list(map(len, node_rows))
        firsts = accumulate(sizes, initial=0)
        edges = torch.cat([ends + first for ends, first in zip(links, firsts, strict=False)]).T.to(device)
        features = self.activate(self.tools(torch.cat(edge_rows).to(device)))
        if self.direction == "reversed":
            edges = edges.flip(0)
        elif self.direction == "both":
            edges, features = torch.cat([edges, edges.flip(0)], 1), features.repeat(2, 1)
        nodes = self.activate(self.materials(torch.cat(node_rows).to(device)))
        nodes = self.second(self.activate(self.first(nodes, edges, features)), edges, features)
        places = [view * max(sizes) + node for view, size in enumerate(sizes) for node in range(size)]
        padded = nodes.new_zeros(len(plans) * max(sizes), nodes.shape[1])
        padded = padded.index_copy(0, torch.tensor(places, device=device), nodes).unflatten(0, (len(plans), -1))
        return padded, padded.sum(1) / padded.new_tensor(sizes)[:, None]


class Graph(GraphDeclared, SequenceModel):
    def build(self) -> None:
        options, width = self.options, self.size.scaled(128, least=32)
        self.plan = PlanEncoder(Features.of(self.environment), width, options.dropout, options.edges)
        if self.task.is_tom:
            self.head = self.tom_head(width)
        else:
            self.head = nn.Linear(2 * width + self.size.width, width if options.scorer == "mlp" else 1)
        self.output = nn.Sequential(nn.GELU(), nn.Linear(width, 1)) if options.scorer == "mlp" else nn.Identity()
        self.reader = TimelineReader(self.spec, self.size, with_questions=True)
        self.block = CausalBlock(width, self.reader.widths, self.size.width, options.dropout, options.feed_forward)
        self.shortcut = True  # Off, it is the plain implementation that tests and the benchmark compare with.
        # With this loss nearly every edge is refused at first, and F1 can stay flat for longer than the patience.
        if options.loss == "candidates" and "patience" not in dict(self.spec.options):
            self.least_epochs = 40

    def encode(self, inputs: Inputs) -> Timeline:
        return self.reader.encode(inputs)

    def fits_in_one_pass(self, views: Sequence[View]) -> bool:
        # Each question attends to every second and message, so a few very long games would fill the memory.
        queries = max(len(view.questions) for view in views) if self.task.is_tom else 1
        return len(views) * queries * max(view.duration + len(view.utterances) for view in views) <= _MOST_PAIRS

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
        """Logits: (question, class) for ToM, and (view, source, target) for CPA."""
        nodes, plans = self.plan([timeline.view.plan for timeline in batch])
        if self.task.is_tom:
            return self.head(self.head_inputs(batch, plans, self._states(batch, plans, self.question_seconds(batch))))
        last = torch.tensor([[timeline.view.duration - 1] for timeline in batch], device=self.device)
        context = self._states(batch, plans, last)
        # The linear layer over z_i ⊕ z_j ⊕ c, block by block, for all pairs at once.
        start, end, whole = self.head.get_parameter("weight").T.split([nodes.shape[2], nodes.shape[2], self.size.width])
        pairs = (nodes @ start)[:, :, None] + (nodes @ end)[:, None] + (context @ whole)[:, None]
        pairs = pairs + self.head.get_parameter("bias")
        if is_watched():
            pairs = self._through_site([timeline.view for timeline in batch], nodes, context[:, 0], pairs)
        return self.output(pairs)[..., 0]

    def _through_site(self, views: Sequence[View], nodes: Tensor, context: Tensor, pairs: Tensor) -> Tensor:
        """Its only state for an edge is the head's input, z_i ⊕ z_j ⊕ c, which `forward` otherwise never builds."""
        blocks = [Block(view, edges_in_view(view.plan)) for view in views]
        rows = []
        for place, (view, edges) in enumerate(blocks):
            index = node_names(view.plan).index
            rows += [(place, index(source), index(target)) for source, target in edges]
        view_of, start, end = torch.tensor(rows, device=self.device).reshape(-1, 3).long().T
        states = torch.cat([nodes[view_of, start], nodes[view_of, end], context[view_of]], 1)
        return pairs.index_put((view_of, start, end), self.head(batched_site("pair", states, blocks)))

    def _candidates(self, view: View) -> list[Edge]:
        return naive_candidates(view, self.seed) if self.options.sampling == "naive" else candidates(view, self.task)

    def loss(self, batch: Sequence[Timeline], output: Tensor, truths: Sequence[Truth]) -> Tensor:
        if self.task.is_tom:
            return answer_loss(output, [truth.answers for truth in truths], self.answers)
        rows = []
        for place, (timeline, truth) in enumerate(zip(batch, truths, strict=True)):
            offered, index = self._candidates(timeline.view), node_names(timeline.view.plan).index
            # Section 4.2 sums its positives over the whole plan, known edges included.
            positives = sorted(truth.plan if self.options.loss == "full-plan" else truth.missing.intersection(offered))
            negatives = [edge for edge in offered if edge not in truth.missing]
            rows += [(place, index(a), index(b), 1) for a, b in positives]
            rows += [(place, index(a), index(b), 0) for a, b in negatives]
        view, start, end, label = torch.tensor(rows, device=self.device).reshape(-1, 4).long().T
        logits = output[view, start, end].float()
        return F.binary_cross_entropy_with_logits(logits, label.float(), reduction="sum") / len(batch)

    def decode(self, batch: Sequence[Timeline], output: Tensor) -> list[Prediction]:
        if self.task.is_tom:
            return likeliest_answers(output, [timeline.view for timeline in batch], self.answers)
        decoded: list[Prediction] = []
        for timeline, chances in zip(batch, output.float().sigmoid().tolist(), strict=True):
            index = node_names(timeline.view.plan).index
            decoded.append({(a, b): chances[index(a)][index(b)] for a, b in self._candidates(timeline.view)})
        return decoded
