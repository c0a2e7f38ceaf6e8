"""A corpus's runs, grouped into conditions. Runs of different corpora or set-ups never share a group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from cpa.analysis.scores.conditions import Condition, neutral, unswept
from cpa.analysis.scores.controls import control_spec
from cpa.analysis.scores.grouping import best_of, condition_of
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.sources import Source
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, counted
from cpa.core.tasks import Task
from cpa.files.workspace import home
from cpa.runs.jobs import Inference, Probing, Training
from cpa.runs.naming import run_name
from cpa.runs.records import spec_on
from cpa.runs.spec import RunSpec
from cpa.runs.store import State, Status, StoredJob, statuses
from cpa.runs.vintage import CURRENT

Jobs = Sequence[tuple[StoredJob, Status]]
SweepKey = tuple[RunSpec, int | None]  # An `unswept` spec, and the number of folds.


@dataclass(frozen=True)
class Failure:
    run: str
    spec: RunSpec
    asked: int


def _sweep_key(spec: RunSpec) -> SweepKey:
    return unswept(spec), Setup.of(spec).folds


def _is_plain_control(spec: RunSpec, corpus: Corpus) -> bool:
    is_control = spec.predictor.kind == "control"
    return is_control and replace(spec, vintage=CURRENT) == control_spec(spec.model, spec.task, corpus.environment)


def failures_in_words(failures: Sequence[Failure]) -> str:
    first = failures[0]
    example = f"{first.spec.task.label} · {run_name(first.spec).label} (run {first.run})"
    return f"{counted(len(failures), 'run')} that failed, {'such as' if len(failures) > 1 else 'namely'} {example}"


@dataclass(frozen=True, eq=False)
class Results:
    corpus: Corpus
    runs: tuple[Source, ...]  # Trained for this corpus, or imported for it.
    probes: tuple[Source, ...]
    inferences: tuple[Source, ...]
    all_failures: tuple[Failure, ...] = ()

    @cached_property
    def failures(self) -> list[Failure]:
        """Those that still matter: no other run of the spec has finished, nor a later one of an edit of the model."""
        finished = {run.spec for run in self.runs}
        in_use = {spec.predictor for spec in finished}

        def was_mended(failure: Failure) -> bool:
            failed = failure.spec.predictor
            later = (run.spec.predictor for run in self.runs if run.chosen > failure.asked)
            has_later_edit = any((edit.name, edit.source) == (failed.name, failed.source) for edit in later)
            return has_later_edit and failed not in in_use

        return [failure for failure in self.all_failures if failure.spec not in finished and not was_mended(failure)]

    def failures_in(self, setup: Setup, tasks: Sequence[Task]) -> list[Failure]:
        return [
            failure
            for failure in self.failures
            if failure.spec.task in tasks and Setup.of(failure.spec).folds == setup.folds
            if setup.admits(neutral(failure.spec))
        ]

    def _failed(self, key: SweepKey) -> tuple[str, ...]:
        failures = [failure for failure in self.failures if _sweep_key(failure.spec) == key]
        return (f"lacks {failures_in_words(failures)}.",) if failures else ()

    @cached_property
    def _standing_runs(self) -> list[Source]:
        """All but the imports that a later one has corrected. Those still open by their ids."""
        imports = [run for run in self.runs if run.spec.predictor.kind == "imported"]
        imports.sort(key=lambda run: run.chosen)
        latest = {(run.spec.model, run.task): run.spec for run in imports}
        corrected = {run for run in imports if latest[run.spec.model, run.task].corrects_import(run.spec)}
        return [run for run in self.runs if run not in corrected]

    @cached_property
    def sweeps(self) -> dict[SweepKey, tuple[Condition, ...]]:
        """A condition for each setting of a predictor's options."""
        settings: dict[SweepKey, dict[RunSpec, list[Source]]] = {}
        for run in sorted(self._standing_runs, key=lambda run: str(run.spec.options)):
            if not run.is_outside:
                settings.setdefault(_sweep_key(run.spec), {}).setdefault(neutral(run.spec), []).append(run)
        return {
            key: tuple(condition_of(tuple(runs), key[1], self._failed(key)) for runs in by_setting.values())
            for key, by_setting in settings.items()
        }

    def sweep_of(self, condition: Condition) -> tuple[Condition, ...]:
        """The settings of its options, if it has several."""
        sweep = self.sweeps.get((unswept(condition.spec), condition.folds), ())
        return sweep if len(sweep) > 1 else ()

    def get(self, setup: Setup, spec: RunSpec) -> Condition | None:
        """The best of the spec's sweep, if it is scored on all of the set-up's test games."""
        sweep = self.sweeps.get((spec, setup.folds))
        return best_of(sweep) if sweep and best_of(sweep).is_whole else None

    @cached_property
    def setups(self) -> list[Setup]:
        """Those that have runs. The one that pages open on comes first."""
        setups = dict.fromkeys(Setup.of(sweep[0].runs[0].spec) for sweep in self.sweeps.values())
        if self._outsiders and not any(setup.folds == self.usual_setup.folds for setup in setups):
            setups[self.usual_setup] = None
        return sorted(setups, key=self.rank)

    def rank(self, setup: Setup) -> tuple[bool, int, bool]:
        """The environment's own folds first, if it has any. Then the most conditions.

        The ablation of a mechanism cross-validates by itself, so its runs must not move every page to its folds.
        """
        specs = self.specs(setup)
        ablated = {spec.predictor for spec in specs if spec.switches_a_mechanism} if setup.folds else set()
        chosen_by_user = sum(spec.predictor not in ablated or spec.tom_tasks != () for spec in specs)
        is_unusual = setup.folds != self.usual_setup.folds
        return is_unusual and bool(self.usual_setup.folds), -chosen_by_user, is_unusual

    @property
    def usual_setup(self) -> Setup:
        """What pages show and offer before there are any runs."""
        return Setup(folds=self.corpus.environment.folds)

    def specs(self, setup: Setup) -> list[RunSpec]:
        return [spec for spec, folds in self.sweeps if folds == setup.folds and setup.admits(spec)]

    @cached_property
    def _outsiders(self) -> dict[RunSpec, tuple[Source, ...]]:
        groups: dict[RunSpec, list[Source]] = {}
        for source in (*self._standing_runs, *self.inferences):
            if source.is_outside:
                groups.setdefault(neutral(source.spec), []).append(source)
        return {spec: tuple(sources) for spec, sources in groups.items()}

    def conditions(self, setup: Setup, task: Task) -> list[Condition]:
        """The task's models, and then what was trained elsewhere. Some may have few games to be scored on, or none."""
        here = [best_of(self.sweeps[spec, setup.folds]) for spec in self.specs(setup) if spec.task is task]
        # Tables work out each control by themselves, so a plain run of one would stand there twice.
        here = [condition for condition in here if not _is_plain_control(condition.spec, self.corpus)]
        outside = [condition_of(sources, setup.folds) for spec, sources in self._outsiders.items() if spec.task is task]
        return here + outside


