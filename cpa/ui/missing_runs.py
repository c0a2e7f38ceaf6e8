"""For a page that lacks runs: says which, with a button that starts them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import streamlit as st

from cpa.analysis.scores.conditions import unswept
from cpa.analysis.scores.preference import preference
from cpa.analysis.scores.setups import Setup
from cpa.analysis.studies.cost import estimate, inference_cost
from cpa.analysis.studies.study import Study, StudyPlan, plan_study
from cpa.core.errors import counted
from cpa.core.splits import ALL
from cpa.core.tasks import Task
from cpa.predictors.interface.spec import NO_TOM
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Inference, Job, Match, Probing, Training
from cpa.runs.naming import run_name
from cpa.runs.provenance import StudyFile
from cpa.runs.queue import Priority
from cpa.runs.spec import RunSpec
from cpa.runs.store import State, StoredJob
from cpa.runs.successor import why_cannot_predict
from cpa.runs.worker import pool
from cpa.ui import address, outcomes
from cpa.ui.faults import fault
from cpa.ui.session import current, refresh_when_done
from cpa.ui.text import notice

_FEW_JOBS = 12


def still_running(is_needed: Callable[[Job], bool]) -> str:
    """What a page says in place of its answer while jobs that the answer needs are under way. Otherwise it is empty."""
    awaited = {job.id for job in current().under_way if is_needed(job)}
    refresh_when_done(awaited)
    return "There is no answer yet. It appears here once its runs have ended." if awaited else ""


def still_training(is_needed: Callable[[RunSpec], bool]) -> str:
    """`still_running` for this corpus's runs and probes."""
    corpus = current().corpus
    return still_running(
        lambda job: isinstance(job, Training | Probing) and is_needed(job.spec) and job.corpus.matches(corpus)
    )


def is_one_of(specs: Iterable[RunSpec]) -> Callable[[RunSpec], bool]:
    """At any seed, fold and setting of a sweep."""
    wanted = set(map(unswept, specs))
    return lambda spec: unswept(spec) in wanted


def is_plain(tasks: Sequence[Task]) -> Callable[[RunSpec], bool]:
    """Any model on these tasks, without ToM input."""
    return lambda spec: spec.task in tasks and spec.tom == NO_TOM


def offer_runs(what: str, specs: Sequence[RunSpec], key: str, *, probes: bool = False, button: str = "") -> None:
    if specs:
        offer_study(what, Study(key, "", tuple(specs)), probes=probes, button=button)


@st.cache_resource(max_entries=32, show_spinner=False)
def _plan(_study: Study, study: int, corpus: str, source: str) -> StudyPlan:
    return plan_study(_study, current().corpus)


def requested_plan(study: Study, **how: bool) -> StudyPlan:
    return _plan(study, hash(study), current().corpus.digest, current().corpus.source).requested(**how)


def explain_impossible(plan: StudyPlan) -> None:
    for reason, count in Counter(reason for _, reason in plan.impossible).items():
        notice(f"{counted(count, 'run')} cannot be made: {reason}.")


def _cause_of_failure(failed: Sequence[StoredJob]) -> str:
    """The commonest. A job that lacked a run only passes on that run's."""
    statuses = current().statuses
    needs = {need for entry in failed for need in entry.needs() if need in statuses}
    roots = [need for need in sorted(needs) if statuses[need].state is State.FAILED] or [entry.id for entry in failed]
    return Counter(statuses[job].reason for job in roots).most_common(1)[0][0]


