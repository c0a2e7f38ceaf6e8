"""The controls' predictions and scores. They are cheap, so they are computed when asked for, and never stored."""

from dataclasses import replace
from functools import lru_cache

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError, suggest
from cpa.core.game import Game, views_of
from cpa.core.splits import ALL, TRAINING, VALIDATION
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.predictions import Rows, predictions_table
from cpa.predictors.scoring import f1, score
from cpa.predictors.shipped import control_names, shipped
from cpa.runs import predicting
from cpa.runs.oracle import labelled_inputs
from cpa.runs.spec import RunSpec


def controls_of(task: Task, environment: Environment) -> tuple[str, ...]:
    """The first is the trivial one: accept every candidate, or give the majority answer."""
    names = control_names(environment.name) if task in environment.tasks else ()
    return tuple(name for name in names if task in shipped(name, environment.name).tasks)


def control_spec(name: str, task: Task, environment: Environment) -> RunSpec:
    offered = controls_of(task, environment)
    if name not in offered:
        raise CpaError(f"{name!r} is not a control for {task} in {environment.name} games. {suggest(name, offered)}")
    declared = shipped(name, environment.name)
    return RunSpec(
        task, declared, modalities=declared.modalities, environment=environment.name, vocabulary=environment.vocabulary
    )


def can_fit(task: Task, corpus: Corpus, fold: str | None = None) -> bool:
    """The ToM controls need answers in the training games."""
    return not task.is_tom or any(game.has_questions for game in corpus.part(TRAINING, fold))


@lru_cache(maxsize=128)
def _fitted(name: str, task: Task, corpus: Corpus, fold: str | None) -> Predictor:
    spec = replace(control_spec(name, task, corpus.environment), fold=fold)
    control = predicting.build(spec)
    if not can_fit(task, corpus, fold):
        raise CpaError(f"The {name} control needs pop-up questions in the training games. Choose another corpus.")
    if spec.predictor.trains:
        predicting.fit(control, predicting.examples(spec, corpus, TRAINING), [])
    return control


def control_rows(name: str, task: Task, corpus: Corpus, views: list[View], fold: str | None = None) -> list[Rows]:
    spec = control_spec(name, task, corpus.environment)
    visible = [spec.visible(view) for view in views]
    inputs = labelled_inputs(spec, corpus, visible) if spec.is_oracle else list(map(Inputs, visible))
    return predicting.predict(_fitted(name, task, corpus, fold), inputs)


@lru_cache(maxsize=64)
def control_plans(name: str, corpus: Corpus) -> pd.DataFrame:
    """The whole plans that it chooses, if it does."""
    spec = control_spec(name, Task.OMK, corpus.environment)
    views = [spec.visible(view) for view in views_of(corpus.games)]
    return predicting.choose_plans(_fitted(name, Task.OMK, corpus, None), list(map(Inputs, views)))


def _games(corpus: Corpus, split: str, fold: str | None) -> list[Game]:
    return list(corpus.games) if split == ALL else corpus.part(split, fold)


@lru_cache(maxsize=512)
def control_predictions(
    name: str, task: Task, corpus: Corpus, split: str = ALL, fold: str | None = None
) -> pd.DataFrame:
    views = views_of(_games(corpus, split, fold))
    return predictions_table(task, views, control_rows(name, task, corpus, views, fold))


@lru_cache(maxsize=512)
def control_scores(name: str, task: Task, corpus: Corpus, split: str = ALL, fold: str | None = None) -> pd.DataFrame:
    table = control_predictions(name, task, corpus, split, fold)
    return score(table, task, _games(corpus, split, fold), corpus.splits_for(fold))


@lru_cache(maxsize=512)
def trivial_validation_f1(task: Task, corpus: Corpus, fold: str | None) -> float:
    return f1(control_scores(controls_of(task, corpus.environment)[0], task, corpus, VALIDATION, fold)) or 0.0


def lacks(spec: RunSpec, corpus: Corpus) -> str:
    """What must be said beside a predictor that reads moves, on a corpus without any."""
    if "M" not in spec.modalities or corpus.has_moves:
        return ""
    return f" (needs {corpus.environment.modalities['M']}, which this corpus lacks)"
