"""The queue and the runs, live, with what can be done to each."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from cpa.analysis.experiments.looking_inside import condition_around
from cpa.analysis.scores.conditions import LEARNT_NOTHING, alone
from cpa.core.errors import CpaError
from cpa.core.tasks import CPA_TASKS
from cpa.report.figures.curves import learning_figure
from cpa.report.words.jobs import job_name, job_row, outcome
from cpa.runs import queue, store
from cpa.runs.jobs import Inference, Inspection, Match, Probing, Training
from cpa.runs.store import LOG, SCORES, State, Status, StoredJob, is_job_id
from cpa.runs.worker import pool
from cpa.ui import address, outcomes, show
from cpa.ui.faults import fault
from cpa.ui.missing_runs import offer_feeders
from cpa.ui.session import current, link, refresh_when_done
from cpa.ui.sharing import name_and_note
from cpa.ui.text import heading, notice, small

_ORDER = [State.RUNNING, State.FAILED, State.STOPPED, State.FINISHED, State.QUEUED]
_COLUMNS = {
    "state": "state",
    "title": "job",
    "name": "name",
    "corpus": "corpus",
    "validation_f1": "validation F1",
    "test_f1": "test F1",
    "best_epoch": "kept epoch",
    "run": "id",
    "reason": "reason",
}


def _retry(entries: Sequence[StoredJob]) -> None:
    with outcomes.attempt("retry"):
        pool.retry(entries)
    address.redraw()


@st.dialog("Delete this run?")
def _confirm_delete(entry: StoredJob) -> None:
    notice(f"{job_name(entry).words} ({entry.id}) will be removed, with its weights and predictions.", "warning")
    if needing := store.dependents(entry.id):
        st.write("What depends on it keeps its results, but cannot predict again until this run is retrained:")
        rows = [(job_name(other).words, other.id) for other in needing]
        show.table(pd.DataFrame(rows, columns=["job", "id"]), height=240, wrap=True)
    buttons = st.container(horizontal=True)
    if buttons.button("Keep it"):
        address.redraw()
    if buttons.button("Delete for good", icon=":material/delete:"):
        try:
            store.delete(entry)
        except CpaError as error:
            fault(error)
            return
        address.write("run", None)
        st.session_state["deleted"] = entry.id
        address.redraw()


def _result_link(entry: StoredJob, status: Status) -> None:
    job = status.job
    if isinstance(job, Probing):
        link("probing", "See the probes", corpus=job.corpus.place)
    elif isinstance(job, Inspection):
        results = current().results
        around = (condition_around(results, run) for run in results.runs if run.id == job.run)
        network = next(({"network": condition.id} for condition in around), {})
        link("probing", "See what is inside", corpus=job.corpus.place, concept=job.concept, **network)
    elif isinstance(job, Match):
        link("play", "See the teams", corpus=job.corpus.place, part="teams", seed=job.seed)
    elif isinstance(job, Training | Inference):
        trained = job if isinstance(job, Training) else entry.trained()
        where: dict[str, Any] = {"corpus": job.corpus.place}
        if isinstance(job, Inference) and (games := entry.table(SCORES)["game"].tolist()):
            where["game"] = games[0]  # The page's own first game may be none that it has predicted on.
        if isinstance(trained, Training) and trained.spec.task in CPA_TASKS:
            link("predictions", "See its predictions", task=trained.spec.task, left=entry.id, **where)
        elif isinstance(trained, Training):
            link("games", "See its answers", question=trained.spec.task, answers=entry.id, **where)


def _progress(entry: StoredJob) -> None:
    if curve := entry.curve():
        show.chart(learning_figure(curve, entry.status().summary.get("best_epoch")), "curve", entry.id)
    with st.expander("Log"):
        st.code(entry.text(LOG)[-20_000:] or "Nothing yet.", language=None, height=220)


def _banner(entry: StoredJob, status: Status) -> None:
    if status.reason:
        fault(status.reason, "error" if status.state is State.FAILED else "info")
    elif status.finished:
        summary = status.summary
        how = "Finished in {seconds:.0f} s on {device}".format(**summary) if "seconds" in summary else "Imported"
        notice(how + ("." if isinstance(status.job, Probing | Inspection) else f": {outcome(summary)}."), "success")
        if any(run.id == entry.id and alone(run).learnt_nothing for run in current().results.runs):
            notice(LEARNT_NOTHING, "warning")
    elif status.state is State.RUNNING:
        notice(" ".join(["Running.", *entry.text(LOG).splitlines()[-1:]]))
    else:
        notice(f"Queued. {queue.waits_for(entry)}")


def _details(entry: StoredJob, status: Status) -> None:
    st.fragment(lambda: _banner(entry, entry.status()), run_every=1 if status.active else None)()
    with st.container(horizontal=True, vertical_alignment="center"):
        _result_link(entry, status)
        if status.active and st.button("Stop", key=f"stop-{entry.id}", icon=":material/stop_circle:"):
            queue.stop_with_feeders(entry)
            address.redraw()
        if status.state in (State.STOPPED, State.FAILED) and st.button(
            "Retry", key=f"retry-{entry.id}", icon=":material/replay:"
        ):
            _retry([entry])
        if not status.active and st.button("Delete", key=f"delete-{entry.id}", icon=":material/delete:"):
            _confirm_delete(entry)
    if status.finished:
        name_and_note(entry)
    if isinstance(status.job, Training):
        offer_feeders([entry.id])
    st.fragment(_progress, run_every=1.5 if status.active else None)(entry)
    if status.active:
        refresh_when_done({entry.id})


def _rows(jobs: Sequence[tuple[StoredJob, Status]]) -> list[dict[str, Any]]:
    """The newest first."""
    return [job_row(entry, status) | {"title": job_name(entry).words} for entry, status in reversed(jobs)]


def _listing(rows: Sequence[dict[str, Any]]) -> None:
    counts = Counter(row["state"] for row in rows)
    small(", ".join(f"{counts[state]} {state}" for state in _ORDER if counts[state]))
    rows = sorted(rows, key=lambda row: (_ORDER.index(row["state"]), row.get("test_f1") is None))
    frame = pd.DataFrame(rows, columns=list(_COLUMNS)).rename(columns=_COLUMNS)
    for column in ("validation F1", "test F1"):  # Rounded here, since the browser rounds a half the other way.
        frame[column] = frame[column].astype(float).map(lambda score: round(score, 1))
    scores = st.column_config.NumberColumn(format="%.1f")
    st.dataframe(
        frame,
        hide_index=True,
        height=min(38 + 35 * len(rows), 320),
        placeholder="",
        column_config={"validation F1": scores, "test F1": scores},
    )


def queue_and_runs() -> None:
    session = current()
    if deleted := st.session_state.pop("deleted", None):
        st.toast(f"Deleted {deleted}.")
    if not session.jobs and not address.is_from_link("run"):
        small("Nothing has run yet. Start a run above, and it will appear here.")
        return
    shown = address.read("run") or ""
    if is_job_id(shown) and not StoredJob(shown).path.exists() and not address.is_from_link("run"):
        notice("The run that was shown here has been deleted.")
    by_id = {entry.id: (entry, status) for entry, status in reversed(session.jobs)}
    rows = _rows(session.jobs)
    labels = {row["run"]: "{name} · {title} · {corpus} · {run}".format(**row).removeprefix(" · ") for row in rows}

    def rank(run: str) -> tuple[bool, bool, bool]:
        """A running job if there is one, else the latest training run, on this corpus if there is one."""
        _, status = by_id[run]
        is_here = status.job is not None and status.job.corpus.matches(session.corpus)
        return status.state is not State.RUNNING, not isinstance(status.job, Training), not is_here

    # It must not give way to another while the user reads it, or types its note.
    first_shown = st.session_state.setdefault("first run shown", {})
    visit = address.openings(), session.corpus.source
    if first_shown.get(visit) not in by_id:
        first_shown[visit] = min(by_id, key=rank, default=None)

    heading("Follow a run, or look at an earlier one")
    followed = address.choose(
        "Run", "run", labels, default=first_shown[visit], named=True, label_visibility="collapsed"
    )
    _details(*by_id[followed])

    outcomes.show("retry")
    heading("Queue and runs")
    if session.active:
        st.fragment(lambda: _listing(_rows(store.statuses())), run_every=4)()
    else:
        _listing(rows)
    unfinished = [entry for entry, status in session.jobs if status.state in (State.STOPPED, State.FAILED)]
    if unfinished and st.button(f"Retry all {len(unfinished)} stopped or failed", icon=":material/replay:"):
        _retry(unfinished)
