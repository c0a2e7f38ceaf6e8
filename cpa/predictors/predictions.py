"""The predictions table that every predictor yields."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import pandas as pd

from cpa.core.environment import Environment
from cpa.core.game import Game, target_answers, target_edges
from cpa.core.players import PLAYERS
from cpa.core.tasks import THRESHOLD, Edge, Task
from cpa.core.view import View, candidates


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


def with_truth(table: pd.DataFrame, task: Task, games: Iterable[Game]) -> pd.DataFrame:
    """Adds whether each edge is `missing`, or the partner's `answer` to each question."""
    views = [(game, player) for game in games for player in PLAYERS]
    if task.is_tom:
        answers = {(game.id, player): iter(target_answers(game, player, task)) for game, player in views}
        return table.assign(answer=[next(answers[view]) for view in zip(table["game"], table["player"], strict=True)])
    missing = {(game.id, player, *edge) for game, player in views for edge in target_edges(game, player, task)}
    edges = table[["game", "player", "source", "target"]].itertuples(index=False, name=None)
    return table.assign(missing=pd.Series([edge in missing for edge in edges], table.index, bool))


def with_end_names(table: pd.DataFrame, environment: Environment) -> pd.DataFrame:
    """For users: an edge's ends under the environment's own names, and as source and target too."""
    if "source" not in table:
        return table
    renamed = table.rename(columns=dict(zip(("source", "target"), environment.end_names, strict=True)))
    return renamed.assign(source=table["source"], target=table["target"])


def as_rows(prediction: Any, view: View, task: Task, environment: Environment) -> Rows:
    """What `Predictor.predict` returned, checked. It raises ValueError for one that breaks the contract."""
    if task.is_tom:
        return _answer_rows(prediction, view, task, environment.answers[task])
    return edge_rows(prediction, view, task, environment)


def _probability(value: Any, of: object) -> float:
    if isinstance(value, str) or not hasattr(value, "__float__") or not 0 <= float(value) <= 1 + 1e-6:
        raise ValueError(f"gave {of} the probability {value!r}. It must be a number from 0 to 1")
    return min(float(value), 1.0)


def edge_rows(prediction: Any, view: View, task: Task, environment: Environment) -> list[EdgeRow]:
    if isinstance(prediction, Set | list | tuple) and all(isinstance(edge, tuple) for edge in prediction):
        prediction = dict.fromkeys(candidates(view, task), 0.0) | dict.fromkeys(prediction, 1.0)
    if not isinstance(prediction, Mapping):
        raise ValueError(f"gave {type(prediction).__name__}. For {task} it must give edges, or a probability by edge")
    rows, sources, targets = [], view.plan.sources, view.plan.targets
    for edge, value in prediction.items():
        if not (isinstance(edge, tuple) and len(edge) == 2 and edge[0] in sources and edge[1] in targets):
            ends = ", ".join(environment.end_names)
            raise ValueError(f"gave the edge {edge!r}. An edge is ({ends}), from view.plan.sources and .targets")
        chance, accepted = value if isinstance(value, tuple) and len(value) == 2 else (value, None)
        chance = _probability(chance, edge)
        rows.append(EdgeRow(edge[0], edge[1], chance, chance >= THRESHOLD if accepted is None else bool(accepted)))
    return sorted(rows)


def _answer_rows(prediction: Any, view: View, task: Task, answers: Sequence[str]) -> list[AnswerRow]:
    if not isinstance(prediction, list | tuple) or len(prediction) != len(view.questions):
        raise ValueError(f"must give a list with an answer for each of the {len(view.questions)} in view.questions")
    rows = []
    for question, given in zip(view.questions, prediction, strict=True):
        chances = given if isinstance(given, Mapping) and given else {str(given): 1.0}
        if unknown := [answer for answer in chances if answer not in answers]:
            raise ValueError(f"gave the answer {unknown[0]!r}. It must be one of {', '.join(answers)}")
        chance, answer = max(((_probability(p, a), a) for a, p in chances.items()), key=lambda pair: pair[0])
        rows.append(AnswerRow(question.second, question.subject(task), str(answer), chance))
    return rows
