"""How much a mean over seeds and games could vary with other seeds and other games.

A table has a row a seed and a column a game. With the mean squares of a two-way analysis of variance, each divided by
the number of cells:

    games_alone = max(games - noise, 0)
    variance    = seeds + games_alone
    margin      = (t_seeds * seeds + t_games * games_alone) / sqrt(variance)

The t are quantiles at seeds - 1 and at games - 1 degrees of freedom. This is Cochran and Cox's weighted quantile
(Experimental Designs, 1957). docs/method.md gives a simulation of it, which tests/analysis/interval_rules.py runs.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special

from cpa.analysis.scores.statistics import SEEDLESS, TOLERANCE

# Where every game gives the same number there is no variance to test with. A sign test then needs this many games to
# reach 5%.
LEAST_GAMES_WITHOUT_SPREAD = 6
_LEAST_P = 1e-100
_POWER = 0.8
_DRAWS = 4000


def is_seedless(table: object) -> bool:
    return isinstance(table, pd.DataFrame | pd.Series) and list(table.index) == [SEEDLESS]


def seed_by_seed(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame | None:
    """First minus second, if they have the same seeds or one needs none."""
    if is_seedless(second):
        return first - second.iloc[0]
    if is_seedless(first):
        return -second + first.iloc[0]
    return first - second if first.index.equals(second.index) else None


@dataclass(frozen=True)
class VarianceComponents:
    seeds: float  # The variance of the mean, judged from the seeds' means.
    seeds_df: int  # 0 for a predictor that needs no seed.
    games: float  # The variance of the mean, judged from the games' means.
    games_df: int
    noise: float  # Residual variance, which is counted in both the seeds' and the games' term.

    @staticmethod
    def of(table: pd.DataFrame | np.ndarray) -> "VarianceComponents | None":
        """None with one game, or with one of several possible seeds."""
        values = np.asarray(table, float)
        seeds, games = values.shape
        if games < 2 or (seeds < 2 and not is_seedless(table)):
            return None
        by_seed = values.mean(1)
        by_game = values.mean(0)
        if seeds == 1:
            return VarianceComponents(0, 0, by_game.var(ddof=1) / games, games - 1, 0)
        residuals = values - by_seed[:, None] - by_game + values.mean()
        noise = (residuals**2).sum() / ((seeds - 1) * (games - 1)) / values.size
        return VarianceComponents(by_seed.var(ddof=1) / seeds, seeds - 1, by_game.var(ddof=1) / games, games - 1, noise)

    @staticmethod
    def of_difference(first: pd.DataFrame, second: pd.DataFrame) -> "VarianceComponents | None":
        """Of two tables on the same games. Unequal seeds count as independent, with the fewer degrees of freedom."""
        differences = seed_by_seed(first, second)
        if differences is not None:
            return VarianceComponents.of(differences)
        of_first = VarianceComponents.of(first)
        of_second = VarianceComponents.of(second)
        if of_first is None or of_second is None:
            return None
        by_game = first.mean() - second.mean()
        return VarianceComponents(
            seeds=of_first.seeds + of_second.seeds,
            seeds_df=min(of_first.seeds_df, of_second.seeds_df),
            games=by_game.var() / len(by_game),
            games_df=len(by_game) - 1,
            noise=of_first.noise + of_second.noise,
        )

    @property
    def is_nil(self) -> bool:
        return bool(self.seeds + self.games < TOLERANCE**2)

    def _margins(self, seeds: Any, games: Any, noise: Any, alpha: float) -> Any:
        """The module's formula, for numbers or for arrays of them."""
        t_games = -special.stdtrit(self.games_df, alpha / 2)
        if not self.seeds_df:
            return t_games * np.sqrt(games)
        t_seeds = -special.stdtrit(self.seeds_df, alpha / 2)
        games_alone = np.maximum(games - noise, 0)
        variance = np.maximum(seeds + games_alone, TOLERANCE**2)
        return (t_seeds * seeds + t_games * games_alone) / np.sqrt(variance)

    def margin(self, alpha: float = 0.05) -> float:
        """Half the width of the two-sided interval."""
        return float(self._margins(self.seeds, self.games, self.noise, alpha))

    def p_value(self, distance: float) -> float:
        """Two-sided: the level at which the interval just reaches `distance`."""
        distance = abs(distance)
        if not self.seeds_df:
            return float(2 * special.stdtr(self.games_df, -distance / math.sqrt(self.games)))
        lowest, highest = math.log(_LEAST_P), -TOLERANCE  # Logarithms of the level.

        def overshoot(log_level: float) -> float:
            return self.margin(math.exp(log_level)) - distance

        if overshoot(lowest) <= 0:
            return _LEAST_P
        if overshoot(highest) >= 0:
            return 1.0
        return math.exp(optimize.brentq(overshoot, lowest, highest))

    def detectable(self, alpha: float) -> float:
        """The smallest true effect that the test at `alpha` finds four times in five, by simulating the test."""
        rng = np.random.default_rng(0)
        df = np.maximum([self.seeds_df, self.games_df, self.seeds_df * self.games_df], 1)
        seeds, games, noise = np.maximum([self.seeds, self.games, self.noise], self.noise)
        drawn = rng.chisquare(df, (_DRAWS, 3)) / df * [seeds, games, noise]
        margins = self._margins(drawn[:, 0], drawn[:, 1], drawn[:, 2], alpha)
        errors = rng.normal(0, math.sqrt(seeds + games - noise), _DRAWS)
        return float(np.quantile(margins - errors, _POWER))
