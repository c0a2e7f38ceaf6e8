"""The Python API, for notebooks. `cpa` exports it."""

import logging
import os
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from cpa.analysis.asking.comparing import comparison_summary, margin_for, named_pair
from cpa.analysis.asking.predict import predict_now
from cpa.analysis.experiments import teamwork
from cpa.analysis.experiments.looking_inside import Look, find_network, look_inside, why_no_sites
from cpa.analysis.scores.contrast import contrast
from cpa.analysis.scores.metrics import F1, Chosen, parse_metric
from cpa.analysis.scores.results import load_results
from cpa.analysis.scores.setups import Setup
from cpa.analysis.studies.study import load_study, plan_study
from cpa.contracts import agent as checking
from cpa.contracts import predictor as contract
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.play import Play
from cpa.core.splits import split_named
from cpa.core.tasks import Task
from cpa.devices.available import check_device
from cpa.environments.sources import load_corpus
from cpa.files.workspace import require_new_folder
from cpa.importing import storing as importing
from cpa.inside.concepts import PARTNER_KNOWS
from cpa.inside.samples import END
from cpa.predictors import registry
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.predictions import with_end_names, with_every_view
from cpa.report.exhibits.exhibit import Exhibit
from cpa.report.exhibits.study import all_exhibits
from cpa.report.export.formats import standalone
from cpa.report.tables import numbers
from cpa.report.tables.cells import as_text
from cpa.report.tables.numbers import run_scores
from cpa.report.words.inside import erase_rows, probe_rows
from cpa.report.words.jobs import job_row
from cpa.runs import packing, unpacking
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Inference, Job, Match, Method, training
from cpa.runs.requests import requested
from cpa.runs.spec_parsing import make_spec, remarks_on, task_in
from cpa.runs.store import StoredJob, find_run, spec_of, statuses
from cpa.runs.worker import pool
from cpa.runs.worker.execute import run_now
from cpa.runs.worker.loading import load_for_notebook, states_table

Source = Corpus | str | os.PathLike[str]
_log = logging.getLogger("cpa")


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


def _run_all(jobs: Sequence[Job], *, device: str, **options: Any) -> list[StoredJob]:
    predictors = (spec_of(job).predictor for job in jobs if not isinstance(job, Match))
    if any(map(registry.handles_of, predictors)):  # Only this process has a class that was passed.
        return [run_now(job, check_device(device)) for job in jobs]
    return pool.run_all(jobs, device=device, **options)


def train(
    corpus: Source = "simulated",
    *,
    task: str,
    device: str = "auto",
    force: bool = False,
    reuse: bool = False,
    **spec: Any,
) -> str:
    """Trains one run and returns its id.

    A stored run of ours is returned as it is, unless you `force` a new one. With your own code or a language model the
    run is new, unless you `reuse` a stored one.

    `spec` takes the other fields of a run, such as `model="grounded"` or `options={"rate": 0.01}`.
    """
    _expect(str, "text", device=device)
    opened = _opened(corpus)
    parsed = make_spec({"task": task, **spec}, opened)
    for remark in remarks_on(spec, parsed):
        warnings.warn(remark, stacklevel=2)
    (job,) = requested([training(parsed, opened)], reuse=reuse, force=force)
    if StoredJob(job.id).status().finished:
        _log.warning("Run %s is stored, and was not trained again. Give force=True for a new one.", job.id)
    entry = run_now(job, check_device(device))
    entry.choose()
    return entry.id


def study(
    name: str | os.PathLike[str],
    corpus: Source = "simulated",
    *,
    device: str = "auto",
    workers: int | None = None,
    force: bool = False,
    reuse: bool = False,
    **overrides: Any,
) -> pd.DataFrame:
    """Runs a shipped study or a TOML file, and returns a row for each of its runs, with its fields and scores.

    `overrides` replace `folds` or any field in every grid, such as `model=MyNetwork` or `seed=[1, 2]`.
    """
    _expect(str | os.PathLike, "a study's name or a path", name=name)
    _expect(str, "text", device=device)
    _expect(int | None, "a whole number", workers=workers)
    opened = _opened(corpus)
    loaded = load_study(name, opened, **overrides)
    plan = plan_study(loaded, opened).requested(reuse=reuse, force=force)
    for reason in dict.fromkeys([*loaded.left_out, *(reason for _, reason in plan.impossible)]):
        warnings.warn(f"Left out: {reason}", stacklevel=2)
    for entry in _run_all(plan.jobs, device=device, workers=workers, study=loaded.file):
        entry.require_finished()
    return pd.DataFrame([job_row(StoredJob(run.id)) for run in plan.runs if not run.spec.left_out])


def load(run: str, *, device: str = "cpu") -> Predictor:
    """A finished run's fitted predictor. A network is a torch module."""
    _expect(str, "text", run=run, device=device)
    entry = find_run(run)
    entry.require_finished()
    return load_for_notebook(entry, check_device(device))


