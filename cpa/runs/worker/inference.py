"""Runs stored predictors on views, with the ToM input that they were trained with."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from cpa.core.corpus import Corpus
from cpa.core.edits import Edit
from cpa.core.errors import CpaError
from cpa.core.game import Game, views_of
from cpa.core.players import PLAYERS
from cpa.core.tasks import MINDCRAFT_TOM_TASKS
from cpa.core.view import View
from cpa.files.workspace import folder, replacing
from cpa.predictors import registry
from cpa.predictors.interface.examples import Example, Inputs, truth_of
from cpa.predictors.interface.explanation import Explanation
from cpa.predictors.interface.parts import Explains, OnDevice, load_state, needed_part, tom_features_of
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.predictions import AnswerRow, Rows
from cpa.predictors.seeding import borrowed_process, seed_everything
from cpa.runs import predicting
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.oracle import labelled_inputs, labelled_redraws
from cpa.runs.spec import CROSS_FIT_PARTS, RunSpec
from cpa.runs.store import UNPACKED, WEIGHTS, StoredJob
from cpa.runs.successor import why_cannot_predict


def save_arrays(arrays: Mapping[str, Any], path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(save({name: np.array(array, order="C") for name, array in arrays.items()}))


def untrained(spec: RunSpec, device: str) -> Predictor:
    registry.plugin_of(spec.predictor, spec.environment)  # First, since it may import a library that must be seeded.
    seed_everything(spec.seed)
    predictor = predicting.build(spec)
    if isinstance(predictor, OnDevice):
        predictor.use_device(device)
    seed_everything(spec.seed)  # Again, so that dropout does not depend on how many weights were drawn.
    return predictor


def all_inputs(spec: RunSpec, needs: Sequence[str], corpus: Corpus, device: str) -> list[Inputs]:
    return gather_inputs(spec, needs, corpus, views_of(corpus.games), device, cache=True)


def fit(predictor: Predictor, spec: RunSpec, needs: Sequence[str], corpus: Corpus, device: str) -> None:
    """For a run on `corpus`."""
    fitted_on = spec.fitting_corpus(corpus)
    inputs = {(item.view.game, item.view.player): item for item in all_inputs(spec, needs, fitted_on, device)}
    games_by_split = spec.fitting_games(fitted_on).values()
    parts = [
        [
            Example(inputs[game.id, player], truth_of(game, player, spec.task, spec.joint_tasks))
            for game in games
            for player in PLAYERS
        ]
        for games in games_by_split
    ]
    predictor._inputs_of_redrawn = partial(_inputs_of_redrawn, spec, needs, fitted_on, device)
    seed_everything(spec.seed)  # Loading the ToM models drew random numbers.
    predicting.fit(predictor, *parts)


def _inputs_of_redrawn(
    spec: RunSpec, needs: Sequence[str], corpus: Corpus, device: str, games: Sequence[Game]
) -> list[Inputs]:
    if spec.is_oracle:
        return labelled_redraws(spec, games)
    with borrowed_process(threads=1):  # Loading a ToM model must not change the random numbers of the one that trains.
        return gather_inputs(spec, needs, corpus, views_of(games), device)


def load_predictor(run: str, device: str) -> Predictor:
    """Kept for the next caller, who must not change it."""
    entry = StoredJob(run)
    entry.require_finished()
    return _kept(entry.path, entry.completed(), device)


@lru_cache(maxsize=len(MINDCRAFT_TOM_TASKS) * CROSS_FIT_PARTS + 2)
def _kept(path: Path, completed: int, device: str) -> Predictor:
    """`completed` is there to be part of the cache's key."""
    return restore(path.name, device)


def restore(run: str, device: str) -> Predictor:
    """A finished run's fitted predictor, made anew."""
    entry = StoredJob(run)
    entry.require_finished()
    job = entry.training()
    if reason := why_cannot_predict(job):
        raise CpaError(reason)
    hosts = job.spec.hosts
    if (entry.path / UNPACKED).exists():  # A bundle must not make us fetch an encoder of its choosing.
        hosts += job.spec.other_encoders
    for host in hosts:
        registry.require_named_host(host)
    predictor = untrained(job.spec, device)
    if entry.has(WEIGHTS):
        state = load(entry.file(WEIGHTS).read_bytes())
        with registry.blaming(job.spec.predictor):
            load_state(predictor, state)
    elif job.spec.predictor.trains:
        fit(predictor, job.spec, entry.needs(), job.corpus.load(), device)
    return predictor


