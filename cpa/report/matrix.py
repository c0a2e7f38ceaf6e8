"""A view as a matrix. matrix.js draws it, on a page and for an export alike."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cpa.core.drawing import Matrix
from cpa.report.pictures import Mark, Picture, edge_id
from cpa.report.style import GREEN, ORANGE, PINK, SKY

# The colour, dashes and width of a cell's outline: no two marks differ by colour alone.
_OUTLINES = {
    Mark.FOUND: (GREEN, "", 3.5),
    Mark.MISSED: (ORANGE, "2 3", 3.5),
    Mark.WRONG: (PINK, "7 3", 2.5),
    Mark.CANDIDATE: (SKY, "4 3", 1),
    Mark.I_LACK: (SKY, "7 3", 3.5),
    Mark.PARTNER_LACKS: (PINK, "", 3.5),
}
_WITH_TRUTH = _OUTLINES.keys() - {Mark.CANDIDATE}  # These give an unseen cell's value too.


@dataclass(frozen=True, eq=False)
class MatrixFigure:
    data: dict[str, Any]  # The `Matrix` of matrix.js.


@cache
def matrix_module() -> str:
    return Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def matrix_figure(matrix: Matrix, picture: Picture) -> MatrixFigure:
    cells = []
    for edge, cell in matrix.cells.items():
        mark, chance = picture.marks.get(edge), picture.chances.get(edge)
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
                "row": matrix.rows.index(edge[0]),
                "column": matrix.columns.index(edge[1]),
                "value": cell.value if cell.is_seen or mark in _WITH_TRUTH else None,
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
        mark.value: {"colour": colour, "dashes": dashes, "width": width}
        for mark, (colour, dashes, width) in _OUTLINES.items()
        if mark in used
    }
    return MatrixFigure({"rows": matrix.rows, "columns": matrix.columns, "cells": cells, "outlines": outlines})
