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
from cpa.game.tasks import Task
from cpa.runs.jobs import Inference
from cpa.runs.spec import RunSpec
from cpa.runs.store import SCORES, Entry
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
        return Entry(self.id).table() if self.run else control_predictions(self.id, self.task, self.corpus)

    def scores(self) -> pd.DataFrame:
        return Entry(self.id).table(SCORES) if self.run else control_scores(self.id, self.task, self.corpus)

    def rows(self, game: str, player: int) -> list[Any]:
        """One view's `EdgeRow`s, or its `AnswerRow`s."""
        table = self.table()
        return rows_by_view(table[table["game"] == game]).get((game, player), [])

    @property
    def has_threshold(self) -> bool:
        """The others decode whole recipes, so a threshold on single edges would misstate them."""
        return self.spec is not None and self.spec.model == "graph"


@lru_cache(maxsize=32)
def _own(results: Results, task: Task) -> tuple[list[Predictor], list[Predictor]]:
    corpus = results.corpus
    # An oracle is not a model that anyone could use, so it never comes first.
    runs = sorted(
        (r for r in results.runs if r.spec.task is task), key=lambda r: (r.spec.is_oracle, -r.summary["validation_f1"])
    )
    learned = [Predictor(r.entry.id, r.spec.label, task, corpus, r.entry.id, r.spec) for r in runs]
    if task.is_tom:
        return learned, []
    controls = [Predictor(name, f"{name} (control)", task, corpus) for name in controls_of(task)]
    return learned, sorted(controls, key=lambda control: -(split_f1(control.scores())["validation_f1"] or 0))


def predictors(results: Results, task: Task, finished: Sequence[Entry]) -> list[Predictor]:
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
