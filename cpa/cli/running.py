"""Commands that serve the dashboard, train, predict and list runs."""

import os
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cpa.cli.output import (
    CorpusOption,
    DeviceOption,
    DryRunOption,
    ForceOption,
    JsonOption,
    ReuseOption,
    SetOption,
    aligned,
    emit,
    open_corpus,
    warn,
    with_field_flags,
)
from cpa.cli.waiting import following_logs, tell_what_is_kept
from cpa.core.corpus import Corpus
from cpa.core.errors import counted
from cpa.core.players import PLAYERS
from cpa.core.splits import TEST, TRAINING, VALIDATION
from cpa.devices import available
from cpa.environments.extensions.wording import note_on
from cpa.files.workspace import PYTHON, dashboard_folder, home
from cpa.runs.spec import FIELDS, FLAGGED_OPTIONS
from cpa.runs.spec_parsing import make_spec, parse_settings, remarks_on

if TYPE_CHECKING:
    from cpa.analysis.asking.predict import Predicted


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
    force: ForceOption = False,
    reuse: ReuseOption = False,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
    **fields: Any,
) -> None:
    """Train one run in the foreground, after any ToM runs that it needs."""
    from cpa.analysis.studies.cost import estimate
    from cpa.report.words.jobs import job_row, outcome
    from cpa.runs.jobs import training, with_feeders
    from cpa.runs.requests import requested
    from cpa.runs.store import StoredJob
    from cpa.runs.worker.execute import run_now

    device = available.check_device(device)
    opened = open_corpus(corpus)
    spec = make_spec(fields | {"options": parse_settings(settings or ())}, opened)
    for remark in remarks_on(fields, spec):
        warn(remark)
    (job,) = requested([training(spec, opened)], reuse=reuse, force=force)
    if dry_run or spec.predictor.costly:
        cost = estimate(with_feeders(job), opened)
        if dry_run:
            return emit(as_json, {"run": job.id, **vars(cost)}, [f"{job.name.label} on {opened.name}: {cost}."])
        warn(f"Cost: {cost}.")
    was_stored = StoredJob(job.id).status().finished
    if not was_stored:
        tell_what_is_kept([job])
    with following_logs("Training") as on_start:
        entry = run_now(job, device, on_start)
    entry.choose()
    if was_stored:
        warn(f"Run {job.id} is stored, and was not trained again. Add --force for a new one.")
    row = job_row(entry) | {"note": note_on(opened), "stored": was_stored}
    emit(as_json, row, [f"Run {job.id} on {opened.name}: {outcome(row)}.", *_remarks(job.id, opened)])


def _remarks(run: str, corpus: Corpus) -> list[str]:
    """What must be known beside the run's score."""
    from cpa.analysis.scores.conditions import LEARNT_NOTHING, alone
    from cpa.analysis.scores.results import source_of
    from cpa.report.words.notes import free_views
    from cpa.runs.store import StoredJob

    source = source_of(StoredJob(run), corpus)
    remarks = [LEARNT_NOTHING] if alone(source).learnt_nothing else []
    seen = sum(game.id in source.seen for game in corpus.part(TEST, source.fold))
    if seen:
        remarks.append(f"The score leaves out {counted(seen, 'test game')} that it saw in training or validation.")
    return list(filter(None, [*remarks, free_views(source.test_scores), note_on(corpus)]))


def import_(
    file: Annotated[Path, typer.Argument(help="CSV, Parquet, or the JSON of `cpa predict`.")],
    task: Annotated[str, typer.Option(help=FIELDS["task"].help)],
    name: Annotated[str, typer.Option(help="What tables will call them.")],
    corpus: CorpusOption = "simulated",
    seed: Annotated[int | None, typer.Option(help="For one of several seeds under this name.")] = None,
    fold: Annotated[str | None, typer.Option(help="k/n, if they are for that fold.")] = None,
    trained_on: Annotated[
        str, typer.Option(help="What their model saw: this corpus's split, none, or another corpus.")
    ] = "split",
    as_json: JsonOption = False,
) -> None:
    """Store predictions that were made elsewhere, so that they stand in every table and page."""
    from cpa.importing.storing import import_predictions
    from cpa.report.words.jobs import job_row, outcome

    opened = open_corpus(corpus)
    entry, warnings = import_predictions(file, opened, task, name, seed, fold, trained_on)
    for warning in warnings:
        warn(warning)
    row = job_row(entry) | {"note": note_on(opened), "warnings": warnings}
    emit(as_json, row, [f"Run {entry.id} on {opened.name}: {outcome(row)}.", *_remarks(entry.id, opened)])


