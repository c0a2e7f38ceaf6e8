"""The layers that turn a graph into a state for each edge and node. No weight belongs to a name."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing, global_mean_pool

from cpa.predictors import mentions
from cpa.predictors.grounded.graphs import Batch, Graph, Heard, Reading
from cpa.predictors.grounded.meanings import MEANING_WIDTH
from cpa.predictors.neural.dropout import Dropout
from cpa.predictors.sites import Block, batched_site

_MEANING_DROPOUT = 0.2
_CLAIM_WIDTH = 8  # All that one mention can pass on. It is narrow, since there are few chats.
_CONTESTS = 4
_CONTEST_ROUNDS = 3
_CONTEST_GAIN = 3
_MOST_STRENGTH = 20  # Its exponential must stay finite.


class States(NamedTuple):
    edges: Float[Tensor, "edge width"]
    nodes: Float[Tensor, "node width"]


def summed(values: Float[Tensor, "row width"], groups: Int[Tensor, " row"], count: int) -> Float[Tensor, "group width"]:
    return values.new_zeros(count, values.shape[1]).index_add_(0, groups, values)


class MentionReader(nn.Module):
    """Reads each mention by itself, and in the same way whoever said it."""

    def __init__(self, form_width: int, clauses: int, width: int, dropout: float) -> None:
        super().__init__()
        self.words = nn.Sequential(Dropout(_MEANING_DROPOUT), nn.Linear(clauses * MEANING_WIDTH, width, bias=False))
        self.form = nn.Linear(form_width, width)
        self.claim = nn.Sequential(nn.ReLU(), Dropout(dropout), nn.Linear(width, _CLAIM_WIDTH + 1))

    def forward(self, heard: Heard) -> Float[Tensor, "mention claim"]:
        claims, weights = self.claim(self.words(heard.words) + self.form(heard.forms)).split(_CLAIM_WIDTH, 1)
        return claims.relu() * weights.sigmoid()


def _by_speaker(rows: Float[Tensor, "mention row"], heard: Heard, count: int) -> Float[Tensor, "place width"]:
    """For each place, the sums over the partner's mentions and over the player's."""
    return summed(rows, 2 * heard.place + heard.by_player, 2 * count).view(count, 2 * rows.shape[1])


def _pooled(claims: Float[Tensor, "mention claim"], heard: Heard, count: int) -> Float[Tensor, "place width"]:
    return _by_speaker(claims, heard, count).clamp(min=0).log1p()


def given_of(graph: Graph, tom_input: States | None) -> Float[Tensor, "edge width"]:
    """All that the network is given about each edge and its two ends, before any weight has read it."""

    def said(heard: Heard, count: int) -> Tensor:
        rows = torch.cat([torch.ones_like(heard.forms[:, :1]), heard.forms, heard.words], 1)
        return _by_speaker(rows, heard, count).asinh()

    edges = [graph.edges, said(graph.of_edges, len(graph.edges))]
    nodes = [graph.nodes, said(graph.of_nodes, len(graph.nodes))]
    if tom_input:
        edges.append(tom_input.edges)
        nodes.append(tom_input.nodes)
    return torch.cat([*edges, *torch.cat(nodes, 1)[graph.ends]], 1)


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
        self.edge_reader = MentionReader(mentions.EDGE_FORM_WIDTH + reading.context_width, 2, width, dropout)
        node_form_width = mentions.NODE_FORM_WIDTH + reading.context_width
        self.node_reader = MentionReader(node_form_width, 1, width, dropout)
        self.shown = nn.Linear(_CLAIM_WIDTH, reading.edge_width)
        self.edge_input = nn.Linear(reading.edge_width + 2 * _CLAIM_WIDTH, width)
        self.node_input = nn.Linear(reading.node_width + 2 * (_CLAIM_WIDTH + node_form_width), width)
        self.edge = nn.Sequential(nn.ReLU(), nn.Linear(width, width))
        self.node = nn.Sequential(nn.ReLU(), Dropout(dropout))
        self.layers = nn.ModuleList(Trade(width) for _ in range(layers))
        self.edge_norm = nn.LayerNorm(width)
        self.node_norm = nn.LayerNorm(width)

    def reader_parameters(self) -> list[nn.Parameter]:
        return [*self.edge_reader.parameters(), *self.node_reader.parameters()]

    def _grounding_errors(self, graph: Graph, claims: Float[Tensor, "mention claim"]) -> Tensor:
        """A player's own words tell what they see of an edge, so the view alone can teach what words mean."""
        errors = (self.shown(claims).float() - graph.edges[graph.of_edges.place]).square().sum(1)
        return errors * graph.of_edges.by_player

    def forward(
        self, batch: Batch, tom_input: States | None = None, blocks: Sequence[Block] = ()
    ) -> tuple[States, Tensor]:
        """With each mention's grounding error. `blocks` name the edges, for whoever watches the sites."""

        def at_site(layer: int, states: States) -> States:
            return states._replace(edges=batched_site(f"layer {layer}", states.edges, blocks)) if blocks else states

        graph = batch.graph
        claims = self.edge_reader(graph.of_edges)
        of_edges = _pooled(claims, graph.of_edges, len(graph.edges))
        # A name's own mentions are few and plain, so their forms are counted too.
        said_of_nodes = torch.cat([self.node_reader(graph.of_nodes).float(), graph.of_nodes.forms], 1)
        of_nodes = _pooled(said_of_nodes, graph.of_nodes, len(graph.nodes))
        edges = self.edge_input(torch.cat([graph.edges, of_edges], 1))
        nodes = self.node_input(torch.cat([graph.nodes, of_nodes], 1))
        if tom_input:
            edges, nodes = edges + tom_input.edges, nodes + tom_input.nodes
        states = at_site(0, States(self.edge(edges), self.node(nodes)))
        for number, layer in enumerate(self.layers, 1):
            states = at_site(number, layer(states, batch))
        return States(self.edge_norm(states.edges), self.node_norm(states.nodes)), self._grounding_errors(graph, claims)
