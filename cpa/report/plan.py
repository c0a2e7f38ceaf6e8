"""A plan drawn in layers, goal on top, with each edge styled by what became of it."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import fmean

import networkx as nx
import numpy as np
import plotly.graph_objects as go

from cpa.core.drawing import Box, LayeredGraph
from cpa.core.tasks import Edge
from cpa.report.pictures import Mark, Picture, edge_id
from cpa.report.style import GREEN, GREY, ORANGE, PINK, SKY, Trace, figure, literal

Point = tuple[float, float]
# Colour, dash and width: no two kinds differ by colour alone.
STYLES = {
    Mark.KNOWN: (GREY, "solid", 1.3),
    Mark.HIDDEN: (GREY, "dot", 1.3),
    Mark.CANDIDATE: (SKY, "dash", 1.3),
    Mark.WRONG: (PINK, "dash", 2),
    Mark.MISSED: (ORANGE, "dot", 3),
    Mark.FOUND: (GREEN, "solid", 3.5),
    Mark.I_LACK: (SKY, "dash", 3),
    Mark.PARTNER_LACKS: (PINK, "solid", 3.5),
}
_GUESSES = (Mark.CANDIDATE, Mark.WRONG)  # Drawn without a label, so that the true edges stay legible.
_BENDS = (0, *(side * tenths / 10 for tenths in range(1, 7) for side in (1, -1)))
_NODE_PIXELS = 46
_ROW_PIXELS, _PLAN_PIXELS = 82, 370  # Between layers, and a plan's width on a laptop.
_SIDE = 0.65  # Beside the outermost nodes, in steps between nodes.
_LETTER_PIXELS = 4.6, 11  # Of an edge's label.


@lru_cache(maxsize=256)
def positions(plan: LayeredGraph) -> dict[str, Point]:
    """From the full plan, so that they are the same in every view of a game."""
    graph = nx.DiGraph()
    graph.add_nodes_from(box.name for box in plan.boxes)
    graph.add_edges_from((target, source) for source, target in sorted(plan.edges))
    placed: dict[str, Point] = {}
    for depth, layer in enumerate(nx.topological_generations(graph)):
        layer.sort(key=lambda m: fmean([placed[p][0] for p in graph.predecessors(m)] or [0]))
        # Under their targets, but a whole step apart.
        centre = fmean([placed[p][0] for m in layer for p in graph.predecessors(m)] or [0]) if len(layer) > 1 else 0
        placed |= {m: (centre / 2 + place - (len(layer) - 1) / 2, -depth) for place, m in enumerate(layer)}
    return placed


@lru_cache(maxsize=4096)
def _curve(start: Point, end: Point, nodes: tuple[Point, ...], two_way: bool) -> list[Point]:
    """Straight if it can be, else with the least bend that clears the other nodes."""
    steps = [step / 12 for step in range(13)]
    (x0, y0), (x1, y1) = start, end
    if start == end:
        return [(x0 + 0.22 - 0.22 * math.cos(t * math.tau), y0 + 0.3 * math.sin(t * math.tau)) for t in steps]
    length = math.dist(start, end)

    def bent(bend: float) -> list[Point]:
        across = bend * (y1 - y0) / length, bend * (x0 - x1) / length
        return [
            (x0 + t * (x1 - x0) + 4 * t * (1 - t) * across[0], y0 + t * (y1 - y0) + 4 * t * (1 - t) * across[1])
            for t in steps
        ]

    def clearance(path: list[Point]) -> float:
        return min([0.36, *(math.dist(point, node) for point in path for node in nodes if node not in (start, end))])

    return max(map(bent, (0.12, 0.3, 0.5) if two_way else _BENDS), key=clearance)


def _label_spots(
    paths: Mapping[Edge, list[Point]], names: Mapping[Edge, str], nodes: Sequence[Point]
) -> dict[Edge, tuple[Point, str]]:
    """Where on its edge each label goes, and on which side: clear of nodes and names, then of lines."""
    spots = {edge: (path[6], "middle right") for edge, path in paths.items()}
    if not names:
        return spots
    pixels = np.array([_PLAN_PIXELS / (np.ptp([x for x, _ in nodes]) + 2 * _SIDE), _ROW_PIXELS])
    corners = np.array(list(paths.values())) * pixels
    lines = np.linspace(corners[:, :-1], corners[:, 1:], 3, endpoint=False).reshape(-1, 2)
    boxes, halves = list(np.array(nodes) * pixels), [np.full(2, _NODE_PIXELS / 2)] * len(nodes)
    for edge, name in names.items():
        half = np.multiply(_LETTER_PIXELS, (len(name), 1)) / 2
        outside = -1 if paths[edge][6] < paths[edge][-1] else 1
        options = [(step, side) for step in (6, 5, 7, 4, 8) for side in (outside, -outside)]
        centres = np.array([pixels * paths[edge][step] + (side * (half[0] + 7), 0) for step, side in options])
        crossed = (abs(centres[:, None] - lines) < half).all(2).sum(1)
        covered = (half + halves - abs(centres[:, None] - boxes)).clip(0).prod(2).sum(1)
        best = int((10 * crossed + covered).argmin())
        step, side = options[best]
        spots[edge] = paths[edge][step], "middle right" if side > 0 else "middle left"
        boxes.append(centres[best])
        halves.append(half)
    return spots


def _ink(box: Box) -> str:
    red, green, blue = box.colour
    return "#111111" if 0.3 * red + 0.59 * green + 0.11 * blue > 135 else "#FFFFFF"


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


def _edges(kind: Mark, paths: Mapping[Edge, list[Point]]) -> list[Trace]:
    """All edges of one kind as one broken line, and their arrowheads. `meta` lists them."""
    colour, dash, width = STYLES[kind]
    xs, ys = zip(*(point for path in paths.values() for point in (*path, (None, None))), strict=True)
    line = {"color": colour, "dash": dash, "width": width, "shape": "spline"}
    # An arrowhead points away from the unseen marker before it.
    tip_xs, tip_ys = zip(*(point for path in paths.values() for point in (path[-4], path[-1])), strict=True)
    heads = {"symbol": "arrow", "angleref": "previous", "standoff": 0.62 * _NODE_PIXELS, "color": colour, "opacity": 1}
    heads |= {"size": [0, 8 + 1.5 * width] * len(paths), "line": {"width": 0}}
    shared = {"legendgroup": kind.value, "hoverinfo": "skip", "unselected": {"marker": {"opacity": 1}}}
    return [
        {
            "x": xs,
            "y": ys,
            "mode": "lines",
            "line": line,
            "name": kind.value,
            "meta": list(map(edge_id, paths)),
            **shared,
        },
        {"x": tip_xs, "y": tip_ys, "mode": "markers", "marker": heads, "showlegend": False, **shared},
    ]


def plan_figure(plan: LayeredGraph, picture: Picture) -> go.Figure:
    """`plan` is the picture's drawing."""
    kinds, chances, chosen = picture.marks, picture.chances, picture.chosen
    boxes = {box.name: box for box in plan.boxes}
    places = positions(plan)
    paths = {
        (a, b): _curve(places[a], places[b], tuple(places.values()), (b, a) in kinds and (a, b) not in plan.edges)
        for a, b in kinds
    }
    traces: list[Trace] = []
    if chosen in paths and chosen:
        xs, ys = zip(*paths[chosen], strict=True)
        glow = {"color": "rgba(86,180,233,0.4)", "width": 13, "shape": "spline"}
        traces.append({"x": xs, "y": ys, "mode": "lines", "line": glow, "hoverinfo": "skip", "showlegend": False})
    for kind in STYLES:
        if own := {edge: paths[edge] for edge in sorted(kinds) if kinds[edge] == kind}:
            traces += _edges(kind, own)
    # A line cannot be clicked or hovered, so each edge has an invisible marker in its middle.
    edges = sorted(kinds)
    names = {edge: literal(boxes[edge[0]].edge_label) for edge in edges if kinds[edge] not in _GUESSES}
    spots = _label_spots(paths, names, list(places.values()))

    def hover(edge: Edge) -> str:
        lines = [picture.environment.edge_text(edge), kinds[edge].value, *boxes[edge[0]].edge_about]
        if edge in chances:
            lines.append(f"probability {chances[edge]:.2f}")
        return "<br>".join(map(literal, lines))

    traces.append(
        {
            "x": [spots[edge][0][0] for edge in edges],
            "y": [spots[edge][0][1] for edge in edges],
            "mode": "markers+text",
            "marker": {"size": 10, "opacity": 0},
            "text": [names.get(edge, "") for edge in edges],
            "textposition": [spots[edge][1] for edge in edges],
            "textfont": {"size": 9},
            "customdata": [[edge_id(edge)] for edge in edges],
            "hovertext": [hover(edge) for edge in edges],
            "hoverinfo": "text",
            "showlegend": False,
        }
    )
    traces.append(_nodes(plan.boxes, places))
    across, down = ([place[axis] for place in places.values()] for axis in (0, 1))
    hidden_axis = {"visible": False, "fixedrange": True}
    return figure(
        traces,
        round(max(300, 125 - _ROW_PIXELS * min(down))),
        xaxis=hidden_axis | {"range": [min(across) - _SIDE, max(across) + _SIDE]},
        yaxis=hidden_axis | {"range": [min(down) - 0.45, 0.35]},
        margin={"l": 0, "r": 0, "t": 0, "b": 48, "autoexpand": False},
        showlegend=True,
        legend={"orientation": "h", "x": 0.5, "xanchor": "center", "y": 0, "yanchor": "top", "font": {"size": 11}},
    )
