"""The frame around every page: the sidebar's corpus and progress, the first launch, and faults."""

import os
import time
from collections.abc import Callable

import streamlit as st

from cpa.analysis.studies.study import plan_study
from cpa.core.errors import counted
from cpa.environments.extensions.wording import note_on
from cpa.files.workspace import folder, home
from cpa.predictors import registry
from cpa.runs import queue
from cpa.runs.queue import Priority
from cpa.runs.store import State, StoredJob, statuses
from cpa.runs.worker import pool
from cpa.ui import address, browser, corpora, outcomes
from cpa.ui.faults import reporting_faults
from cpa.ui.session import Jobs, begin, current, latest_jobs
from cpa.ui.text import STYLE, small


def serve(page: Callable[[], None], title: str = "") -> None:
    st.html(STYLE)
    browser.one_history_entry_a_page()
    st.session_state["awaited"] = set()
    with address.tracking(title), registry.in_page(), reporting_faults():
        jobs, stamps = latest_jobs()
        with st.sidebar:
            source = corpora.choose_corpus(jobs)
            problems = st.container()
            with st.container():  # Or the fields after it would be made anew whenever it comes or goes.
                _draw_progress(jobs)
            corpora.open_another()
        with st.container():  # It is always there, so that the page's fragment keeps its place and its id.
            outcomes.show(outcomes.TOP)
        begin(source, jobs, stamps)
        corpus = current().corpus
        with problems:
            corpora.problems(corpus)
        with st.sidebar:
            small(f"{counted(len(corpus.games), 'game')}. {note_on(corpus)}")
        if _first_launch():
            address.redraw()
        page()


def _first_launch() -> bool:
    """Starts the starter study once in a workspace's life, if it is empty."""
    mark, session = home() / "launched", current()
    if os.environ.get("CPA_AUTOSTART") == "0" or session.jobs or mark.exists():
        return False
    (folder() / mark.name).touch()
    study = session.study("starter")
    pool.start(plan_study(study, session.corpus).jobs, priority=Priority.UNASKED, study=study.file)
    return True


def _draw_progress(jobs: Jobs) -> None:
    if not any(status.active for _, status in jobs):
        st.session_state.pop("queued since", None)
        return
    # The count begins with the oldest ticket, so that a new tab shows the same bar.
    if "queued since" not in st.session_state:
        st.session_state["queued since"] = min((ticket.issued for ticket in queue.tickets()), default=time.time_ns())
    st.session_state["done"] = sum(
        entry.completed() > st.session_state["queued since"] for entry, status in jobs if status.finished
    )
    st.session_state["active"] = [(entry, status.state) for entry, status in jobs if status.active]
    _progress()
    # Outside the fragment and as a callback, so that no redrawing of the page can swallow the press.
    st.button(
        "Stop all",
        key="stop all",
        on_click=_stop_all,
        icon=":material/stop_circle:",
        help="Finished runs are kept, and Train resumes the rest.",
    )


@st.fragment(run_every=2)
def _progress() -> None:
    watched = [(entry, entry.state_since(state)) for entry, state in st.session_state["active"]]
    st.session_state["active"] = active = [(e, state) for e, state in watched if state in (State.QUEUED, State.RUNNING)]
    st.session_state["done"] += sum(state is State.FINISHED for _, state in watched)
    entries: list[StoredJob] = [entry for entry, _ in active]
    if not entries or st.session_state["awaited"] - {entry.id for entry in entries}:
        address.redraw()
    if time.monotonic() - st.session_state.get("ensured", 0) > 1.5:
        st.session_state["ensured"] = time.monotonic()
        pool.ensure_workers()
    done = st.session_state["done"]
    st.progress(done / (done + len(entries)), text=f"Working: {done} of {done + len(entries)} done")


def _stop_all() -> None:
    """All that is active now, whichever tab or command started it."""
    queue.stop(entry for entry, status in statuses() if status.active)
