"""Does each kind of job, and leaves its results in the job's folder."""

import json
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from cpa.core.corpus import Corpus
from cpa.core.edits import Edit
from cpa.core.game import Game, views_of
from cpa.core.splits import TEST, VALIDATION
from cpa.core.tasks import CPA_TASKS
from cpa.devices.machine import cores
from cpa.files.frame_cache import decode_all
from cpa.files.workspace import write_json
from cpa.predictors import registry
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.interface.stopping import check_stop
from cpa.predictors.predictions import predictions_table
from cpa.runs import predicting
from cpa.runs.jobs import Inference, Probing, Training, WhatIf
from cpa.runs.probing import probe
from cpa.runs.scoring import plan_qualities, score, split_f1
from cpa.runs.spec import RunSpec
from cpa.runs.store import CURVE, EXPLANATIONS, LOG, PLANS, PREDICTIONS, SCORES, WEIGHTS, StoredJob, spec_of
from cpa.runs.worker import inference
from cpa.runs.worker.seeding import borrowed_process

Summary = dict[str, Any]
_COUNTS = ("replies", "unreadable_replies", "approximate_views")


def work(entry: StoredJob, device: str, threads: int) -> Summary:
    job = entry.job()
    spec, corpus = spec_of(job), job.corpus.load()
    registry.load(
        spec.predictor, spec.environment
    )  # Now, so that torch is there to be restored if the model imports it.
    if "V" in spec.modalities and not isinstance(job, WhatIf):
        _prepare_videos(
            entry,
            spec,
            job.games(corpus, StoredJob(job.run).training()) if isinstance(job, Inference) else corpus.games,
        )
    # Small models gain nothing from threads, and with one their results are the same in every worker.
    threads = threads if spec.size == "paper" or spec.predictor.costly else 1
    with borrowed_process(threads), threadpool_limits(threads, "blas"):
        match job:
            case Training():
                return _train(entry, job.spec_on(corpus), corpus, device)
            case Probing():
                return _probe(entry, spec, corpus, device)
            case Inference():
                return _infer(entry, job, corpus, device)
            case WhatIf():
                views = [corpus.game(job.game).view(job.player)] * len(job.edits)
                rows = inference.predict_stored(job.run, corpus, views, job.edits, device)
                edit = [place for place, own in enumerate(rows) for _ in own]
                entry.write_table(PREDICTIONS, predictions_table(spec.task, views, rows).assign(edit=edit))
                return {}


def _prepare_videos(entry: StoredJob, spec: RunSpec, games: Sequence[Game]) -> None:
    """On all cores, since the caches serve every later run."""

    def report(verb: str, done: int, total: int) -> None:
        entry.append(LOG, f"{verb} {done} of {total} videos.")
        check_stop()

    videos = [view.video for view in views_of(games) if view.video]
    decode_all(videos, cores(), partial(report, "Decoded"))
    if spec.predictor.is_shipped and (name := spec.resolved_options.get("image_encoder")):
        from cpa.predictors.neural.images import image_encoder

        with borrowed_process(1):
            image_encoder(name).encode_all(videos, cores(), partial(report, "Encoded"))


def _store(entry: StoredJob, predictor: Predictor, inputs: list[Inputs], corpus: Corpus, fold: str | None) -> Summary:
    """Predicts on these inputs, and stores the predictions with their scores."""
    views, task = [item.view for item in inputs], predictor.task
    for count in _COUNTS:  # A predictor that is kept loaded has counted other views before.
        predictor.summary.pop(count, None)
    table = predictions_table(task, views, predicting.predict(predictor, inputs))
    games = [corpus.game(game) for game in dict.fromkeys(view.game for view in views)]
    scores = score(table, task, games, corpus.splits_for(fold))
    entry.write_table(PREDICTIONS, table)
    entry.write_table(SCORES, scores)
    if predictor.spec.predictor.costly:  # It cannot be asked again for nothing.
        write_json(
            entry.path / EXPLANATIONS, {f"{i.view.game}/{i.view.player}": predictor.transcript(i) for i in inputs}
        )
    summary = dict(predictor.summary) | split_f1(scores)
    plans = predicting.choose_plans(predictor, inputs)
    if not plans.empty:
        entry.write_table(PLANS, plans)
        qualities = plan_qualities(plans, corpus.part(TEST, fold))["quality"]
        if not qualities.empty:
            summary["test_plan_quality"] = float(qualities.mean())
    return summary


def _train(entry: StoredJob, spec: RunSpec, corpus: Corpus, device: str) -> Summary:
    def report(row: dict[str, float]) -> None:
        if "epoch" in row:
            entry.append(CURVE, json.dumps(row, default=float))
        entry.append(LOG, ", ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in row.items()))

    predictor = inference.untrained(spec, device)
    predictor.report, began = report, time.perf_counter()
    inputs = inference.fit(predictor, spec, entry.needs(), corpus, device)
    fitting = time.perf_counter() - began
    with registry.blaming(spec.predictor):
        if (state := predictor.state()) is not None:
            inference.save_arrays(state, entry.path / WEIGHTS)
    if spec.predictor.costly:
        inputs = [item for item in inputs if corpus.splits_for(spec.fold)[item.view.game] in (VALIDATION, TEST)]
    usual = {"best_epoch": None, "parameters": None, "fit_seconds": fitting}
    return usual | _store(entry, predictor, inputs, corpus, spec.fold)


def _infer(entry: StoredJob, job: Inference, corpus: Corpus, device: str) -> Summary:
    trained = StoredJob(job.run).training()
    views = views_of(job.games(corpus, trained))
    inputs = inference.edited_inputs(job.run, corpus, views, [Edit()] * len(views), device)
    return _store(entry, inference.load_predictor(job.run, device), inputs, corpus, job.fold(trained))


def _probe(entry: StoredJob, spec: RunSpec, corpus: Corpus, device: str) -> Summary:
    runs = dict(zip(corpus.environment.tasks, entry.needs(), strict=True))
    views, tables = [spec.visible(view) for view in views_of(corpus.games)], []
    for task in corpus.environment.tom_tasks:
        models = {"ToM model": inference.load_predictor(runs[task], device)}
        models |= {f"{other.label} model": inference.load_predictor(runs[other], device) for other in CPA_TASKS}
        models["untrained model"] = inference.untrained(spec.for_task(task), device)
        with registry.blaming(spec.predictor):
            states = {name: model.probe(views, task) for name, model in models.items()}
        with threadpool_limits(1):
            tables.append(probe(states, task, corpus, spec.fold, spec.seed))
    entry.write_table(PREDICTIONS, pd.concat(tables, ignore_index=True))
    return {}
