"""The predictions table that every predictor yields."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from cpa.core.environment import Environment
from cpa.core.game import Game, target_answers, target_edges
from cpa.core.players import PLAYERS
from cpa.core.tasks import Edge, Task
from cpa.core.view import View


class EdgeRow(NamedTuple):
    source: str
    target: str
    probability: float
    predicted: bool

    @property
    def edge(self) -> Edge:
        return self.source, self.target


class AnswerRow(NamedTuple):
    second: int
    subject: str | None
    predicted: str
    probability: float


Rows = Sequence[EdgeRow] | Sequence[AnswerRow]  # For one view: its edges, or an answer to each question.
_TYPES = {"game": "str", "player": "int64", "probability": "float64"}
_EDGE = ["game", "player", "source", "target"]


def probability_of(edge: Edge, rows: Rows) -> float:
    """0 for an edge that was not judged."""
    return next((row.probability for row in rows if isinstance(row, EdgeRow) and row.edge == edge), 0.0)


def predictions_table(task: Task, views: Sequence[View], rows: Iterable[Rows]) -> pd.DataFrame:
    flat = [(view.game, view.player, *row) for view, view_rows in zip(views, rows, strict=True) for row in view_rows]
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


def with_truth(table: pd.DataFrame, task: Task, games: Iterable[Game]) -> pd.DataFrame:
    """Adds the partner's `answer` to each question, or whether each edge is `missing`.

    A missing edge that the predictor never judged gets a row too, with probability 0.
    """
    views = [(game, player) for game in games for player in PLAYERS]
    if task.is_tom:
        answers = {(game.id, player): iter(target_answers(game, player, task)) for game, player in views}
        return table.assign(answer=[next(answers[view]) for view in zip(table["game"], table["player"], strict=True)])
    missing = {(game.id, player, *edge) for game, player in views for edge in target_edges(game, player, task)}
    judged = list(table[_EDGE].itertuples(index=False, name=None))
    table = table.assign(missing=pd.Series([edge in missing for edge in judged], table.index, bool))
    unjudged = pd.DataFrame(sorted(missing.difference(judged)), columns=_EDGE)
    if unjudged.empty:
        return table
    return pd.concat([table, unjudged.assign(probability=0.0, predicted=False, missing=True)], ignore_index=True)


def with_every_view(table: pd.DataFrame, games: Sequence[Game]) -> pd.DataFrame:
    """For a table of edges with their truth. A view with nothing to judge counts in the score, so it gets a row.

    That row has no edge and no probability.
    """
    views = pd.DataFrame([(game.id, player) for game in games for player in PLAYERS], columns=["game", "player"])
    whole = views.merge(table, how="left")
    return whole.assign(predicted=whole["predicted"].eq(True), missing=whole["missing"].eq(True))


def with_end_names(table: pd.DataFrame, environment: Environment) -> pd.DataFrame:
    """For users: an edge's ends under the environment's own names, and as source and target too."""
    if "source" not in table:
        return table
    renamed = table.rename(columns=dict(zip(("source", "target"), environment.end_names, strict=True)))
    return renamed.assign(source=table["source"], target=table["target"])
