"""Commands that serve the dashboard, train, predict and list runs."""

import os
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.live import Live
from rich.text import Text

from cpa.cli.output import (
    CorpusOption,
    DeviceOption,
    DryRunOption,
    JsonOption,
    SetOption,
    aligned,
    emit,
    open_corpus,
    warn,
    with_field_flags,
)
from cpa.core.corpus import Corpus
from cpa.core.errors import counted
from cpa.core.players import PLAYERS
from cpa.devices import available
from cpa.files.workspace import PYTHON, dashboard_folder, home
from cpa.predictors.interface.spec import NO_TOM
from cpa.runs.legacy.flags import FLAGGED_OPTIONS
from cpa.runs.spec import FIELDS
from cpa.runs.spec_parsing import make_spec, parse_settings


def dashboard(context: typer.Context) -> None:
    """Serve the dashboard on this machine. Other flags go to Streamlit, as in --server.port 8600."""
    command = [*PYTHON, "-m", "streamlit", "run", str(dashboard_folder() / "app.py"), *context.args]
    if sys.platform == "win32":  # Its exec would hand the terminal back while the server runs.
        raise typer.Exit(subprocess.call(command))
    os.execv(sys.executable, command)


@with_field_flags(*FIELDS, *FLAGGED_OPTIONS)
def train(
    corpus: CorpusOption = "simulated",
    settings: SetOption = None,
    dry_run: DryRunOption = False,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
    **fields: Any,
) -> None:
    """Train one run in the foreground, after any ToM runs that it needs. A finished run is returned as it is."""
    from cpa.devices.available import check_device
    from cpa.experiments.cost import estimate
    from cpa.runs.jobs import training, with_feeders
    from cpa.runs.listing import job_row, outcome
    from cpa.runs.store import LOG, StoredJob
    from cpa.runs.worker.execute import run_now

    device, opened = check_device(device), open_corpus(corpus)
    with redirect_stdout(sys.stderr):  # A user's model may print.
        spec = make_spec(fields | {"options": parse_settings(settings or ())}, opened)
    if spec.tom == NO_TOM and fields["tom_input"] not in (None, spec.tom_input):
        warn("--tom-input has no effect without --tom.")
    job, started = training(spec, opened), list[StoredJob]()
    if dry_run or spec.predictor.costly:
        cost = estimate(with_feeders(job), opened)
        if dry_run:
            return emit(as_json, {"run": job.id, **vars(cost)}, [f"{job.title} on {opened.name}: {cost}."])
        warn(f"Cost: {cost}.")

    def on_start(entry: StoredJob) -> None:
        started.append(entry)
        warn(f"Training {entry.job().title} ({entry.id})")

    def last_line() -> Text:
        return Text("".join(started[-1].text(LOG).splitlines()[-1:]) if started else "")

    with (
        redirect_stdout(sys.stderr),
        Live(console=Console(stderr=True), transient=True, get_renderable=last_line, redirect_stdout=False),
    ):
        row = job_row(run_now(job, device, on_start))
    emit(
        as_json,
        row | {"note": opened.note},
        [f"Run {job.id} on {opened.name}: {outcome(row)}.", *_remarks(job.id, opened)],
    )


def _remarks(run: str, corpus: Corpus) -> list[str]:
    """What must be known beside the run's score."""
    from cpa.evaluation.results import load_results
    from cpa.evaluation.sources import LEARNT_NOTHING, Source
    from cpa.runs.scoring import free_views
    from cpa.runs.store import StoredJob

    source = Source.of(load_results(corpus, [StoredJob(run)]).runs[0])
    return list(filter(None, [LEARNT_NOTHING * source.learnt_nothing, free_views(source.test_scores()), corpus.note]))


