"""The two ways to draw a view, as plain data. Pages and exports lay the edges of a task over them."""

from collections.abc import Mapping
from dataclasses import dataclass

from cpa.core.tasks import Edge

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Box:
    """A node of a layered graph."""

    name: str
    label: str  # It is wrapped at its spaces.
    colour: Colour
    about: tuple[str, ...] = ()  # The lines of its tooltip.
    edge_label: str = ""  # Written at the start of each edge that leaves it and has no `EdgeLabel`.
    edge_about: tuple[str, ...] = ()
    status: str = ""  # Always written on top of it.


@dataclass(frozen=True)
class EdgeLabel:
    edge: Edge
    text: str  # Written where it starts.
    about: str  # A line of its tooltip.


@dataclass(frozen=True)
class LayeredGraph:
    boxes: tuple[Box, ...]
    # Of the whole plan. They decide the layers, so that they are the same in every view of a game.
    edges: frozenset[Edge]
    labels: tuple[EdgeLabel, ...] = ()


@dataclass(frozen=True)
class MatrixCell:
    value: int  # From 0 to 100.
    is_seen: bool  # By the player whose view this is.
    about: str = ""


@dataclass(frozen=True, eq=False)
class Matrix:
    rows: tuple[str, ...]  # The sources.
    columns: tuple[str, ...]  # The targets.
    cells: Mapping[Edge, MatrixCell]


Drawing = LayeredGraph | Matrix
