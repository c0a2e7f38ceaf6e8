"""Commands on many runs: studies, the report and the benchmark."""

import uuid
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import MofNCompleteColumn

from cpa.cli.output import (
    CorpusOption,
    DeviceOption,
    DryRunOption,
    JsonOption,
    SetOption,
    aligned,
    emit,
    open_corpus,
    progress_bar,
    warn,
    with_field_flags,
)
from cpa.core.errors import CpaError, counted
from cpa.runs.spec_parsing import parse_settings


@with_field_flags("model", "size", "modalities", "epochs", "text_encoder")
def study(
    name: Annotated[str, typer.Argument(help="starter, paper, knowledge, sensitivity, or a TOML file.")],
    corpus: CorpusOption = "simulated",
    settings: SetOption = None,
    folds: Annotated[int | None, typer.Option(help="Cross-validate, so that every game is tested once.")] = None,
    dry_run: DryRunOption = False,
    workers: Annotated[int | None, typer.Option(min=1, max=256, help="Runs at once; by default, what fits.")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the Ray cluster at host:port.")] = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
    **fields: Any,
) -> None:
    """Run a grid of runs in dependency order. Finished runs are skipped, so asking again resumes."""
    from cpa.experiments.cost import estimate
    from cpa.experiments.study import load_study, plan_study
    from cpa.runs import queue
    from cpa.runs.jobs import Training
    from cpa.runs.listing import job_row
    from cpa.runs.store import StoredJob
    from cpa.runs.worker import pool

    opened = open_corpus(corpus)
    loaded = load_study(name, opened, folds=folds, options=parse_settings(settings or ()), **fields)
    plan = plan_study(loaded, opened)
    cost = estimate(plan.jobs, opened, workers or pool.default_workers(plan.jobs, "cpu"))
    forecast = f"{loaded.name} on {opened.name}: {cost}."
    for reason, count in Counter(reason for _, reason in plan.impossible).items():
        forecast += f"\n{count} more cannot be made: {reason}."
    forecast += "".join(f"\nLeft out: {reason}" for reason in loaded.left_out)
    if not dry_run:
        warn(forecast)
    asker = uuid.uuid4().hex
    try:
        submitted = (
            []
            if dry_run
            else pool.start(
                plan.jobs, device=device, workers=workers, ray=ray, priority=queue.Priority.STUDY, asker=asker
            )
        )
        with progress_bar(MofNCompleteColumn()) as bar:
            task = bar.add_task(loaded.name, total=len(submitted))
            pool.wait(submitted, lambda ended: bar.update(task, completed=ended))
    except KeyboardInterrupt:
        queue.withdraw((job.id for job in plan.jobs), asker)
        warn("Stopped. Finished runs are kept: give the same command to resume.")
        raise

    def unstored(run: Training, state: str, reason: str = "") -> dict[str, object]:
        return {
            "run": run.id,
            "state": state,
            "reason": reason,
            "title": run.title,
            "corpus": run.corpus.name,
            **run.spec.as_dict(),
        }

    rows = [
        job_row(StoredJob(run.id)) if StoredJob(run.id).path.exists() else unstored(run, "planned") for run in plan.runs
    ]
    rows += [unstored(run, "skipped", reason) for run, reason in plan.impossible]
    emit(as_json, rows, aligned(rows, ["run", "state", "corpus", "title", "test_f1", "reason"]))
    if dry_run:
        warn(forecast)  # Last, or the list would scroll it away.
    if unfinished := [status.reason for entry in submitted if not (status := entry.status()).finished]:
        raise CpaError(
            f"{len(unfinished)} of {len(submitted)} did not finish; the same command retries them. "
            f"The first: {unfinished[0]}"
        )


def report(
    out: Annotated[Path, typer.Argument(help="The folder to write into.")],
    corpus: CorpusOption = "simulated",
    as_json: JsonOption = False,
) -> None:
    """Write every table (CSV, LaTeX) and figure (HTML, SVG, PDF) that the finished runs allow."""
    from cpa.report.report import write_report

    report = write_report(open_corpus(corpus), out)
    for omission in report.left_out:
        warn(f"Left out {omission}")
    files = [str(path) for path in report.written]
    emit(as_json, {"files": files, "left_out": report.left_out}, [f"Wrote {counted(len(files), 'file')} to {out}."])


def bench(
    quick: Annotated[
        bool, typer.Option("--quick", help="Only training_speedup and max_error, within a minute.")
    ] = False,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Measure speed and memory against their targets, in a scratch workspace."""
    from cpa.bench import benchmark, verdict_rows
    from cpa.devices.available import check_device

    figures = benchmark(quick=quick, device=check_device(device), on_step=warn)
    rows = verdict_rows(figures)
    emit(as_json, figures, [figures["hardware"], *aligned(rows, ["figure", "value", "target", "met"])])
