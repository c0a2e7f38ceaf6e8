"""Looks inside all seeds and folds of a network: the jobs that this takes, and what the finished ones show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import pandas as pd

from cpa.analysis.asking.ability import why_not_askable
from cpa.analysis.asking.contenders import find_contender
from cpa.analysis.experiments.inside_verdicts import Presence, Use
from cpa.analysis.scores.conditions import Condition, neutral
from cpa.analysis.scores.grouping import best_of, condition_of
from cpa.analysis.scores.results import Jobs, Results, load_results
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.sources import Source
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.tasks import Task
from cpa.environments.sources import load_corpus
from cpa.inside.concepts import Concept, all_concepts, concept_named
from cpa.inside.subject import no_sites
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Inspection, Method
from cpa.runs.requests import requested
from cpa.runs.spec import RunSpec
from cpa.runs.spec_parsing import task_in
from cpa.runs.store import PREDICTIONS, SCORES, StoredJob, find_run, runs_beginning


def why_no_sites(spec: RunSpec) -> str | None:
    """As far as can be told without running it."""
    declared = spec.predictor
    if declared.is_prompted:
        writes = spec.resolved_options["endpoint"] or spec.resolved_options["free_text"]
        remedy = "Train a run without endpoint and free_text."
        return f"A language model has sites only where this process scores its answers. {remedy}" if writes else None
    has_no_edge_states = declared.name == "baseline" or (declared.name == "graph" and spec.task.is_tom)
    if not declared.neural or (declared.is_shipped and has_no_edge_states):
        return str(no_sites(f"{declared.name} on {spec.task.label}"))
    return None


def networks(results: Results) -> list[Condition]:
    """The conditions that may have sites: the best of each sweep, and then each setting."""
    sweeps = [sweep for sweep in results.sweeps.values() if not why_no_sites(sweep[0].spec)]
    settings = [setting for sweep in sweeps if len(sweep) > 1 for setting in sweep]
    return list({network.id: network for network in (*map(best_of, sweeps), *settings)}.values())


def condition_around(results: Results, run: Source) -> Condition:
    """The run with its other seeds and folds. It counts even if a later run has taken its place in tables."""
    folds = Setup.of(run.spec).folds
    others = [
        other
        for other in results.runs
        if (neutral(other.spec), Setup.of(other.spec).folds) == (neutral(run.spec), folds)
        if (other.seed, other.fold) != (run.seed, run.fold) and other.language_model == run.language_model
    ]
    around = condition_of((run, *others), folds)
    if run in around.runs:
        return around
    # Its seed lacks folds that another seed has.
    return condition_of((run, *(other for other in others if other.seed == run.seed)), folds)


def _run_with_corpus(name: str, corpus: Corpus | None) -> Condition:
    entry = find_run(name)
    entry.require_finished()
    trained = entry.training()
    results = load_results(corpus or trained.corpus.load())
    run = next((run for run in results.runs if run.id == entry.id), None)
    if run is None:
        cause = "only feeds another run" if trained.spec.left_out else f"was made for {trained.corpus.name}"
        raise CpaError(f"Run {entry.id} {cause}. Name a run of {results.corpus.name}, or leave out the corpus.")
    return condition_around(results, run)


def find_network(name: str, corpus: Corpus | None, task: str | None) -> Condition:
    """By the id of one of its runs, or with a task as `compare` names it."""
    if task and not runs_beginning(name):
        corpus = corpus or load_corpus("simulated")
        network = find_contender(load_results(corpus), task_in(corpus.environment, task), name)
    else:
        network = _run_with_corpus(name, corpus)
    if task and task_in(network.corpus.environment, task) is not network.task:
        raise CpaError(f"Run {name} is for {network.task}, not {task}. Leave out the task.")
    if reason := why_no_sites(network.spec):
        raise CpaError(reason)
    if network.is_outside:
        raise CpaError(f"{name} was trained on another corpus. Look inside it there, by its id alone.")
    return network


def inspections(network: Condition, method: Method, concept: Concept, sites: Sequence[str] = ()) -> list[Inspection]:
    """One for each run."""
    corpus = CorpusRef.to(network.corpus)
    return [Inspection(corpus, run.id, method, concept.name, tuple(sorted(set(sites)))) for run in network.runs]


@dataclass(frozen=True, eq=False)
class Look:
    """The finished inspections of a network, in the order of its runs."""

    network: Condition
    entries: tuple[StoredJob, ...]

    @cached_property
    def _summary(self) -> dict[str, Any]:
        return self.entries[0].status().summary

    @property
    def concept(self) -> Concept:
        return all_concepts()[self._summary["concept"]]

    @property
    def asked(self) -> Inspection:
        """The first run's job."""
        job = self.entries[0].job()
        assert isinstance(job, Inspection)
        return job

    @property
    def marks_input(self) -> bool:
        return bool(self._summary["marks_input"])

    @cached_property
    def sites(self) -> list[str]:
        """Those that all its runs have. Each fold of a sweep may have chosen another depth."""
        of_runs = [entry.status().summary["sites"] for entry in self.entries]
        return [site for site in of_runs[0] if all(site in sites for sites in of_runs)]

    @property
    def task(self) -> Task:
        return self.network.task

    @cached_property
    def is_the_answer(self) -> bool:
        return self.concept.is_the_answer(self.task, self.network.corpus.games)

    def entry_of(self, run: Source) -> StoredJob:
        return self.entries[self.network.runs.index(run)]

    def _table(self, name: str) -> pd.DataFrame:
        pairs = zip(self.entries, self.network.runs, strict=True)
        return pd.concat([entry.table(name).assign(seed=run.seed) for entry, run in pairs], ignore_index=True)

    @cached_property
    def presence(self) -> Presence:
        """For probes."""
        return Presence(self._table(SCORES), self.sites)

    @cached_property
    def use(self) -> Use:
        """For erasure."""
        steered = self._table(PREDICTIONS) if self.entries[0].has(PREDICTIONS) else None
        # At the head, a candidate's state is part of its answer, and no other edge's state matters any more.
        is_telling = self.concept.task.is_tom and not self.concept.is_part_of(self.task)
        last = () if is_telling else {entry.status().summary["last_site"] for entry in self.entries}
        return Use(self.task, self._table(SCORES), steered, self.sites, last, self.network.learnt_nothing)


