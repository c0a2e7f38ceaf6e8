"""The frame around every page: the sidebar's corpus and progress, the first launch, and faults."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, counted
from cpa.environments.registry import downloads
from cpa.environments.simulated import SIMULATED
from cpa.environments.sources import as_source, is_present, subsets_of
from cpa.experiments.study import plan_study
from cpa.files.downloads import corpus_root
from cpa.files.workspace import folder, home
from cpa.people import exports
from cpa.predictors import registry
from cpa.runs import packing, queue
from cpa.runs.queue import Priority
from cpa.runs.store import State, StoredJob, folder_stamps, statuses
from cpa.runs.worker import pool
from cpa.ui import address, browser
from cpa.ui.faults import fault, reporting_faults
from cpa.ui.session import Jobs, Session, current, opened_corpus
from cpa.ui.text import STYLE, small, without_folders
from cpa.ui.upload import upload_form


def serve(page: Callable[[], None], title: str = "") -> None:
    st.html(STYLE)
    browser.one_history_entry_a_page()
    st.session_state["awaited"] = set()
    with address.tracking(title), registry.in_page(), reporting_faults():
        stamps = folder_stamps()
        jobs = statuses()
        with st.sidebar:
            source, summary = _corpus_picker(jobs), st.container()
            _draw_progress(jobs)
        st.session_state["session"] = Session(opened_corpus(source), jobs, source, stamps)
        with summary:
            _corpus_summary(current().corpus)
        if _first_launch():
            st.rerun()
        page()


def _corpus_picker(jobs: Jobs) -> str:
    def open_typed() -> None:
        # "Copy as path" on Windows adds the quotes.
        typed = st.session_state["folder"].strip().strip("\"'")
        try:
            if typed:
                address.write("corpus", opened_corpus(typed).source)
            st.session_state["folder"], st.session_state["folder fault"] = "", ""
        except (CpaError, OSError) as error:
            st.session_state["folder fault"] = str(error)

    refs = dict.fromkeys(status.job.corpus for _, status in jobs if status.job)
    used = {ref.source: ref.place for ref in refs}
    asked = address.read("corpus")
    # A link from before the corpus moved, or from the workspace that a bundle came from.
    moved = used.get(asked or "") or used.get(packing.without_paths(asked))
    if moved and moved != asked and not is_present(asked or ""):
        address.write("corpus", moved)
    downloaded = [name for name in downloads() if corpus_root(name).is_dir()]
    gathered = map(as_source, exports.in_workspace())
    opened = {source: corpus for source, (_, corpus) in st.session_state.get("corpora", {}).items()}
    subsets = [subset for corpus in opened.values() for subset in subsets_of(corpus)]
    sources = [SIMULATED, *downloaded, address.read("corpus") or SIMULATED, *opened, *subsets, *used.values()]
    sources += gathered
    source = address.choose("Corpus", "corpus", {source: Path(source).name or source for source in sources})
    st.text_input("Open a file, folder or archive", key="folder", on_change=open_typed, placeholder="path, then Enter")
    if problem := st.session_state.get("folder fault"):
        fault(problem)
    upload_form()
    return source


def _corpus_summary(corpus: Corpus) -> None:
    small(f"{counted(len(corpus.games), 'game')}. {corpus.note}")
    for problems, noun in ((corpus.skipped, "skipped game"), (corpus.warnings, "warning")):
        if problems:
            title = counted(len(problems), noun)
            with st.expander(title, icon=":material/warning:", expanded=problems is corpus.skipped):
                for problem in problems[:50]:
                    small(without_folders(problem, corpus.source))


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
        st.rerun()
    if time.monotonic() - st.session_state.get("ensured", 0) > 1.5:
        st.session_state["ensured"] = time.monotonic()
        pool.ensure_workers()
    done = st.session_state["done"]
    st.progress(done / (done + len(entries)), text=f"Working: {done} of {done + len(entries)} done")


def _stop_all() -> None:
    """All that is active now, whichever tab or command started it."""
    queue.stop(entry for entry, status in statuses() if status.active)
