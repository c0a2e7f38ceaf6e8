"""Runs, inferences and controls as one kind of thing: something that has predicted edges on a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from cpa.analysis.controls import control_predictions, control_scores, controls_of
from cpa.analysis.results import Results
from cpa.analysis.scoring import split_f1
from cpa.corpus.corpus import Corpus
from cpa.corpus.splits import TRAINING, VALIDATION
from cpa.game.tasks import Task
from cpa.runs.jobs import Inference
from cpa.runs.spec import NO_TOM, RunSpec
from cpa.runs.store import SCORES, StoredJob
from cpa.runs.tables import rows_by_view


@dataclass(frozen=True)
class Predictor:
    id: str  # A run's or inference's id, or a control's name.
    label: str
    task: Task
    corpus: Corpus
    run: str | None = None  # The run that holds the weights; None for a control.
    spec: RunSpec | None = None

    def table(self) -> pd.DataFrame:
        return StoredJob(self.id).table() if self.run else control_predictions(self.id, self.task, self.corpus)

    def scores(self) -> pd.DataFrame:
        return StoredJob(self.id).table(SCORES) if self.run else control_scores(self.id, self.task, self.corpus)

    def rows(self, game: str, player: int) -> list[Any]:
        """One view's `EdgeRow`s, or its `AnswerRow`s."""
        table = self.table()
        return rows_by_view(table[table["game"] == game]).get((game, player), [])

    @property
    def fold(self) -> str | None:
        """The fold that says which games of the corpus are its test games, if any does."""
        return self.spec.fold if self.spec and self.id == self.run else None

    @property
    def has_threshold(self) -> bool:
        """The others decode whole recipes, so a threshold on single edges would misstate them."""
        return self.spec is not None and self.spec.model == "graph"


@lru_cache(maxsize=32)
def _own(results: Results, task: Task) -> tuple[list[Predictor], list[Predictor]]:
    corpus = results.corpus
    # Nobody could use an oracle or leaked labels, and a fold validates on other games, so those never come first.
    runs = sorted(
        (r for r in results.runs if r.spec.task is task),
        key=lambda r: (r.spec.is_oracle or r.spec.leaked_args, bool(r.spec.fold), -r.summary["validation_f1"]),
    )
    learned = [Predictor(r.entry.id, r.spec.label, task, corpus, r.entry.id, r.spec) for r in runs]
    if task.is_tom:
        return learned, []
    controls = [Predictor(name, f"{name} (control)", task, corpus) for name in controls_of(task)]
    return learned, sorted(controls, key=lambda control: -(split_f1(control.scores())["validation_f1"] or 0))


def predictors(results: Results, task: Task, finished: Sequence[StoredJob]) -> list[Predictor]:
    """The corpus's runs, best on validation first; then inferences on it; then the CPA controls."""
    learned, controls = _own(results, task)
    runs = {entry.id: entry for entry in finished}
    inferred = []
    for entry in finished:
        job = entry.job() if entry.id.startswith("predict") else None
        if isinstance(job, Inference) and job.corpus.digest == results.corpus.digest and job.run in runs:
            trained = runs[job.run].training()
            if trained.spec.task is task:
                label = f"{trained.spec.label} · trained on {trained.corpus.name} · on {job.game or 'the test split'}"
                inferred.append(Predictor(entry.id, label, task, results.corpus, job.run, trained.spec))
    return [*learned, *inferred, *controls]


def rival(offered: Sequence[Predictor], shown: Predictor) -> Predictor:
    """What to put beside `shown`: the first that tests on the same games, and for the same task is of another kind."""

    def kind(predictor: Predictor) -> str:
        return predictor.spec.model if predictor.spec else predictor.id

    others = [other for other in offered if other.task is not shown.task or kind(other) != kind(shown)]
    return next((other for other in others if other.fold == shown.fold), others[0])


def seen_games(run: str) -> dict[str, str]:
    """The games that a run was trained or validated on, by name, each with its split."""
    scores = StoredJob(run).table(SCORES)
    seen = scores[scores["split"].isin((TRAINING, VALIDATION))]
    return dict(zip(seen["game"].tolist(), seen["split"].tolist(), strict=True))


def inference_warnings(job: Inference, corpus: Corpus) -> list[str]:
    """What makes this inference's scores misleading."""
    trained = StoredJob(job.run).training()
    spec, run = trained.spec, f"run {job.run}"
    absent = {
        "move labels": "M" in spec.modalities and not corpus.has_moves,
        "video": "V" in spec.modalities and not corpus.has_video,
        "pop-up questions": (spec.task.is_tom or spec.tom != NO_TOM) and not corpus.has_questions,
    }
    found = [f"{corpus.name} has no {name}, which {run} was trained with." for name, gone in absent.items() if gone]
    if trained.corpus.source == corpus.source and trained.corpus.digest != corpus.digest:
        found.append(f"{corpus.name} has changed since {run} was trained.")
    games = {game.id for game in job.games(corpus, trained)}
    if seen := games & seen_games(job.run).keys():
        share = f"{len(seen)} of the {len(games)} games" if len(games) > 1 else "this game"
        found.append(f"Going by name, {run} was trained or validated on {share}.")
    return found
