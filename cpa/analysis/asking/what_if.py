"""Asks a predictor about changed copies of a view: earlier in the game, or with other messages."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cpa.analysis.asking.ability import needs_a_worker, why_not_live
from cpa.analysis.scores.controls import control_rows
from cpa.analysis.scores.sources import Source
from cpa.core.edits import Edit
from cpa.core.errors import CpaError
from cpa.core.events import Message
from cpa.core.tasks import Edge
from cpa.core.view import View
from cpa.predictors.interface.explanation import Explanation
from cpa.predictors.predictions import EdgeRow, probability_of
from cpa.runs import queue
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import AtSite, WhatIf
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
        pool.wait(queue.submit([job], lane=pool.lane_for([job], queue.QUICK)), poll=0.03)
    entry.require_finished()
    return entry


def ask(source: Source, view: View, edits: Sequence[Edit], at_site: AtSite | None = None) -> list[Any]:
    """The predictor's rows under each edit. A network can be steered or read `at_site`."""
    if source.run is None:
        return control_rows(source.id, source.task, source.corpus, [edit.apply(view) for edit in edits])
    if reason := why_not_live(source):
        raise CpaError(reason)
    if not needs_a_worker(source):
        return predict_stored(source.run, source.corpus, [view] * len(edits), edits, "cpu")
    corpus = CorpusRef.to(source.corpus)
    entry = _through_worker(WhatIf(corpus, source.run, view.game, view.player, tuple(edits), at_site=at_site))
    answers: list[list[EdgeRow]] = [[] for _ in edits]
    for edit, *row in entry.table()[["edit", *EdgeRow._fields]].itertuples(index=False):
        answers[edit].append(EdgeRow(*row))
    return answers


def ask_in_steps(
    source: Source, view: View, edits: Sequence[Edit], on_progress: Progress, at_site: AtSite | None = None
) -> Iterator[Any]:
    """In a long chat it asks a few edits at a time, so that the caller can show progress and give up."""
    step = max(_MESSAGES_A_STEP // max(len(view.utterances), 1), 1)
    for first in range(0, len(edits), step):
        if len(edits) > step or needs_a_worker(source):
            on_progress(first / len(edits))
        yield from ask(source, view, edits[first : first + step], at_site)


def explain(source: Source, view: View, edit: Edit) -> Explanation | None:
    """The belief behind the rows, for a predictor that has one."""
    if not source.run or not source.spec.predictor.explains or why_not_live(source):
        return None
    if not needs_a_worker(source):
        stored = explain_stored(source.run, source.corpus, view, edit, "cpu")
    else:
        job = WhatIf(CorpusRef.to(source.corpus), source.run, view.game, view.player, (edit,), explains=True)
        (stored,) = _through_worker(job).content(EXPLANATIONS)
    return Explanation.from_json(stored) if stored else None


def _ends_named(said: Message, edge: Edge) -> set[str]:
    move_arguments = said.move.args if said.move else ()
    return set(edge).intersection([*said.names, *move_arguments])


def reliance(
    source: Source, view: View, edge: Edge, cut: Edit, on_progress: Progress = lambda share: None
) -> dict[int, float]:
    """How far the edge's probability falls without each message, by its place. `cut` ends the view at a moment."""
    last = view.duration if cut.until is None else cut.until
    sent = (place for place, said in enumerate(view.utterances) if view.step(said.second) <= last)
    places = [place for place in sent if place not in cut.removed]
    if len(places) > _MOST_REMOVED:  # In a long chat, only the latest that name an end of the edge.
        naming = [place for place in places if _ends_named(view.utterances[place], edge)]
        places = naming[-_MOST_REMOVED:]
    edits = [cut, *(replace(cut, removed=(*cut.removed, place)) for place in places)]
    answers = ask_in_steps(source, view, edits, on_progress)
    whole, *without = (probability_of(edge, rows) for rows in answers)
    return {place: whole - chance for place, chance in zip(places, without, strict=True)}
