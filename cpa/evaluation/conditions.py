"""A condition is one predictor over its seeds and folds: trained here, trained elsewhere, imported, or a control."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Any

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.game import Game
from cpa.core.splits import TEST
from cpa.evaluation.controls import lacks, trivial_validation_f1
from cpa.evaluation.statistics import SEEDLESS, interval
from cpa.evaluation.verdict import MARGIN
from cpa.runs.scoring import METRICS, f1, f1_by_game, game_shares, score
from cpa.runs.spec import RunSpec
from cpa.runs.store import SCORES, StoredJob

_ACCEPTS_NONE, _ACCEPTS_ALL = 5, 90  # Percent of the candidates.


@dataclass(frozen=True, eq=False)
class Run:
    """A finished job's predictions on a corpus."""

    entry: StoredJob
    spec: RunSpec
    summary: dict[str, Any]
    corpus: Corpus
    name: str = ""  # As the user gave it.

    @property
    def seed(self) -> int:
        return self.spec.seed if self.spec.is_seeded else SEEDLESS

    @property
    def is_outside(self) -> bool:
        """It was not trained on this corpus, so it belongs to no set-up."""
        return bool(self.spec.trained_on) or (self.spec.predictor.kind == "imported" and not self.spec.fold)

    @property
    def fold(self) -> str | None:
        return None if self.is_outside else self.spec.fold

    @cached_property
    def covered(self) -> frozenset[str]:
        """The games that it has predicted on."""
        return frozenset(self.entry.table(SCORES)["game"].tolist())

    def scores_on(self, games: Sequence[Game]) -> pd.DataFrame:
        """From the stored predictions, so that a new metric works for old runs."""
        table = self.entry.table()
        table = table[table["game"].isin([game.id for game in games])]
        return score(table, self.spec.task, games, self.corpus.splits_for(self.fold))

    @cached_property
    def test(self) -> pd.DataFrame:
        return self.scores_on(self.corpus.part(TEST, self.fold))


