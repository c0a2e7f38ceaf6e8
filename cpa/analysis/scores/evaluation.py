"""An evaluation: one predictor's scored rows, on games that it has not seen."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from cpa.analysis.scores.sources import Source
from cpa.analysis.scores.spread import LEAST_GAMES_WITHOUT_SPREAD, VarianceComponents
from cpa.analysis.scores.statistics import SEEDLESS, jackknife_f1
from cpa.core.metrics import mean_score, settled
from cpa.core.tasks import weighted_f1


@dataclass(frozen=True)
class Scale:
    unit: str = "points"
    decimals: int = 1
    lower_is_better: bool = False
    games: str = "test game"  # What captions call one of them.


@dataclass(frozen=True, eq=False)
class Evaluation:
    label: str
    # With a seed, a game, a player and a `score`. For ToM's F1, which is pooled over questions, `answer` and
    # `predicted` take the place of `score`. Every seed has the same rows.
    rows: pd.DataFrame
    seen: frozenset[str] = frozenset()  # The games that it was fitted or chosen on, and therefore has no score for.
    cautions: tuple[str, ...] = ()  # Each follows its name, as in "A has one seed."
    learnt_nothing: bool = False
    is_percent: bool = True  # A user's metric may have any range.
    scale: Scale = field(default_factory=Scale)
    runs: tuple[Source, ...] = ()

    @cached_property
    def games(self) -> frozenset[str]:
        return frozenset(self.rows["game"].unique())

    @cached_property
    def _rows_by_seed(self) -> dict[int, pd.DataFrame]:
        return dict(iter(self.rows.groupby("seed")))

    @property
    def seeds(self) -> list[int]:
        """Empty for a predictor that needs none."""
        return [int(seed) for seed in self._rows_by_seed if seed != SEEDLESS]

    @property
    def rows_of_one_seed(self) -> pd.DataFrame:
        return next(iter(self._rows_by_seed.values()))

    @property
    def _is_pooled(self) -> bool:
        return "score" not in self.rows

    def _score_of(self, rows: pd.DataFrame) -> float:
        if self._is_pooled:
            return settled(weighted_f1(rows["answer"].tolist(), rows["predicted"].tolist()))
        return mean_score(rows["score"].tolist())

    @cached_property
    def by_seed(self) -> pd.Series:
        return pd.Series({seed: self._score_of(rows) for seed, rows in self._rows_by_seed.items()}, dtype=float)

    @cached_property
    def score(self) -> float:
        return mean_score(self.by_seed)

    @cached_property
    def by_game(self) -> pd.DataFrame:
        """A row a seed and a column a game. Both views of a game are one unit."""
        groups = self.rows.groupby(["seed", "game"])
        if self._is_pooled:
            return pd.Series({key: self._score_of(rows) for key, rows in groups}).unstack()
        return groups["score"].mean().unstack()

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Laid out as `by_game`, with `score` as its mean and that score's spread between games."""
        if self._is_pooled:
            return pd.DataFrame({seed: jackknife_f1(rows) for seed, rows in self._rows_by_seed.items()}).T
        sizes = self.rows_of_one_seed.groupby("game").size()
        if sizes.nunique() == 1:
            return self.by_game
        # A game with more rows weighs more. This is the linearised ratio estimator.
        deviations = self.by_game.sub(self.by_seed, axis=0) * sizes / sizes.mean()
        return deviations.add(self.by_seed, axis=0)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """95%, over seeds and games. None with one of several possible seeds, or if too few games show no spread."""
        spread = VarianceComponents.of(self.shares)
        if spread is None or (spread.is_nil and len(self.games) < LEAST_GAMES_WITHOUT_SPREAD):
            return None
        low = self.score - spread.margin()
        high = self.score + spread.margin()
        return (max(low, 0.0), min(high, 100.0)) if self.is_percent else (low, high)

    def on(self, games: Collection[str]) -> "Evaluation":
        return self if self.games <= set(games) else replace(self, rows=self.rows[self.rows["game"].isin(games)])

    def of_seeds(self, seeds: Collection[int]) -> "Evaluation":
        return replace(self, rows=self.rows[self.rows["seed"].isin([*seeds, SEEDLESS])])


def mean_of(first: Evaluation, second: Evaluation) -> Evaluation | None:
    """The overall score of two tasks. It waits until both have the same seeds and games, so that it is their mean."""
    if (first.seeds, first.games) != (second.seeds, second.games):
        return None
    return Evaluation(
        first.label,
        pd.concat([first.rows, second.rows], ignore_index=True),
        first.seen | second.seen,
        tuple(dict.fromkeys(first.cautions + second.cautions)),
        first.learnt_nothing and second.learnt_nothing,
        runs=first.runs + second.runs,
    )


def shared_seeds(evaluations: Sequence[Evaluation]) -> list[int]:
    """Those that all have. One that needs no seed has them all, and if none needs one, there is SEEDLESS."""
    seeded = [set(evaluation.seeds) for evaluation in evaluations if evaluation.seeds]
    return sorted(set.intersection(*seeded)) if seeded else [SEEDLESS]
