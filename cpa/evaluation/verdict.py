"""Tells "no effect" from "no power": one verdict for each condition against a reference."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import pandas as pd

from cpa.evaluation.statistics import (
    TOLERANCE,
    PairedTest,
    VarianceComponents,
    holm,
    interval,
    is_seedless,
    paired,
    paired_t,
)

ALPHA = 0.05
MARGIN = 2.0  # F1 points.


class Verdict(StrEnum):
    EQUIVALENT = "equivalent"
    SMALL = "real but small"
    HELPS = "helps"
    HURTS = "hurts"
    INCONCLUSIVE = "inconclusive"
    NO_EVIDENCE = "no evidence"


@dataclass(frozen=True, eq=False)
class Comparison:
    differences: pd.DataFrame  # A row a seed, a column a game.
    spread: VarianceComponents | None
    margin: float
    p: float | None = None  # Of "no difference", after Holm's correction.
    p_equivalence: float | None = None  # Of the two one-sided tests, for this comparison alone.
    detectable: float | None = None
    untrained: bool = False  # Neither side learnt anything.

    @property
    def mean(self) -> float:
        return float(self.differences.to_numpy().mean())

    @property
    def interval(self) -> tuple[float, float] | None:
        """95%, before any correction."""
        return interval(self.differences)

    @property
    def identical(self) -> bool:
        return bool(abs(self.differences.to_numpy()).max() < TOLERANCE)

    @property
    def by_seed(self) -> PairedTest:
        return (
            PairedTest(0, note="no seeds") if is_seedless(self.differences) else paired_t(self.differences.mean(axis=1))
        )

    @property
    def by_game(self) -> PairedTest:
        return paired_t(self.differences.mean(axis=0))

    @property
    def verdict(self) -> Verdict:
        if self.untrained:
            return Verdict.NO_EVIDENCE
        if self.spread is None:
            return Verdict.INCONCLUSIVE
        if self.p is None or self.p_equivalence is None:  # No spread at all: the difference speaks for itself.
            equivalent, different = abs(self.mean) < self.margin, not self.identical
        else:
            equivalent, different = self.p_equivalence < ALPHA, self.p < ALPHA
        if equivalent:
            return Verdict.SMALL if different else Verdict.EQUIVALENT
        if different:
            return Verdict.HELPS if self.mean > 0 else Verdict.HURTS
        return Verdict.INCONCLUSIVE

    @property
    def sentence(self) -> str:
        seeds, games = self.differences.shape
        head = (
            f"Equivalent within ±{self.margin:g}" if self.verdict is Verdict.EQUIVALENT else self.verdict.capitalize()
        )
        change = "identical scores in every game" if self.identical else f"{signed(self.mean)} points"
        if self.untrained:
            return f"{head}: {change}, but neither model learnt anything, so this says nothing about ToM."
        if self.interval is None:
            lack = "one game is too few" if games < 2 else "one seed cannot show how much training varies"
            return f"{head}: {change}, but {lack}."
        seedless = is_seedless(self.differences)
        if self.p is None:
            return f"{head}: {change}{'' if self.identical else ' in every game'}{'' if seedless else ' and seed'}."
        (low, high), design = self.interval, f"{games} games" if seedless else f"{seeds} seeds on {games} games"
        return (
            f"{head}: {change} (95% interval {signed(low)} to {signed(high)}, {p_text(self.p)}); "
            f"{design} can detect {self.detectable:.1f}."
        )

    @property
    def disagreement(self) -> str:
        """Why an uncorrected t-test and the verdict differ, if they do."""
        tests = {"seed": self.by_seed.p, "game": self.by_game.p}
        found = [unit for unit, p in tests.items() if p is not None and p < ALPHA]
        if self.verdict in (Verdict.HELPS, Verdict.HURTS, Verdict.SMALL):
            return "" if found or self.p is None else "The verdict uses seeds and games together; a t-test uses one."
        if not found:
            return ""
        if self.untrained:
            why = "neither model learnt anything"
        elif self.spread and self.p is not None and self.spread.p_value(self.mean) < ALPHA:
            why = "it does not survive Holm's correction for trying several"
        elif len(found) == 2:
            why = "each leaves out the variation that the other counts"
        else:
            why = f"it leaves out the variation between {'games' if found == ['seed'] else 'seeds'}"
        return f"The t-test by {' and by '.join(found)} gives p < {ALPHA}, but {why}."


def signed(points: float) -> str:
    """With its sign, unless it rounds to zero."""
    return f"{points:+.1f}" if round(points, 1) else "0.0"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def compare(
    conditions: Mapping[str, pd.DataFrame], reference: pd.DataFrame, margin: float = MARGIN, planned: int = 0
) -> dict[str, Comparison]:
    """One Holm family. Each table has a row a seed and a column a game; only shared seeds and games are paired.

    The family has `planned` comparisons even while some have no runs, so that an early verdict is no easier.
    """
    differences = {name: paired(table, reference) for name, table in conditions.items()}
    found = {
        name: Comparison(own, VarianceComponents.of(own), margin) for name, own in differences.items() if not own.empty
    }

    # A comparison that cannot be tested still counts towards the family's size.
    tested = {name: c.spread for name, c in found.items() if c.spread and not c.spread.is_nil and not c.identical}
    raw = [tested[name].p_value(c.mean) if name in tested else 1.0 for name, c in found.items()]
    different = holm(raw + [1.0] * (planned - len(found)))
    for name, p in zip(list(found), different, strict=False):
        if spread := tested.get(name):
            p_equivalence = spread.p_value(max(margin - abs(found[name].mean), 0)) / 2
            detectable = spread.detectable(ALPHA / len(different))
            found[name] = replace(found[name], p=p, p_equivalence=p_equivalence, detectable=detectable)
    return found
