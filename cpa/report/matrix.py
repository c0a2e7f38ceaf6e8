"""A view as a matrix. matrix.js draws it, on a page and for an export alike."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cpa.core.drawing import Matrix
from cpa.report.pictures import MARK_COLOURS, Mark, Picture, edge_id

# The SVG dashes and the width of a cell's outline, in the legend's order. Other marks get no outline.
_OUTLINES = {
    Mark.FOUND: ("", 3.5),
    Mark.MISSED: ("2 3", 3.5),
    Mark.WRONG: ("7 3", 2.5),
    Mark.CANDIDATE: ("4 3", 1),
    Mark.I_LACK: ("7 3", 3.5),
    Mark.PARTNER_LACKS: ("", 3.5),
}
_SHOW_VALUE = _OUTLINES.keys() - {Mark.CANDIDATE}  # With these marks, a cell shows its value even if it is unseen.


@dataclass(frozen=True, eq=False)
class MatrixFigure:
    data: dict[str, Any]  # The `Matrix` of matrix.js.


@cache
def matrix_module() -> str:
    return Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def matrix_figure(matrix: Matrix, picture: Picture) -> MatrixFigure:
    cells = []
    for edge, cell in matrix.cells.items():
        source, target = edge
        mark = picture.marks.get(edge)
        chance = picture.chances.get(edge)
        about = [picture.environment.edge_text(edge), cell.about]
        if edge in picture.plan:
            about.append("in the plan")
        if mark in _OUTLINES:
            about.append(mark.value)
        if chance is not None:
            about.append(f"probability {chance:.2f}")
        cells.append(
            {
                "id": edge_id(edge),
                "row": matrix.rows.index(source),
                "column": matrix.columns.index(target),
                "value": cell.value if cell.is_seen or mark in _SHOW_VALUE else None,
                "seen": cell.is_seen,
                "inPlan": edge in picture.plan,
                "mark": mark if mark in _OUTLINES else None,
                "probability": chance,
                "chosen": edge == picture.chosen,
                "about": "\n".join(filter(None, about)),
            }
        )
    used = set(picture.marks.values())
    outlines = {
        mark.value: {"colour": MARK_COLOURS[mark], "dashes": dashes, "width": width}
        for mark, (dashes, width) in _OUTLINES.items()
        if mark in used
    }
    return MatrixFigure({"rows": matrix.rows, "columns": matrix.columns, "cells": cells, "outlines": outlines})