def import_(
    file: Annotated[Path, typer.Argument(help="CSV, Parquet, or the JSON of `cpa predict`.")],
    task: Annotated[str, typer.Option(help=FIELDS["task"].help)],
    name: Annotated[str, typer.Option(help="What tables will call them.")],
    corpus: CorpusOption = "simulated",
    seed: Annotated[int | None, typer.Option(help="For one of several seeds under this name.")] = None,
    fold: Annotated[str | None, typer.Option(help="k/n, if they are for that fold.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Store predictions that were made elsewhere, so that they stand in every table and page."""
    from cpa.runs.importing.storing import import_predictions
    from cpa.runs.listing import job_row, outcome

    opened = open_corpus(corpus)
    entry, warnings = import_predictions(file, opened, task, name, seed, fold)
    for warning in warnings:
        warn(warning)
    row = job_row(entry) | {"note": opened.note, "warnings": warnings}
    emit(as_json, row, [f"Run {entry.id} on {opened.name}: {outcome(row)}.", *_remarks(entry.id, opened)])


def predict(
    run: Annotated[str, typer.Argument(help="A run's id or its first characters, or a control's name.")],
    corpus: CorpusOption = "simulated",
    game: Annotated[str | None, typer.Option(help="One game, in place of a split.")] = None,
    split: Annotated[str, typer.Option(help="test, validation, training or all.")] = "test",
    task: Annotated[str | None, typer.Option(help="The task, for a control.")] = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Predict with a finished run or a control, on any corpus."""
    from cpa.experiments.predict import predict_now
    from cpa.predictors.predictions import with_end_names
    from cpa.runs.scoring import f1, free_views, score

    opened = open_corpus(corpus)
    with redirect_stdout(sys.stderr):
        found = predict_now(run, opened, game, task, device, split)
    for warning in found.warnings:
        warn(warning)
    kind, views = "answers" if found.task.is_tom else "edges", dict[tuple[str, int], list[Any]]()
    table = with_end_names(found.table, opened.environment)
    for row in table.astype(object).where(table.notna(), None).to_dict("records"):
        views.setdefault((row.pop("game"), row.pop("player")), []).append(row)
    listed = [{"game": own.id, "player": n, kind: views.get((own.id, n), [])} for own in found.games for n in PLAYERS]
    shown = found.table if found.task.is_tom else found.table[found.table["predicted"]].drop(columns="predicted")
    shown = shown.rename(columns=dict(zip(("source", "target"), opened.environment.end_names, strict=True)))
    shown = shown.assign(probability=shown["probability"].map("{:.2f}".format)).fillna("")
    scored = f1(scores := score(found.table, found.task, found.games, opened.splits))
    verdict = "nothing to score" if scored is None else f"F1 {scored:.1f}"
    summary = f"{found.task.label} on {counted(len(found.games), 'game')} of {opened.name}: {verdict}."
    emit(
        as_json,
        listed,
        [
            *aligned(shown.to_dict("records"), list(shown)),
            "",
            summary,
            *filter(None, [free_views(scores), opened.note]),
        ],
    )


def runs(as_json: JsonOption = False) -> None:
    """List the workspace's runs and their states."""
    from cpa.runs.listing import job_row
    from cpa.runs.store import stored_jobs

    rows = [job_row(entry) for entry in stored_jobs()]
    table = aligned(
        rows, ["run", "state", "corpus", "title", "validation_f1", "test_f1", "best_epoch", "name", "reason"]
    )
    emit(as_json, rows, table if rows else [f"There are no runs in {home()}. Try `cpa train --task omk`."])


def doctor(as_json: JsonOption = False) -> None:
    """Say which devices work here, what is wrong with the others, and how to mend it."""
    from dataclasses import asdict

    from cpa.devices.doctor import findings

    devices, found = available.devices(), findings()
    lines = [f"{device.name}: {device.description}, {device.memory / 2**30:.0f} GB" for device in devices]
    lines += [f"{own.problem}\n{own.command}".strip() for own in found] or ["Nothing is wrong."]
    emit(as_json, {"devices": [device.name for device in devices], "findings": list(map(asdict, found))}, lines)
