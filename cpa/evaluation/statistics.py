"""Tests and intervals. Where a statistic is undefined, the result says why and holds no number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

TOLERANCE = 1e-9  # Scores closer than this differ by float error only.
SEEDLESS = -1  # Stands for the seed of a predictor that needs none.
_LEAST_SHARE = 0.3  # Taking the noise out can leave nothing by chance, so at least this share of a variance stays.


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
    # Not statsmodels' own: it takes half a second to import, and collects garbage on every call.
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(adjusted, 1.0)]


def is_seedless(table: object) -> bool:
    return isinstance(table, pd.DataFrame | pd.Series) and list(table.index) == [SEEDLESS]


def paired(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """First minus second, on the seeds and games that both have. A predictor without seeds pairs with every seed."""
    if is_seedless(first):
        first = first.loc[[SEEDLESS] * len(second)].set_axis(second.index)
    elif is_seedless(second):
        second = second.loc[[SEEDLESS] * len(first)].set_axis(first.index)
    first, second = first.align(second, join="inner")
    return first - second


@dataclass(frozen=True)
class VarianceComponents:
    """How much a mean over crossed seeds and games could vary with other seeds and other games.

    The seeds' means and the games' means both hold the noise, so the variance is seeds + games - noise. The critical
    value moves from the games' t quantile to the seeds' as their share of it grows. Satterthwaite's rule does that
    too slowly, and covers only 89% with three seeds. docs/method.md has this rule's simulated coverage.
    """

    seeds: float  # The variance of the mean, judged from the seeds' means.
    seeds_df: int  # 0 for a predictor that needs no seed.
    games: float  # And judged from the games' means.
    games_df: int
    noise: float  # The part that both hold.

    @staticmethod
    def of(table: pd.DataFrame | np.ndarray) -> "VarianceComponents | None":
        """`table` has a row a seed and a column a game. None with one game, or with one of several possible seeds."""
        values = np.asarray(table, float)
        seeds, games = values.shape
        if games < 2 or (seeds < 2 and not is_seedless(table)):
            return None
        by_seed, by_game = values.mean(1), values.mean(0)
        if seeds == 1:
            return VarianceComponents(0, 0, by_game.var(ddof=1) / games, games - 1, 0)
        residuals = values - by_seed[:, None] - by_game + values.mean()
        noise = (residuals**2).sum() / ((seeds - 1) * (games - 1)) / values.size
        return VarianceComponents(by_seed.var(ddof=1) / seeds, seeds - 1, by_game.var(ddof=1) / games, games - 1, noise)

    @property
    def is_nil(self) -> bool:
        return self.seeds + self.games < TOLERANCE**2

    def _margins(self, seeds: Any, games: Any, noise: Any, alpha: float) -> Any:
        for_seeds, for_games = -special.stdtrit([self.seeds_df or self.games_df, self.games_df], alpha / 2)
        variance = np.maximum(seeds + games - noise, _LEAST_SHARE * np.maximum(seeds, games))
        # Squared at 5%. It must move sooner at Holm's stricter levels (1 from 0.7% down), and with two seeds.
        power = min(max(math.log(alpha / 0.001, 7), 1), 2, max(self.seeds_df, 1))
        share = np.minimum(seeds / np.maximum(variance, TOLERANCE**2), 1) ** power
        return (for_games + (for_seeds - for_games) * share) * np.sqrt(variance)

    def margin(self, alpha: float = 0.05) -> float:
        """Half the width of the two-sided interval."""
        return float(self._margins(self.seeds, self.games, self.noise, alpha))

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
        rng, draws = np.random.default_rng(0), 4000
        df = np.maximum([self.seeds_df, self.games_df, self.seeds_df * self.games_df], 1)
        seeds, games, noise = np.maximum([self.seeds, self.games, self.noise], self.noise)
        drawn = rng.chisquare(df, (draws, 3)) / df * [seeds, games, noise]
        margins = self._margins(drawn[:, 0], drawn[:, 1], drawn[:, 2], alpha)
        return float(np.quantile(margins - rng.normal(0, math.sqrt(seeds + games - noise), draws), power))


def interval(table: pd.DataFrame) -> tuple[float, float] | None:
    """The 95% interval of the table's mean."""
    components, mean = VarianceComponents.of(table), float(table.to_numpy().mean())
    return (mean - components.margin(), mean + components.margin()) if components else None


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
