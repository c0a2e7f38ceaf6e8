"""The Python API, for notebooks. `cpa` exports it."""

import os
import warnings
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.tasks import Task
from cpa.devices.available import check_device
from cpa.environments.sources import load_corpus
from cpa.evaluation import scoreboard
from cpa.evaluation.contenders import find_pair
from cpa.evaluation.pairing import Pair
from cpa.evaluation.results import Setup, load_results
from cpa.evaluation.verdict import MARGIN
from cpa.experiments.predict import predict_now
from cpa.predictors.predictions import with_end_names
from cpa.report.cells import as_text
from cpa.report.exhibit import Exhibit
from cpa.report.exhibits import all_exhibits
from cpa.report.export import standalone
from cpa.report.tables import run_scores
from cpa.runs import bundle
from cpa.runs.importing import storing as importing
from cpa.runs.jobs import training
from cpa.runs.spec import FIELDS
from cpa.runs.spec_parsing import make_spec
from cpa.runs.store import finished_jobs
from cpa.runs.worker import contract
from cpa.runs.worker.execute import run_now

Source = Corpus | str | os.PathLike[str]


def _expect(kind: Any, what: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, kind):
            raise CpaError(f"{name} is {value!r:.80}. It must be {what}.")


def _opened(corpus: Source) -> Corpus:
    if isinstance(corpus, Corpus):
        return corpus
    loaded = load_corpus(corpus)
    for problem in (*loaded.skipped, *loaded.warnings):
        warnings.warn(problem, stacklevel=3)
    return loaded


def train(corpus: Source = "simulated", *, task: str, device: str = "auto", **spec: Any) -> str:
    """Trains one run in this process, unless it is finished already, and returns its id.

    `spec` takes the other fields of a run, such as `model="grounded"` or `options={"rate": 0.01}`.
    """
    _expect(str, "text", device=device)
    opened = _opened(corpus)
    job = training(make_spec({"task": task, **spec}, opened), opened)
    return run_now(job, check_device(device)).id


def predict(
    run: str,
    corpus: Source = "simulated",
    *,
    game: str | int | None = None,
    task: str | None = None,
    device: str = "auto",
    split: str = "test",
) -> pd.DataFrame:
    """A run's predictions and the truth, on a split or on one game. `run` may be a control's name, with `task`."""
    _expect(str, "text", run=run, device=device, split=split)
    _expect(str | Integral | None, "one name, or None", game=game)  # pandas reads an id of digits as a number.
    _expect(str | None, "one name, or None", task=task)
    opened = _opened(corpus)
    predicted = predict_now(run, opened, None if game is None else str(game), task, device, split)
    for warning in predicted.warnings:
        warnings.warn(warning, stacklevel=2)
    return with_end_names(predicted.table, opened.environment)


def scores(corpus: Source = "simulated") -> pd.DataFrame:
    """A row for each finished run on the corpus, with its spec and its F1 on each split."""
    return run_scores(load_results(_opened(corpus)))


def score_table(corpus: Source = "simulated") -> pd.DataFrame:
    """Numbers: a row for each set-up, task and predictor, over its seeds and folds, with controls and intervals."""
    return scoreboard.score_table(load_results(_opened(corpus)))


def import_predictions(
    predictions: pd.DataFrame | str | os.PathLike[str],
    corpus: Source = "simulated",
    *,
    task: str,
    name: str,
    seed: int | None = None,
    fold: str | None = None,
) -> str:
    """Stores predictions that were made elsewhere, from a file or a data frame, and returns their run's id."""
    _expect(pd.DataFrame | str | os.PathLike, "a path or a data frame", predictions=predictions)
    _expect(str, "text", name=name)
    source = predictions if isinstance(predictions, pd.DataFrame) else Path(predictions)
    entry, amiss = importing.import_predictions(source, _opened(corpus), task, name, seed, fold)
    for warning in amiss:
        warnings.warn(warning, stacklevel=2)
    return entry.id


def compare(a: str, b: str, corpus: Source = "simulated", *, task: str, margin: float = MARGIN) -> dict[str, Any]:
    """A minus B, paired on the test games that both have. Each is a model, a control, or run ids with commas."""
    _expect(str, "text", a=a, b=b)
    _expect(int | float, "a number", margin=margin)
    return Pair(*find_pair(load_results(_opened(corpus)), FIELDS["task"].parse(task), a, b), margin).summary()


def pack(out: str | os.PathLike[str], corpus: Source = "simulated", *, with_games: bool = False) -> dict[str, Any]:
    """Writes the corpus's finished runs into a new zip file, for another machine."""
    _expect(str | os.PathLike, "a path", out=out)
    return bundle.pack(_opened(corpus), Path(out), with_games=with_games)


def unpack(file: str | os.PathLike[str]) -> dict[str, Any]:
    """Adds a bundle's runs to this workspace. It checks every file, overwrites nothing and runs nothing."""
    _expect(str | os.PathLike, "a path", file=file)
    return bundle.unpack(Path(file))


def check_predictor(
    model: type | str, *, options: Mapping[str, Any] | None = None, corpus: Source | None = None
) -> None:
    """Raises `CpaError` unless the predictor keeps the contract on each of its tasks.

    Without a `corpus`, it is tried on a few made-up games.
    """
    contract.check_predictor(model, options, None if corpus is None else _opened(corpus))


def _exhibits(
    corpus: Corpus, size: str, folds: int | None, epochs: int | None, text_encoder: str | None
) -> list[Exhibit]:
    fields = {"size": size, "epochs": epochs, "text_encoder": text_encoder, "fold": folds and f"1/{folds}"}
    setup, finished = Setup.of(make_spec({"task": Task.OMK, "modalities": "D", **fields}, corpus)), finished_jobs()
    return list(all_exhibits(load_results(corpus, finished), setup, finished))


def result_tables(
    corpus: Source = "simulated",
    *,
    size: str = "compact",
    folds: int | None = None,
    epochs: int | None = None,
    text_encoder: str | None = None,
) -> dict[str, pd.DataFrame]:
    """The tables of `cpa report` for one set-up, by file name. Each has its source in `attrs["source"]`."""
    found = {}
    for exhibit in _exhibits(_opened(corpus), size, folds, epochs, text_encoder):
        if isinstance(exhibit.content, pd.DataFrame) and not exhibit.content.empty:
            found[exhibit.name] = as_text(exhibit.content)
            found[exhibit.name].attrs["source"] = exhibit.source
    return found


def result_figures(
    corpus: Source = "simulated",
    *,
    size: str = "compact",
    folds: int | None = None,
    epochs: int | None = None,
    text_encoder: str | None = None,
) -> dict[str, go.Figure]:
    """The figures of `cpa report` for one set-up, by file name."""
    exhibits = _exhibits(_opened(corpus), size, folds, epochs, text_encoder)
    return {exhibit.name: standalone(exhibit) for exhibit in exhibits if isinstance(exhibit.content, go.Figure)}
