"""Commands on many runs: studies, the report and the benchmark."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from cpa.cli.output import (
    CorpusOption,
    DeviceOption,
    DryRunOption,
    ForceOption,
    JsonOption,
    RayOption,
    ReuseOption,
    SetOption,
    WorkersOption,
    account_for,
    aligned,
    emit,
    open_corpus,
    warn,
    with_field_flags,
)
from cpa.cli.waiting import require_all_finished, run_on_workers, tell_what_is_kept
from cpa.files.workspace import scratch_workspace
from cpa.runs.spec_parsing import parse_settings


@with_field_flags("model", "size", "modalities", "epochs", "text_encoder")
def study(
    name: Annotated[str, typer.Argument(help="starter, features, knowledge, paper, sensitivity, or a TOML file.")],
    corpus: CorpusOption = "simulated",
    settings: SetOption = None,
    folds: Annotated[int | None, typer.Option(help="Cross-validate, so that every game is tested once.")] = None,
    dry_run: DryRunOption = False,
    force: ForceOption = False,
    reuse: ReuseOption = False,
    workers: WorkersOption = None,
    ray: RayOption = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
    **fields: Any,
) -> None:
    """Run a grid of runs in dependency order. If it is stopped, asking again resumes."""
    from cpa.analysis.studies.cost import estimate
    from cpa.analysis.studies.study import load_study, plan_study
    from cpa.report.words.jobs import job_row
    from cpa.runs.jobs import Training
    from cpa.runs.store import StoredJob
    from cpa.runs.worker import pool

    opened = open_corpus(corpus)
    loaded = load_study(name, opened, folds=folds, options=parse_settings(settings or ()), **fields)
    plan = plan_study(loaded, opened).requested(reuse=reuse, force=force)
    cost = estimate(plan.jobs, opened, workers or pool.default_workers(plan.jobs, "cpu"))
    forecast = f"{loaded.name} on {opened.name}: {cost}."
    for reason, count in Counter(reason for _, reason in plan.impossible).items():
        forecast += f"\n{count} more cannot be made: {reason}."
    forecast += "".join(f"\nLeft out: {reason}" for reason in loaded.left_out)
    if not dry_run:
        warn(forecast)
        tell_what_is_kept(plan.jobs)
    submitted = (
        []
        if dry_run
        else run_on_workers(plan.jobs, loaded.name, device=device, workers=workers, ray=ray, study=loaded.file)
    )

    def unstored(run: Training, state: str, reason: str = "") -> dict[str, object]:
        return {
            "run": run.id,
            "state": state,
            "reason": reason,
            "title": run.name.label,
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
    require_all_finished(submitted)


def report(
    out: Annotated[Path, typer.Argument(help="The folder to write into.")],
    corpus: CorpusOption = "simulated",
    models: Annotated[
        list[str] | None, typer.Option("--model", help="Only these models, beside the rules, as in listener,grounded.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write every table (CSV, LaTeX) and figure (HTML, SVG, PDF) that the finished runs allow."""
    from cpa.report.export.folder import write_report

    report = write_report(open_corpus(corpus), out, models or ())
    files = [str(path) for path in report.written]
    emit(as_json, {"files": files, "left_out": report.left_out}, [account_for(report, out)])


def bench(
    quick: Annotated[bool, typer.Option("--quick", help="Leave out the step with video.")] = False,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Time the graph model's training step against its plain implementation."""
    from cpa.cli.training_step import time_steps
    from cpa.devices.available import check_device, hardware

    device = check_device(device)
    corpus = open_corpus("simulated")
    steps = {"": "D+M"} if quick else {"": "D+M", "video_": "D+V+M"}
    figures: dict[str, float] = {}
    with scratch_workspace():
        for prefix, modalities in steps.items():
            warn(f"Timing the step with {modalities}.")
            figures |= {prefix + name: value for name, value in time_steps(corpus, modalities, device).items()}
    rows = [{"figure": name, "value": f"{value:.3g}"} for name, value in figures.items()]
    about = {"hardware": hardware(), "corpus": "simulated"}
    emit(as_json, about | figures, [about["hardware"], *aligned(rows, ["figure", "value"])])
