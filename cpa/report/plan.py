"""A plan drawn in layers, goal on top, with each edge styled by what became of it."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

import networkx as nx
import numpy as np
import plotly.graph_objects as go

from cpa.core.drawing import Box, LayeredGraph
from cpa.core.tasks import Edge
from cpa.report.pictures import MARK_COLOURS, Mark, Picture, edge_id
from cpa.report.style import GREY, Trace, figure, literal

Point = tuple[float, float]  # In steps between nodes.
Paths = Mapping[Edge, list[Point]]


class LineStyle(NamedTuple):
    colour: str
    dash: str
    width: float


class _LabelSpot(NamedTuple):
    point: Point
    position: str  # Plotly's `textposition`.


_DASHES_AND_WIDTHS = {  # In the legend's order.
    Mark.KNOWN: ("solid", 1.3),
    Mark.HIDDEN: ("dot", 1.3),
    Mark.CANDIDATE: ("dash", 1.3),
    Mark.WRONG: ("dash", 2),
    Mark.MISSED: ("dot", 3),
    Mark.FOUND: ("solid", 3.5),
    Mark.I_LACK: ("dash", 3),
    Mark.PARTNER_LACKS: ("solid", 3.5),
}
STYLES = {mark: LineStyle(MARK_COLOURS[mark], dash, width) for mark, (dash, width) in _DASHES_AND_WIDTHS.items()}
_GUESSES = (Mark.CANDIDATE, Mark.WRONG)  # Drawn without a label, so that the true edges stay legible.

_SEGMENTS = 12  # An edge is a path of this many segments.
_MIDDLE = _SEGMENTS // 2
_BENDS = (0, 0.1, -0.1, 0.2, -0.2, 0.3, -0.3, 0.4, -0.4, 0.5, -0.5, 0.6, -0.6)  # In the order of preference.
_TWO_WAY_BENDS = (0.12, 0.3, 0.5)  # All to one side, so that an edge does not lie on its opposite.
_ENOUGH_CLEARANCE = 0.36  # Between an edge and the centre of a node that it passes.
_SIDE = 0.65  # The margin beside the outermost nodes.

_NODE_PIXELS = 46
_ROW_PIXELS = 82  # Between layers.
_PLAN_PIXELS = 370  # A plan's width on a laptop.
_LETTER_PIXELS = (4.6, 11)  # The width and height of a letter in an edge's label.
_LABEL_GAP_PIXELS = 7  # Between an edge and its label.


@lru_cache(maxsize=256)
def positions(plan: LayeredGraph) -> dict[str, Point]:
    """From the full plan, so that they are the same in every view of a game."""
    graph = nx.DiGraph()
    graph.add_nodes_from(box.name for box in plan.boxes)
    graph.add_edges_from((target, source) for source, target in sorted(plan.edges))
    placed: dict[str, Point] = {}

    def mean_x_of_targets(nodes: Sequence[str]) -> float:
        xs = [placed[target][0] for node in nodes for target in graph.predecessors(node)]
        return fmean(xs) if xs else 0.0

    for depth, layer in enumerate(nx.topological_generations(graph)):
        # A layer's nodes are a whole step apart, in the order of their targets and shifted halfway towards them.
        layer.sort(key=lambda node: mean_x_of_targets([node]))
        shift = mean_x_of_targets(layer) / 2 if len(layer) > 1 else 0.0
        for place, node in enumerate(layer):
            placed[node] = (shift + place - (len(layer) - 1) / 2, -depth)
    return placed


@lru_cache(maxsize=4096)
def _curve(start: Point, end: Point, nodes: tuple[Point, ...], two_way: bool) -> list[Point]:
    """Straight if it can be, else with the least bend that clears the other nodes."""
    steps = [step / _SEGMENTS for step in range(_SEGMENTS + 1)]
    x0, y0 = start
    x1, y1 = end
    if start == end:  # A loop to the right of the node.
        return [(x0 + 0.22 - 0.22 * math.cos(t * math.tau), y0 + 0.3 * math.sin(t * math.tau)) for t in steps]
    length = math.dist(start, end)
    other_nodes = [node for node in nodes if node not in (start, end)]

    def bent(bend: float) -> list[Point]:
        """A parabola whose middle lies `bend` to the side of the straight line."""
        sideways_x = bend * (y1 - y0) / length
        sideways_y = bend * (x0 - x1) / length
        path = []
        for t in steps:
            bulge = 4 * t * (1 - t)
            path.append((x0 + t * (x1 - x0) + bulge * sideways_x, y0 + t * (y1 - y0) + bulge * sideways_y))
        return path

    def clearance(path: list[Point]) -> float:
        distances = [math.dist(point, node) for point in path for node in other_nodes]
        return min([_ENOUGH_CLEARANCE, *distances])

    bends = _TWO_WAY_BENDS if two_way else _BENDS
    return max(map(bent, bends), key=clearance)  # Of equally clear paths, the first.


def _label_spots(paths: Paths, labels: Mapping[Edge, str], nodes: Sequence[Point]) -> dict[Edge, _LabelSpot]:
    """Where on its edge each label goes, and on which side: clear of nodes and other labels, then of lines."""
    spots = {edge: _LabelSpot(path[_MIDDLE], "middle right") for edge, path in paths.items()}
    if not labels:
        return spots

    # Overlaps are measured in pixels, since that is how text is sized.
    plan_width = np.ptp([x for x, _ in nodes]) + 2 * _SIDE
    to_pixels = np.array([_PLAN_PIXELS / plan_width, _ROW_PIXELS])
    corners = np.array(list(paths.values())) * to_pixels
    line_points = np.linspace(corners[:, :-1], corners[:, 1:], 3, endpoint=False).reshape(-1, 2)
    # The rectangles to keep clear of: the nodes, and each label once it is placed.
    box_centres = list(np.array(nodes) * to_pixels)
    box_half_sizes = [np.full(2, _NODE_PIXELS / 2)] * len(nodes)

    for edge, label in labels.items():
        path = paths[edge]
        half_size = np.multiply(_LETTER_PIXELS, (len(label), 1)) / 2
        offset = half_size[0] + _LABEL_GAP_PIXELS
        outside = -1 if path[_MIDDLE] < path[-1] else 1  # The side away from the edge's target: -1 is left.
        options = [(_MIDDLE + shift, side) for shift in (0, -1, 1, -2, 2) for side in (outside, -outside)]
        centres = np.array([to_pixels * path[step] + (side * offset, 0) for step, side in options])

        points_covered = (abs(centres[:, None] - line_points) < half_size).all(2).sum(1)
        overlaps = (half_size + box_half_sizes - abs(centres[:, None] - box_centres)).clip(0)  # option, box, axis
        area_covered = overlaps.prod(2).sum(1)
        best = int((10 * points_covered + area_covered).argmin())

        step, side = options[best]
        spots[edge] = _LabelSpot(path[step], "middle right" if side > 0 else "middle left")
        box_centres.append(centres[best])
        box_half_sizes.append(half_size)
    return spots


def _ink(box: Box) -> str:
    """The colour of a node's text: dark on a light node, else white."""
    red, green, blue = box.colour
    brightness = 0.3 * red + 0.59 * green + 0.11 * blue
    return "#111111" if brightness > 135 else "#FFFFFF"


