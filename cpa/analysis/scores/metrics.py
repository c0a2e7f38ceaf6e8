"""The metric that a user asks for, by name or as a function, and the rows that it gives."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from cpa.analysis.scores.sources import Source
from cpa.core.errors import CpaError, suggest
from cpa.core.game import target_answers, target_edges
from cpa.core.metrics import METRICS
from cpa.core.tasks import Task
from cpa.plugins.blame import blaming
from cpa.plugins.loader import load_function
from cpa.predictors.predictions import rows_by_view

F1, ACCURACY = "f1", "accuracy"
Function = Callable[[Any, Any], float]  # From one view's predicted and true edges, or answers.
Chosen = str | Function


def metric_labels(task: Task) -> dict[str, str]:
    """By name."""
    if task.is_tom:
        return {F1: "F1", ACCURACY: "accuracy"}
    return {name: metric.label for name, metric in METRICS.items()}


def metric_label(metric: Chosen, task: Task) -> str:
    return metric_labels(task)[metric] if isinstance(metric, str) else getattr(metric, "__name__", "metric")


def parse_metric(given: object, task: Task) -> Chosen:
    """It may load a user's file, so a page never calls it."""
    if callable(given):
        return given
    if ":" in str(given):
        return load_function(str(given), "metric")
    name = "_".join(str(given).lower().replace("-", " ").replace("_", " ").split())
    name = {"exact": "exact_match"}.get(name, name)
    if name not in metric_labels(task):
        raise CpaError(f"{given!r} is not a metric of {task.label}. {suggest(name, metric_labels(task))}")
    return name


def _value_of(function: Function, predicted: object, truth: object) -> float:
    name = getattr(function, "__name__", "metric")
    with blaming(name, what="metric"):
        value = function(predicted, truth)
    if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
        raise CpaError(f"The metric {name} gave {value!r:.80}. It must give one finite number for each view.")
    return float(value)


def _by_function(function: Function, source: Source, scores: pd.DataFrame) -> pd.DataFrame:
    views = scores[["game", "player"]].drop_duplicates()
    rows = rows_by_view(source.table(set(views["game"])))
    values = []
    for game_id, player in views.itertuples(index=False):
        game = source.corpus.game(game_id)
        view_rows = rows.get((game_id, player), [])
        if source.task.is_tom:
            answers = [row.predicted for row in view_rows]
            values.append(_value_of(function, answers, target_answers(game, player, source.task)))
        else:
            edges = {row.edge for row in view_rows if row.predicted}
            values.append(_value_of(function, edges, set(target_edges(game, player, source.task))))
    return views.assign(score=values)


def scored_rows(metric: Chosen, source: Source, scores: pd.DataFrame) -> pd.DataFrame:
    """The source's `scores` as rows of an evaluation."""
    if not isinstance(metric, str):
        return _by_function(metric, source, scores)
    if not source.task.is_tom:
        return scores.assign(score=scores[metric])
    if metric == ACCURACY:
        return scores.assign(score=100.0 * (scores["answer"] == scores["predicted"]))
    return scores
