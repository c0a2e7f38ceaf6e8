"""A view as a graph of tensors: its edges and nodes, and the mentions of each."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch_geometric.utils import cumsum

from cpa.core.events import Message
from cpa.core.tasks import Edge
from cpa.core.view import View, node_names
from cpa.environments.extensions.grounding import Grounding
from cpa.predictors import mentions
from cpa.predictors.mentions import EdgeMention, NodeMention
from cpa.predictors.neural.images import image_encoder

_FADING_SECONDS = (30, 90, 300)
_OPENING_SECONDS = 120
_LATELY = 45  # An image encoder's vectors are averaged over this many seconds.


@dataclass(frozen=True)
class Reading:
    """How views are read: all of a spec that their graphs depend on."""

    grounding: Grounding
    has_clock: bool
    sees: bool
    leaked_args: bool
    image_encoder: str | None

    @property
    def edge_width(self) -> int:
        return 1 + self.grounding.edge_width

    @property
    def node_width(self) -> int:
        sight_width = self.grounding.sight_width if self.sees else 0
        image_width = image_encoder(self.image_encoder).width if self.image_encoder else 0
        return 1 + self.grounding.node_width + sight_width + image_width

    @property
    def context_width(self) -> int:
        """What a mention has besides its form and its words."""
        return 1 + self.grounding.act_width + len(_FADING_SECONDS) + 1


class Heard(NamedTuple):
    """A row for each mention."""

    place: Tensor  # Its edge or its node.
    by_player: Tensor  # 1 or 0.
    forms: Tensor
    words: Tensor  # The meanings of its clauses, side by side.


class Layout(NamedTuple):
    """The rows of a view's edges and nodes."""

    edges: dict[Edge, int]
    nodes: dict[str, int]


class Graph(NamedTuple):
    """A batch of graphs is one graph."""

    edges: Tensor  # What the player sees of each edge.
    nodes: Tensor
    ends: Tensor  # (source's node, target's node), edge
    of_edges: Heard
    of_nodes: Heard


def floats(rows: Sequence[Any], width: int) -> Tensor:
    return torch.from_numpy(np.array(rows, np.float32).reshape(len(rows), width))


def numbers(values: Sequence[Any], device: torch.device | None = None) -> Tensor:
    return torch.tensor(values, dtype=torch.long, device=device)


def _context(mention: EdgeMention | NodeMention, duration: int, reading: Reading) -> list[float]:
    """Whether it is a move and of which kind, and when it was said."""
    kind = [0.0] * reading.grounding.act_width if mention.kind is None else mention.kind
    second = min(max(mention.said.second, 0), duration - 1)
    age = duration - 1 - second
    times = [math.exp(-age / fading) for fading in _FADING_SECONDS]
    times.append(math.exp(-second / _OPENING_SECONDS))
    # Without a clock, a message's number mostly tells the training games apart.
    return [mention.kind is not None, *kind, *(time * reading.has_clock for time in times)]


class Chat(NamedTuple):
    """A chat, laid on a view's edges and nodes."""

    layout: Layout
    ends: Tensor
    texts: list[str]  # Each distinct one.
    # In place of their clauses' meanings, these have their rows in `texts`.
    of_edges: Heard
    of_nodes: Heard


@lru_cache(maxsize=8192)  # A redrawn game has its original's chat, and so shares all of this.
def _laid_on(
    edges: tuple[Edge, ...],
    nodes: tuple[str, ...],
    chat: tuple[Message, ...],
    player: int,
    duration: int,
    reading: Reading,
) -> Chat:
    layout = Layout({edge: row for row, edge in enumerate(edges)}, {name: row for row, name in enumerate(nodes)})
    ends = numbers([[layout.nodes[edge[end]] for edge in edges] for end in (0, 1)])
    streams = [
        mentions.text_clauses(chat, nodes),
        mentions.move_clauses(chat, nodes, reading.grounding, reading.leaked_args),
    ]
    text_rows: dict[str, int] = {}

    def heard(
        found: Sequence[EdgeMention | NodeMention], places: list[int], form_width: int, *texts: list[str]
    ) -> Heard:
        by_player = numbers([mention.said.speaker == player for mention in found])
        forms = [[*mention.form, *_context(mention, duration, reading)] for mention in found]
        rows = numbers([[text_rows.setdefault(text, len(text_rows)) for text in clause] for clause in texts])
        return Heard(numbers(places), by_player, floats(forms, form_width + reading.context_width), rows.T)

    pairs = [mention for clauses in streams for mention in mentions.edge_mentions(clauses, layout.edges.keys())]
    of_edges = heard(
        pairs,
        [layout.edges[mention.edge] for mention in pairs],
        mentions.EDGE_FORM_WIDTH,
        [mention.text for mention in pairs],
        [mention.earlier_text for mention in pairs],
    )
    names = [mention for clauses in streams for mention in mentions.node_mentions(clauses, layout.edges.keys())]
    places = [layout.nodes[mention.name] for mention in names]
    of_nodes = heard(names, places, mentions.NODE_FORM_WIDTH, [mention.text for mention in names])
    return Chat(layout, ends, list(text_rows), of_edges, of_nodes)