def _views_as_json(predicted: "Predicted", corpus: Corpus) -> list[dict[str, Any]]:
    from cpa.predictors.predictions import with_end_names

    table = with_end_names(predicted.table, corpus.environment)
    rows: dict[tuple[str, int], list[Any]] = {}
    for row in table.astype(object).where(table.notna(), None).to_dict("records"):
        rows.setdefault((row.pop("game"), row.pop("player")), []).append(row)
    kind = "answers" if predicted.task.is_tom else "edges"
    return [
        {"game": game.id, "player": player, "seen": game.id in predicted.seen, kind: rows.get((game.id, player), [])}
        for game in predicted.games
        for player in PLAYERS
    ]


def _rows_as_text(predicted: "Predicted", corpus: Corpus) -> list[str]:
    """Every answer, or the accepted edges."""
    shown = predicted.table
    if not predicted.task.is_tom:
        shown = shown[shown["predicted"]].drop(columns="predicted")
    shown = shown.rename(columns=dict(zip(("source", "target"), corpus.environment.end_names, strict=True)))
    shown = shown.assign(probability=shown["probability"].map("{:.2f}".format)).fillna("")
    return aligned(shown.to_dict("records"), list(shown))


def _score_as_text(predicted: "Predicted", corpus: Corpus, *, counts_seen: bool) -> list[str]:
    """Games that the predictor has seen count only where they were asked for by name."""
    from cpa.predictors.scoring import f1, score
    from cpa.report.words.notes import free_views

    games = [game for game in predicted.games if counts_seen or game.id not in predicted.seen]
    scores = score(predicted.table, predicted.task, games, corpus.splits)
    scored = f1(scores)
    verdict = "nothing to score" if scored is None else f"F1 {scored:.1f}"
    if any(game.id in predicted.seen for game in games):
        verdict += ", which is no test score"
    which = counted(len(games), "game" if len(games) == len(predicted.games) else "unseen game")
    return list(filter(None, [f"{predicted.task.label} on {which} of {corpus.name}: {verdict}.", free_views(scores)]))


def predict(
    run: Annotated[str, typer.Argument(help="A run's id or its first characters, or a control's name.")],
    corpus: CorpusOption = "simulated",
    game: Annotated[str | None, typer.Option(help="One game, in place of a split.")] = None,
    split: Annotated[str, typer.Option(help="test, validation, training or all.")] = "test",
    task: Annotated[str | None, typer.Option(help="The task, for a control.")] = None,
    dry_run: DryRunOption = False,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Predict with a finished run or a control, on any corpus."""
    from cpa.analysis.asking.predict import cost_of_predicting, predict_now

    opened = open_corpus(corpus)
    if dry_run:
        cost = cost_of_predicting(run, opened, game, split)
        return emit(as_json, {"cost": cost}, [f"On {opened.name}: {cost}."])
    with redirect_stdout(sys.stderr):
        predicted = predict_now(run, opened, game, task, device, split, tell=warn)
    for warning in predicted.warnings:
        warn(warning)
    counts_seen = game is not None or split.strip().lower() in (TRAINING, VALIDATION)
    lines = [*_rows_as_text(predicted, opened), "", *_score_as_text(predicted, opened, counts_seen=counts_seen)]
    emit(as_json, _views_as_json(predicted, opened), [*lines, note_on(opened)] if note_on(opened) else lines)


def runs(as_json: JsonOption = False) -> None:
    """List the workspace's runs and their states."""
    from cpa.report.words.jobs import job_row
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

    devices = available.devices()
    problems = findings()
    lines = [f"{device.name}: {device.description}, {device.memory / 2**30:.0f} GB" for device in devices]
    lines += [f"{finding.problem}\n{finding.command}".strip() for finding in problems] or ["Nothing is wrong."]
    emit(as_json, {"devices": [device.name for device in devices], "findings": list(map(asdict, problems))}, lines)
