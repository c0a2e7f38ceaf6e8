"""Tests a predictor against the contract, on a few games. It stores no run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.splits import TEST, TRAINING, VALIDATION
from cpa.core.view import View
from cpa.environments.registry import readers, sample_of
from cpa.environments.sources import load_corpus
from cpa.predictors import registry
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.parts import load_state, probe_states_of, state_of, tom_features_of
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.predictions import AnswerRow, EdgeRow, Rows
from cpa.predictors.seeding import borrowed_process
from cpa.runs import predicting
from cpa.runs.jobs import training
from cpa.runs.spec import RunSpec
from cpa.runs.spec_parsing import make_spec
from cpa.runs.worker.inference import untrained

_TOLERANCE = 1e-4


def _same(first: Sequence[Rows], second: Sequence[Rows]) -> bool:
    first_rows = [row for rows in first for row in rows]
    second_rows = [row for rows in second for row in rows]
    return len(first_rows) == len(second_rows) and all(map(_same_row, first_rows, second_rows))


def _same_row(first: EdgeRow | AnswerRow, second: EdgeRow | AnswerRow) -> bool:
    """An edge near the threshold may fall on either side of it."""
    is_close = abs(first.probability - second.probability) < _TOLERANCE
    return first[:2] == second[:2] and is_close and (isinstance(first, EdgeRow) or first.predicted == second.predicted)


def _rows(predictor: Predictor, views: Sequence[View]) -> list[Rows]:
    return predicting.predict(predictor, [Inputs(view) for view in views])


def _fitted(spec: RunSpec, corpus: Corpus) -> Predictor:
    predictor = untrained(spec, "cpu")
    predicting.fit(predictor, *(predicting.examples(spec, corpus, split) for split in (TRAINING, VALIDATION)))
    return predictor


def _first_answers(rows: Sequence[Rows]) -> list[Rows]:
    return [view_rows[:1] for view_rows in rows]


def _breach_of_predict(
    predictor: Predictor, spec: RunSpec, corpus: Corpus, views: Sequence[View], rows: Sequence[Rows]
) -> str | None:
    if not _same(rows, _rows(_fitted(spec, corpus), views)):
        return "the same seed gives other predictions. Seed each generator of your own with `self.seed`"
    if not spec.is_seeded and not _same(rows, _rows(_fitted(_reseeded(spec), corpus), views)):
        return "another seed gives other predictions, so declare `seeded = True`"
    if not _same(rows[::-1], [_rows(predictor, [view])[0] for view in views[::-1]]):
        return "a view's prediction depends on which views came before it. Keep no state in `predict`"
    if spec.task.is_tom and not _same(
        _first_answers(rows), _first_answers(_rows(predictor, _at_first_question(views)))
    ):
        return "an answer depends on what happened after its question. Use `view.until(question.second)`"
    return None


def _breach_of_state(predictor: Predictor, spec: RunSpec, views: Sequence[View], rows: Sequence[Rows]) -> str | None:
    state = state_of(predictor)
    if state is None:
        return None
    arrays = {name: np.asarray(array) for name, array in state.items()}
    if not all(array.dtype.kind in "biuf" for array in arrays.values()):
        return "`state` must give arrays of numbers, by name"
    loaded = untrained(spec, "cpu")
    load_state(loaded, arrays)
    if not _same(rows, _rows(loaded, views)):
        return "it predicts otherwise after `load_state`, so `state` leaves something out"
    return None


def _breaches(spec: RunSpec, corpus: Corpus) -> Iterator[str | None]:
    views = [example.view for example in predicting.examples(spec, corpus, TEST)]
    predictor = _fitted(spec, corpus)
    rows = _rows(predictor, views)
    predicting.require_right_direction(predictor, views, rows)
    predicting.choose_plans(predictor, [Inputs(view) for view in views])
    _rows(predictor, [replace(view, utterances=(), video=None) for view in views])  # Some games have neither.
    yield _breach_of_predict(predictor, spec, corpus, views, rows)
    with registry.blaming(spec.predictor):
        yield _breach_of_state(predictor, spec, views, rows)
        if not spec.task.is_tom:
            return
        if "features" in spec.predictor.tom_inputs and len(tom_features_of(predictor, views)) != len(views):
            yield "`tom_features` must give an array for each view"
        if spec.predictor.probing and len(probe_states_of(predictor, views, spec.task)) != sum(map(len, rows)):
            yield "`probe` must give a row for each question"


def _reseeded(spec: RunSpec) -> RunSpec:
    return replace(spec, predictor=replace(spec.predictor, seeded=True), seed=spec.seed + 1)


def _at_first_question(views: Sequence[View]) -> list[View]:
    return [view.until(view.questions[0].second) if view.questions else view for view in views]


def _samples(declared: Declaration) -> list[Corpus]:
    """Made-up games of each environment that it declares. One that declares none gets those of the first."""
    wanted = declared.environments or (readers()[0].environment.name,)
    return [sample_of(name) for name in wanted]


def check_predictor(model: object, options: Mapping[str, Any] | None = None, corpus: Corpus | None = None) -> None:
    declared = registry.find(model, (corpus.environment if corpus else readers()[0].environment).name)
    is_named_by_file = not (declared.is_shipped or declared.handle)
    given = corpus.source if corpus and is_named_by_file else corpus  # Its process opens the corpus again.
    registry.call_with(declared, partial(_check, declared, dict(options or {}), given))


def _check(declared: Declaration, options: Mapping[str, Any], given: Corpus | str | None) -> None:
    corpus = load_corpus(given) if isinstance(given, str) else given
    corpora = [corpus] if corpus else _samples(declared)
    breaches = []
    with registry.working(declared, corpora[0].environment.name), borrowed_process(threads=1):
        for games in corpora:
            # If it does none of the environment's tasks, `make_spec` says so for the first.
            for task in [task for task in declared.tasks if task in games.environment.tasks] or declared.tasks:
                fields = {"task": task, "model": declared, "epochs": 2, "options": options}
                spec = make_spec(fields, games, drop_inapplicable=True)
                training(spec, games)  # It refuses a corpus that is too small.
                breaches += [f"On {task}, {breach}." for breach in _breaches(spec, games) if breach]
    if breaches:
        raise CpaError("\n".join([f"{declared.name} breaks the contract of a predictor.", *breaches]))
