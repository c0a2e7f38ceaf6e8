"""Inference in the foreground, with a run or a control."""

from dataclasses import dataclass

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, suggest
from cpa.core.game import Game, views_of
from cpa.core.splits import TEST
from cpa.core.tasks import Task
from cpa.devices.available import check_device
from cpa.evaluation.controls import control_rows, control_spec, lacks
from cpa.evaluation.sources import inference_warnings
from cpa.predictors.predictions import predictions_table, with_truth
from cpa.predictors.shipped import control_names, is_control
from cpa.runs.jobs import CorpusRef, Inference
from cpa.runs.spec_parsing import task_in
from cpa.runs.store import SCORES, find_run
from cpa.runs.worker.execute import run_now


@dataclass(frozen=True, eq=False)
class Predicted:
    task: Task
    games: list[Game]
    table: pd.DataFrame  # With the truth.
    warnings: list[str]


def predict_now(
    name: str, corpus: Corpus, game: str | None = None, task: str | None = None, device: str = "auto", split: str = TEST
) -> Predicted:
    """On a split of the corpus, or on one game. `name` is a run's id or a control's name."""
    environment, device, split = corpus.environment, check_device(device), split.strip().lower()
    asked = task_in(environment, task) if task else None
    if is_control(name):
        if asked is None:
            raise CpaError(f"The control {name} needs a task. Add, say, --task omk.")
        games, lacking = corpus.chosen_games(game, split), lacks(control_spec(name, asked, environment), corpus)
        table = predictions_table(asked, views_of(games), control_rows(name, asked, corpus, views_of(games)))
        moves = environment.modalities.get("M")
        warnings = [f"{name} reads {moves}, and {corpus.name} has none, so it hears nothing."] if lacking else []
        return Predicted(asked, games, with_truth(table, asked, games), warnings)
    try:
        entry = find_run(name)
    except CpaError as error:
        raise CpaError(f"{error} A control would do too. {suggest(name, control_names(environment.name))}") from None
    entry.require_finished()
    trained = entry.training()
    if asked not in (None, trained.spec.task):
        raise CpaError(f"Run {entry.id} was trained for {trained.spec.task}, not {asked}. Leave out --task.")
    job = Inference(CorpusRef.to(corpus), entry.id, game, split)
    games = job.games(corpus, trained)
    wanted = {own.id for own in games if own.has_questions or not trained.spec.task.is_tom}
    # What the run has stored needs no model, so it also serves an import, or a run whose code is gone.
    is_stored = trained.corpus.matches(corpus) and wanted <= set(entry.table(SCORES)["game"])
    table = (entry if is_stored else run_now(job, device)).table()
    table = table[table["game"].isin(wanted)].reset_index(drop=True)
    return Predicted(
        trained.spec.task, games, with_truth(table, trained.spec.task, games), inference_warnings(job, corpus)
    )
