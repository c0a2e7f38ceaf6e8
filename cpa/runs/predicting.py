"""Hands views to a predictor and takes its rows. All predictors are called through here."""

from collections.abc import Sequence

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.players import PLAYERS
from cpa.core.tasks import Task
from cpa.predictors import registry
from cpa.predictors.interface.examples import Example, Inputs, truth_of
from cpa.predictors.interface.predictor import Predictor, predictions_of, with_tom_input_of
from cpa.predictors.predictions import Rows, as_rows, edge_rows
from cpa.runs.spec import RunSpec


def build(spec: RunSpec) -> Predictor:
    cls = registry.load(spec.predictor, spec.environment)
    with registry.blaming(spec.predictor):
        return cls.from_spec(spec)


def examples(spec: RunSpec, corpus: Corpus, split: str) -> list[Example]:
    """The split's views with their truth, and no ToM input."""
    games = corpus.part(split, spec.fold)
    return [Example(Inputs(spec.visible(g.view(p))), truth_of(g, p, spec.task)) for g in games for p in PLAYERS]


def fit(predictor: Predictor, training: Sequence[Example], validation: Sequence[Example]) -> None:
    """A ToM task gets only the views that have questions."""
    asked = ([e for e in part if e.view.questions or not predictor.task.is_tom] for part in (training, validation))
    with registry.blaming(predictor.spec.predictor):
        predictor.fit(*asked)


def predict(predictor: Predictor, batch: Sequence[Inputs]) -> list[Rows]:
    declared, task = predictor.spec.predictor, predictor.task
    asked = [item for item in batch if item.view.questions or not task.is_tom]
    with registry.blaming(declared):
        predictions = list(predictions_of(predictor, asked))
    if len(predictions) != len(asked):
        raise CpaError(f"{declared.name}.predict_batch gave {len(predictions)} predictions for {len(asked)} views.")
    rest, rows = iter(predictions), []
    for view in (item.view for item in batch):
        try:
            rows.append(
                as_rows(next(rest), view, task, predictor.environment) if view.questions or not task.is_tom else []
            )
        except ValueError as error:
            raise CpaError(f"On {view.game}, player {view.player}, the model {declared.name} {error}.") from None
    return rows


def choose_plans(predictor: Predictor, batch: Sequence[Inputs]) -> pd.DataFrame:
    """A row for each edge of each plan. It has none unless this is OMK, plans have a quality, and it chooses them."""
    declared, rows = predictor.spec.predictor, []
    chooses = predictor.task is Task.OMK and predictor.environment.has_plan_quality
    for item in batch if chooses else ():
        view = item.view
        with registry.blaming(declared):
            plan = with_tom_input_of(item, predictor, predictor.choose_plan)
        if plan is not None:
            try:
                edges = [row.edge for row in edge_rows(plan, view, Task.OMK, predictor.environment) if row.predicted]
                predictor.environment.check_plan(edges)
            except ValueError as error:
                raise CpaError(f"On {view.game}, player {view.player}, {declared.name}.choose_plan {error}.") from None
            rows += [(view.game, view.player, *edge) for edge in edges]
    return pd.DataFrame(rows, columns=["game", "player", "source", "target"])
