"""Does each kind of job, and leaves its results in the job's folder."""

import json
import shutil
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from cpa.core.corpus import Corpus
from cpa.core.edits import Edit
from cpa.core.errors import CpaError
from cpa.core.game import Game, views_of
from cpa.core.metrics import mean_score
from cpa.core.splits import TEST, VALIDATION
from cpa.core.stopping import check_stop, stoppable
from cpa.core.tasks import CPA_TASKS, Task
from cpa.devices.machine import cores
from cpa.files.frame_cache import decode_all
from cpa.files.workspace import write_json
from cpa.inside.diagnostic import probe
from cpa.predictors import registry
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.parts import Transcribes, probe_states_of, state_of
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.predictions import predictions_table
from cpa.predictors.prompted.replies import keeping_replies
from cpa.predictors.scoring import f1, plan_qualities, score, split_f1
from cpa.predictors.seeding import borrowed_process, seed_everything
from cpa.runs import predicting
from cpa.runs.jobs import Inference, Inspection, ModelJob, Probing, Training, WhatIf
from cpa.runs.provenance import keep_source, keep_versions
from cpa.runs.seen import record_seen, seen_games, splits_of_run
from cpa.runs.spec import RunSpec
from cpa.runs.store import (
    CURVE,
    EXPLANATIONS,
    LOG,
    PLANS,
    PREDICTIONS,
    REPLIES,
    SCORES,
    SEEN_GAMES,
    STOP,
    WEIGHTS,
    StoredJob,
    spec_of,
)
from cpa.runs.successor import why_cannot_predict
from cpa.runs.worker import inference, inspecting

Summary = dict[str, Any]
_COUNTS = ("replies", "unreadable_replies", "approximate_views")


def work(job_id: str, asked_device: str, slot: int, threads: int) -> Summary:
    """With users' code, this is called in a fresh process."""
    entry = StoredJob(job_id)
    job = entry.model_job()
    spec = spec_of(job)
    device = _device_for(entry, spec, asked_device, slot)
    began = time.perf_counter()
    cpu_began = time.process_time()
    entry.append(LOG, f"{job.name.label}, on {job.corpus.name}, with {device}")
    with stoppable(entry.path / STOP), keeping_replies(entry.path / REPLIES, _language_model_of(job)):
        summary = _work(entry, device, threads)
    keep_versions(entry, spec.encoders)
    times = {"seconds": time.perf_counter() - began, "cpu_seconds": time.process_time() - cpu_began}
    return summary | times | {"device": device}


def _language_model_of(job: ModelJob) -> str:
    """The one that must answer, since the run that predicts anew had it."""
    if not isinstance(job, Inference | Inspection):
        return ""
    return str(StoredJob(job.run).status().summary.get("language_model", ""))


def _device_for(entry: StoredJob, spec: RunSpec, asked: str, slot: int) -> str:
    if not spec.predictor.on_device:
        return "cpu"
    from cpa.devices.cards import choose_device

    return str(choose_device(asked, slot, partial(entry.append, LOG)))


def _work(entry: StoredJob, device: str, threads: int) -> Summary:
    job = entry.model_job()
    spec = spec_of(job)
    corpus = job.corpus.load()
    trained = Training(job.corpus, spec) if isinstance(job, Training | Probing) else StoredJob(job.run).training()
    if reason := why_cannot_predict(trained, corpus):
        raise CpaError(reason)
    with registry.working(spec.predictor, spec.environment) as cls:
        keep_source(entry, [cls], spec.environment)
        if "V" in spec.modalities and not isinstance(job, WhatIf):
            games = job.games(corpus, trained) if isinstance(job, Inference) else corpus.games
            _prepare_videos(entry, spec, games)
        # Small models gain nothing from threads, and with one their results are the same in every worker.
        if spec.size != "paper" and not spec.predictor.costly:
            threads = 1
        with borrowed_process(threads), threadpool_limits(threads, "blas"):
            match job:
                case Training():
                    return _train(entry, spec, corpus, device)
                case Probing():
                    return _probe(entry, spec, corpus, device)
                case Inspection():
                    return inspecting.inspect(entry, job, corpus, device)
                case Inference():
                    return _infer(entry, job, corpus, device)
                case WhatIf():
                    return _what_if(entry, job, corpus, device)


