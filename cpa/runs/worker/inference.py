"""Runs stored predictors on views, with the ToM input that they were trained with."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from cpa.core.corpus import Corpus
from cpa.core.edits import Edit
from cpa.core.game import views_of
from cpa.core.splits import TRAINING, VALIDATION
from cpa.core.view import View
from cpa.files.workspace import folder, replacing
from cpa.predictors import registry
from cpa.predictors.interface.examples import Example, Inputs, truth_of
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.predictions import Rows
from cpa.runs import predicting
from cpa.runs.jobs import CorpusRef
from cpa.runs.oracle import labelled_inputs
from cpa.runs.spec import RunSpec
from cpa.runs.store import UNPACKED, WEIGHTS, StoredJob
from cpa.runs.worker.seeding import seed_everything


def save_arrays(arrays: Mapping[str, Any], path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(save({name: np.array(array, order="C") for name, array in arrays.items()}))


def untrained(spec: RunSpec, device: str) -> Predictor:
    registry.load(spec.predictor, spec.environment)  # First, since it may import a library that must be seeded.
    seed_everything(spec.seed)
    predictor = predicting.build(spec)
    predictor.use_device(device)
    seed_everything(spec.seed)  # Again, so that dropout does not depend on how many weights were drawn.
    return predictor


def fit(predictor: Predictor, spec: RunSpec, needs: Sequence[str], corpus: Corpus, device: str) -> list[Inputs]:
    """Fits it to the corpus's training games, and returns the inputs of all views."""
    inputs, splits = (
        gather_inputs(spec, needs, corpus, views_of(corpus.games), device, cache=True),
        corpus.splits_for(spec.fold),
    )
    training, validation = (
        [
            Example(item, truth_of(corpus.game(item.view.game), item.view.player, spec.task))
            for item in inputs
            if splits[item.view.game] == split
        ]
        for split in (TRAINING, VALIDATION)
    )
    seed_everything(spec.seed)  # Loading the ToM models drew random numbers.
    predicting.fit(predictor, training, validation)
    return inputs


def load_predictor(run: str, device: str) -> Predictor:
    entry = StoredJob(run)
    entry.require_finished()
    spec = entry.training().spec
    registry.load(spec.predictor, spec.environment)  # It refuses code that has changed, even if that is cached.
    return _load(entry.path, entry.completed(), device)


@lru_cache(maxsize=5)
def _load(path: Path, completed: int, device: str) -> Predictor:
    entry = StoredJob(path.name)
    job = entry.training()
    # A bundle must not make us fetch an encoder of its choosing.
    for host in (*job.spec.hosts, *(job.spec.other_encoders if (path / UNPACKED).exists() else ())):
        registry.require_named_host(host)
    predictor = untrained(job.spec, device)
    if entry.has(WEIGHTS):
        state = load(entry.file(WEIGHTS).read_bytes())
        with registry.blaming(job.spec.predictor):
            predictor.load_state(state)
    elif job.spec.predictor.trains:
        fit(predictor, job.spec, entry.needs(), job.corpus.load(), device)
    return predictor


def tom_features(run: str, views: Sequence[View], device: str) -> list[np.ndarray]:
    """A frozen ToM run's features, as float16. It is given views alone, so no answer can enter them."""
    predictor = load_predictor(run, device)
    with registry.blaming(predictor.spec.predictor):
        return [np.asarray(own, np.float16) for own in predictor.tom_features(views)]


def _cached_features(run: str, corpus: Corpus, views: Sequence[View], device: str) -> list[np.ndarray]:
    path = folder("cache", "features") / f"{run}-{CorpusRef.to(corpus).content}.safetensors"
    try:
        cached = load(path.read_bytes())
        return np.split(cached["features"], cached["lengths"].cumsum()[:-1])
    except (OSError, SafetensorError):
        features = tom_features(run, views, device)
        save_arrays({"features": np.concatenate(features), "lengths": [len(own) for own in features]}, path)
        return features


def gather_inputs(
    spec: RunSpec, needs: Sequence[str], corpus: Corpus, views: Sequence[View], device: str, *, cache: bool = False
) -> list[Inputs]:
    """Puts the run's ToM input beside what it sees of each view. `cache` is for all of `corpus`, unchanged."""
    views = [spec.visible(view) for view in views]
    if spec.is_oracle:
        return labelled_inputs(spec, corpus, views)
    features = {
        task: _cached_features(run, corpus, views, device) if cache else tom_features(run, views, device)
        for task, run in zip(spec.tom_tasks, needs, strict=True)
    }
    return [Inputs(view, {task: own[place] for task, own in features.items()}) for place, view in enumerate(views)]


def edited_inputs(run: str, corpus: Corpus, views: Sequence[View], edits: Sequence[Edit], device: str) -> list[Inputs]:
    """What a stored run is given for each view, changed by its edit."""
    entry = StoredJob(run)
    changed = [edit.apply(view) for view, edit in zip(views, edits, strict=True)]
    gathered = gather_inputs(entry.training().spec_on(corpus), entry.needs(), corpus, changed, device)
    return [
        Inputs(
            item.view,
            {task: value for task, value in item.features.items() if task not in edit.off},
            {task: value for task, value in item.labels.items() if task not in edit.off},
        )
        for item, edit in zip(gathered, edits, strict=True)
    ]


def predict_stored(run: str, corpus: Corpus, views: Sequence[View], edits: Sequence[Edit], device: str) -> list[Rows]:
    return predicting.predict(load_predictor(run, device), edited_inputs(run, corpus, views, edits, device))
