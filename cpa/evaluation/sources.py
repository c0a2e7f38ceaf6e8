"""Runs, inferences, imports and controls as one kind of thing: a source of predictions on a corpus."""

from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import Any

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.splits import TEST, TRAINING, VALIDATION
from cpa.core.tasks import Task
from cpa.evaluation.conditions import Run, condition_of, neutral
from cpa.evaluation.controls import (
    can_fit,
    control_predictions,
    control_rows,
    control_scores,
    control_spec,
    controls_of,
    lacks,
)
from cpa.evaluation.results import Results
from cpa.predictors import registry
from cpa.predictors.interface.spec import NO_TOM
from cpa.predictors.predictions import rows_by_view
from cpa.runs.jobs import Inference
from cpa.runs.scoring import f1
from cpa.runs.spec import RunSpec
from cpa.runs.store import SCORES, StoredJob

LEARNT_NOTHING = "It learnt nothing: on validation the kept epoch is no better than the trivial control."


@dataclass(frozen=True)
class Source:
    spec: RunSpec
    corpus: Corpus
    stored: Run | None = None  # None for a control.

    @staticmethod
    def of(run: Run) -> "Source":
        return Source(run.spec, run.corpus, run)

    @property
    def id(self) -> str:
        """A run's or inference's id, or a control's name."""
        return self.stored.entry.id if self.stored else self.spec.model

    @property
    def task(self) -> Task:
        return self.spec.task

    @property
    def inference(self) -> Inference | None:
        return job if self.stored and isinstance(job := self.stored.entry.job(), Inference) else None

    @property
    def run(self) -> str | None:
        """The run that holds the model."""
        return job.run if (job := self.inference) else self.id if self.stored else None

    @property
    def fold(self) -> str | None:
        """The fold that says which games of the corpus are its test games, if any does."""
        return self.stored.fold if self.stored else None

    @property
    def label(self) -> str:
        where = f" · on {job.game or f'{job.split} games'}" if (job := self.inference) else ""
        name = f"{self.stored.name}: " if self.stored and self.stored.name else ""
        return name + self.spec.label + where + " (control)" * (not self.stored) + lacks(self.spec, self.corpus)

    @property
    def learnt_nothing(self) -> bool:
        return bool(self.stored and condition_of((self.stored,)).learnt_nothing)

    def covers(self, game: str) -> bool:
        return (
            not self.stored
            or game in self.stored.covered
            or (self.task.is_tom and not self.corpus.game(game).has_questions)
        )

    def why_not_askable(self) -> str | None:
        """Why it cannot predict on changed or further views, if it cannot."""
        declared = self.spec.predictor
        if self.run and not StoredJob(self.run).status().finished:
            return "The run that made these predictions was deleted."
        return None if registry.is_available(declared) else registry.why_unavailable(declared)

    @property
    def runs_in_page(self) -> bool:
        """It is ours and needs no torch, so a page asks it directly."""
        return self.spec.predictor.is_shipped and not (self.spec.predictor.on_device or self.spec.text_encoder)

    def why_not_live(self) -> str | None:
        """Why a page may not ask it about changed views, unbidden."""
        costly = "Each change would be another call to the language model, so none is made."
        return costly if self.spec.predictor.costly else self.why_not_askable()

    def table(self) -> pd.DataFrame:
        return self.stored.entry.table() if self.stored else control_predictions(self.id, self.task, self.corpus)

    def scores(self) -> pd.DataFrame:
        """On every game that it covers."""
        return _stored_scores(self.stored) if self.stored else control_scores(self.id, self.task, self.corpus)

    def test_scores(self) -> pd.DataFrame:
        if not self.stored:
            return control_scores(self.id, self.task, self.corpus, TEST, None)
        return self.stored.test[self.stored.test["game"].isin(self.stored.covered)]

    def rows(self, game: str, player: int) -> list[Any]:
        """One view's `EdgeRow`s, or its `AnswerRow`s."""
        if not self.stored:
            return list(control_rows(self.id, self.task, self.corpus, [self.corpus.game(game).view(player)])[0])
        table = self.table()
        return rows_by_view(table[table["game"] == game]).get((game, player), [])


