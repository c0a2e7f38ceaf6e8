"""The predictions table that every predictor yields."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from cpa.game.game import View
from cpa.game.tasks import Task


class EdgeRow(NamedTuple):
    ingredient: str
    product: str
    probability: float
    predicted: bool


class AnswerRow(NamedTuple):
    second: int
    subject: str | None
    predicted: str
    probability: float


Rows = Sequence[EdgeRow] | Sequence[AnswerRow]  # For one view: its edges, or an answer to each question.
_TYPES = {"game": "str", "player": "int64", "probability": "float64"}


def predictions_table(task: Task, views: Sequence[View], rows: Iterable[Rows]) -> pd.DataFrame:
    flat = [(view.game, view.player, *row) for view, own in zip(views, rows, strict=True) for row in own]
    table = pd.DataFrame(flat, columns=["game", "player", *(AnswerRow if task.is_tom else EdgeRow)._fields])
    return table.astype(_TYPES if task.is_tom else _TYPES | {"predicted": "bool"})


def rows_by_view(table: pd.DataFrame) -> dict[tuple[str, int], list[Any]]:
    """The inverse of `predictions_table`. A view with nothing to judge is absent."""
    kind = AnswerRow if "second" in table else EdgeRow
    columns = [table[name].tolist() for name in ("game", "player", *kind._fields)]
    rows: dict[tuple[str, int], list[Any]] = {}
    for game, player, *values in zip(*columns, strict=True):
        # A missing subject comes back from a table as NaN.
        rows.setdefault((game, player), []).append(kind._make(v if v == v else None for v in values))
    return rows
