"""Tests a predictor against the contract, on a few games. It stores no run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.splits import TEST, TRAINING, VALIDATION
from cpa.core.view import View
from cpa.environments.registry import readers
from cpa.predictors import registry
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.predictions import Rows
from cpa.runs import predicting
from cpa.runs.jobs import training
from cpa.runs.spec import RunSpec
from cpa.runs.spec_parsing import make_spec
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


def _fitted(spec: RunSpec, corpus: Corpus) -> Predictor:
    predictor = untrained(spec, "cpu")
    predicting.fit(predictor, *(predicting.examples(spec, corpus, split) for split in (TRAINING, VALIDATION)))
    return predictor


def _breaches(spec: RunSpec, corpus: Corpus) -> Iterator[str]:
    views = [example.view for example in predicting.examples(spec, corpus, TEST)]
    predictor = _fitted(spec, corpus)
    rows = _rows(predictor, views)
    predicting.choose_plans(predictor, [Inputs(view) for view in views])
    _rows(predictor, [replace(view, utterances=(), video=None) for view in views])  # Some games have neither.
    if not _same(rows, _rows(_fitted(spec, corpus), views)):
        yield "the same seed gives other predictions. Seed each generator of your own with `self.seed`"
    elif not spec.is_seeded and not _same(rows, _rows(_fitted(_reseeded(spec), corpus), views)):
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


def _samples(declared: Declaration) -> list[Corpus]:
    """Made-up games of each environment that it declares. One that declares none gets those of the first."""
    wanted = declared.environments or (readers()[0].environment.name,)
    return [next(reader for reader in readers() if reader.environment.name == name).sample() for name in wanted]


def check_predictor(model: object, options: Mapping[str, Any] | None = None, corpus: Corpus | None = None) -> None:
    declared = registry.find(model, (corpus.environment if corpus else readers()[0].environment).name)
    checked = [corpus] if corpus else _samples(declared)
    registry.load(declared, checked[0].environment.name)
    breaches = []
    with borrowed_process(threads=1):
        for games in checked:
            # If it does none of the environment's tasks, `make_spec` says so for the first.
            for task in [task for task in declared.tasks if task in games.environment.tasks] or declared.tasks:
                fields = {"task": task, "model": declared, "epochs": 2, "options": options}
                spec = make_spec(fields, games, drop_inapplicable=True)
                training(spec, games)  # It refuses a corpus that is too small.
                breaches += [f"On {task}, {breach}." for breach in _breaches(spec, games)]
    if breaches:
        raise CpaError("\n".join([f"{declared.name} breaks the contract of a predictor.", *breaches]))