def look_inside(
    network: Condition,
    method: Method,
    concept: str,
    sites: Sequence[str],
    run_all: Callable[[Sequence[Inspection]], object],
    *,
    reuse: bool = False,
    force: bool = False,
) -> Look:
    """Does what is not stored. `run_all` returns once the jobs have ended."""
    asked = inspections(network, method, concept_named(concept, network.corpus), sites)
    jobs = requested(asked, reuse=reuse, force=force)
    entries = tuple(StoredJob(job.id) for job in jobs)
    left = [job for job, entry in zip(jobs, entries, strict=True) if not entry.status().finished]
    if left and (reason := why_not_askable(*network.runs)):
        raise CpaError(reason)
    run_all(left)
    for entry in entries:
        if not (status := entry.status()).finished:
            raise CpaError(status.reason)
    return Look(network, entries)


@lru_cache(maxsize=32)
def _look(network: Condition, finished: tuple[tuple[StoredJob, int], ...]) -> Look:
    """Each job's time of completion is there to be part of the cache's key."""
    return Look(network, tuple(entry for entry, _ in finished))


def finished_look(network: Condition, method: Method, concept: Concept, jobs: Jobs) -> Look | None:
    """At the most sites that all its runs were looked at. Of a job that was made several times, the latest."""
    latest = {status.job: entry for entry, status in jobs if isinstance(status.job, Inspection)}
    for sites in sorted({job.sites for job in latest}, key=lambda sites: (bool(sites), -len(sites), sites)):
        wanted = inspections(network, method, concept, sites)
        if all(job in latest for job in wanted):
            return _look(network, tuple((latest[job], latest[job].completed()) for job in wanted))
    return None
