"""Tests and intervals. Where a statistic is undefined, the result says why and holds no number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

TOLERANCE = 1e-9  # Scores closer than this differ by float error only.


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
    t = float(values.mean() / values.std(ddof=1) * math.sqrt(len(values)))
    return PairedTest(len(values), t, float(2 * special.stdtr(len(values) - 1, -abs(t))))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(adjusted, 1.0)]


@dataclass(frozen=True)
class VarianceComponents:
    """How much a mean over seeds and games could vary with other seeds and other games.

    The interval adds both variances, each with its own t quantile (Banerjee's interval), which keeps its
    coverage however they compare. Noise that belongs to neither is in both, so it errs on the wide side.
    """

    seeds: float  # The variance of the mean, judged from the seeds' means.
    seeds_df: float
    games: float  # And judged from the games' means.
    games_df: int
    noise: float  # The part that both count.

    @staticmethod
    def of(table: pd.DataFrame, pooled: tuple[float, float] | None = None) -> "VarianceComponents | None":
        """`table` has a row a seed and a column a game. `pooled` is a variance between seeds, with its
        degrees of freedom, that several conditions share. None with fewer than two of either."""
        values = table.to_numpy(float)
        seeds, games = values.shape
        if seeds < 2 or games < 2:
            return None
        by_seed, by_game = values.mean(1), values.mean(0)
        residuals = values - by_seed[:, None] - by_game + values.mean()
        shared, df = pooled or (0.0, seeds - 1)
        return VarianceComponents(
            max(by_seed.var(ddof=1), shared) / seeds,  # An unsteady condition keeps its own, larger variance.
            df,
            by_game.var(ddof=1) / games,
            games - 1,
            (residuals**2).sum() / ((seeds - 1) * (games - 1)) / values.size,
        )

    @property
    def is_nil(self) -> bool:
        return self.seeds + self.games < TOLERANCE**2

    def _quantiles(self, alpha: float) -> np.ndarray:
        return -special.stdtrit([self.seeds_df, self.games_df], alpha / 2)

    def margin(self, alpha: float = 0.05) -> float:
        """Half the width of the two-sided interval."""
        return math.sqrt(self._quantiles(alpha) ** 2 @ [self.seeds, self.games])

    def p_value(self, distance: float) -> float:
        """Two-sided: the level at which the interval just reaches `distance`."""
        least = 1e-12
        if abs(distance) >= self.margin(least):
            return least
        if abs(distance) <= self.margin(1 - 1e-9):
            return 1.0
        return math.exp(optimize.brentq(lambda log: self.margin(math.exp(log)) - abs(distance), math.log(least), -1e-9))

    def detectable(self, alpha: float, power: float = 0.8) -> float:
        """The smallest true effect that the test at `alpha` finds with this power, by simulating the test."""
        rng, draws, df = np.random.default_rng(0), 4000, np.array([self.seeds_df, self.games_df])
        variances = rng.chisquare(df, (draws, 2)) / df * [self.seeds, self.games]
        true_variance = max(self.seeds + self.games - self.noise, self.seeds, self.games)
        margins = np.sqrt(variances @ self._quantiles(alpha) ** 2)
        return float(np.quantile(margins - rng.normal(0, math.sqrt(true_variance), draws), power))


def pooled_seed_variance(tables: Sequence[pd.DataFrame]) -> tuple[float, float]:
    """The variance between seeds of a difference of two conditions, from all of them, and its degrees of freedom.

    Three seeds of one comparison give 2 degrees of freedom, and eight subsets up to 14. Only conditions that
    vary count towards that (Satterthwaite's rule): seven ties say nothing about the one that moves.
    """
    means = np.array([table.to_numpy(float).mean(1) for table in tables])
    conditions, seeds = means.shape
    centred = means - means.mean(1, keepdims=True)
    variance = 2 * ((centred - centred.mean(0)) ** 2).sum() / ((conditions - 1) * (seeds - 1))
    own = (centred - np.median(centred, axis=0)).var(1)
    varying = own.sum() ** 2 / (own**2).sum() if own.max() > TOLERANCE**2 else conditions
    return float(variance), float((seeds - 1) * min(conditions - 1, varying))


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
    pearson, line = stats.pearsonr(xs, ys), stats.linregress(xs, ys)
    numbers = (*pearson, *pearson.confidence_interval(), stats.spearmanr(xs, ys).statistic, line.slope, line.intercept)
    r, p, low, high, spearman, slope, intercept = map(float, numbers)
    return Correlation(len(xs), r, p, low, high, spearman, slope, intercept)
