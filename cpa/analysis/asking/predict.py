"""Inference in the foreground, with a run or a control."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import pandas as pd

from cpa.analysis.scores.controls import control_rows, lacks
from cpa.analysis.scores.sources import control_source
from cpa.analysis.studies.cost import inference_cost
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, counted, suggest
from cpa.core.game import Game, views_of
from cpa.core.splits import ALL, TEST
from cpa.core.tasks import Task
from cpa.devices.available import check_device
from cpa.predictors.interface.spec import NO_TOM
from cpa.predictors.predictions import predictions_table, with_truth
from cpa.predictors.shipped import control_names, is_control
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Inference
from cpa.runs.requests import requested
from cpa.runs.seen import seen_games
from cpa.runs.spec_parsing import task_in
from cpa.runs.store import SCORES, StoredJob, find_run
from cpa.runs.successor import why_cannot_predict
from cpa.runs.worker.execute import run_now


@dataclass(frozen=True, eq=False)
class Predicted:
    task: Task
    games: list[Game]
    table: pd.DataFrame  # With the truth.
    seen: Collection[str]  # The corpus's games that the predictor was trained or validated on.
    warnings: list[str]


def _seen_warning(who: str, games: Collection[Game], seen: Collection[str]) -> list[str]:
    count = sum(game.id in seen for game in games)
    if not count:
        return []
    if len(games) == 1:
        return [f"{who} was trained or validated on this game, so its score there is no test score."]
    return [
        f"{who} was trained or validated on {count} of the {counted(len(games), 'game')}. No test score counts those."
    ]


def inference_warnings(job: Inference, corpus: Corpus) -> list[str]:
    """What makes this inference's scores misleading."""
    entry = StoredJob(job.run)
    trained = entry.training()
    trained.require_environment_of(corpus)
    spec = trained.spec
    is_absent = {
        corpus.environment.modalities.get("M"): "M" in spec.modalities and not corpus.has_moves,
        "video": "V" in spec.modalities and not corpus.has_video,
        "pop-up questions": (spec.task.is_tom or spec.tom != NO_TOM) and not corpus.has_questions,
    }
    absent = [name for name in is_absent if is_absent[name]]
    warnings = [f"{corpus.name} has no {name}, which run {job.run} was trained with." for name in absent]
    if trained.corpus.source == corpus.source and not trained.corpus.matches(corpus):
        warnings.append(f"{corpus.name} has changed since run {job.run} was trained.")
    return warnings + _seen_warning(f"Run {job.run}", job.games(corpus, trained), seen_games(entry, trained, corpus))


def _with_control(name: str, task: Task, corpus: Corpus, games: list[Game]) -> Predicted:
    control = control_source(name, task, corpus)
    views = views_of(games)
    table = predictions_table(task, views, control_rows(name, task, corpus, views))
    warnings = _seen_warning(f"The control {name}", games, control.seen)
    if lacks(control.spec, corpus):
        moves = corpus.environment.modalities["M"]
        warnings.append(f"{name} reads {moves}, and {corpus.name} has none, so it hears nothing.")
    return Predicted(task, games, with_truth(table, task, games), control.seen, warnings)


def inference_to_use(job: Inference) -> Inference:
    """Users' code predicts anew. What is stored serves once that code is gone, and wherever predicting costs money."""
    trained = StoredJob(job.run).training()
    (inference,) = requested([job], reuse=trained.spec.predictor.costly or bool(why_cannot_predict(trained)))
    return inference


def _with_run(
    entry: StoredJob, job: Inference, corpus: Corpus, device: str, tell: Callable[[str], object]
) -> Predicted:
    trained = entry.training()
    task = trained.spec.task
    games = job.games(corpus, trained)
    wanted = {game.id for game in games if game.has_questions or not task.is_tom}
    # What the run has stored needs no model, so it also serves an import, or a run whose code is gone.
    is_stored = trained.corpus.matches(corpus) and wanted <= set(entry.table(SCORES)["game"])
    predictor = trained.spec.predictor
    if predictor.kind == "custom" and predictor.seeded and not predictor.costly:
        # Its random draws may depend on the views before, so all questions are answered from the one inference.
        inference = replace(job, game=None, split=ALL)
    else:
        inference = job
    if not is_stored:
        inference = inference_to_use(inference)
    if predictor.costly and not is_stored:
        tell(f"Cost: {inference_cost(inference, corpus)}.")
    table = (entry if is_stored else run_now(inference, device)).table_on(corpus)
    table = table[table["game"].isin(wanted)].reset_index(drop=True)
    seen = seen_games(entry, trained, corpus)
    return Predicted(task, games, with_truth(table, task, games), seen, inference_warnings(job, corpus))


def predict_now(
    name: str,
    corpus: Corpus,
    game: str | None = None,
    task: str | None = None,
    device: str = "auto",
    split: str = TEST,
    tell: Callable[[str], object] = lambda cost: None,
) -> Predicted:
    """On a split of the corpus, or on one game. `name` is a run's id or a control's name.

    `tell` is given the cost before a language model is called.
    """
    device = check_device(device)
    split = split.strip().lower()
    asked = task_in(corpus.environment, task) if task else None
    if is_control(name):
        if asked is None:
            raise CpaError(f"The control {name} needs a task. Add, say, --task omk.")
        predicted = _with_control(name, asked, corpus, corpus.chosen_games(game, split))
    else:
        entry = _finished_run(name, corpus, asked)
        predicted = _with_run(entry, Inference(CorpusRef.to(corpus), entry.id, game, split), corpus, device, tell)
    if game and split != TEST:
        return replace(predicted, warnings=[*predicted.warnings, "split has no effect here, since a game is named."])
    return predicted


def _finished_run(name: str, corpus: Corpus, asked: Task | None) -> StoredJob:
    try:
        entry = find_run(name)
    except CpaError as error:
        hint = suggest(name, control_names(corpus.environment.name))
        raise CpaError(f"{error} A control would do too. {hint}") from None
    entry.require_finished()
    trained_for = entry.training().spec.task
    if asked not in (None, trained_for):
        raise CpaError(f"Run {entry.id} was trained for {trained_for}, not {asked}. Leave out --task.")
    return entry


def cost_of_predicting(name: str, corpus: Corpus, game: str | None, split: str) -> str:
    """What `predict_now` would take, in words."""
    if is_control(name):
        return "a control answers at once"
    job = Inference(CorpusRef.to(corpus), _finished_run(name, corpus, None).id, game, split.strip().lower())
    return inference_cost(inference_to_use(job), corpus)
