"""Every test edge or question of a predictor, with its truth; and how well its probabilities hold."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.statistics import TOLERANCE
from cpa.core.game import Game, views_of
from cpa.core.tasks import Task
from cpa.core.view import candidates
from cpa.predictors.predictions import with_truth

_BINS = 10
_EDGE = ["game", "player", "source", "target"]


def _with_every_candidate(table: pd.DataFrame, task: Task, games: Sequence[Game]) -> pd.DataFrame:
    """An edge that a predictor leaves out has the probability 0."""
    edges = [(view.game, view.player, *edge) for view in views_of(games) for edge in candidates(view, task)]
    rejected = pd.DataFrame(edges, columns=_EDGE).assign(probability=0.0, predicted=False)
    whole = pd.concat([table, rejected.astype(table.dtypes[list(rejected)])], ignore_index=True)
    return whole.drop_duplicates(_EDGE, ignore_index=True)


@lru_cache(maxsize=16)
def judged_rows(condition: Condition) -> pd.DataFrame:
    """A row a seed and edge, or question, on the games that it is scored on."""
    task = condition.task
    tables = []
    for source, scores in condition.scores_by_source.items():
        games = scores["game"].unique().tolist()
        scored = list(map(condition.corpus.game, games))
        table = source.table(games).reset_index(drop=True)
        table = with_truth(table if task.is_tom else _with_every_candidate(table, task, scored), task, scored)
        if task.is_tom:
            table["question"] = table.groupby(["game", "player"]).cumcount()
        truth = table["answer" if task.is_tom else "missing"]
        tables.append(table.assign(seed=source.seed, right=table["predicted"] == truth))
    return pd.concat(tables, ignore_index=True)


def _outcomes(rows: pd.DataFrame) -> pd.Series:
    """What a row's probability is the probability of."""
    return rows["missing" if "missing" in rows else "right"].astype(float)


def reliability(rows: pd.DataFrame) -> pd.DataFrame:
    """For each tenth of probability: the mean probability, how often it came true, and the count."""
    table = pd.DataFrame({"probability": rows["probability"], "true": _outcomes(rows)})
    bins = table.groupby((table["probability"] * _BINS).astype(int).clip(upper=_BINS - 1).to_numpy())
    return bins.mean().assign(count=bins.size())


def calibration_error(rows: pd.DataFrame) -> float:
    bins = reliability(rows)
    return float(np.average((bins["probability"] - bins["true"]).abs(), weights=bins["count"])) if len(bins) else 0.0


def precision_recall(rows: pd.DataFrame) -> pd.DataFrame:
    """Pooled over rows, from 0 to 100. For ToM, recall is the share of all questions that it answers and gets right."""
    from sklearn.metrics import precision_recall_curve  # A second to import, and rarely needed.

    outcomes = _outcomes(rows)
    if not outcomes.any():
        return pd.DataFrame(columns=["threshold", "precision", "recall"], dtype=float)
    # A point for each hundredth is enough to draw. The small addition undoes float error, as in 0.29 * 100.
    hundredths = np.floor(100 * rows["probability"] + TOLERANCE) / 100
    precision, recall, thresholds = precision_recall_curve(outcomes, hundredths)
    if "missing" not in rows:
        recall = recall * outcomes.mean()
    curve = pd.DataFrame({"threshold": thresholds, "precision": 100 * precision[:-1], "recall": 100 * recall[:-1]})
    return curve[curve["threshold"] > 0]
