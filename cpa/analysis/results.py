"""Finished runs, grouped into conditions. Runs of different corpora or set-ups never share a group."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from cpa.analysis.controls import control_test_scores, controls_of
from cpa.analysis.scoring import f1
from cpa.corpus.corpus import Corpus
from cpa.corpus.splits import TEST, TRAINING
from cpa.errors import counted
from cpa.game.tasks import Task
from cpa.runs.jobs import Probing
from cpa.runs.sizes import SIZES
from cpa.runs.spec import RunSpec, make_spec
from cpa.runs.store import SCORES, StoredJob, finished_jobs
from cpa.workspace import home

SEEDS = (1, 42, 123)


@lru_cache(maxsize=4096)
def _spec(**fields: Any) -> RunSpec:
    return make_spec(fields, drop_inapplicable=True)


@dataclass(frozen=True)
class Setup:
    """What runs must share to stand in one table."""

    size: str = "compact"
    folds: int | None = None
    epochs: int | None = None  # None for the size's own, as with `text_encoder`.
    text_encoder: str | None = None

    @staticmethod
    @lru_cache(maxsize=16_384)
    def of(spec: RunSpec) -> "Setup":
        size = SIZES[spec.size]
        return Setup(
            spec.size,
            int(spec.fold.partition("/")[2]) if spec.fold else None,
            None if spec.epochs == size.epochs else spec.epochs,
            None if spec.text_encoder == size.text_encoder else spec.text_encoder,
        )

    @property
    def id(self) -> str:
        """What a page's address calls it."""
        parts = {"folds": self.folds, "epochs": self.epochs, "encoder": self.text_encoder}
        return "_".join([self.size, *(f"{name}-{value}" for name, value in parts.items() if value)])

    @property
    def label(self) -> str:
        numbers = [counted(number, noun) for number, noun in ((self.folds, "fold"), (self.epochs, "epoch")) if number]
        return ", ".join(filter(None, [self.size, *numbers, self.text_encoder]))

    @property
    def fold_names(self) -> list[str | None]:
        return [f"{fold}/{self.folds}" for fold in range(1, self.folds + 1)] if self.folds else [None]

    def spec(self, task: str, **fields: Any) -> RunSpec:
        return _spec(task=task, size=self.size, epochs=self.epochs, text_encoder=self.text_encoder, **fields)

    def runs_of(self, spec: RunSpec, seeds: Iterable[int] = SEEDS) -> list[RunSpec]:
        return [replace(spec, seed=seed, fold=fold) for seed in seeds for fold in self.fold_names]


@dataclass(frozen=True, eq=False)
class Run:
    entry: StoredJob
    spec: RunSpec
    summary: dict[str, Any]

    @cached_property
    def test(self) -> pd.DataFrame:
        scores = self.entry.table(SCORES)
        return scores[scores["split"] == TEST]


@dataclass(frozen=True, eq=False)
class Condition:
    """One spec over its seeds. With folds, a seed counts once all its folds have finished."""

    runs: tuple[Run, ...]

    @cached_property
    def _tests(self) -> dict[int, pd.DataFrame]:
        seeds = sorted({run.spec.seed for run in self.runs})
        return {seed: pd.concat([run.test for run in self.runs if run.spec.seed == seed]) for seed in seeds}

    @cached_property
    def by_seed(self) -> pd.Series:
        return pd.Series({seed: f1(test) for seed, test in self._tests.items()}, dtype=float)

    @cached_property
    def by_game(self) -> pd.DataFrame:
        """F1 with a row a seed and a column a game. Both views of a game are one unit."""
        return pd.DataFrame({seed: f1_by_game(test) for seed, test in self._tests.items()}).T

    @cached_property
    def accepted(self) -> float:
        return float(pd.concat(test["accepted"] for test in self._tests.values()).mean())

    @property
    def best_seed(self) -> int:
        """On validation."""
        return max(
            self._tests, key=lambda seed: sum(r.summary["validation_f1"] for r in self.runs if r.spec.seed == seed)
        )

    def run_for(self, game: str, seed: int) -> Run:
        """The run of this seed that tested on `game`."""
        return next(run for run in self.runs if run.spec.seed == seed and (run.test["game"] == game).any())


