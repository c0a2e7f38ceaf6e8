"""Inference in the foreground, with a run or a control."""

from dataclasses import dataclass

import pandas as pd

from cpa.analysis.controls import CONTROLS, control_predictions
from cpa.analysis.predictors import inference_warnings
from cpa.corpus.corpus import Corpus
from cpa.errors import CpaError, suggest
from cpa.game.game import Game
from cpa.game.tasks import Task
from cpa.runs.jobs import CorpusRef, Inference
from cpa.runs.spec import make_spec
from cpa.runs.store import find_run
from cpa.worker.execute import run_now
from cpa.worker.pool import check_device


@dataclass(frozen=True, eq=False)
class Predicted:
    task: Task
    games: list[Game]
    table: pd.DataFrame
    warnings: list[str]


def predict_now(
    name: str, corpus: Corpus, game: str | None = None, task: str | None = None, device: str = "auto"
) -> Predicted:
    """On the corpus's test split, or on one game. `name` is a run's id or a control's name."""
    device, asked = check_device(device), make_spec({"task": task}).task if task else None
    if name in CONTROLS:
        if asked is None:
            raise CpaError(f"The control {name} needs a task. Add, say, --task omk.")
        games, table = corpus.test_games(game), control_predictions(name, asked, corpus)
        return Predicted(asked, games, table[table["game"].isin([g.id for g in games])].reset_index(drop=True), [])
    try:
        entry = find_run(name)
    except CpaError as error:
        raise CpaError(f"{error} A control would do too. {suggest(name, CONTROLS)}") from None
    entry.require_finished()
    trained = entry.training()
    if asked not in (None, trained.spec.task):
        raise CpaError(f"Run {entry.id} was trained for {trained.spec.task}, not {asked}. Leave out --task.")
    job = Inference(CorpusRef.to(corpus), entry.id, game)
    games = job.games(corpus, trained)
    return Predicted(trained.spec.task, games, run_now(job, device).table(), inference_warnings(job, corpus))