def offer_jobs(what: str, jobs: Sequence[Job], key: str, button: str = "", study: StudyFile | None = None) -> None:
    """Says whether they are under way, have failed or have not run, with a button that starts those that are left."""
    session = current()
    states = {job.id: session.statuses[job.id].state for job in jobs if job.id in session.statuses}
    left = [job for job in jobs if states.get(job.id) is not State.FINISHED]
    coming = {job.id for job in left} & session.active
    failed = [StoredJob(job.id) for job in left if states.get(job.id) is State.FAILED]
    refresh_when_done(coming)
    if failed:
        share = f"{len(failed)} of {len(jobs)} failed" if len(jobs) > 1 else "It failed"
        text, kind, button = f"{share}: {what}. {_cause_of_failure(failed)}", "error", "Try again"
    elif len(coming) < len(left):
        cost = session.remembered(_cost, tuple(left))
        text, kind = f"Not yet run: {what}. To do: {cost}.", "info"
    else:
        if left:
            notice(f"Under way: {what}. Still to finish: {len(left)}. This page fills in as they do.")
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        fault(text, kind)
        if st.button(button or ("Start them" if len(left) > 1 else "Start it"), key=f"start-{key}", type="primary"):
            with outcomes.attempt(key):
                pool.start(left, priority=Priority.STUDY if len(left) > _FEW_JOBS else Priority.SINGLE, study=study)
                address.redraw()
    outcomes.show(key)


def _cost(jobs: Sequence[Job]) -> str:
    corpus = current().corpus
    if isinstance(jobs[0], Match):
        return f"{counted(len(jobs), 'pair')}, of a few seconds each for our agents"
    if isinstance(jobs[0], Inference):
        return "; ".join(inference_cost(job, corpus) for job in jobs if isinstance(job, Inference))
    return str(estimate(jobs, corpus, pool.default_workers(jobs, "cpu")))


def offer_study(what: str, study: Study, *, probes: bool = True, button: str = "") -> None:
    plan = current().remembered(requested_plan, study, reuse=True)
    explain_impossible(plan)
    offer_jobs(what, plan.jobs if probes else plan.runs, study.name, button, study.file)


def offer_feeders(runs: Iterable[str | None]) -> None:
    """The ToM runs that fed these, where they have been deleted."""
    trained = [StoredJob(run) for run in runs if run and StoredJob(run).status().finished]
    feeders = {feeder.id: feeder for entry in trained for feeder in entry.feeders() if not why_cannot_predict(feeder)}
    offer_jobs("the ToM runs that it needs to predict anew", list(feeders.values()), "feeders", "Train them again")


def _can_predict_here(job: Training) -> bool:
    """Unasked, and without a handicap."""
    corpus = current().corpus
    spec = job.spec
    is_usual = not (spec.is_oracle or spec.variants or spec.predictor.costly)
    is_suited = spec.environment == corpus.environment.name and all(map(corpus.has, spec.modalities.split("+")))
    return is_usual and is_suited and not job.corpus.matches(corpus)


def _best_elsewhere(task: Task) -> Training | None:
    latest = {status.job: status for _, status in current().jobs}
    validation_f1 = {
        status.job: status.summary.get("validation_f1") or 0
        for status in latest.values()
        if isinstance(status.job, Training) and status.job.spec.task is task and _can_predict_here(status.job)
    }
    ranked = sorted(validation_f1, key=lambda job: preference(job.spec, validation_f1[job]))
    return next((job for job in ranked if not why_cannot_predict(job)), None)


def offer_inference(tasks: Sequence[Task]) -> None:
    """Runs that were trained on another corpus can predict on this one at once."""
    session = current()
    best = list(filter(None, map(_best_elsewhere, tasks)))
    jobs = [Inference(CorpusRef.to(session.corpus), trained.id, split=ALL) for trained in best]
    names = dict.fromkeys(f"{run_name(trained.spec).words}, trained on {trained.corpus.name}" for trained in best)
    button = "Predict with them" if len(names) > 1 else "Predict with it"
    offer_jobs(f"the predictions of {' and of '.join(names)}", jobs, "inference", button)


def _offered_setups() -> list[Setup]:
    """The environment's usual folds are always among them, so that runs on other folds never shut a page out."""
    results = current().results
    setups = list(results.setups)
    if not any(setup.folds == results.usual_setup.folds for setup in setups):
        setups.append(results.usual_setup)
    return sorted(setups, key=results.rank)


def choose_setup() -> Setup:
    """Asks only if there are several set-ups, which are never pooled."""
    setups = {setup.id: setup for setup in _offered_setups()}
    labels = {name: setup.in_words for name, setup in setups.items()}
    return setups[address.choose("Set-up", "setup", labels, label_visibility="collapsed", width=235)]
