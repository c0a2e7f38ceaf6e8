"""The Python API, for notebooks. `cpa` exports it."""

import os
import warnings
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from cpa.analysis.results import Setup, load_results
from cpa.analysis.tables import run_scores
from cpa.corpus.corpus import Corpus
from cpa.corpus.sources import load_corpus
from cpa.errors import CpaError
from cpa.figures.exhibits import Exhibit, all_exhibits
from cpa.figures.export import standalone
from cpa.game.tasks import Task
from cpa.runs.jobs import training
from cpa.runs.spec import make_spec
from cpa.runs.store import finished_jobs
from cpa.worker.execute import run_now
from cpa.worker.pool import check_device
from cpa.worker.predict import predict_now

__all__ = ["CpaError", "load_corpus", "predict", "result_figures", "result_tables", "scores", "train"]

Source = Corpus | str | os.PathLike[str]


def _opened(corpus: Source) -> Corpus:
    if isinstance(corpus, Corpus):
        return corpus
    loaded = load_corpus(corpus)
    for problem in (*loaded.skipped, *loaded.warnings):
        warnings.warn(problem, stacklevel=3)
    return loaded


def train(corpus: Source = "simulated", *, task: str, device: str = "auto", **spec: Any) -> str:
    """Trains one run in this process, unless it is finished already, and returns its id.

    `spec` takes the other fields of a run, such as `model="grounded"` or `tom_input="labels"`.
    """
    return run_now(training(make_spec({"task": task, **spec}), _opened(corpus)), check_device(device)).id


def predict(
    run: str, corpus: Source = "simulated", *, game: str | None = None, task: str | None = None, device: str = "auto"
) -> pd.DataFrame:
    """A run's predictions on the test split or on one game. `run` may be a control's name, with `task`."""
    predicted = predict_now(run, _opened(corpus), game, task, device)
    for warning in predicted.warnings:
        warnings.warn(warning, stacklevel=2)
    return predicted.table


def scores(corpus: Source = "simulated") -> pd.DataFrame:
    """A row for each finished run on the corpus, with its spec and its F1 on each split."""
    return run_scores(load_results(_opened(corpus)))


def _exhibits(
    corpus: Corpus, size: str, folds: int | None, epochs: int | None, text_encoder: str | None
) -> list[Exhibit]:
    fields = {"size": size, "epochs": epochs, "text_encoder": text_encoder, "fold": folds and f"1/{folds}"}
    setup, finished = Setup.of(make_spec({"task": Task.OMK, "modalities": "D", **fields})), finished_jobs()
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
            found[exhibit.name] = exhibit.content.copy()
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
