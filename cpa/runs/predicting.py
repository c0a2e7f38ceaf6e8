"""Hands views to a predictor and takes its rows. All predictors are called through here."""

from collections.abc import Sequence

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError
from cpa.core.game import Game, views_of
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.predictors import registry
from cpa.predictors.checking import as_rows, check_direction, edge_rows
from cpa.predictors.interface.examples import Example, Inputs, is_asked, truth_of
from cpa.predictors.interface.parts import ChoosesPlans
from cpa.predictors.interface.predictor import (
    Predictor,
    from_spec,
    predictions_of,
    require_own_members,
    with_tom_input_of,
)
from cpa.predictors.predictions import Rows
from cpa.runs.spec import RunSpec

_PLAN_COLUMNS = ["game", "player", "source", "target"]


def build(spec: RunSpec) -> Predictor:
    cls = registry.plugin_of(spec.predictor, spec.environment).cls
    with registry.blaming(spec.predictor):
        return from_spec(cls, spec)


def examples_of(spec: RunSpec, games: Sequence[Game]) -> list[Example]:
    """The games' views with their truth, and no ToM input."""
    views = [(game, view) for game in games for view in views_of([game])]
    return [Example(Inputs(spec.visible(view)), truth_of(game, view.player, spec.task)) for game, view in views]


def examples(spec: RunSpec, corpus: Corpus, split: str) -> list[Example]:
    return examples_of(spec, corpus.part(split, spec.fold))


def fit(predictor: Predictor, training: Sequence[Example], validation: Sequence[Example]) -> None:
    training = [example for example in training if is_asked(example.view, predictor.task)]
    validation = [example for example in validation if is_asked(example.view, predictor.task)]
    with registry.blaming(predictor.spec.predictor):
        predictor.fit(training, validation)
    require_own_members(predictor)


def _environment(predictor: Predictor) -> Environment:
    """A model may use the name `environment` for something else."""
    return predictor.spec.fitted_in


def _breach(view: View, who: str, error: ValueError) -> CpaError:
    return CpaError(f"On {view.game}, player {view.player}, {who} {error}.")


def predict(predictor: Predictor, batch: Sequence[Inputs]) -> list[Rows]:
    declared = predictor.spec.predictor
    asked = [place for place, item in enumerate(batch) if is_asked(item.view, predictor.task)]
    with registry.blaming(declared):
        predictions = list(predictions_of(predictor, [batch[place] for place in asked]))
    if len(predictions) != len(asked):
        raise CpaError(f"{declared.name}.predict_batch gave {len(predictions)} predictions for {len(asked)} views.")
    environment = _environment(predictor)
    rows: list[Rows] = [[] for _ in batch]
    for place, prediction in zip(asked, predictions, strict=True):
        view = batch[place].view
        try:
            rows[place] = as_rows(prediction, view, predictor.task, environment)
        except ValueError as error:
            raise _breach(view, f"the model {declared.name}", error) from None
    return rows


def require_right_direction(predictor: Predictor, views: Sequence[View], rows: Sequence[Rows]) -> None:
    """It takes many views to tell."""
    try:
        check_direction(views, rows, predictor.task, _environment(predictor))
    except ValueError as error:
        raise CpaError(f"The model {predictor.spec.predictor.name} {error}.") from None


def choose_plans(predictor: Predictor, batch: Sequence[Inputs]) -> pd.DataFrame:
    """A row for each edge of each plan. It has none unless this is OMK, plans have a quality, and it chooses them."""
    declared = predictor.spec.predictor
    environment = _environment(predictor)
    rows = []
    if predictor.task is not Task.OMK or not environment.has_plan_quality or not isinstance(predictor, ChoosesPlans):
        return pd.DataFrame(columns=_PLAN_COLUMNS)
    for item in batch:
        with registry.blaming(declared):
            plan = with_tom_input_of(item, predictor, predictor.choose_plan)
        if plan is None:
            continue
        try:
            edges = [row.edge for row in edge_rows(plan, item.view, Task.OMK, environment) if row.predicted]
            environment.check_plan(edges)
        except ValueError as error:
            raise _breach(item.view, f"{declared.name}.choose_plan", error) from None
        rows += [(item.view.game, item.view.player, *edge) for edge in edges]
    return pd.DataFrame(rows, columns=_PLAN_COLUMNS)
