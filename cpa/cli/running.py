"""Commands that serve the dashboard, train, predict and list runs."""

import os
import subprocess
import sys
from typing import Annotated

import typer
from rich.console import Console
from rich.live import Live
from rich.text import Text

from cpa.cli.output import (
    CorpusOption,
    DeviceOption,
    EncoderOption,
    EpochsOption,
    JsonOption,
    SizeOption,
    aligned,
    emit,
    open_corpus,
    warn,
)
from cpa.errors import counted
from cpa.game.vocabulary import PLAYERS
from cpa.runs.spec import MODELS, NO_TOM, make_spec
from cpa.workspace import PYTHON, dashboard_folder, home


def dashboard(context: typer.Context) -> None:
    """Serve the dashboard on this machine. Other flags go to Streamlit, as in --server.port 8600."""
    command = [*PYTHON, "-m", "streamlit", "run", str(dashboard_folder() / "app.py"), *context.args]
    if sys.platform == "win32":  # Its exec would hand the terminal back while the server runs.
        raise typer.Exit(subprocess.call(command))
    os.execv(sys.executable, command)


def train(
    task: Annotated[str, typer.Option(help="status, knowledge, intention, omk or pmk.")],
    corpus: CorpusOption = "simulated",
    model: Annotated[str, typer.Option(help=f"{', '.join(MODELS)}.")] = "graph",
    size: SizeOption = None,
    modalities: Annotated[str, typer.Option(help="D (text), V (video) and M (moves), joined by +.")] = "M",
    tom: Annotated[str, typer.Option(help="none, or ToM tasks joined by commas.")] = "none",
    tom_input: Annotated[str, typer.Option(help="features, labels or shuffled-labels.")] = "features",
    sampling: Annotated[str, typer.Option(help="candidate or naive; for graph on omk.")] = "candidate",
    loss: Annotated[str, typer.Option(help="full-plan or candidates; for graph.")] = "full-plan",
    seed: Annotated[int, typer.Option(help="Seeds Python, NumPy and torch.")] = 1,
    epochs: EpochsOption = None,
    text_encoder: EncoderOption = None,
    fold: Annotated[str | None, typer.Option(help="k/n: test on fold k of n, in place of the corpus's split.")] = None,
    leaked_args: Annotated[
        bool, typer.Option("--leaked-args", help="Let grounded see recipes in questions' labels.")
    ] = False,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Train one run in the foreground, after any ToM runs that it needs. A finished run is returned as it is."""
    from cpa.runs.jobs import training
    from cpa.runs.listing import job_row
    from cpa.runs.store import LOG, StoredJob
    from cpa.worker.execute import run_now
    from cpa.worker.pool import check_device

    fields = {"task": task, "model": model, "size": size, "modalities": modalities, "tom": tom, "tom_input": tom_input}
    fields |= {"sampling": sampling, "loss": loss, "text_encoder": text_encoder, "fold": fold}
    spec = make_spec({**fields, "seed": seed, "epochs": epochs, "leaked_args": leaked_args})
    device = check_device(device)
    if spec.tom == NO_TOM and tom_input != spec.tom_input:
        warn("--tom-input has no effect without --tom.")
    opened = open_corpus(corpus)
    job, started = training(spec, opened), list[StoredJob]()

    def on_start(entry: StoredJob) -> None:
        started.append(entry)
        warn(f"Training {entry.job().title} ({entry.id})")

    def last_line() -> Text:
        return Text("".join(started[-1].text(LOG).splitlines()[-1:]) if started else "")

    with Live(console=Console(stderr=True), transient=True, get_renderable=last_line, redirect_stdout=False):
        row = job_row(run_now(job, device, on_start))
    result = "test F1 {test_f1:.1f}, validation F1 {validation_f1:.1f} at epoch {best_epoch}".format(**row)
    emit(as_json, row | {"note": opened.note}, filter(None, [f"Run {job.id} on {opened.name}: {result}.", opened.note]))


def predict(
    run: Annotated[str, typer.Argument(help="A run's id or its first characters, or a control's name.")],
    corpus: CorpusOption = "simulated",
    game: Annotated[str | None, typer.Option(help="One game, in place of the test split.")] = None,
    task: Annotated[str | None, typer.Option(help="The task, for a control.")] = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Predict with a finished run or a control, on any corpus."""
    from cpa.analysis.scoring import f1, score
    from cpa.runs.tables import rows_by_view
    from cpa.worker.predict import predict_now

    opened = open_corpus(corpus)
    found = predict_now(run, opened, game, task, device)
    for warning in found.warnings:
        warn(warning)
    rows, kind = rows_by_view(found.table), "answers" if found.task.is_tom else "edges"
    views = [
        {"game": own.id, "player": player, kind: [row._asdict() for row in rows.get((own.id, player), [])]}
        for own in found.games
        for player in PLAYERS
    ]
    shown = found.table if found.task.is_tom else found.table[found.table["predicted"]].drop(columns="predicted")
    shown = shown.assign(probability=shown["probability"].map("{:.2f}".format)).fillna("")
    scored = f1(score(found.table, found.task, found.games, opened.splits))
    verdict = "nothing to score" if scored is None else f"F1 {scored:.1f}"
    summary = f"{found.task.label} on {counted(len(found.games), 'game')} of {opened.name}: {verdict}. {opened.note}"
    emit(as_json, views, [*aligned(shown.to_dict("records"), list(shown)), "", summary])


def runs(as_json: JsonOption = False) -> None:
    """List the workspace's runs and their states."""
    from cpa.runs.listing import job_row
    from cpa.runs.store import stored_jobs

    rows = [job_row(entry) for entry in stored_jobs()]
    table = aligned(rows, ["run", "state", "corpus", "title", "validation_f1", "test_f1", "reason"])
    emit(as_json, rows, table if rows else [f"There are no runs in {home()}. Try `cpa train --task omk`."])