def predict(
    run: str,
    corpus: Source = "simulated",
    *,
    game: str | int | None = None,
    task: str | None = None,
    device: str = "auto",
    split: str = "test",
) -> pd.DataFrame:
    """A run's predictions and the truth, on a split or on one game. `run` may be a control's name, with `task`.

    A view with no edge to judge has one row without an edge. `seen` marks the games that the run was fitted on.
    """
    _expect(str, "text", run=run, device=device, split=split)
    _expect(str | Integral | None, "one name, or None", game=game)  # pandas reads an id of digits as a number.
    _expect(str | None, "one name, or None", task=task)
    opened = _opened(corpus)
    predicted = predict_now(run, opened, None if game is None else str(game), task, device, split, tell=_log.warning)
    for warning in predicted.warnings:
        warnings.warn(warning, stacklevel=2)
    table = predicted.table if predicted.task.is_tom else with_every_view(predicted.table, predicted.games)
    return with_end_names(table, opened.environment).assign(seen=table["game"].isin(list(predicted.seen)))


def scores(corpus: Source = "simulated") -> pd.DataFrame:
    """A row for each finished run on the corpus, with its spec and its F1 on each split."""
    return run_scores(load_results(_opened(corpus)))


def score_table(corpus: Source = "simulated") -> pd.DataFrame:
    """Numbers: a row for each set-up, task and predictor, over its seeds and folds, with controls and intervals."""
    return numbers.score_table(load_results(_opened(corpus)))


def import_predictions(
    predictions: pd.DataFrame | str | os.PathLike[str],
    corpus: Source = "simulated",
    *,
    task: str,
    name: str,
    seed: int | None = None,
    fold: str | None = None,
    trained_on: Source = importing.OWN_SPLIT,
) -> str:
    """Stores predictions that were made elsewhere, from a file or a data frame, and returns their run's id.

    `trained_on` is "split" for this corpus's training and validation games, "none", or another corpus.
    """
    _expect(pd.DataFrame | str | os.PathLike, "a path or a data frame", predictions=predictions)
    _expect(str, "text", name=name)
    source = predictions if isinstance(predictions, pd.DataFrame) else Path(predictions)
    entry, amiss = importing.import_predictions(source, _opened(corpus), task, name, seed, fold, trained_on)
    for warning in amiss:
        warnings.warn(warning, stacklevel=2)
    return entry.id


def compare(
    a: str, b: str, corpus: Source = "simulated", *, task: str, margin: float | None = None, metric: Chosen = F1
) -> dict[str, Any]:
    """A minus B, paired on the test games that neither has seen. Each is a model, a control, or run ids with commas.

    `metric` is a name, or a function of one view's predicted and true edges. A difference within `margin` counts as
    none: by default 2 points, or 0 for a function, whose scale we cannot know.
    """
    _expect(str, "a model's name or a run's id; cpa.train makes a run of a class", a=a, b=b)
    opened = _opened(corpus)
    asked = task_in(opened.environment, task)
    metric = parse_metric(metric, asked)
    margin = margin_for(metric, margin)
    _, side_a, side_b = named_pair(opened, asked, a, b)
    difference = contrast(side_a.evaluation_by(metric), side_b.evaluation_by(metric), margin)
    return comparison_summary(side_a, side_b, metric, difference)


def _site_names(sites: Sequence[str] | str) -> list[str]:
    _expect(Sequence, "a site's name, or a list of names", sites=sites)
    return [sites] if isinstance(sites, str) else list(map(str, sites))


def _look(
    method: Method,
    run: str,
    corpus: Source | None,
    task: str | None,
    concept: str,
    sites: Sequence[str] | str,
    device: str,
    **request: bool,
) -> Look:
    _expect(str, "text", run=run, concept=concept, device=device)
    network = find_network(run, None if corpus is None else _opened(corpus), task)
    return look_inside(network, method, concept, _site_names(sites), partial(_run_all, device=device), **request)


def probe(
    run: str,
    corpus: Source | None = None,
    *,
    concept: str = PARTNER_KNOWS.name,
    sites: Sequence[str] | str = (),
    task: str | None = None,
    device: str = "auto",
    force: bool = False,
    reuse: bool = False,
) -> pd.DataFrame:
    """How well a concept can be read at each site of a network, beside three controls. A row a site and input.

    `run` stands for all its seeds and folds. With a `task` it may be a model's name.
    """
    return pd.DataFrame(probe_rows(_look("probe", run, corpus, task, concept, sites, device, force=force, reuse=reuse)))


def erase(
    run: str,
    corpus: Source | None = None,
    *,
    concept: str = PARTNER_KNOWS.name,
    sites: Sequence[str] | str = (),
    task: str | None = None,
    device: str = "auto",
    force: bool = False,
    reuse: bool = False,
) -> pd.DataFrame:
    """The change in F1 when a concept is erased at each site, beside a control edit. The arguments are `probe`'s."""
    return pd.DataFrame(erase_rows(_look("erase", run, corpus, task, concept, sites, device, force=force, reuse=reuse)))