def _prepare_videos(entry: StoredJob, spec: RunSpec, games: Sequence[Game]) -> None:
    """On all cores, since the caches serve every later run."""

    def report(verb: str, done: int, total: int) -> None:
        entry.append(LOG, f"{verb} {done} of {total} videos.")
        check_stop()

    videos = [view.video for view in views_of(games) if view.video]
    decode_all(videos, cores(), partial(report, "Decoded"))
    option = spec.predictor.option("image_encoder")
    name = spec.resolved_options.get("image_encoder")
    if name and option and option.schema.get("modality") == "V":
        from cpa.predictors.neural.images import image_encoder

        with borrowed_process(1):
            image_encoder(name).encode_all(videos, cores(), partial(report, "Encoded"))


def _model_summary(predictor: Predictor) -> Summary:
    with registry.blaming(predictor.spec.predictor):
        summary: Summary = json.loads(json.dumps(predictor.summary, default=float))
    for name in ("best_epoch", "parameters", *_COUNTS):
        if not isinstance(summary.get(name), int | float | None):
            raise CpaError(
                f"{predictor.spec.predictor.name} set summary[{name!r}], which we read as a number. Rename it."
            )
    return summary


def _store(
    entry: StoredJob, predictor: Predictor, inputs: list[Inputs], corpus: Corpus, splits: Mapping[str, str]
) -> Summary:
    """Predicts on these inputs, and stores the predictions with their scores."""
    views = [item.view for item in inputs]
    for count in _COUNTS:  # A predictor that is kept loaded has counted other views before.
        predictor.summary.pop(count, None)
    rows = predicting.predict(predictor, inputs)
    if isinstance(entry.job(), Training):
        predicting.require_right_direction(predictor, views, rows)
    table = predictions_table(predictor.task, views, rows)
    games = [corpus.game(game) for game in dict.fromkeys(view.game for view in views)]
    scores = score(table, predictor.task, games, splits)
    entry.write_table(PREDICTIONS, table)
    entry.write_table(SCORES, scores)
    if predictor.spec.predictor.costly and isinstance(predictor, Transcribes):  # It cannot be asked again for nothing.
        with registry.blaming(predictor.spec.predictor):
            transcripts = {f"{item.view.game}/{item.view.player}": predictor.transcript(item) for item in inputs}
        write_json(entry.path / EXPLANATIONS, transcripts)
    summary = _model_summary(predictor) | split_f1(scores)
    plans = predicting.choose_plans(predictor, inputs)
    if not plans.empty:
        entry.write_table(PLANS, plans)
        qualities = plan_qualities(plans, [game for game in games if splits[game.id] == TEST])["quality"]
        if not qualities.empty:
            summary["test_plan_quality"] = mean_score(qualities)
    return summary