def chat_of(view: View, reading: Reading) -> Chat:
    edges = mentions.edges_in_view(view.plan)
    return _laid_on(edges, node_names(view.plan), view.utterances, view.player, view.duration, reading)


def _node_features(view: View, layout: Layout, reading: Reading) -> Tensor:
    grounding = reading.grounding
    targets = set(view.plan.targets)
    columns = [
        floats([name in targets for name in layout.nodes], 1),
        floats(grounding.nodes(view), grounding.node_width),
    ]
    if reading.sees:
        columns.append(floats(grounding.sights(view), grounding.sight_width))
    if reading.image_encoder:  # It cannot tell the nodes apart, so each gets the same picture of the game.
        recent = image_encoder(reading.image_encoder)(view.video, view.duration)[-_LATELY:].float().mean(0)
        columns.append((recent / len(recent) ** 0.5).expand(len(layout.nodes), -1))
    return torch.cat(columns, 1)


def graph_of(view: View, reading: Reading, meanings_of: Callable[[Sequence[str]], Tensor]) -> tuple[Layout, Graph]:
    chat = chat_of(view, reading)
    edges = list(chat.layout.edges)
    is_known = floats(list(map(view.plan.edges.__contains__, edges)), 1)
    seen = floats(reading.grounding.edges(view.plan, edges), reading.grounding.edge_width)
    meanings = meanings_of(chat.texts)
    of_edges, of_nodes = (
        rows._replace(words=meanings[rows.words].flatten(1)) for rows in (chat.of_edges, chat.of_nodes)
    )
    nodes = _node_features(view, chat.layout, reading)
    return chat.layout, Graph(torch.cat([is_known, seen], 1), nodes, chat.ends, of_edges, of_nodes)


class Batch(NamedTuple):
    graph: Graph
    # Where each graph's rows begin, and the last one's end.
    first_edges: Tensor
    first_nodes: Tensor
    graph_of_node: Tensor


def _shifted(rows: Sequence[Tensor], firsts: Tensor) -> Tensor:
    """Each graph's row numbers, as those of the batch."""
    counts = numbers([of_graph.shape[-1] for of_graph in rows])
    return torch.cat(list(rows), -1) + firsts[:-1].repeat_interleave(counts)


def _joined(heard: Sequence[Heard], firsts: Tensor, device: torch.device) -> Heard:
    places, *columns = zip(*heard, strict=True)
    return Heard(_shifted(places, firsts).to(device), *(torch.cat(column).to(device) for column in columns))


def batch_of(graphs: Sequence[Graph], device: torch.device) -> Batch:
    """The graphs as one, with each one's row numbers shifted to match."""
    edges, nodes, ends, of_edges, of_nodes = zip(*graphs, strict=True)
    first_edges = cumsum(numbers([rows.shape[0] for rows in edges]))
    first_nodes = cumsum(numbers([rows.shape[0] for rows in nodes]))
    graph = Graph(
        torch.cat(edges).to(device),
        torch.cat(nodes).to(device),
        _shifted(ends, first_nodes).to(device),
        _joined(of_edges, first_edges, device),
        _joined(of_nodes, first_nodes, device),
    )
    graph_of_node = torch.repeat_interleave(first_nodes.diff())
    return Batch(graph, first_edges.to(device), first_nodes.to(device), graph_of_node.to(device))
