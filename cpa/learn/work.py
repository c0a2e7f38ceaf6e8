"""Does each kind of job, and leaves its results in the job's folder."""

import gc
import json
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits
from torch_geometric import seed_everything

from cpa.analysis.probing import probe
from cpa.analysis.scoring import score, split_f1
from cpa.corpus.corpus import Corpus
from cpa.corpus.splits import TRAINING, VALIDATION
from cpa.game.edits import Edit
from cpa.game.game import View, views_of
from cpa.game.tasks import CPA_TASKS, TOM_TASKS, Task, target_answers, target_edges
from cpa.learn.inference import gather_inputs, load_model, predict_encoded, predict_stored, save_tensors
from cpa.learn.model import Inputs, Model, Truth, build_model
from cpa.learn.training import Example, fit, in_batches
from cpa.runs.jobs import Inference, Probing, Training, WhatIf
from cpa.runs.spec import RunSpec
from cpa.runs.stopping import check_stop
from cpa.runs.store import CURVE, LOG, PREDICTIONS, SCORES, WEIGHTS, StoredJob, spec_of
from cpa.runs.tables import predictions_table

Summary = dict[str, Any]


def work(entry: StoredJob, device: torch.device, threads: int) -> Summary:
    job = entry.job()
    spec = spec_of(job)
    # Small models gain nothing from threads, and with one their results are the same in every worker.
    torch.set_num_threads(threads if spec.size == "paper" else 1)
    corpus = job.corpus.load()
    match job:
        case Training():
            return _train(entry, spec, corpus, device)
        case Probing():
            return _probe(entry, spec, corpus, device)
        case Inference():
            return _infer(entry, job, spec, corpus, device)
        case WhatIf():
            views = [corpus.game(job.game).view(job.player)] * len(job.edits)
            rows = predict_stored(job.run, corpus, views, job.edits, device)
            edit = [place for place, own in enumerate(rows) for _ in own]
            entry.write_table(PREDICTIONS, predictions_table(spec.task, views, rows).assign(edit=edit))
            return {}


def seeded_model(spec: RunSpec, device: torch.device) -> Model:
    seed_everything(spec.seed)
    model = build_model(spec).to(device)
    seed_everything(spec.seed)  # Again, so that dropout does not depend on how many weights were drawn.
    return model


def examples(model: Model, corpus: Corpus, inputs: Sequence[Inputs]) -> list[Example]:
    found, task = [], model.task
    for item in inputs:
        check_stop()  # Encoding a view's chat for the first time can be slow.
        game, player = corpus.game(item.view.game), item.view.player
        missing = frozenset() if task.is_tom else target_edges(game, player, task)
        answers = target_answers(game, player, task) if task.is_tom else []
        found.append(Example(model.encode(item), Truth(game.plan.edges, missing, answers), game.duration))
    return found


def _train(entry: StoredJob, spec: RunSpec, corpus: Corpus, device: torch.device) -> Summary:
    views, splits = views_of(corpus.games), corpus.splits_for(spec.fold)
    inputs = gather_inputs(spec, entry.needs(), corpus, views, device, cache=True)
    model = seeded_model(spec, device)
    prepared = examples(model, corpus, inputs)
    scored = [(e, view) for e, view in zip(prepared, views, strict=True) if view.questions or not spec.task.is_tom]
    training, validation = ([e for e, view in scored if splits[view.game] == split] for split in (TRAINING, VALIDATION))
    parameters = sum(parameter.numel() for parameter in model.parameters())
    entry.append(LOG, f"{parameters:,} parameters; {len(training)} training and {len(validation)} validation views")

    def on_epoch(row: dict[str, float]) -> None:
        entry.append(CURVE, json.dumps(row))
        entry.append(LOG, "epoch {epoch}: loss {loss:.4f}, validation F1 {validation_f1:.1f}".format(**row))

    began = time.perf_counter()
    gc.freeze()  # Or each full collection walks the whole prepared corpus, and large corpora slow down.
    try:
        best_epoch = fit(model, training, validation, on_epoch)
    finally:
        gc.unfreeze()
    fitting = time.perf_counter() - began
    table = predictions_table(spec.task, views, predict_encoded(model, [e.encoded for e in prepared], views))
    scores = score(table, spec.task, corpus.games, splits)
    save_tensors(model.state_dict(), entry.path / WEIGHTS)
    entry.write_table(PREDICTIONS, table)
    entry.write_table(SCORES, scores)
    return split_f1(scores) | {"best_epoch": best_epoch, "parameters": parameters, "fit_seconds": fitting}


def _infer(entry: StoredJob, job: Inference, spec: RunSpec, corpus: Corpus, device: torch.device) -> Summary:
    trained = StoredJob(job.run).training()
    games = job.games(corpus, trained)
    views = views_of(games)
    table = predictions_table(spec.task, views, predict_stored(job.run, corpus, views, [Edit()] * len(views), device))
    scores = score(table, spec.task, games, corpus.splits_for(job.fold(trained)))
    entry.write_table(PREDICTIONS, table)
    entry.write_table(SCORES, scores)
    return split_f1(scores)


def _question_states(model: Model, views: Sequence[View], task: Task) -> np.ndarray:
    def states(batch: list[View]) -> Sequence[torch.Tensor]:
        return model.probe_states([Inputs(view) for view in batch], task).cpu().split([len(v.questions) for v in batch])

    return torch.cat(in_batches(model, views, [view.duration for view in views], states)).numpy()


def _probe(entry: StoredJob, spec: RunSpec, corpus: Corpus, device: torch.device) -> Summary:
    runs, views = dict(zip(Task, entry.needs(), strict=True)), views_of(corpus.games)
    tables = []
    for task in TOM_TASKS:
        models = {"ToM model": load_model(runs[task], device)}
        models |= {f"{other.label} model": load_model(runs[other], device) for other in CPA_TASKS}
        models["untrained model"] = seeded_model(spec.for_task(task), device)
        states = {name: _question_states(model, views, task) for name, model in models.items()}
        with threadpool_limits(1):
            tables.append(probe(states, task, corpus, spec.fold, spec.seed))
    entry.write_table(PREDICTIONS, pd.concat(tables, ignore_index=True))
    return {}
