"""The simulation behind the rule for intervals. `python -m tests.analysis.interval_rules` prints the manual's table.

A table of scores is a seed's effect plus a game's effect plus noise, all normal. Its mean and its three mean squares
are then independent, so they are drawn directly.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy import special

from cpa.analysis.scores import spread

TRIALS = 40_000
DESIGNS = [(3, 11), (3, 33), (3, 162), (5, 56), (10, 33)]  # Seeds and games.
TWO_SEEDS = [(2, 33)]
# How much each source adds to the variance of the mean, in units of what the noise adds.
SEED_SHARES = [0, 1, 4, 10, 100]
GAME_SHARES = [0, 1, 30]
USUAL_LEVEL = 0.05
STRICTEST_LEVEL = 0.05 / 7  # Holm's, for seven subsets.


@dataclass(frozen=True)
class Draws:
    errors: np.ndarray  # Of the mean.
    seeds: np.ndarray
    games: np.ndarray
    noise: np.ndarray
    seeds_df: int
    games_df: int
    true_sd: float


@cache
def draws(seeds, games, seed_share, game_share):
    rng = np.random.default_rng([seeds, games, seed_share, game_share])

    def estimates(variance, df):
        return variance * rng.chisquare(df, TRIALS) / df

    true_sd = (seed_share + game_share + 1) ** 0.5
    return Draws(
        errors=rng.normal(0, true_sd, TRIALS),
        seeds=estimates(seed_share + 1, seeds - 1),
        games=estimates(game_share + 1, games - 1),
        noise=estimates(1, (seeds - 1) * (games - 1)),
        seeds_df=seeds - 1,
        games_df=games - 1,
        true_sd=true_sd,
    )


def quantile(df, level):
    return -special.stdtrit(df, level / 2)


def cochran_cox(drawn, level):
    components = spread.VarianceComponents(0, drawn.seeds_df, 0, drawn.games_df, 0)
    return components._margins(drawn.seeds, drawn.games, drawn.noise, level)


def by_seeds(drawn, level):
    return quantile(drawn.seeds_df, level) * np.sqrt(drawn.seeds)


def by_games(drawn, level):
    return quantile(drawn.games_df, level) * np.sqrt(drawn.games)


def _games_alone(drawn):
    """The games' variance without the noise, which the seeds' term holds already."""
    return np.maximum(drawn.games - drawn.noise, 0)


def satterthwaite(drawn, level):
    variance = drawn.seeds + _games_alone(drawn)
    of_games = drawn.games**2 / drawn.games_df + drawn.noise**2 / (drawn.seeds_df * drawn.games_df)
    df = variance**2 / (drawn.seeds**2 / drawn.seeds_df + np.where(_games_alone(drawn) > 0, of_games, 0))
    return quantile(np.maximum(df, drawn.seeds_df), level) * np.sqrt(variance)  # Near 0 df it would be endless.


RULES = {
    "Cochran and Cox's weighted quantile": cochran_cox,
    "Satterthwaite's degrees of freedom": satterthwaite,
    "t-test by seed": by_seeds,
    "t-test by game": by_games,
}


def cases(designs):
    return [draws(*design, *shares) for design in designs for shares in product(SEED_SHARES, GAME_SHARES)]


def coverages(rule, designs, level=USUAL_LEVEL):
    """In percent, one for each case."""
    return [100 * np.mean(abs(drawn.errors) <= rule(drawn, level)) for drawn in cases(designs)]


def width(rule):
    """The mean over cases, as a multiple of the width that known variances would give."""
    known = special.ndtri(1 - USUAL_LEVEL / 2)
    return np.mean([rule(drawn, USUAL_LEVEL).mean() / (known * drawn.true_sd) for drawn in cases(DESIGNS)])


def table_row(name):
    rule = RULES[name]
    usual = coverages(rule, DESIGNS)
    cells = [
        name,
        f"{min(usual):.1f} to {max(usual):.1f}%",
        f"{min(coverages(rule, TWO_SEEDS)):.1f}%",
        f"{100 - min(coverages(rule, DESIGNS, STRICTEST_LEVEL)):.1f}%",
        f"{width(rule):.2f}",
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print("\n".join(map(table_row, RULES)))