def _nodes(boxes: Sequence[Box], places: Mapping[str, Point]) -> Trace:
    return {
        "x": [places[box.name][0] for box in boxes],
        "y": [places[box.name][1] for box in boxes],
        "mode": "markers+text",
        "text": [literal(box.label).replace(" ", "<br>") for box in boxes],
        "textfont": {"size": 10, "color": list(map(_ink, boxes))},
        "hovertext": ["<br>".join(map(literal, box.about)) for box in boxes],
        "hoverinfo": "text",
        "marker": {
            "symbol": "square",
            "size": _NODE_PIXELS,
            "opacity": 1,
            "color": ["rgb({},{},{})".format(*box.colour) for box in boxes],
            "line": {"color": GREY, "width": 1},
        },
        "unselected": {"marker": {"opacity": 1}},
        "cliponaxis": False,
        "showlegend": False,
    }


def _edges(mark: Mark, paths: Paths) -> list[Trace]:
    """All edges with one mark as one broken line, and their arrowheads. `meta` lists them."""
    style = STYLES[mark]
    line_points: list[tuple[float | None, float | None]] = []
    arrow_points: list[Point] = []
    for path in paths.values():
        line_points += [*path, (None, None)]  # Plotly breaks the line at None.
        arrow_points += [path[-4], path[-1]]  # The first is invisible, and gives the arrowhead its direction.
    xs, ys = zip(*line_points, strict=True)
    tip_xs, tip_ys = zip(*arrow_points, strict=True)
    line = {"color": style.colour, "dash": style.dash, "width": style.width, "shape": "spline"}
    heads = {
        "symbol": "arrow",
        "angleref": "previous",
        "standoff": 0.62 * _NODE_PIXELS,
        "color": style.colour,
        "opacity": 1,
        "size": [0, 8 + 1.5 * style.width] * len(paths),
        "line": {"width": 0},
    }
    shared = {"legendgroup": mark.value, "hoverinfo": "skip", "unselected": {"marker": {"opacity": 1}}}
    return [
        {
            "x": xs,
            "y": ys,
            "mode": "lines",
            "line": line,
            "name": mark.value,
            "meta": list(map(edge_id, paths)),
            **shared,
        },
        {"x": tip_xs, "y": tip_ys, "mode": "markers", "marker": heads, "showlegend": False, **shared},
    ]


