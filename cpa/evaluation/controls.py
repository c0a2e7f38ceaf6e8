"""The controls' predictions and scores. They are cheap, so they are computed when asked for, and never stored."""

from dataclasses import replace
from functools import lru_cache

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, suggest
from cpa.core.game import Game, View, views_of
from cpa.core.splits import ALL, TRAINING, VALIDATION
from cpa.core.tasks import Task
from cpa.predictors import registry
from cpa.predictors.interface.predictor import Inputs, Predictor
from cpa.predictors.predictions import Rows, predictions_table
from cpa.runs import predicting
from cpa.runs.scoring import f1, score
from cpa.runs.spec import RunSpec


def controls_of(task: Task) -> tuple[str, ...]:
    """The first is the trivial one: accept every candidate, or give the majority answer."""
    return tuple(name for name in registry.CONTROLS if task in registry.shipped(name).tasks)


def control_spec(name: str, task: Task) -> RunSpec:
    if name not in controls_of(task):
        raise CpaError(f"{name!r} is not a control for {task}. {suggest(name, controls_of(task))}")
    return RunSpec(task, declared := registry.shipped(name), modalities=declared.modalities)


def can_fit(task: Task, corpus: Corpus, fold: str | None = None) -> bool:
    """The ToM controls need answers in the training games."""
    return not task.is_tom or any(game.has_questions for game in corpus.part(TRAINING, fold))


@lru_cache(maxsize=128)
def _fitted(name: str, task: Task, corpus: Corpus, fold: str | None) -> Predictor:
    control = predicting.build(spec := replace(control_spec(name, task), fold=fold))
    if not can_fit(task, corpus, fold):
        raise CpaError(f"The {name} control needs pop-up questions in the training games. Choose another corpus.")
    if spec.predictor.trains:
        predicting.fit(control, predicting.examples(spec, corpus, TRAINING), [])
    return control


def control_rows(name: str, task: Task, corpus: Corpus, views: list[View], fold: str | None = None) -> list[Rows]:
    control, spec = _fitted(name, task, corpus, fold), control_spec(name, task)
    return predicting.predict(control, [Inputs(predicting.visible(view, spec)) for view in views])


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
    return f1(control_scores(controls_of(task)[0], task, corpus, VALIDATION, fold)) or 0.0


def lacks(spec: RunSpec, corpus: Corpus) -> str:
    """What must be said beside a predictor that reads move labels, on a corpus without any."""
    return " (needs move labels, which this corpus lacks)" * ("M" in spec.modalities and not corpus.has_moves)