@lru_cache(maxsize=16_384)
def _source(
    root: Path, job_id: str, corpus: Corpus, name: str, trained: Training | None, completed: int, chosen: int
) -> Source:
    """`completed` is there to be part of the cache's key."""
    entry = StoredJob(job_id, root)
    job = trained or entry.job()
    assert isinstance(job, Training | Probing)
    spec = spec_on(job, corpus) if isinstance(job, Training) else job.spec
    return Source(spec, corpus, entry, entry.status().summary, name, chosen)


def source_of(entry: StoredJob, corpus: Corpus) -> Source:
    """Of a finished job on this corpus."""
    trained = entry.trained() if isinstance(entry.job(), Inference) else None
    return _source(home(), entry.id, corpus, entry.notes()["name"], trained, entry.completed(), entry.chosen())


def _failure(entry: StoredJob, corpus: Corpus) -> Failure | None:
    try:
        job = entry.job()
    except CpaError:  # Train shows the damage.
        return None
    if not isinstance(job, Training) or job.spec.left_out:  # The run that it was to feed has failed too.
        return None
    return Failure(entry.id, job.spec, entry.asked()) if job.corpus.matches(corpus) else None


_results = lru_cache(maxsize=16)(Results)


def load_results(corpus: Corpus, jobs: Jobs | None = None) -> Results:
    """The same object for as long as the same runs have finished and failed. `jobs` saves looking them up."""
    sources: dict[type, list[Source]] = {Training: [], Probing: [], Inference: []}
    failures = []
    for entry, status in statuses() if jobs is None else jobs:
        if status.state is State.FAILED:
            failures.append(_failure(entry, corpus))
        elif status.job and type(status.job) in sources and status.job.corpus.matches(corpus):
            is_orphan = isinstance(status.job, Inference) and entry.trained() is None
            only_feeds = isinstance(status.job, Training) and status.job.spec.left_out
            if not (is_orphan or only_feeds):
                sources[type(status.job)].append(source_of(entry, corpus))
    runs, probes, inferences = map(tuple, sources.values())
    return _results(corpus, runs, probes, inferences, tuple(filter(None, failures)))
