"""For a page that needs a look inside a network: the finished one, or a button that starts it."""

from collections.abc import Sequence

import streamlit as st

from cpa.evaluation.conditions import Condition
from cpa.experiments.cost import estimate
from cpa.experiments.looking_inside import Look, finished_look, inspections
from cpa.inside.concepts import Concept
from cpa.runs.jobs import Inspection, Method
from cpa.runs.requests import requested
from cpa.runs.store import State, StoredJob
from cpa.runs.worker import pool
from cpa.ui.faults import fault
from cpa.ui.session import current, refresh_when_done
from cpa.ui.text import notice


def _offer(what: str, network: Condition, asked: Sequence[Inspection]) -> None:
    session = current()
    statuses = {job: StoredJob(job.id).status() for job in requested(asked, reuse=True)}
    left = [job for job, status in statuses.items() if not status.finished]
    failures = [status.reason for status in statuses.values() if status.state is State.FAILED]
    if coming := {job.id for job in left if statuses[job].active}:
        refresh_when_done(coming)
        notice(f"Under way: {what}. Still to finish: {len(coming)}. This page fills in once they have.")
    elif reason := network.why_not_askable():
        fault(reason, "info")
    elif network.spec.predictor.costly:
        command = f"cpa {asked[0].method} {asked[0].run} --concept {asked[0].concept}"
        notice(f"Not yet run: {what}. That asks the language model many times, so start it in a terminal: {command}")
    elif left:
        with st.container(horizontal=True, vertical_alignment="center"):
            if failures:
                fault(f"{what.capitalize()} failed. {failures[0]}", "warning")
            else:
                notice(
                    f"Not yet run: {what}. To do: {estimate(left, session.corpus, pool.default_workers(left, 'cpu'))}."
                )
            if st.button("Try again" if failures else "Look inside", key="start-inspections", type="primary"):
                pool.start(left)
                st.rerun()


def looks_or_offer(what: str, network: Condition, concept: Concept, *methods: Method) -> list[Look | None]:
    """One for each method. A look at some sites is shown, and the one at all is still offered."""
    looks = [finished_look(network, method, concept, current().jobs) for method in methods]
    lacking = [method for method, look in zip(methods, looks, strict=True) if look is None or look.asked.sites]
    if lacking:
        _offer(what, network, [job for method in lacking for job in inspections(network, method, concept)])
    return looks