def _report(entry: StoredJob, row: dict[str, float]) -> None:
    if "epoch" in row:
        entry.append(CURVE, json.dumps(row, default=float))
    entry.append(LOG, ", ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in row.items()))


def _train(entry: StoredJob, spec: RunSpec, corpus: Corpus, device: str) -> Summary:
    if spec.is_fitted:
        fitted_on = spec.fitting_corpus(corpus)
        record_seen(entry, fitted_on, spec.fitting_games(fitted_on))
    splits = splits_of_run(corpus, spec.fold, seen_games(entry, entry.training(), corpus))
    predictor = inference.untrained(spec, device)
    predictor.report = partial(_report, entry)
    began = time.perf_counter()
    inputs = inference.all_inputs(spec, entry.needs(), corpus, device)
    inference.fit(predictor, spec, entry.needs(), corpus, device)
    fit_seconds = time.perf_counter() - began
    with registry.blaming(spec.predictor):
        state = state_of(predictor)
        if state is not None:
            inference.save_arrays(state, entry.path / WEIGHTS)
    if spec.predictor.costly:
        inputs = [item for item in inputs if corpus.splits_for(spec.fold)[item.view.game] in (VALIDATION, TEST)]
    summary: Summary = {"best_epoch": None, "parameters": None, "fit_seconds": fit_seconds}
    summary |= _store(entry, predictor, inputs, corpus, splits)
    if spec.train_corpus:
        summary |= _f1_where_fitted(entry, spec, predictor, spec.fitting_corpus(corpus), device)
    return summary


def _f1_where_fitted(entry: StoredJob, spec: RunSpec, predictor: Predictor, fitted_on: Corpus, device: str) -> Summary:
    """On the other corpus's training and validation games, so that no setting is chosen on the corpus that tests it."""
    inputs = inference.all_inputs(spec, entry.needs(), fitted_on, device)
    summary: Summary = {"training_f1": None}
    for split, games in spec.fitting_games(fitted_on).items():
        if split == VALIDATION or not spec.predictor.costly:
            splits = {game.id: split for game in games}
            batch = [item for item in inputs if item.view.game in splits]
            table = predictions_table(spec.task, [item.view for item in batch], predicting.predict(predictor, batch))
            summary[f"{split}_f1"] = f1(score(table, spec.task, games, splits))
    return summary


def _infer(entry: StoredJob, job: Inference, corpus: Corpus, device: str) -> Summary:
    run = StoredJob(job.run)
    trained = run.training()
    views = views_of(job.games(corpus, trained))
    inputs = inference.edited_inputs(job.run, corpus, views, [Edit()] * len(views), device)
    if run.has(SEEN_GAMES):  # Its own copy outlives the run.
        shutil.copy(run.file(SEEN_GAMES), entry.path / SEEN_GAMES)
    seen = seen_games(entry, trained, corpus)
    splits = splits_of_run(corpus, job.fold(trained), seen)
    predictor = inference.load_predictor(job.run, device)
    seed_everything(trained.spec.seed)  # A model may draw random numbers as it predicts.
    summary = _store(entry, predictor, inputs, corpus, splits)
    return summary | {"seen_games": len({view.game for view in views} & seen.keys())}


def _what_if(entry: StoredJob, job: WhatIf, corpus: Corpus, device: str) -> Summary:
    view = corpus.game(job.game).view(job.player)
    views = [view] * len(job.edits)
    if job.at_site:
        rows = inspecting.what_if_at_site(job, corpus, device)
    else:
        rows = inference.predict_stored(job.run, corpus, views, job.edits, device)
    edit_of_row = [place for place, edit_rows in enumerate(rows) for _ in edit_rows]
    # The rows are edges, also where a probe reads them from a ToM network.
    entry.write_table(PREDICTIONS, predictions_table(Task.OMK, views, rows).assign(edit=edit_of_row))
    if job.explains:
        explanations = [inference.explain_stored(job.run, corpus, view, edit, device) for edit in job.edits]
        write_json(entry.path / EXPLANATIONS, explanations)
    return {}


def _probe(entry: StoredJob, spec: RunSpec, corpus: Corpus, device: str) -> Summary:
    runs = dict(zip(corpus.environment.tasks, entry.needs(), strict=True))
    views = views_of(corpus.games)
    tables = []
    for task in corpus.environment.tom_tasks:
        models = {"ToM model": inference.load_predictor(runs[task], device)}
        models |= {f"{other.label} model": inference.load_predictor(runs[other], device) for other in CPA_TASKS}
        models["untrained model"] = inference.untrained(spec.for_task(task), device)
        with registry.blaming(spec.predictor):
            states = {name: probe_states_of(model, views, task) for name, model in models.items()}
        with threadpool_limits(1):
            tables.append(probe(states, task, corpus, spec.fold, spec.seed))
    entry.write_table(PREDICTIONS, pd.concat(tables, ignore_index=True))
    return {}