@lru_cache(maxsize=16)
def _stored_scores(run: Run) -> pd.DataFrame:
    return run.scores_on([game for game in run.corpus.games if game.id in run.covered])


@lru_cache(maxsize=32)
def sources(results: Results, task: Task) -> list[Source]:
    """The corpus's runs, then inferences on it, then the controls: each the best on validation first."""
    corpus = results.corpus

    validation: dict[tuple[RunSpec, bool], list[float]] = {}
    for run in results.runs:
        validation.setdefault((neutral(run.spec), bool(run.fold)), []).append(run.summary.get("validation_f1") or 0)

    def rank(run: Run) -> tuple[bool, bool, bool, float, float]:
        # Nobody could use an oracle, move labels know more than was said, and a fold validates on other games.
        unfair = run.spec.is_oracle or bool(run.spec.variants)
        usual = fmean(
            validation.get((neutral(run.spec), bool(run.fold)), [0])
        )  # One lucky seed does not put a model first.
        return unfair, "M" in run.spec.modalities, bool(run.fold), -usual, -(run.summary.get("validation_f1") or 0)

    def control_rank(control: Source) -> tuple[bool, bool, float]:
        validation_f1 = f1(control_scores(control.id, task, corpus, VALIDATION, None)) or 0
        return control.spec.is_oracle, control.spec.reads("M"), -validation_f1

    stored = [
        sorted((run for run in own if run.spec.task is task), key=rank) for own in (results.runs, results.inferences)
    ]
    names = controls_of(task, corpus.environment) if can_fit(task, corpus) else ()
    controls = [Source(control_spec(name, task, corpus.environment), corpus) for name in names]
    found = [*(Source.of(run) for own in stored for run in own), *sorted(controls, key=control_rank)]
    return sorted(found, key=lambda source: bool(lacks(source.spec, corpus)))


def rival(offered: list[Source], shown: Source) -> Source:
    """What to put beside `shown`: the first that tests on the same games, and for the same task is of another kind."""
    others = [
        other for other in offered if other.task is not shown.task or other.spec.predictor != shown.spec.predictor
    ]
    return next((other for other in others if other.fold == shown.fold), others[0])


def seen_games(run: str) -> dict[str, str]:
    """The games that a run was trained or validated on, by name, each with its split."""
    entry = StoredJob(run)
    if not entry.status().finished or not entry.training().spec.predictor.trains:
        return {}
    scores = entry.table(SCORES)
    seen = scores[scores["split"].isin((TRAINING, VALIDATION))]
    return dict(zip(seen["game"].tolist(), seen["split"].tolist(), strict=True))


def inference_warnings(job: Inference, corpus: Corpus) -> list[str]:
    """What makes this inference's scores misleading."""
    trained = StoredJob(job.run).training()
    trained.require_environment_of(corpus)
    spec, run = trained.spec, f"run {job.run}"
    absent = {
        corpus.environment.modalities.get("M"): "M" in spec.modalities and not corpus.has_moves,
        "video": "V" in spec.modalities and not corpus.has_video,
        "pop-up questions": (spec.task.is_tom or spec.tom != NO_TOM) and not corpus.has_questions,
    }
    found = [f"{corpus.name} has no {name}, which {run} was trained with." for name, gone in absent.items() if gone]
    if trained.corpus.source == corpus.source and not trained.corpus.matches(corpus):
        found.append(f"{corpus.name} has changed since {run} was trained.")
    games = {game.id for game in job.games(corpus, trained)}
    if seen := games & seen_games(job.run).keys():
        share = f"{len(seen)} of the {len(games)} games" if len(games) > 1 else "this game"
        found.append(f"Going by name, {run} was trained or validated on {share}.")
    return found
