"""A picture as the JSON that cpa/web/viewer draws, on a page and for an export alike. types.js there describes it."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from statistics import fmean
from typing import Any

import networkx as nx

from cpa.core.drawing import Box, LayeredGraph, Matrix
from cpa.core.tasks import Edge
from cpa.environments.extensions.wording import Wording
from cpa.report.viewer.pictures import Frame, Mark, Picture, edge_id

Json = dict[str, Any]
_LETTERS_IN_A_COLUMN = 42  # Side by side, with type of 7 points.
_LEAST_LETTERS = 9  # A box is as wide as these, with its gap.


@lru_cache(maxsize=256)
def layers(plan: LayeredGraph) -> list[list[Box]]:
    """The goal's first. Each box lies near those that it goes into. They are the same in every view of a game."""
    boxes = {box.name: box for box in plan.boxes}
    graph = nx.DiGraph()
    graph.add_nodes_from(boxes)
    graph.add_edges_from((target, source) for source, target in sorted(plan.edges))
    across: dict[str, float] = {}  # From 0 at the left to 1 at the right.

    def under_its_targets(name: str) -> float:
        return fmean([across[target] for target in graph.predecessors(name)] or [0.5])

    ordered = []
    for names in nx.topological_generations(graph):
        names.sort(key=under_its_targets)
        across |= {name: (place + 0.5) / len(names) for place, name in enumerate(names)}
        ordered.append([boxes[name] for name in names])
    return ordered


def _tabs(plan: LayeredGraph, box: Box) -> list[str]:
    """The labels of the edges that leave it, each once, and its status."""
    labels = (label.text for label in plan.labels if label.edge[0] == box.name)
    return list(filter(None, dict.fromkeys((*labels, box.edge_label, box.status))))


def fits_a_column(picture: Picture) -> bool:
    """Whether its text is large enough when it is printed at a column's width."""
    drawing = picture.drawing
    if isinstance(drawing, Matrix):
        return True

    def letters(box: Box) -> int:
        of_tabs = sum(max(map(len, tab.split()), default=0) + 2 for tab in _tabs(drawing, box))
        return max(_LEAST_LETTERS, of_tabs, *(len(word) + 2 for word in box.label.split()))

    return all(sum(map(letters, layer)) <= _LETTERS_IN_A_COLUMN for layer in layers(drawing))


def _graph(plan: LayeredGraph, edges: Sequence[Edge]) -> tuple[Json, list[Json]]:
    """The drawing, and what it adds to each edge."""
    boxes = {box.name: box for box in plan.boxes}
    labels = {label.edge: label for label in plan.labels}

    def described(box: Box) -> Json:
        words = {"label": box.label, "about": "\n".join(box.about), "tabs": _tabs(plan, box), "status": box.status}
        return {"name": box.name, "colour": box.colour, **words}

    def details(edge: Edge) -> Json:
        if edge in labels:
            return {"label": labels[edge].text, "about": labels[edge].about}
        source = boxes[edge[0]]
        return {"label": source.edge_label, "about": ", ".join(source.edge_about)}

    drawing = {"kind": "graph", "layers": [list(map(described, layer)) for layer in layers(plan)]}
    return drawing, list(map(details, edges))


def _matrix(matrix: Matrix, edges: Sequence[Edge]) -> tuple[Json, list[Json]]:
    cells = [matrix.cells[edge] for edge in edges]
    details = [{"value": cell.value, "seen": cell.is_seen, "about": cell.about} for cell in cells]
    return {"kind": "matrix", "rows": matrix.rows, "columns": matrix.columns}, details


def _scores(scores: Mapping[str, float] | None) -> Json | None:
    if scores is None:
        return None
    detail = f"Here: precision {scores['precision']:.0f}, recall {scores['recall']:.0f}"
    if not math.isnan(scores["accepted"]):
        detail += f", {scores['accepted']:.0f}% of candidates accepted"
    return {"f1": scores["f1"], "headline": f"F1 {scores['f1']:.1f}", "detail": f"{detail}."}


def _frames(frames: Sequence[Frame], edges: Sequence[Edge]) -> list[Json]:
    """Each holds only the edges that differ from the frame before, which keeps a long replay small."""
    shown: list[tuple[Mark | None, float | None]] = [(None, None)] * len(edges)
    described = []
    for frame in frames:
        changes = []
        for place, edge in enumerate(edges):
            chance = frame.chances.get(edge)
            state = frame.marks.get(edge), None if chance is None else round(float(chance), 2)
            if state != shown[place]:
                shown[place] = state
                changes.append([place, *state])
        described.append({"changes": changes, "scores": _scores(frame.scores)})
    return described


def edges_of(picture: Picture) -> list[Edge]:
    """All that it can show."""
    if isinstance(picture.drawing, Matrix):
        return list(picture.drawing.cells)
    return sorted({edge for frame in picture.frames for edge in (*frame.marks, *frame.chances)})


@lru_cache(maxsize=64)
def picture_data(picture: Picture) -> Json:
    edges = edges_of(picture)
    if isinstance(picture.drawing, Matrix):
        drawing, details = _matrix(picture.drawing, edges)
    else:
        drawing, details = _graph(picture.drawing, edges)
    for edge, described in zip(edges, details, strict=True):
        described |= {"id": edge_id(edge), "source": edge[0], "target": edge[1], "inPlan": edge in picture.plan}
        described["text"] = Wording.of(picture.environment).edge_text(edge)
    used = {mark for frame in picture.frames for mark in frame.marks.values()}
    legend = {mark: picture.legend.get(mark, mark.value) for mark in Mark if mark in used}
    frames = _frames(picture.frames, edges)
    return {"drawing": drawing, "edges": details, "frames": frames, "legend": legend, "paint": picture.paint}
