"""Asks a predictor about changed copies of a view: earlier in the game, or with other messages."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from cpa.core.edits import Edit
from cpa.core.errors import CpaError
from cpa.core.tasks import Edge
from cpa.core.view import View
from cpa.evaluation.controls import control_rows
from cpa.evaluation.sources import Source
from cpa.predictors.interface.explanation import Explanation
from cpa.predictors.predictions import EdgeRow
from cpa.runs import queue
from cpa.runs.jobs import CorpusRef, WhatIf
from cpa.runs.store import StoredJob
from cpa.runs.worker import pool
from cpa.runs.worker.inference import edited_inputs, load_predictor, predict_stored

_MOST_REMOVED = 100
_MESSAGES_A_STEP = 15_000
Progress = Callable[[float], None]  # The share that is done.


def warm_up() -> None:
    """Starts the what-if worker, so that torch is loaded by the time that it is asked."""
    with suppress(OSError, CpaError):  # A read-only workspace still shows what is stored.
        pool.ensure_worker(queue.QUICK)


def ask(source: Source, view: View, edits: Sequence[Edit]) -> list[Any]:
    """The predictor's rows under each edit. A network is asked through the warm worker, and its answers are cached."""
    if source.run is None:
        return control_rows(source.id, source.task, source.corpus, [edit.apply(view) for edit in edits])
    if reason := source.why_not_live():
        raise CpaError(reason)
    if source.runs_in_page:
        return predict_stored(source.run, source.corpus, [view] * len(edits), edits, "cpu")
    job = WhatIf(CorpusRef.to(source.corpus), source.run, view.game, view.player, tuple(edits))
    entry = StoredJob(job.id)
    if not entry.status().finished:
        pool.wait(queue.submit([job], lane=queue.QUICK), poll=0.03)
    answers: list[list[EdgeRow]] = [[] for _ in edits]
    for edit, *row in entry.table()[["edit", *EdgeRow._fields]].itertuples(index=False):
        answers[edit].append(EdgeRow(*row))
    return answers


def _in_steps(source: Source, view: View, edits: Sequence[Edit], on_progress: Progress) -> list[Any]:
    """In a long chat it asks a few edits at a time, so that the caller can show progress and give up."""
    step, answers = max(_MESSAGES_A_STEP // max(len(view.utterances), 1), 1), list[Any]()
    for first in range(0, len(edits), step):
        if len(edits) > step:
            on_progress(first / len(edits))
        answers += ask(source, view, edits[first : first + step])
    return answers


def explain(source: Source, view: View, edit: Edit) -> Explanation | None:
    """The belief behind the rows, for a predictor that has one."""
    if not source.run or not source.runs_in_page or source.why_not_live():
        return None
    return load_predictor(source.run, "cpu").explain(*edited_inputs(source.run, source.corpus, [view], [edit], "cpu"))


def over_time(
    source: Source, view: View, second: int, on_progress: Progress = lambda share: None
) -> dict[int, list[EdgeRow]]:
    """The rows at the start, at the end, after each event (at most 60 of them), and at `second`."""
    events = sorted(
        {view.step(event.second) for event in view.utterances} | {view.step(q.second) for q in view.questions}
    )
    seconds = sorted({0, *events[:: len(events) // 60 + 1], view.duration - 1})
    found = dict(
        zip(seconds, _in_steps(source, view, [Edit(until=moment) for moment in seconds], on_progress), strict=True)
    )
    if second not in found:
        found[second] = ask(source, view, [Edit(until=second)])[0]
    return dict(sorted(found.items()))


def reliance(
    source: Source, view: View, edge: Edge, second: int, on_progress: Progress = lambda share: None
) -> dict[int, float]:
    """How far the edge's probability at `second` falls without each message, by its place in the chat."""
    places = [place for place, said in enumerate(view.utterances) if view.step(said.second) <= second]
    if len(places) > _MOST_REMOVED:  # In a long chat, only the latest that name an end of the edge.
        chat = view.utterances
        naming = [n for n in places if set(edge) & {*chat[n].names, *(move.args if (move := chat[n].move) else ())}]
        places = naming[-_MOST_REMOVED:]
    edits = [Edit(until=second), *(Edit(removed=(place,), until=second) for place in places)]
    answers = _in_steps(source, view, edits, on_progress)
    whole, *without = (next((row.probability for row in rows if row.edge == edge), 0.0) for rows in answers)
    return {place: whole - chance for place, chance in zip(places, without, strict=True)}
