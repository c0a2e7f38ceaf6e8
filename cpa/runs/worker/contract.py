"""Tests a predictor against the contract, on a few simulated games. It stores no run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cpa.core.errors import CpaError
from cpa.core.game import View
from cpa.core.splits import TEST, TRAINING, VALIDATION
from cpa.environments.crafting.simulator import simulate
from cpa.predictors import registry
from cpa.predictors.interface.predictor import Inputs, Predictor
from cpa.predictors.predictions import Rows
from cpa.runs import predicting
from cpa.runs.spec import RunSpec, make_spec
from cpa.runs.worker.inference import untrained
from cpa.runs.worker.seeding import borrowed_process

_TOLERANCE = 1e-4


def _same(first: Sequence[Rows], second: Sequence[Rows]) -> bool:
    one, two = ([row for rows in own for row in rows] for own in (first, second))
    return len(one) == len(two) and all(
        a[:2] == b[:2]
        and abs(a.probability - b.probability) < _TOLERANCE
        and (a.predicted == b.predicted or isinstance(a.predicted, bool))
        for a, b in zip(one, two, strict=True)
    )


def _rows(predictor: Predictor, views: Sequence[View]) -> list[Rows]:
    return predicting.predict(predictor, [Inputs(view) for view in views])


def _fitted(spec: RunSpec) -> Predictor:
    predictor = untrained(spec, "cpu")
    predicting.fit(predictor, *(predicting.examples(spec, simulate(10, 1), split) for split in (TRAINING, VALIDATION)))
    return predictor


def _breaches(spec: RunSpec) -> Iterator[str]:
    views = [example.view for example in predicting.examples(spec, simulate(10, 1), TEST)]
    predictor = _fitted(spec)
    rows = _rows(predictor, views)
    _rows(predictor, [replace(view, utterances=(), video=None) for view in views])  # Some games have neither.
    if not _same(rows, _rows(_fitted(spec), views)):
        yield "the same seed gives other predictions. Seed each generator of your own with `self.seed`"
    elif not spec.is_seeded and not _same(rows, _rows(_fitted(_reseeded(spec)), views)):
        yield "another seed gives other predictions, so declare `seeded = True`"
    elif not _same(rows[::-1], [_rows(predictor, [view])[0] for view in views[::-1]]):
        yield "a view's prediction depends on which views came before it. Keep no state in `predict`"
    elif spec.task.is_tom and not _same(
        [own[:1] for own in rows], [own[:1] for own in _rows(predictor, _at_first_question(views))]
    ):
        yield "an answer depends on what happened after its question. Use `view.until(question.second)`"
    with registry.blaming(spec.predictor):
        if (state := predictor.state()) is not None:
            if not all(np.asarray(array).dtype.kind in "biuf" for array in state.values()):
                yield "`state` must give arrays of numbers, by name"
                return
            (loaded := untrained(spec, "cpu")).load_state({name: np.asarray(array) for name, array in state.items()})
            if not _same(rows, _rows(loaded, views)):
                yield "it predicts otherwise after `load_state`, so `state` leaves something out"
        if (
            spec.task.is_tom
            and "features" in spec.predictor.tom_inputs
            and len(predictor.tom_features(views)) != len(views)
        ):
            yield "`tom_features` must give an array for each view"
        if (
            spec.task.is_tom
            and spec.predictor.probing
            and len(predictor.probe(views, spec.task)) != sum(map(len, rows))
        ):
            yield "`probe` must give a row for each question"


def _reseeded(spec: RunSpec) -> RunSpec:
    return replace(spec, predictor=replace(spec.predictor, seeded=True), seed=spec.seed + 1)


def _at_first_question(views: Sequence[View]) -> list[View]:
    return [view.until(view.questions[0].second) if view.questions else view for view in views]


def check_predictor(model: object, options: Mapping[str, Any] | None = None) -> None:
    declared, found = registry.find(model), []
    registry.load(declared)
    with borrowed_process(threads=1):
        for task in declared.tasks:
            spec = make_spec({"task": task, "model": declared, "epochs": 2, "options": options}, drop_inapplicable=True)
            found += [f"On {task}, {breach}." for breach in _breaches(spec)]
    if found:
        raise CpaError("\n".join([f"{declared.name} breaks the contract of a predictor.", *found]))
