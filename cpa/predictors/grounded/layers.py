"""The layers that turn a graph into a state for each edge and node. No weight belongs to a name."""

from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.nn import MessagePassing, global_mean_pool

from cpa.predictors import mentions
from cpa.predictors.grounded.graphs import Batch, Heard, Reading
from cpa.predictors.neural.dropout import Dropout

_MEANING_WIDTH = 32  # So many of the text vectors' principal axes are kept.
_MEANING_DROPOUT = 0.2
_CLAIM_WIDTH = 8  # All that one mention can pass on. A wider one learns the training chats by heart.
_CONTESTS = 4
_CONTEST_ROUNDS = 3
_CONTEST_GAIN = 3
_MOST_STRENGTH = 20  # Its exponential must stay finite.


class States(NamedTuple):
    edges: Float[Tensor, "edge width"]
    nodes: Float[Tensor, "node width"]


def summed(values: Float[Tensor, "row width"], groups: Int[Tensor, " row"], count: int) -> Float[Tensor, "group width"]:
    return values.new_zeros(count, values.shape[1]).index_add_(0, groups, values)


class Meanings(nn.Module):
    """Narrows the frozen encoder's vectors to the axes along which the training mentions differ most."""

    def __init__(self, text_width: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(text_width))
        self.axes = nn.Buffer(torch.eye(text_width, _MEANING_WIDTH))

    def fit(self, vectors: Float[Tensor, "text width"]) -> None:
        if len(vectors) < 2:
            return
        self.centre[:] = vectors.mean(0)
        variances, axes = torch.linalg.eigh(vectors.double().T.cov())
        kept = axes.flip(1)[:, :_MEANING_WIDTH] / variances[-_MEANING_WIDTH:].mean().clamp(min=1e-12).sqrt()
        self.axes[:] = F.pad(kept, (0, _MEANING_WIDTH - kept.shape[1]))

    def forward(self, texts: Float[Tensor, "mention clause width"]) -> Tensor:
        has_words = texts[..., :1].any(-1, keepdim=True)  # An empty text has zeros.
        return ((texts @ self.axes - self.centre @ self.axes) * has_words).flatten(1)


class MentionReader(nn.Module):
    """Reads each mention by itself, and pools the partner's and the player's apart."""

    width = 2 * _CLAIM_WIDTH

    def __init__(self, form_width: int, clauses: int, width: int, dropout: float) -> None:
        super().__init__()
        self.words = nn.Sequential(Dropout(_MEANING_DROPOUT), nn.Linear(clauses * _MEANING_WIDTH, width, bias=False))
        self.form = nn.Linear(form_width, width)
        self.claim = nn.Sequential(nn.ReLU(), Dropout(dropout), nn.Linear(width, _CLAIM_WIDTH + 1))

    def forward(self, heard: Heard, meanings: Tensor, count: int) -> Float[Tensor, "place width"]:
        claims, weights = self.claim(self.words(meanings) + self.form(heard.forms)).split(_CLAIM_WIDTH, 1)
        by_speaker = summed(claims.relu() * weights.sigmoid(), 2 * heard.place + heard.by_player, 2 * count)
        return by_speaker.view(count, self.width).log1p()


def contest(strengths: Float[Tensor, "edge contest"], ends: Int[Tensor, "2 edge"], node_count: int) -> Tensor:
    """Each edge's share if a node can be the source of one edge at most, and the target of one (Sinkhorn's method)."""
    shares = strengths.float().clamp(max=_MOST_STRENGTH).exp()
    scales = shares.new_ones(())
    for end in [*ends] * _CONTEST_ROUNDS:
        bids = shares * scales
        scales = (1 + summed(bids, end, node_count)).reciprocal().index_select(0, end)
    return bids * scales


class Trade(MessagePassing):
    """Each node hears the edges that leave and enter it, and each edge then hears its two nodes and its rivals."""

    def __init__(self, width: int) -> None:
        super().__init__(aggr="mean")
        self.width = width
        self.norm = nn.LayerNorm(width)
        self.offer = nn.Linear(width, width)
        self.strength = nn.Linear(width, _CONTESTS)
        self.node = nn.Sequential(nn.Linear(4 * width, width), nn.ReLU())
        self.to_ends = nn.Linear(4 * width, 2 * width)
        self.own = nn.Linear(width, width)
        self.won = nn.Linear(_CONTESTS, width, bias=False)
        self.edge = nn.Sequential(nn.ReLU(), nn.Linear(width, width))

    def message(self, offers: Tensor) -> Tensor:
        return offers

    def forward(self, states: States, batch: Batch) -> States:
        ends = batch.graph.ends
        count = len(states.nodes)
        edges = self.norm(states.edges)
        offers = self.offer(edges).relu()
        entering = self.propagate(ends, offers=offers, size=(count, count))
        leaving = self.propagate(ends.flip(0), offers=offers, size=(count, count))
        whole = global_mean_pool(leaving, batch.graph_of_node, len(batch.first_nodes) - 1)[batch.graph_of_node]
        around = torch.cat([states.nodes, entering, leaving, whole], 1)
        as_source, as_target = self.to_ends(around).split(self.width, 1)
        from_ends = as_source.index_select(0, ends[0]) + as_target.index_select(0, ends[1])
        shares = contest(_CONTEST_GAIN * self.strength(edges), ends, count)
        heard = self.own(edges) + from_ends + self.won(_CONTEST_GAIN * shares)
        return States(states.edges + self.edge(heard), states.nodes + self.node(around))


class Body(nn.Module):
    def __init__(self, reading: Reading, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.meanings = Meanings(reading.text_width)
        self.edge_reader = MentionReader(mentions.EDGE_FORM_WIDTH + reading.context_width, 2, width, dropout)
        self.node_reader = MentionReader(mentions.NODE_FORM_WIDTH + reading.context_width, 1, width, dropout)
        self.edge_input = nn.Linear(reading.edge_width + MentionReader.width, width)
        self.node_input = nn.Linear(reading.node_width + MentionReader.width, width)
        self.edge = nn.Sequential(nn.ReLU(), nn.Linear(width, width))
        self.layers = nn.ModuleList(Trade(width) for _ in range(layers))
        self.edge_norm = nn.LayerNorm(width)
        self.node_norm = nn.LayerNorm(width)

    def reader_parameters(self) -> list[nn.Parameter]:
        return [*self.edge_reader.parameters(), *self.node_reader.parameters()]

    def forward(self, batch: Batch, tom_input: States | None = None) -> States:
        graph = batch.graph
        of_edges = self.edge_reader(graph.of_edges, self.meanings(graph.of_edges.texts), len(graph.edges))
        of_nodes = self.node_reader(graph.of_nodes, self.meanings(graph.of_nodes.texts), len(graph.nodes))
        edges = self.edge_input(torch.cat([graph.edges, of_edges], 1))
        nodes = self.node_input(torch.cat([graph.nodes, of_nodes], 1))
        if tom_input:
            edges, nodes = edges + tom_input.edges, nodes + tom_input.nodes
        states = States(self.edge(edges), nodes.relu())
        for layer in self.layers:
            states = layer(states, batch)
        return States(self.edge_norm(states.edges), self.node_norm(states.nodes))
