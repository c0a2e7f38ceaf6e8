"""Commands on many runs: studies, the report and the benchmark."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import MofNCompleteColumn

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
    progress_bar,
    warn,
)
from cpa.errors import CpaError


def study(
    name: Annotated[str, typer.Argument(help="starter, paper, sensitivity, or a TOML file.")],
    corpus: CorpusOption = "simulated",
    size: SizeOption = None,
    modalities: Annotated[str | None, typer.Option(help="For every run; D suits a corpus without moves.")] = None,
    epochs: EpochsOption = None,
    text_encoder: EncoderOption = None,
    folds: Annotated[int | None, typer.Option(help="Cross-validate, so that every game is tested once.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the runs, time and disk, and start nothing.")
    ] = False,
    workers: Annotated[int | None, typer.Option(min=1, max=256, help="Runs at once; by default, what fits.")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the Ray cluster at host:port.")] = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Run a grid of runs in dependency order. Finished runs are skipped, so asking again resumes."""
    from cpa.runs import queue
    from cpa.runs.jobs import Training
    from cpa.runs.listing import job_row
    from cpa.runs.store import StoredJob
    from cpa.study.cost import estimate
    from cpa.study.study import load_study, plan_study
    from cpa.worker import pool

    loaded = load_study(name, size=size, modalities=modalities, epochs=epochs, text_encoder=text_encoder, folds=folds)
    opened = open_corpus(corpus)
    plan = plan_study(loaded, opened)
    cost = estimate(plan.jobs, opened, workers or pool.default_workers(plan.jobs, "cpu"))
    forecast = f"{loaded.name} on {opened.name}: {cost}."
    for reason, count in Counter(reason for _, reason in plan.impossible).items():
        forecast += f"\n{count} more cannot be made: {reason}."
    if not dry_run:
        warn(forecast)
    submitted = [] if dry_run else pool.start(plan.jobs, device=device, workers=workers, ray=ray, background=True)
    try:
        with progress_bar(MofNCompleteColumn()) as bar:
            task = bar.add_task(loaded.name, total=len(submitted))
            pool.wait(submitted, lambda ended: bar.update(task, completed=ended))
    except KeyboardInterrupt:
        queue.stop(submitted)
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
    from cpa.figures.report import write_report

    made = write_report(open_corpus(corpus), out)
    for omission in made.left_out:
        warn(f"Left out {omission}")
    files = [str(path) for path in made.written]
    emit(as_json, {"files": files, "left_out": made.left_out}, [f"Wrote {len(files)} files to {out}."])


def bench(
    quick: Annotated[
        bool, typer.Option("--quick", help="Only training_speedup and max_error, within a minute.")
    ] = False,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Measure speed and memory against their targets, in a scratch workspace."""
    from cpa.bench import benchmark, verdict_rows
    from cpa.worker.pool import check_device

    figures = benchmark(quick=quick, device=check_device(device), on_step=warn)
    rows = verdict_rows(figures)
    emit(as_json, figures, [figures["hardware"], *aligned(rows, ["figure", "value", "target", "met"])])
