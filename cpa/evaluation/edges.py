"""Every test edge or question of a predictor, with its truth; and how well its probabilities hold."""

from functools import lru_cache

import numpy as np
import pandas as pd

from cpa.core.game import target_edges
from cpa.core.players import PLAYERS
from cpa.core.splits import TEST
from cpa.evaluation.conditions import Condition
from cpa.evaluation.controls import control_predictions
from cpa.predictors.predictions import with_truth

_BINS = 10
_EDGE = ["game", "player", "source", "target"]


def _predictions(condition: Condition, seed: int) -> pd.DataFrame:
    spec, corpus, games = condition.spec, condition.corpus, set(condition.tests[seed]["game"])
    if not condition.runs:
        return pd.concat(
            control_predictions(spec.model, spec.task, corpus, TEST, fold) for fold in condition.control_folds
        )
    parts = [
        (run.entry.table(), games if run.is_outside else games & set(run.test["game"]))
        for run in condition.runs
        if run.seed == seed
    ]
    return pd.concat(table[table["game"].isin(own)] for table, own in parts)


@lru_cache(maxsize=16)
def judged_rows(condition: Condition) -> pd.DataFrame:
    """A row a seed and edge, or question. A missing edge that it never judged is there too, with probability 0."""
    task, tables = condition.spec.task, []
    for seed, test in condition.tests.items():
        games = [condition.corpus.game(game) for game in test["game"].unique()]
        table = with_truth(_predictions(condition, seed).reset_index(drop=True), task, games)
        if task.is_tom:
            table["question"] = table.groupby(["game", "player"]).cumcount()
        else:
            missing = [
                (game.id, n, *edge) for game in games for n in PLAYERS for edge in sorted(target_edges(game, n, task))
            ]
            unjudged = pd.DataFrame(missing, columns=_EDGE).assign(probability=0.0, predicted=False, missing=True)
            table = pd.concat([table, unjudged] if missing else [table]).drop_duplicates(_EDGE)
        tables.append(
            table.assign(seed=seed, right=table["predicted"] == table["answer" if task.is_tom else "missing"])
        )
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
    thresholds, true = np.arange(1, 101) / 100, _outcomes(rows).to_numpy()
    taken = rows["probability"].to_numpy() >= thresholds[:, None] - 1e-9
    hits, counts, wanted = taken @ true, taken.sum(1), true.sum() if "missing" in rows else len(true)
    table = pd.DataFrame(
        {
            "threshold": thresholds,
            "precision": 100 * hits / np.maximum(counts, 1),
            "recall": 100 * hits / max(wanted, 1),
        }
    )
    return table[counts > 0].drop_duplicates(["precision", "recall"])
