"""Finished runs, grouped into conditions. Runs of different corpora or set-ups never share a group."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.errors import counted
from cpa.core.game import Game
from cpa.core.splits import TEST
from cpa.core.tasks import Task
from cpa.evaluation.conditions import Condition, Run, best_of, condition_of, neutral, unswept
from cpa.evaluation.controls import can_fit, control_scores, control_spec, controls_of
from cpa.evaluation.statistics import SEEDLESS
from cpa.files.workspace import home
from cpa.predictors.interface.sizes import SIZES
from cpa.runs.jobs import Inference, Probing, Training
from cpa.runs.spec import RunSpec
from cpa.runs.spec_parsing import make_spec
from cpa.runs.store import StoredJob, finished_jobs

SEEDS = (1, 42, 123)


@lru_cache(maxsize=4096)
def _spec(corpus: Corpus, **fields: Any) -> RunSpec:
    return make_spec(fields, corpus, drop_inapplicable=True)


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
            None if spec.text_encoder == size.text_encoder or not spec.predictor.neural else spec.text_encoder,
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

    def spec(self, corpus: Corpus, task: str, **fields: Any) -> RunSpec:
        return _spec(corpus, task=task, size=self.size, epochs=self.epochs, text_encoder=self.text_encoder, **fields)

    def runs_of(self, spec: RunSpec, seeds: Iterable[int] = SEEDS) -> list[RunSpec]:
        return list(dict.fromkeys(replace(spec, seed=seed, fold=fold) for seed in seeds for fold in self.fold_names))

    def test_games(self, corpus: Corpus) -> list[Game]:
        return list(corpus.games) if self.folds else corpus.part(TEST)

    def admits(self, spec: RunSpec) -> bool:
        """Folds aside. A run without text belongs with every text encoder, and one without a size with every size."""
        encoder = self.text_encoder if spec.text_encoder else None
        return not spec.predictor.neural or Setup.of(spec) == Setup(self.size, None, self.epochs, encoder)


@dataclass(frozen=True, eq=False)
class Results:
    corpus: Corpus
    runs: tuple[Run, ...]  # Trained on this corpus, or imported for it.
    probes: tuple[Run, ...]
    inferences: tuple[Run, ...]

    @cached_property
    def sweeps(self) -> dict[tuple[RunSpec, int | None], tuple[Condition, ...]]:
        """By `unswept` spec and number of folds: a condition for each setting. A seed counts once all its folds do."""
        groups: dict[tuple[RunSpec, int | None], dict[int, dict[str | None, Run]]] = {}
        for run in (run for run in self.runs if not run.is_outside):
            key = neutral(run.spec), Setup.of(run.spec).folds
            groups.setdefault(key, {}).setdefault(run.seed, {})[run.fold] = run
        found: dict[tuple[RunSpec, int | None], tuple[Condition, ...]] = {}
        for (spec, folds), seeds in sorted(groups.items(), key=lambda item: str(item[0][0].options)):
            if whole := tuple(run for own in seeds.values() if len(own) == (folds or 1) for run in own.values()):
                found[unswept(spec), folds] = (*found.get((unswept(spec), folds), ()), condition_of(whole))
        return found

    def get(self, setup: Setup, spec: RunSpec) -> Condition | None:
        """The best of the spec's sweep, if it has finished runs and there is anything to test them on."""
        sweep = self.sweeps.get((spec, setup.folds))
        return best if sweep and (best := best_of(sweep)).tests else None

    @cached_property
    def setups(self) -> list[Setup]:
        """Those with the environment's own number of folds first, if it has one. Then those with most conditions."""
        found = dict.fromkeys(Setup.of(sweep[0].runs[0].spec) for sweep in self.sweeps.values())
        usual = self.corpus.environment.folds
        return sorted(found, key=lambda setup: (bool(usual) and setup.folds != usual, -len(self.specs(setup))))

    @property
    def usual_setup(self) -> Setup:
        """What pages show and offer before there are any runs."""
        return Setup(folds=self.corpus.environment.folds)

    def specs(self, setup: Setup) -> list[RunSpec]:
        return [spec for spec, folds in self.sweeps if folds == setup.folds and setup.admits(spec)]

    def conditions(self, setup: Setup, task: Task) -> list[Condition]:
        """The task's models, with or without ToM input, and then what was imported or trained elsewhere."""
        own = (self.get(setup, spec) for spec in self.specs(setup) if spec.task is task)
        return [*filter(None, own), *_outside(self, bool(setup.folds), task)]


@lru_cache(maxsize=64)
def _outside(results: Results, all_games: bool, task: Task) -> list[Condition]:
    """Those that have predicted on every game that the set-up tests on."""
    games = list(results.corpus.games) if all_games else results.corpus.part(TEST)
    wanted = {game.id for game in games if game.has_questions or not task.is_tom}
    groups: dict[RunSpec, dict[int, Run]] = {}
    for run in (*results.runs, *results.inferences):
        if run.is_outside and run.spec.task is task and wanted and wanted <= run.covered:
            groups.setdefault(replace(run.spec, seed=1), {})[run.seed] = run

    def condition(spec: RunSpec, runs: tuple[Run, ...]) -> Condition:
        return Condition(spec, results.corpus, runs, lambda: ((run.seed, run.scores_on(games)) for run in runs))

    return [condition(spec, tuple(runs.values())) for spec, runs in groups.items()]


@lru_cache(maxsize=128)
def control_conditions(corpus: Corpus, task: Task, setup: Setup) -> list[Condition]:
    """On the games that this set-up tests on, the strongest first."""
    if not all(can_fit(task, corpus, fold) for fold in setup.fold_names):
        return []

    def condition(name: str) -> Condition:
        def scored() -> Iterator[tuple[int, pd.DataFrame]]:
            return ((SEEDLESS, control_scores(name, task, corpus, TEST, fold)) for fold in setup.fold_names)

        return Condition(
            control_spec(name, task, corpus.environment), corpus, scored=scored, control_folds=tuple(setup.fold_names)
        )

    found = [own for own in map(condition, controls_of(task, corpus.environment)) if own.tests]
    return sorted(found, key=lambda own: (own.spec.reads("M") and not corpus.has_moves, -own.f1))


@lru_cache(maxsize=16_384)
def _run(root: Path, job_id: str, corpus: Corpus, completed: int, name: str, trained: Training | None) -> Run:
    entry = StoredJob(job_id, root)
    job = trained or entry.job()
    assert isinstance(job, Training | Probing)
    return Run(
        entry, job.spec_on(corpus) if isinstance(job, Training) else job.spec, entry.status().summary, corpus, name
    )


_results = lru_cache(maxsize=16)(Results)


def load_results(corpus: Corpus, finished: Sequence[StoredJob] | None = None) -> Results:
    """The same object for as long as the same runs are finished. `finished` saves looking them up."""
    found: dict[type, list[Run]] = {Training: [], Probing: [], Inference: []}
    root = home()
    for entry in finished_jobs() if finished is None else finished:
        job = entry.job()
        trained = entry.trained() if isinstance(job, Inference) else None
        if job.corpus.matches(corpus) and (trained or not isinstance(job, Inference)):
            found[type(job)].append(_run(root, entry.id, corpus, entry.completed(), entry.notes()["name"], trained))
    return _results(corpus, *map(tuple, found.values()))