@dataclass(frozen=True, eq=False)
class Condition:
    spec: RunSpec  # At seed 1, without a fold.
    corpus: Corpus
    runs: tuple[Run, ...] = ()
    scored: Callable[[], Iterable[tuple[int, pd.DataFrame]]] | None = None  # In place of the runs' own test scores.
    control_folds: tuple[str | None, ...] = ()  # The folds that a control is scored on.
    swept: int = 1  # How many settings of its options it is the best of.

    @cached_property
    def label(self) -> str:
        names = " / ".join(sorted({run.name for run in self.runs} - {""}))
        return f"{names} ({self._plain_label})" if names else self._plain_label

    @property
    def _plain_label(self) -> str:
        return (
            self.spec.variant
            + f" · best of {self.swept} on validation" * (self.swept > 1)
            + lacks(self.spec, self.corpus)
        )

    @property
    def replies(self) -> tuple[int, int]:
        """How many of a language model's replies could not be read, and how many there were."""
        unreadable, whole = (
            sum(run.summary.get(name, 0) for run in self.runs) for name in ("unreadable_replies", "replies")
        )
        return unreadable, whole

    @cached_property
    def tests(self) -> dict[int, pd.DataFrame]:
        """The test scores by seed, with folds pooled. Empty if the corpus has nothing to test on."""
        parts: dict[int, list[pd.DataFrame]] = {}
        for seed, scores in self.scored() if self.scored else ((run.seed, run.test) for run in self.runs):
            if not scores.empty:
                parts.setdefault(seed, []).append(scores)
        return {seed: pd.concat(parts[seed], ignore_index=True) for seed in sorted(parts)}

    @cached_property
    def by_seed(self) -> pd.Series:
        return pd.Series({seed: f1(test) for seed, test in self.tests.items()}, dtype=float)

    @cached_property
    def f1(self) -> float:
        return float(self.by_seed.mean())

    @cached_property
    def by_game(self) -> pd.DataFrame:
        """F1 with a row a seed and a column a game. Both views of a game are one unit."""
        return pd.DataFrame({seed: f1_by_game(test) for seed, test in self.tests.items()}).T

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Laid out as `by_game`, with `f1` as its mean: what intervals and comparisons take."""
        if not self.spec.task.is_tom:
            return self.by_game
        return pd.DataFrame({seed: game_shares(test) for seed, test in self.tests.items()}).T

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        found = interval(self.shares)
        return found and (max(found[0], 0.0), min(found[1], 100.0))

    @cached_property
    def metrics(self) -> dict[str, float]:
        """The mean of each CPA metric."""
        return {} if self.spec.task.is_tom else pd.concat(self.tests.values())[list(METRICS)].mean().to_dict()

    @property
    def validation_f1(self) -> float | None:
        return _mean(run.summary.get("validation_f1") for run in self.runs if not run.is_outside)

    @property
    def kept_epochs(self) -> list[int]:
        return sorted(epoch for run in self.runs if (epoch := run.summary.get("best_epoch")))

    @cached_property
    def learnt_nothing(self) -> bool:
        """On validation it is no better than the trivial control, and is where it began or accepts all or none."""
        kept = self.validation_f1
        if not self.kept_epochs or kept is None:
            return False
        trivial = fmean(trivial_validation_f1(self.spec.task, self.corpus, run.fold) for run in self.runs)
        if kept > trivial + MARGIN:
            return False
        first = _mean(row.get("validation_f1") for run in self.runs for row in run.entry.curve()[:1])
        if first is not None and kept <= first + MARGIN:
            return True
        accepted = self.metrics.get("accepted") if self.tests else None
        return accepted is not None and (accepted >= _ACCEPTS_ALL or accepted <= _ACCEPTS_NONE)

    @property
    def best_seed(self) -> int:
        """On validation."""
        return max(
            self.tests, key=lambda seed: sum(r.summary["validation_f1"] or 0 for r in self.runs if r.seed == seed)
        )

    def run_for(self, game: str, seed: int) -> Run:
        """The run of this seed that tested on `game`."""
        own = (run for run in self.runs if run.seed in (seed, SEEDLESS))
        return next(run for run in own if run.is_outside or (run.test["game"] == game).any())


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


# While a study runs, these keep what was computed from the runs that had already finished.
@lru_cache(maxsize=16_384)
def neutral(spec: RunSpec) -> RunSpec:
    """The spec that stands for its condition."""
    return replace(spec, seed=1, fold=None)


@lru_cache(maxsize=16_384)
def unswept(spec: RunSpec) -> RunSpec:
    """The spec that stands for its sweep."""
    return replace(spec, seed=1, fold=None, options=spec.variants)


@lru_cache(maxsize=4096)
def condition_of(runs: tuple[Run, ...]) -> Condition:
    return Condition(neutral(runs[0].spec), runs[0].corpus, runs)


@lru_cache(maxsize=4096)
def best_of(sweep: tuple[Condition, ...]) -> Condition:
    """The setting that is best on validation. Each fold chooses for itself: its test games validate another fold."""
    if len(sweep) == 1:
        return sweep[0]

    def merit(setting: Condition, fold: str | None) -> float:
        return fmean(run.summary["validation_f1"] or 0 for run in setting.runs if run.fold == fold)

    folds = dict.fromkeys(run.fold for run in sweep[0].runs)
    chosen = {fold: max(sweep, key=lambda setting: merit(setting, fold)) for fold in folds}
    seeds = set.intersection(*({run.seed for run in setting.runs} for setting in chosen.values()))
    runs = tuple(run for fold, own in chosen.items() for run in own.runs if run.fold == fold and run.seed in seeds)
    first, *others = dict.fromkeys(setting.spec for setting in chosen.values())
    return Condition(unswept(first) if others else first, sweep[0].corpus, runs, swept=len(sweep))


def run_cautions(runs: Iterable[Run]) -> list[str]:
    """What imports lack, once for each predictor."""
    found = {run.spec.model: caution for run in runs if (caution := run.summary.get("caution"))}
    return [f"{model}: {caution}" for model, caution in found.items()]