def _as_array(features: Any) -> np.ndarray:
    """Single precision stands in for the types that NumPy lacks, such as bfloat16."""
    values = features.detach().float().cpu() if hasattr(features, "detach") else features
    array = np.asarray(values)
    return array if array.dtype == np.float16 else array.astype(np.float32)


def tom_features(run: str, views: Sequence[View], device: str) -> list[np.ndarray]:
    """A frozen ToM run's features. It is given views alone, so no answer can enter them."""
    predictor = load_predictor(run, device)
    declared = predictor.spec.predictor
    with registry.blaming(declared), np.errstate(over="ignore"):
        features = list(map(_as_array, tom_features_of(predictor, views)))
    if len(features) != len(views):
        raise CpaError(f"{declared.name}.tom_features gave {len(features)} arrays for {len(views)} views.")
    if not all(np.isfinite(of_view).all() for of_view in features):
        raise CpaError(f"{declared.name}.tom_features gave a value that is infinite or no number. Scale its features.")
    return features


def _cached_features(run: str, corpus: Corpus, views: Sequence[View], device: str) -> list[np.ndarray]:
    path = folder("cache", "features") / f"{run}-{CorpusRef.to(corpus).content}.safetensors"
    try:
        cached = load(path.read_bytes())
        return [cached[str(place)] for place in range(len(views))]
    except (OSError, KeyError, SafetensorError):
        features = tom_features(run, views, device)
        save_arrays({str(place): of_view for place, of_view in enumerate(features)}, path)
        return features


def _guesses(runs: Sequence[str], spec: RunSpec, views: Sequence[View], device: str) -> list[list[tuple[str, float]]]:
    """Each view's come from the one of these ToM runs that left its game's part out."""
    guesses: list[list[tuple[str, float]]] = [[] for _ in views]
    for part, run in enumerate(runs, 1):
        places = [place for place, view in enumerate(views) if spec.cross_fit_part(view.game) == part]
        if not places:
            continue
        rows = predicting.predict(load_predictor(run, device), [Inputs(views[place]) for place in places])
        for place, answers in zip(places, rows, strict=True):
            guesses[place] = [(row.predicted, row.probability) for row in answers if isinstance(row, AnswerRow)]
    return guesses


def gather_inputs(
    spec: RunSpec, needs: Sequence[str], corpus: Corpus, views: Sequence[View], device: str, *, cache: bool = False
) -> list[Inputs]:
    """Puts the run's ToM input beside what it sees of each view. `cache` is for all of `corpus`, unchanged."""
    views = [spec.visible(view) for view in views]
    if spec.is_oracle:
        return labelled_inputs(spec, corpus, views)
    if spec.joint_tasks:
        return list(map(Inputs, views))
    if spec.tom_input == "guesses":
        runs = (needs[first : first + CROSS_FIT_PARTS] for first in range(0, len(needs), CROSS_FIT_PARTS))
        guesses = {
            task: _guesses(of_task, spec, views, device) for task, of_task in zip(spec.tom_tasks, runs, strict=True)
        }
        return [
            Inputs(view, guesses={task: guesses[task][place] for task in guesses}) for place, view in enumerate(views)
        ]
    features = {
        task: _cached_features(run, corpus, views, device) if cache else tom_features(run, views, device)
        for task, run in zip(spec.tom_tasks, needs, strict=True)
    }
    return [Inputs(view, {task: features[task][place] for task in features}) for place, view in enumerate(views)]


def edited_inputs(run: str, corpus: Corpus, views: Sequence[View], edits: Sequence[Edit], device: str) -> list[Inputs]:
    """What a stored run is given for each view, changed by its edit."""
    entry = StoredJob(run)
    changed = [edit.apply(view) for view, edit in zip(views, edits, strict=True)]
    gathered = gather_inputs(entry.training().spec, entry.needs(), corpus, changed, device)
    return [item.without(edit.off) for item, edit in zip(gathered, edits, strict=True)]


def predict_stored(run: str, corpus: Corpus, views: Sequence[View], edits: Sequence[Edit], device: str) -> list[Rows]:
    return predicting.predict(load_predictor(run, device), edited_inputs(run, corpus, views, edits, device))


def explain_stored(run: str, corpus: Corpus, view: View, edit: Edit, device: str) -> dict[str, Any] | None:
    """As JSON, with what is true of the game marked."""
    predictor = load_predictor(run, device)
    (inputs,) = edited_inputs(run, corpus, [view], [edit], device)
    with registry.blaming(predictor.spec.predictor):
        explanation = needed_part(predictor, Explains, "is asked to explain").explain(inputs)
        return explanation.as_json(corpus.game(view.game)) if isinstance(explanation, Explanation) else None