def states(
    run: str,
    corpus: Source | None = None,
    *,
    game: str | int | None = None,
    split: str = "test",
    sites: Sequence[str] | str = (),
    moment: int = END,
    device: str = "cpu",
) -> pd.DataFrame:
    """One run's `state` for each view, site and edge, after the percentage `moment` of the chat."""
    _expect(str, "text", run=run, split=split, device=device)
    if not isinstance(moment, Real) or not 0 <= moment <= END:
        raise CpaError(f"moment is {moment!r:.80}. It must be a percentage of the chat, from 0 to {END}.")
    entry = find_run(run)
    entry.require_finished()
    trained = entry.training()
    if reason := why_no_sites(trained.spec):
        raise CpaError(reason)
    opened = trained.corpus.load() if corpus is None else _opened(corpus)
    asked = Inference(CorpusRef.to(opened), entry.id, None if game is None else str(game), split_named(split))
    return states_table(entry, opened, asked, _site_names(sites), moment, check_device(device))


def pack(out: str | os.PathLike[str], corpus: Source = "simulated", *, with_games: bool = False) -> dict[str, Any]:
    """Writes the corpus's finished runs into a new zip file, for another machine. It first logs what goes in."""
    _expect(str | os.PathLike, "a path", out=out)
    opened = _opened(corpus)
    _log.warning("The bundle holds:\n%s", "\n".join(packing.contents(opened, with_games=with_games)))
    return packing.pack(opened, Path(out), with_games=with_games)


def unpack(file: str | os.PathLike[str]) -> dict[str, Any]:
    """Adds a bundle's runs to this workspace. It checks every file, overwrites nothing and runs nothing."""
    _expect(str | os.PathLike, "a path", file=file)
    return unpacking.unpack(Path(file))


def check_predictor(
    model: type | str, *, options: Mapping[str, Any] | None = None, corpus: Source | None = None
) -> None:
    """Raises `CpaError` unless the predictor keeps the contract on each of its tasks.

    Without a `corpus`, it is tried on a few made-up games.
    """
    contract.check_predictor(model, options, None if corpus is None else _opened(corpus))


def play(
    a: object,
    b: object,
    corpus: Source = "simulated",
    *,
    seed: int = 1,
    split: str = "all",
    games: int | None = None,
    options: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    device: str = "auto",
    reuse: bool = False,
) -> dict[str, Any]:
    """Two agents play each game once, `a` as player 1. `force` and `reuse` are as for `train`.

    An agent is a name, "file.py:Class", a class or an object. `out` is a new folder for the games, as a corpus.
    """
    _expect(str, "text", split=split, device=device)
    _expect(Mapping | None, "names with values", options=options)
    _expect(str | os.PathLike | None, "a path", out=out)
    opened = _opened(corpus)
    if out is not None:
        require_new_folder(Path(out))
    asked = teamwork.matches_between([[a], [b]], opened, options or {}, seed=seed, split=split, games=games)
    (match,) = requested(asked, reuse=reuse, force=force)
    entry = run_now(match, check_device(device))
    entry.choose()
    if out is not None:
        teamwork.save_games(entry, opened, Path(out))
    return teamwork.match_summary(entry, opened)


def new_game(corpus: Source = "simulated", game: str | int | None = None, *, seed: int = 1) -> Play:
    """One game for a loop of your own: `observe()` and `step(action)` until it `is_over`. By default the first."""
    opened = _opened(corpus)
    return opened.environment.rules_of_play()(opened.games[0] if game is None else opened.game(str(game)), seed)


def make_env(corpus: Source = "simulated", *, split: str = "all") -> Any:
    """The game as a PettingZoo AEC environment, with arrays and masked, discrete actions."""
    from cpa.agents.zoo import PlanEnv

    return PlanEnv(_opened(corpus), split_named(split))


def check_agent(agent: object, *, options: Mapping[str, Any] | None = None, corpus: Source | None = None) -> None:
    """Raises `CpaError` unless the agent keeps the contract. Without a `corpus`, it plays a few made-up games."""
    checking.check_agent(agent, options, None if corpus is None else _opened(corpus))


def _exhibits(
    corpus: Corpus, size: str, folds: int | None, epochs: int | None, text_encoder: str | None
) -> list[Exhibit]:
    fields = {"size": size, "epochs": epochs, "text_encoder": text_encoder, "fold": folds and f"1/{folds}"}
    setup = Setup.of(make_spec({"task": Task.OMK, "modalities": "D", **fields}, corpus))
    jobs = statuses()
    return list(all_exhibits(load_results(corpus, jobs), setup, jobs))


def result_tables(
    corpus: Source = "simulated",
    *,
    size: str = "compact",
    folds: int | None = None,
    epochs: int | None = None,
    text_encoder: str | None = None,
) -> dict[str, pd.DataFrame]:
    """The tables of `cpa report` for one set-up, by file name. Each has its source in `attrs["source"]`."""
    tables = {}
    for exhibit in _exhibits(_opened(corpus), size, folds, epochs, text_encoder):
        if isinstance(exhibit.content, pd.DataFrame) and not exhibit.content.empty:
            tables[exhibit.name] = as_text(exhibit.content)
            tables[exhibit.name].attrs["source"] = exhibit.source
    return tables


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