def f1_by_game(scores: pd.DataFrame) -> pd.Series:
    if "f1" in scores:
        return scores.groupby("game")["f1"].mean()
    return pd.Series({game: f1(own) for game, own in scores.groupby("game")}, dtype=float)


@dataclass(frozen=True, eq=False)
class Results:
    corpus: Corpus
    runs: tuple[Run, ...]
    probes: tuple[Run, ...]

    @cached_property
    def conditions(self) -> dict[tuple[RunSpec, int | None], Condition]:
        """By spec (at seed 1, without a fold) and number of folds."""
        groups: dict[tuple[RunSpec, int | None], dict[int, dict[str | None, Run]]] = {}
        for run in self.runs:
            key = neutral(run.spec), Setup.of(run.spec).folds
            groups.setdefault(key, {}).setdefault(run.spec.seed, {})[run.spec.fold] = run
        whole = {
            key: tuple(run for folds in seeds.values() if len(folds) == (key[1] or 1) for run in folds.values())
            for key, seeds in groups.items()
        }
        return {key: _condition(runs) for key, runs in whole.items() if runs}

    def get(self, setup: Setup, spec: RunSpec) -> Condition | None:
        return self.conditions.get((spec, setup.folds))

    @cached_property
    def setups(self) -> list[Setup]:
        """The one with the most conditions first."""
        found = [Setup.of(condition.runs[0].spec) for condition in self.conditions.values()]
        return sorted(dict.fromkeys(found), key=found.count, reverse=True)

    def specs(self, setup: Setup) -> list[RunSpec]:
        return [spec for spec, folds in self.conditions if folds == setup.folds and _fits(spec, setup)]


def _fits(spec: RunSpec, setup: Setup) -> bool:
    # A run without text belongs with the runs of every text encoder.
    encoder = setup.text_encoder if spec.text_encoder else None
    return Setup.of(spec) == Setup(setup.size, None, setup.epochs, encoder)


# While a study runs, these keep what was computed from the runs that had already finished.
@lru_cache(maxsize=16_384)
def neutral(spec: RunSpec) -> RunSpec:
    """The spec that stands for its condition."""
    return replace(spec, seed=1, fold=None)


@lru_cache(maxsize=4096)
def _condition(runs: tuple[Run, ...]) -> Condition:
    return Condition(runs)


@lru_cache(maxsize=16_384)
def _run(root: Path, run_id: str, spec: RunSpec, completed: int) -> Run:
    entry = StoredJob(run_id, root)
    return Run(entry, spec, entry.status().summary)


@lru_cache(maxsize=16)
def _results(corpus: Corpus, runs: tuple[Run, ...], probes: tuple[Run, ...]) -> Results:
    return Results(corpus, runs, probes)


def load_results(corpus: Corpus, finished: Sequence[StoredJob] | None = None) -> Results:
    """The same object for as long as the same runs are finished. `finished` saves looking them up."""
    runs: list[Run] = []
    probes: list[Run] = []
    root = home()
    for entry in finished_jobs() if finished is None else finished:
        job = entry.job()
        if job.corpus.digest == corpus.digest and hasattr(job, "spec"):
            (probes if isinstance(job, Probing) else runs).append(_run(root, entry.id, job.spec, entry.completed()))
    return _results(corpus, tuple(runs), tuple(probes))


@lru_cache(maxsize=128)
def control_tests(corpus: Corpus, task: Task, setup: Setup) -> dict[str, pd.DataFrame]:
    """Each control's scores on the games that this set-up tests on."""
    folds = setup.fold_names
    if task.is_tom and not all(any(game.pairs for game in corpus.part(TRAINING, fold)) for fold in folds):
        return {}
    tests = {}
    for name in controls_of(task):
        scored = (control_test_scores(name, task, corpus, fold) for fold in folds)
        if tested := [scores for scores in scored if not scores.empty]:
            tests[name] = pd.concat(tested)
    return tests
