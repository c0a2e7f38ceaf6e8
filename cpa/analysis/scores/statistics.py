"""Tests and intervals. Where a statistic is undefined, the result says why and holds no number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from cpa.core.tasks import weighted_f1

TOLERANCE = 1e-9  # Scores closer than this differ by float error only.
SEEDLESS = -1  # Stands for the seed of a predictor that needs none.


def is_constant(values: ArrayLike) -> bool:
    return bool(np.ptp(values) < TOLERANCE)


@dataclass(frozen=True)
class PairedTest:
    pairs: int
    t: float | None = None
    p: float | None = None
    note: str = ""


def paired_t(differences: ArrayLike) -> PairedTest:
    values = np.asarray(differences, float)
    if len(values) and np.abs(values).max() < TOLERANCE:
        return PairedTest(len(values), note="identical")
    if len(values) < 2:
        return PairedTest(len(values), note="needs two pairs")
    if is_constant(values):
        return PairedTest(len(values), note="constant difference")
    test = stats.ttest_1samp(values, 0)
    return PairedTest(len(values), float(test.statistic), float(test.pvalue))


def jackknife_f1(questions: pd.DataFrame) -> pd.Series:
    """A pseudo-value for each game. Their mean is the pooled, weighted F1, and their standard error is its jackknife's.

    `questions` has the columns game, answer and predicted.
    """
    whole = weighted_f1(questions["answer"].tolist(), questions["predicted"].tolist())
    games = questions["game"].to_numpy()
    if len(set(games)) == 1:
        return pd.Series(whole, games[:1])
    answers = pd.get_dummies(questions["answer"])
    guesses = pd.get_dummies(questions["predicted"]).reindex(columns=answers.columns, fill_value=False)
    # Each has a row a game and a column a class, and counts the questions of all other games.
    support, guessed, hits = (
        marks.sum() - marks.groupby(games).sum() for marks in (answers, guesses, answers & guesses)
    )
    f1_by_class = 200 * hits / (support + guessed).clip(lower=1)
    without_game = (support * f1_by_class).sum(axis=1) / support.sum(axis=1)
    return whole - (len(without_game) - 1) * (without_game - without_game.mean())


def holm(p_values: Sequence[float]) -> list[float]:
    # Not statsmodels' own: it collects garbage on every call, which adds 0.1 s a call to a click.
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(adjusted, 1.0)]


@dataclass(frozen=True)
class Correlation:
    points: int
    r: float | None = None
    p: float | None = None
    low: float | None = None
    high: float | None = None
    spearman: float | None = None
    slope: float | None = None
    intercept: float | None = None
    note: str = ""


def correlate(x: ArrayLike, y: ArrayLike, names: tuple[str, str] = ("x", "y")) -> Correlation:
    # Rounded, so that float error cannot break a tie in the ranks.
    xs, ys = np.round(np.asarray(x, float), 9), np.round(np.asarray(y, float), 9)
    if len(xs) < 4:
        return Correlation(len(xs), note="undefined: it needs four games")
    for values, name in zip((xs, ys), names, strict=True):
        if is_constant(values):
            return Correlation(len(xs), note=f"undefined: {name} is the same in every game")
    pearson = stats.pearsonr(xs, ys)
    line = stats.linregress(xs, ys)
    low, high = pearson.confidence_interval()
    return Correlation(
        len(xs),
        r=float(pearson.statistic),
        p=float(pearson.pvalue),
        low=float(low),
        high=float(high),
        spearman=float(stats.spearmanr(xs, ys).statistic),
        slope=float(line.slope),
        intercept=float(line.intercept),
    )
