"""A minus B. `contrast` is the only way to subtract two evaluations, so every page and command gives one answer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from numbers import Real

import pandas as pd

from cpa.analysis.scores.evaluation import Evaluation
from cpa.analysis.scores.sources import Source
from cpa.analysis.scores.spread import LEAST_GAMES_WITHOUT_SPREAD, VarianceComponents, is_seedless, seed_by_seed
from cpa.analysis.scores.statistics import TOLERANCE, PairedTest, holm, paired_t
from cpa.core.errors import CpaError, counted
from cpa.core.metrics import settled

ALPHA = 0.05
MARGIN = 2.0  # Points. A smaller difference counts as none.


class Verdict(StrEnum):
    """It tells "no effect" from "no power"."""

    EQUIVALENT = "equivalent"
    SMALL = "real but small"
    HELPS = "helps"
    HURTS = "hurts"
    INCONCLUSIVE = "inconclusive"
    NO_EVIDENCE = "no evidence"


@dataclass(frozen=True, eq=False)
class Contrast:
    a: Evaluation  # Both are on the same games.
    b: Evaluation
    margin: float
    cautions: tuple[str, ...] = ()
    family_size: int = 1
    holm_p: float | None = None

    @property
    def games(self) -> list[str]:
        return sorted(self.a.games)

    @property
    def runs(self) -> tuple[Source, ...]:
        return self.a.runs + self.b.runs

    @property
    def difference(self) -> float:
        """Each side counts with all its seeds, so this is the difference of the two scores that are shown."""
        return settled(self.a.score - self.b.score)

    @property
    def decimals(self) -> int:
        return self.a.scale.decimals

    @property
    def is_a_ahead(self) -> bool:
        return self.difference <= 0 if self.a.scale.lower_is_better else self.difference >= 0

    @cached_property
    def by_game(self) -> pd.Series:
        """Each game's difference, as the mean over seeds."""
        return self.a.by_game.mean() - self.b.by_game.mean()

    def by_player(self, game: str) -> pd.Series:
        """The difference in each view of this game."""
        of_a, of_b = (side.on([game]).rows.groupby("player")["score"].mean() for side in (self.a, self.b))
        return of_a - of_b

    @cached_property
    def _by_seed_and_game(self) -> pd.DataFrame | None:
        return seed_by_seed(self.a.shares, self.b.shares)

    @cached_property
    def spread(self) -> VarianceComponents | None:
        return VarianceComponents.of_difference(self.a.shares, self.b.shares)

    def _interval(self, alpha: float) -> tuple[float, float] | None:
        if self.spread is None:
            return None
        reach = self.spread.margin(alpha)
        return self.difference - reach, self.difference + reach

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """95%, before any correction."""
        return self._interval(ALPHA)

    @cached_property
    def equivalence_interval(self) -> tuple[float, float] | None:
        """90%. Two one-sided tests at ALPHA both reject if it lies within the margin."""
        return self._interval(2 * ALPHA)

    @cached_property
    def identical(self) -> bool:
        differences = self.by_game if self._by_seed_and_game is None else self._by_seed_and_game
        return bool(abs(differences.to_numpy()).max() < TOLERANCE)

    @property
    def _testable(self) -> VarianceComponents | None:
        return self.spread if self.spread and not self.spread.is_nil and not self.identical else None

    @cached_property
    def uncorrected_p(self) -> float | None:
        return self._testable.p_value(self.difference) if self._testable else None

    @property
    def p(self) -> float | None:
        """Of "no difference", after Holm's correction if it is one of a family."""
        return self.uncorrected_p if self.holm_p is None else self.holm_p

    @cached_property
    def detectable(self) -> float | None:
        return self._testable.detectable(ALPHA / self.family_size) if self._testable else None

    @property
    def detects_nothing(self) -> bool:
        """Not even the largest difference that two percentages can have."""
        return self.a.is_percent and (self.detectable or 0) > 100

    @cached_property
    def t_test_by_seed(self) -> PairedTest:
        if self._by_seed_and_game is None:
            return PairedTest(0, note="unequal seeds")
        if is_seedless(self._by_seed_and_game):
            return PairedTest(0, note="no seeds")
        return paired_t(self._by_seed_and_game.mean(axis=1))

    @cached_property
    def t_test_by_game(self) -> PairedTest:
        return paired_t(self.a.shares.mean() - self.b.shares.mean())

    @property
    def untrained(self) -> bool:
        return self.a.learnt_nothing and self.b.learnt_nothing

    @property
    def why_untestable(self) -> str | None:
        games = len(self.games)
        if games < 2:
            return "one game is too few"
        if self.spread is None:
            return "one seed cannot show how much training varies"
        if self._testable is None and games < LEAST_GAMES_WITHOUT_SPREAD:
            return f"{games} games are too few"
        return None

    @cached_property
    def verdict(self) -> Verdict:
        if self.untrained:
            return Verdict.NO_EVIDENCE
        if self.equivalence_interval is None or self.why_untestable:
            return Verdict.INCONCLUSIVE
        if self.p is None:  # The same difference in every game.
            is_different = not self.identical
            is_equivalent = self.identical or abs(self.difference) < self.margin
        else:
            is_different = self.p < ALPHA
            is_equivalent = max(map(abs, self.equivalence_interval)) < self.margin
        if is_equivalent:
            return Verdict.SMALL if is_different else Verdict.EQUIVALENT
        if is_different:
            return Verdict.HELPS if self.is_a_ahead else Verdict.HURTS
        return Verdict.INCONCLUSIVE


def checked_margin(margin: object) -> float:
    if isinstance(margin, bool) or not isinstance(margin, Real) or not 0 <= float(margin) < math.inf:
        raise CpaError(f"The margin is {margin!r}. Give a number of points that is not negative, such as 2.")
    return float(margin)


def _games_left_out(name: str, side: Evaluation, other_name: str, other: Evaluation) -> list[str]:
    lost = side.games - other.games
    reasons = {"was fitted or chosen on them": lost & other.seen, "was not tested on them": lost - other.seen}
    return [
        f"Left out: {counted(len(games), 'test game')} of {name}, since {other_name} {reason}."
        for reason, games in reasons.items()
        if games
    ]


def contrast(a: Evaluation, b: Evaluation, margin: float = MARGIN) -> Contrast:
    """Paired on the games that both were tested on, and that neither has seen."""
    margin = checked_margin(margin)
    shared = (a.games & b.games) - a.seen - b.seen
    sides = {"A": a, "B": b}
    cautions = [f"{name} {caution}" for name, side in sides.items() for caution in side.cautions]
    cautions += _games_left_out("A", a, "B", b) + _games_left_out("B", b, "A", a)
    if not shared:
        reasons = " ".join(cautions)
        raise CpaError(
            f"{a.label} (A) and {b.label} (B) share no test game that neither has seen. {reasons} "
            "Choose two with the same folds, or another corpus."
        )
    return Contrast(a.on(shared), b.on(shared), margin, tuple(cautions))


def as_family(contrasts: Mapping[str, Contrast], planned: int = 0) -> dict[str, Contrast]:
    """With Holm's correction. Planned ones without a test count too, so that an early verdict is no easier."""
    size = max(planned, len(contrasts))
    tested = {name: member.uncorrected_p for name, member in contrasts.items() if member.uncorrected_p is not None}
    corrected = dict(zip(tested, holm([*tested.values(), *[1.0] * (size - len(tested))]), strict=False))
    return {name: replace(member, family_size=size, holm_p=corrected.get(name)) for name, member in contrasts.items()}