def _glow(path: list[Point]) -> Trace:
    """Highlights the chosen edge."""
    xs, ys = zip(*path, strict=True)
    line = {"color": "rgba(86,180,233,0.4)", "width": 13, "shape": "spline"}
    return {"x": xs, "y": ys, "mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False}


def _edge_labels(plan: LayeredGraph, picture: Picture, paths: Paths) -> Trace:
    """A line cannot be clicked or hovered, so each edge has an invisible marker, which also carries its label."""
    boxes = {box.name: box for box in plan.boxes}
    edges = sorted(picture.marks)
    texts = {edge: boxes[edge[0]].edge_label for edge in edges} | {label.edge: label.text for label in plan.labels}
    about = {edge: boxes[edge[0]].edge_about for edge in edges} | {label.edge: (label.about,) for label in plan.labels}
    labels = {edge: literal(texts[edge]) for edge in edges if texts[edge] and picture.marks[edge] not in _GUESSES}
    spots = _label_spots(paths, labels, list(positions(plan).values()))

    def hover(edge: Edge) -> str:
        lines = [picture.environment.edge_text(edge), picture.marks[edge].value, *about[edge]]
        if edge in picture.chances:
            lines.append(f"probability {picture.chances[edge]:.2f}")
        return "<br>".join(map(literal, lines))

    return {
        "x": [spots[edge].point[0] for edge in edges],
        "y": [spots[edge].point[1] for edge in edges],
        "mode": "markers+text",
        "marker": {"size": 10, "opacity": 0},
        "text": [labels.get(edge, "") for edge in edges],
        "textposition": [spots[edge].position for edge in edges],
        "textfont": {"size": 9},
        "customdata": [[edge_id(edge)] for edge in edges],
        "hovertext": [hover(edge) for edge in edges],
        "hoverinfo": "text",
        "showlegend": False,
    }


def plan_figure(plan: LayeredGraph, picture: Picture) -> go.Figure:
    """`plan` is the picture's drawing."""
    places = positions(plan)
    paths: dict[Edge, list[Point]] = {}
    for source, target in picture.marks:
        # Of two opposite edges, one that is in the plan may stay straight.
        two_way = (target, source) in picture.marks and (source, target) not in plan.edges
        paths[source, target] = _curve(places[source], places[target], tuple(places.values()), two_way)

    traces: list[Trace] = []
    if picture.chosen and picture.chosen in paths:
        traces.append(_glow(paths[picture.chosen]))
    for mark in STYLES:
        marked_paths = {edge: paths[edge] for edge in sorted(paths) if picture.marks[edge] == mark}
        if marked_paths:
            traces += _edges(mark, marked_paths)
    traces.append(_edge_labels(plan, picture, paths))
    traces.append(_nodes(plan.boxes, places))

    xs = [x for x, _ in places.values()]
    lowest_y = min(y for _, y in places.values())  # The goal is at 0.
    hidden_axis = {"visible": False, "fixedrange": True}
    return figure(
        traces,
        height=round(max(300, 125 - _ROW_PIXELS * lowest_y)),
        xaxis=hidden_axis | {"range": [min(xs) - _SIDE, max(xs) + _SIDE]},
        yaxis=hidden_axis | {"range": [lowest_y - 0.45, 0.35]},
        margin={"l": 0, "r": 0, "t": 0, "b": 48, "autoexpand": False},
        showlegend=True,
        legend={"orientation": "h", "x": 0.5, "xanchor": "center", "y": 0, "yanchor": "top", "font": {"size": 11}},
    )
