"""The frame around every page: the sidebar's corpus and progress, the first launch, and faults."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from cpa.corpus.corpus import Corpus
from cpa.corpus.simulator import SIMULATED
from cpa.corpus.sources import MINDCRAFT, load_corpus, mindcraft_root
from cpa.errors import CpaError, counted
from cpa.runs import queue
from cpa.runs.store import State, StoredJob
from cpa.study.study import plan_study
from cpa.ui import address, browser
from cpa.ui.session import Session, current
from cpa.ui.text import STYLE, notice, small
from cpa.worker import pool
from cpa.workspace import folder

_RECHECK_SECONDS = 3  # How long a folder is taken to be unchanged. Checking costs as much as a click.


def serve(page: Callable[[], None]) -> None:
    st.html(STYLE)
    browser.one_history_entry_a_page()
    st.session_state["awaited"] = set()
    try:
        with st.sidebar:
            source = _corpus_picker()
        st.session_state["session"] = Session(_opened(source))
        _first_launch()
        with st.sidebar:
            _corpus_summary(current().corpus)
            _draw_progress()
        page()
    except CpaError as error:
        notice(str(error), "error")
    except OSError as error:
        notice(f"{error}. Check the free disk space and the workspace's permissions.", "error")


def _opened(source: str) -> Corpus:
    known: dict[str, tuple[float, Corpus]] = st.session_state.setdefault("corpora", {})
    if source not in known or time.monotonic() - known[source][0] > _RECHECK_SECONDS:
        known[source] = time.monotonic(), load_corpus(source)
    return known[source][1]


def _corpus_picker() -> str:
    def open_typed() -> None:
        # "Copy as path" on Windows adds the quotes.
        if typed := st.session_state["folder"].strip().strip("\"'"):
            address.write("corpus", typed)
            st.session_state["folder"] = ""

    used = st.session_state["session"].sources if "session" in st.session_state else []
    downloaded = [MINDCRAFT] if mindcraft_root().is_dir() else []
    sources = [SIMULATED, *downloaded, address.read("corpus") or SIMULATED, *st.session_state.get("corpora", {}), *used]
    source = address.choose("Corpus", "corpus", {source: Path(source).name or source for source in sources})
    st.text_input("Open a folder or archive", key="folder", on_change=open_typed, placeholder="path, then Enter")
    return source


def _corpus_summary(corpus: Corpus) -> None:
    small(f"{counted(len(corpus.games), 'game')}. {corpus.note}")
    for problems, noun in ((corpus.skipped, "skipped game"), (corpus.warnings, "warning")):
        if problems:
            title = counted(len(problems), noun)
            with st.expander(title, icon=":material/warning:", expanded=problems is corpus.skipped):
                for problem in problems[:50]:
                    small(problem)


def _first_launch() -> None:
    """Starts the starter study once in a workspace's life, if it is empty."""
    mark = folder() / "launched"
    if os.environ.get("CPA_AUTOSTART") == "0" or mark.exists():
        return
    mark.touch()
    if not current().jobs:
        corpus = current().corpus
        pool.start(plan_study(current().study("starter"), corpus).jobs, background=True)
        st.session_state["session"] = Session(corpus)


def _draw_progress() -> None:
    session = current()
    if not session.active:
        st.session_state.pop("queued since", None)
        return
    # The count begins with the oldest ticket, so that a new tab shows the same bar.
    if "queued since" not in st.session_state:
        st.session_state["queued since"] = min((ticket.issued for ticket in queue.tickets()), default=time.time_ns())
    st.session_state["done"] = sum(entry.completed() > st.session_state["queued since"] for entry in session.finished)
    st.session_state["active"] = [(entry, status.state) for entry, status in session.jobs if status.active]
    _progress()


@st.fragment(run_every=2)
def _progress() -> None:
    # A ticket is enough to know that a queued job still waits, and far cheaper than its whole state.
    watched = [
        (entry, state if state is State.QUEUED and entry.ticket.exists() else entry.status().state)
        for entry, state in st.session_state["active"]
    ]
    st.session_state["active"] = active = [(e, state) for e, state in watched if state in (State.QUEUED, State.RUNNING)]
    st.session_state["done"] += sum(state is State.FINISHED for _, state in watched)
    entries: list[StoredJob] = [entry for entry, _ in active]
    if not entries or st.session_state["awaited"] - {entry.id for entry in entries}:
        st.rerun()
    if time.monotonic() - st.session_state.get("ensured", 0) > 1.5:
        st.session_state["ensured"] = time.monotonic()
        pool.ensure_workers()
    done = st.session_state["done"]
    st.progress(done / (done + len(entries)), text=f"Working: {done} of {done + len(entries)} done")
    if st.button("Stop all", icon=":material/stop_circle:", help="Finished runs are kept, and Train resumes the rest."):
        queue.stop(entries)
        st.rerun()
