"""Runs stored models on views, with the ToM input that they were trained with."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from cpa.corpus.corpus import Corpus
from cpa.game.edits import Edit
from cpa.game.game import View
from cpa.learn.model import Inputs, Model, build_model
from cpa.learn.oracle import shuffled_labels, true_labels
from cpa.learn.training import in_batches
from cpa.runs.spec import RunSpec
from cpa.runs.store import WEIGHTS, StoredJob
from cpa.runs.tables import Rows
from cpa.workspace import folder, replacing


def save_tensors(tensors: dict[str, Tensor], path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(save({name: t.detach().cpu().contiguous().clone() for name, t in tensors.items()}))


def load_model(run: str, device: torch.device) -> Model:
    entry = StoredJob(run)
    path = entry.file(WEIGHTS)
    return _load(entry.training().spec, path, path.stat().st_mtime_ns, device)


@lru_cache(maxsize=5)
def _load(spec: RunSpec, path: Path, changed: int, device: torch.device) -> Model:
    model = build_model(spec)
    model.load_state_dict(load_file(path))
    return model.to(device).eval()


def predict_encoded(model: Model, encoded: Sequence[object], views: Sequence[View]) -> list[Rows]:
    return in_batches(model, encoded, [view.duration for view in views], lambda b: model.decode(b, model(b)))


def predict(model: Model, inputs: Sequence[Inputs]) -> list[Rows]:
    return predict_encoded(model, [model.encode(item) for item in inputs], [item.view for item in inputs])


def tom_features(run: str, views: Sequence[View], device: torch.device) -> list[Tensor]:
    """A frozen ToM run's features, as float16. It is given views alone, so no answer can enter them."""
    model = load_model(run, device)

    def work(batch: list[View]) -> list[Tensor]:
        return [own.half().cpu() for own in model.features([model.encode(Inputs(view)) for view in batch])]

    return in_batches(model, views, [view.duration for view in views], work)


def _cached_features(run: str, corpus: Corpus, views: Sequence[View], device: torch.device) -> list[Tensor]:
    path = folder("cache", "features") / f"{run}-{corpus.digest}.safetensors"
    try:
        cached = load_file(path)
        return list(cached["features"].split(cached["lengths"].tolist()))
    except (OSError, SafetensorError):
        features = tom_features(run, views, device)
        save_tensors({"features": torch.cat(features), "lengths": torch.tensor([len(f) for f in features])}, path)
        return features


def gather_inputs(
    spec: RunSpec,
    needs: Sequence[str],
    corpus: Corpus,
    views: Sequence[View],
    device: torch.device,
    *,
    cache: bool = False,
) -> list[Inputs]:
    """Puts the run's ToM input beside each view. `cache` is for all the views of `corpus`, unchanged."""
    if spec.is_oracle:
        answers = {
            task: true_labels(corpus, task)
            if spec.tom_input == "labels"
            else shuffled_labels(corpus, task, spec.seed, spec.fold)
            for task in spec.tom_tasks
        }
        # A view that was cut short has met only its first questions.
        return [
            Inputs(
                view, labels={task: own[view.game, view.player][: len(view.questions)] for task, own in answers.items()}
            )
            for view in views
        ]
    features = {
        task: _cached_features(run, corpus, views, device) if cache else tom_features(run, views, device)
        for task, run in zip(spec.tom_tasks, needs, strict=True)
    }
    return [Inputs(view, {task: own[place] for task, own in features.items()}) for place, view in enumerate(views)]


def predict_stored(
    run: str, corpus: Corpus, views: Sequence[View], edits: Sequence[Edit], device: torch.device
) -> list[Rows]:
    """A stored run's rows for each view, changed by its edit."""
    entry = StoredJob(run)
    changed = [edit.apply(view) for view, edit in zip(views, edits, strict=True)]
    inputs = [
        Inputs(
            item.view,
            {task: value for task, value in item.features.items() if task not in edit.off},
            {task: value for task, value in item.labels.items() if task not in edit.off},
        )
        for item, edit in zip(
            gather_inputs(entry.training().spec, entry.needs(), corpus, changed, device), edits, strict=True
        )
    ]
    return predict(load_model(run, device), inputs)
