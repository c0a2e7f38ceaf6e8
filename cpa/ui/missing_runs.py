"""For a page that lacks runs: says which, with a button that starts them."""

from collections import Counter
from collections.abc import Sequence

import streamlit as st

from cpa.core.errors import counted
from cpa.core.splits import ALL
from cpa.core.tasks import Task
from cpa.evaluation.results import Setup
from cpa.experiments.cost import estimate
from cpa.experiments.study import Study, StudyPlan, plan_study
from cpa.predictors.registry import is_available
from cpa.runs.jobs import CorpusRef, Inference, Training
from cpa.runs.queue import Priority
from cpa.runs.spec import RunSpec
from cpa.runs.worker import pool
from cpa.ui import address
from cpa.ui.session import current, refresh_when_done
from cpa.ui.text import notice

_FEW_JOBS = 12


def offer_runs(what: str, specs: Sequence[RunSpec], key: str, *, probes: bool = False) -> None:
    if specs:
        offer_study(what, Study(key, "", tuple(specs)), probes=probes)


@st.cache_resource(max_entries=32, show_spinner=False)
def _plan(_study: Study, study: int, corpus: str, source: str) -> StudyPlan:
    return plan_study(_study, current().corpus)


def planned(study: Study) -> StudyPlan:
    return _plan(study, hash(study), current().corpus.digest, current().corpus.source)


def explain_impossible(plan: StudyPlan) -> None:
    for reason, count in Counter(reason for _, reason in plan.impossible).items():
        notice(f"{counted(count, 'run')} cannot be made: {reason}.")


def offer_study(what: str, study: Study, *, probes: bool = True) -> None:
    session, plan = current(), planned(study)
    finished = {entry.id for entry in session.finished}
    left = [job for job in (plan.jobs if probes else plan.runs) if job.id not in finished]
    explain_impossible(plan)
    if not left:
        return
    if coming := {job.id for job in left} & session.active:
        refresh_when_done(coming)
    if len(coming) == len(left):
        notice(f"{what}: {len(left)} still to finish. This page fills in as they do.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        cost = estimate(left, session.corpus, pool.default_workers(left, "cpu"))
        notice(f"{what}. To do: {cost}. First: {left[0].title}.")
        if st.button("Start them", key=f"start-{study.name}", type="primary"):
            pool.start(left, priority=Priority.STUDY if len(left) > _FEW_JOBS else Priority.SINGLE)
            st.rerun()


def offer_inference(tasks: Sequence[Task]) -> None:
    """Runs that were trained on another corpus can predict on this one at once."""
    session, here = current(), CorpusRef.to(current().corpus)
    elsewhere = [
        (entry.id, job, status.summary.get("validation_f1") or 0)
        for entry, status in session.jobs
        if isinstance(job := status.job, Training) and not job.corpus.matches(session.corpus)
        if not job.spec.is_oracle and not job.spec.variants and not job.spec.predictor.costly
        if job.spec.environment == session.environment.name
        if all(map(session.corpus.has, job.spec.modalities.split("+")))
    ]
    ranked = sorted(elsewhere, key=lambda own: ("M" in own[1].spec.modalities, -own[2]))
    best = {
        task: found
        for task in tasks
        if (
            found := next(
                (own for own in ranked if own[1].spec.task is task and is_available(own[1].spec.predictor)), None
            )
        )
    }
    jobs = [Inference(here, run, split=ALL) for run, _, _ in best.values()]
    if coming := {job.id for job in jobs} & session.active:
        refresh_when_done(coming)
    elif jobs:
        names = " and ".join(f"{job.title} (trained on {job.corpus.name})" for _, job, _ in best.values())
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(f"{names} can predict on these games without training.")
            if st.button("Predict with them" if len(jobs) > 1 else "Predict with it", type="primary"):
                pool.start(jobs)
                st.rerun()


def _offered_setups() -> list[Setup]:
    """An environment that cross-validates opens on its folds, even before they have runs."""
    results = current().results
    usual, with_runs = results.usual_setup, results.setups
    if not with_runs or (usual.folds and with_runs[0].folds != usual.folds):
        return [usual, *with_runs]
    return with_runs


def choose_setup() -> Setup:
    """Asks only if the corpus has runs of several set-ups, which are never pooled."""
    setups = {setup.id: setup for setup in _offered_setups()}
    if len(setups) == 1 and (not address.is_from_link("setup") or address.read("setup") in setups):
        address.write("setup", None)
        return next(iter(setups.values()))
    hint = "Runs of different sizes, folds, epoch limits or text encoders are never pooled."
    labels = {name: setup.label for name, setup in setups.items()}
    return setups[address.choose("Set-up", "setup", labels, help=hint, width=230)]
