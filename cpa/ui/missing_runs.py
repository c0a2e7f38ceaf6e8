"""For a page that lacks runs: says which, with a button that starts them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import streamlit as st

from cpa.core import glossary
from cpa.core.errors import counted
from cpa.core.splits import ALL
from cpa.core.tasks import Task
from cpa.evaluation.conditions import unswept
from cpa.evaluation.setups import Setup
from cpa.experiments.cost import estimate
from cpa.experiments.study import Study, StudyPlan, plan_study
from cpa.predictors.interface.spec import NO_TOM
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Inference, Job, Probing, Training
from cpa.runs.queue import Priority
from cpa.runs.spec import RunSpec
from cpa.runs.successor import why_cannot_predict
from cpa.runs.worker import pool
from cpa.ui import address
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


def planned(study: Study) -> StudyPlan:
    return _plan(study, hash(study), current().corpus.digest, current().corpus.source)


def explain_impossible(plan: StudyPlan) -> None:
    for reason, count in Counter(reason for _, reason in plan.impossible).items():
        notice(f"{counted(count, 'run')} cannot be made: {reason}.")


def offer_study(what: str, study: Study, *, probes: bool = True, button: str = "") -> None:
    session = current()
    plan = planned(study).requested(reuse=True)
    finished = {entry.id for entry in session.finished}
    left = [job for job in (plan.jobs if probes else plan.runs) if job.id not in finished]
    explain_impossible(plan)
    if not left:
        return
    if coming := {job.id for job in left} & session.active:
        refresh_when_done(coming)
    if len(coming) == len(left):
        notice(f"Under way: {what}. Still to finish: {len(left)}. This page fills in as they do.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        cost = estimate(left, session.corpus, pool.default_workers(left, "cpu"))
        notice(f"Not yet run: {what}. To do: {cost}.")
        label = button or ("Start them" if len(left) > 1 else "Start it")
        if st.button(label, key=f"start-{study.name}", type="primary"):
            pool.start(left, priority=Priority.STUDY if len(left) > _FEW_JOBS else Priority.SINGLE, study=study.file)
            st.rerun()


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
    ranked = sorted(validation_f1, key=lambda job: (job.spec.may_read_moves, -validation_f1[job]))
    return next((job for job in ranked if not why_cannot_predict(job)), None)


def offer_inference(tasks: Sequence[Task]) -> None:
    """Runs that were trained on another corpus can predict on this one at once."""
    session = current()
    best = list(filter(None, map(_best_elsewhere, tasks)))
    jobs = [Inference(CorpusRef.to(session.corpus), trained.id, split=ALL) for trained in best]
    if coming := {job.id for job in jobs} & session.active:
        refresh_when_done(coming)
    elif jobs:
        names = dict.fromkeys(f"{trained.spec.in_words}, trained on {trained.corpus.name}," for trained in best)
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(f"{' and '.join(names)} can predict on these games without training.")
            if st.button("Predict with them" if len(names) > 1 else "Predict with it", type="primary"):
                pool.start(jobs)
                st.rerun()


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
    if len(setups) == 1 and (not address.is_from_link("setup") or address.read("setup") in setups):
        address.write("setup", None)
        return next(iter(setups.values()))
    hint = glossary.tip("set-up")
    labels = {name: setup.in_words for name, setup in setups.items()}
    return setups[address.choose("Set-up", "setup", labels, help=hint, width=340)]
