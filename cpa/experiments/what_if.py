"""Asks a predictor about changed copies of a view: earlier in the game, or with other messages."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from cpa.core.edits import Edit
from cpa.core.errors import CpaError
from cpa.core.events import Message
from cpa.core.tasks import Edge
from cpa.core.view import View
from cpa.evaluation.controls import control_rows
from cpa.evaluation.sources import Source
from cpa.predictors.interface.explanation import Explanation
from cpa.predictors.predictions import EdgeRow
from cpa.runs import queue
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import WhatIf
from cpa.runs.store import EXPLANATIONS, StoredJob
from cpa.runs.worker import pool
from cpa.runs.worker.inference import explain_stored, predict_stored

_MOST_REMOVED = 100
_MESSAGES_A_STEP = 15_000
Progress = Callable[[float], None]  # The share that is done.


def warm_up() -> None:
    """Starts the what-if worker, so that torch is loaded by the time that it is asked."""
    with suppress(OSError, CpaError):  # A read-only workspace still shows what is stored.
        pool.ensure_worker(queue.QUICK)


def _through_worker(job: WhatIf) -> StoredJob:
    """A page loads neither torch nor a user's code. The worker's answers are cached."""
    entry = StoredJob(job.id)
    if not entry.status().finished:
        pool.wait(queue.submit([job], lane=queue.QUICK), poll=0.03)
    entry.require_finished()
    return entry


def ask(source: Source, view: View, edits: Sequence[Edit]) -> list[Any]:
    """The predictor's rows under each edit."""
    if source.run is None:
        return control_rows(source.id, source.task, source.corpus, [edit.apply(view) for edit in edits])
    if reason := source.why_not_live():
        raise CpaError(reason)
    if source.runs_in_page:
        return predict_stored(source.run, source.corpus, [view] * len(edits), edits, "cpu")
    entry = _through_worker(WhatIf(CorpusRef.to(source.corpus), source.run, view.game, view.player, tuple(edits)))
    answers: list[list[EdgeRow]] = [[] for _ in edits]
    for edit, *row in entry.table()[["edit", *EdgeRow._fields]].itertuples(index=False):
        answers[edit].append(EdgeRow(*row))
    return answers


def _in_steps(source: Source, view: View, edits: Sequence[Edit], on_progress: Progress) -> list[Any]:
    """In a long chat it asks a few edits at a time, so that the caller can show progress and give up."""
    step = max(_MESSAGES_A_STEP // max(len(view.utterances), 1), 1)
    answers: list[Any] = []
    for first in range(0, len(edits), step):
        if len(edits) > step:
            on_progress(first / len(edits))
        answers += ask(source, view, edits[first : first + step])
    return answers


def explain(source: Source, view: View, edit: Edit) -> Explanation | None:
    """The belief behind the rows, for a predictor that has one."""
    if not source.run or not source.spec.predictor.explains or source.why_not_live():
        return None
    if source.runs_in_page:
        stored = explain_stored(source.run, source.corpus, view, edit, "cpu")
    else:
        job = WhatIf(CorpusRef.to(source.corpus), source.run, view.game, view.player, (edit,), explains=True)
        (stored,) = _through_worker(job).content(EXPLANATIONS)
    return Explanation.from_json(stored) if stored else None


def over_time(
    source: Source, view: View, second: int, on_progress: Progress = lambda share: None
) -> dict[int, list[EdgeRow]]:
    """The rows at the start, at the end, after each event (at most 60 of them), and at `second`."""
    moments = [said.second for said in view.utterances] + [question.second for question in view.questions]
    events = sorted(set(map(view.step, moments)))
    seconds = sorted({0, *events[:: len(events) // 60 + 1], view.duration - 1})
    answers = _in_steps(source, view, [Edit(until=moment) for moment in seconds], on_progress)
    by_second = dict(zip(seconds, answers, strict=True))
    if second not in by_second:
        by_second[second] = ask(source, view, [Edit(until=second)])[0]
    return dict(sorted(by_second.items()))


def _ends_named(said: Message, edge: Edge) -> set[str]:
    move_arguments = said.move.args if said.move else ()
    return set(edge).intersection([*said.names, *move_arguments])


def reliance(
    source: Source, view: View, edge: Edge, second: int, on_progress: Progress = lambda share: None
) -> dict[int, float]:
    """How far the edge's probability at `second` falls without each message, by its place in the chat."""
    places = [place for place, said in enumerate(view.utterances) if view.step(said.second) <= second]
    if len(places) > _MOST_REMOVED:  # In a long chat, only the latest that name an end of the edge.
        naming = [place for place in places if _ends_named(view.utterances[place], edge)]
        places = naming[-_MOST_REMOVED:]
    edits = [Edit(until=second), *(Edit(removed=(place,), until=second) for place in places)]
    answers = _in_steps(source, view, edits, on_progress)
    whole, *without = (next((row.probability for row in rows if row.edge == edge), 0.0) for rows in answers)
    return {place: whole - chance for place, chance in zip(places, without, strict=True)}
