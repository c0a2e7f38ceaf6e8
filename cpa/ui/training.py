"""The forms that start one run, a study or an inference, and the one that imports predictions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import streamlit as st

from cpa.analysis.asking.predict import inference_to_use, inference_warnings
from cpa.analysis.studies.cost import estimate, inference_cost
from cpa.analysis.studies.study import shipped_studies
from cpa.core.errors import CpaError
from cpa.core.splits import ALL, SPLITS, TEST
from cpa.core.tasks import Task
from cpa.devices import available, doctor
from cpa.environments.sources import load_corpus
from cpa.importing.storing import OWN_SPLIT, import_predictions
from cpa.predictors import registry
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Inference, Job, Training, training, with_feeders
from cpa.runs.queue import Priority
from cpa.runs.requests import is_made_anew, requested
from cpa.runs.spec import MAX_FOLDS
from cpa.runs.successor import why_cannot_predict
from cpa.runs.worker import pool
from cpa.ui import address, outcomes, run_fields
from cpa.ui.faults import fault
from cpa.ui.missing_runs import explain_impossible, requested_plan
from cpa.ui.session import current
from cpa.ui.sharing import share_form
from cpa.ui.text import notice, small, without_folders
from cpa.ui.upload import as_file

_FORM = "form"


def _device() -> str:
    names = {d.name: f"{d.name} · {d.description} · {d.memory / 2**30:.0f} GB" for d in available.devices()}
    if len(names) == 1:
        return address.one_of("device", ["auto", *names])
    names = {"auto": f"auto ({next(iter(names.values()))})", **names}
    return address.choose("Device", "device", names, width=280)


def _device_advice() -> None:
    for found in doctor.findings():
        if found.is_fault:
            notice(found.problem, "warning")
            if found.command:
                st.code(found.command, None)


def _start(
    label: str,
    jobs: Sequence[Job],
    *,
    ready: bool = True,
    kind: Literal["primary", "secondary"] = "primary",
    **options: Any,
) -> None:
    if st.button(label, type=kind, icon=":material/play_arrow:", disabled=not ready):
        with outcomes.attempt(_FORM):
            pool.start(jobs, **options)
            address.write("run", jobs[0 if options.get("priority") else -1].id)
            address.redraw()


def run_form() -> None:
    specs = run_fields.run_specs()
    if not specs:
        return
    corpus = current().corpus
    asked = [training(spec, corpus) for spec in specs]
    runs = current().remembered(requested, tuple(asked))
    cost = estimate({job.id: job for run in runs for job in with_feeders(run)}.values(), corpus)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        device = _device()
        _start("Start training", runs, device=device, ready=cost.seconds > 0)
        if not cost.seconds:
            _start("Train it again", requested(asked, force=True), device=device, kind="secondary")
    done = "This run has finished already. To start another, change a field."
    small(f"On {corpus.name}: {cost}." if cost.seconds else done)
    if len(specs) > 1:
        small(f"A sweep of {len(specs)} settings. Tables show the one that is best on validation.")


def study_form() -> None:
    corpus = current().corpus
    overrides: dict[str, Any] = {}
    ray = ""
    with address.form():
        with st.container(horizontal=True):
            studies = {name: name for name in shipped_studies()} | {"file": "a TOML file"}
            name = address.choose("Study", "study", studies)
            path = address.text("File", "study-file", placeholder="path, then Enter") if name == "file" else name
            size = address.choose("Size", "study-size", {"own": "the study's"} | run_fields.SIZE_WORDS)
            hint = "Cross-validate, so that every game is tested once."
            folds = address.number(
                st.number_input, "Folds", "study-folds", 3, MAX_FOLDS, None, placeholder="the study's", help=hint
            )
        is_changed = bool(address.held() & {"study-epochs", "study-text-encoder", "ray"})
        more = st.expander("More options", expanded=is_changed, on_change="rerun")
        if more.open or is_changed:
            with more, st.container(horizontal=True):
                overrides = run_fields.limits("study", None)
                hint = "Empty runs it on this machine."
                ray = address.text("Ray cluster", "ray", placeholder="host:port", help=hint)
    if not path:
        return
    study = current().study(path, size=None if size == "own" else size, folds=folds, **overrides)
    plan = current().remembered(requested_plan, study)
    explain_impossible(plan)
    for reason in study.left_out:
        notice(f"Left out: {reason}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        device = _device()
        usual = pool.default_workers(plan.jobs, device)
        workers = address.number(st.number_input, "Workers", "workers", 1, 256, usual, width=130, disabled=bool(ray))
        cost = current().remembered(estimate, tuple(plan.jobs), corpus, workers)
        how: dict[str, Any] = {
            "device": device,
            "workers": workers,
            "ray": ray or None,
            "study": study.file,
            "priority": Priority.STUDY,
        }
        _start("Start the study", plan.jobs, ready=cost.seconds > 0, **how)
        if cost.finished and any(map(is_made_anew, plan.jobs)):
            _start(
                "Start all runs anew",
                current().remembered(requested_plan, study, force=True).jobs,
                kind="secondary",
                **how,
            )
    small(f"{study.description} On {corpus.name}: {cost}.")


def inference_form() -> None:
    session = current()
    trained = {entry.id: status.job for entry, status in reversed(session.jobs) if isinstance(status.job, Training)}
    if not trained:
        notice("Inference needs a finished run. Train one first.")
        return
    labels = {run: f"{job.name.words} · trained on {job.corpus.name}" for run, job in trained.items()}
    suited = (run for run, job in trained.items() if job.spec.environment == session.environment.name)
    run = address.choose("Finished run", "source", labels, default=next(suited, None), named=True)
    with st.container(horizontal=True):
        hint = "simulated, a downloaded corpus's name, or a file, folder or archive of games."
        corpus = load_corpus(address.text("On corpus", "on-corpus", default=session.corpus.source, help=hint))
        splits = {split: f"{split} games" for split in (TEST, *SPLITS[:2], ALL)}
        on = address.choose("On games", "on", splits | {game.id: game.id for game in corpus.games})
    job = Inference(CorpusRef.to(corpus), run, *((None, on) if on in splits else (on,)))
    if reason := why_cannot_predict(trained[run], corpus):
        raise CpaError(reason)
    job = inference_to_use(job)
    for warning in inference_warnings(job, corpus):
        fault(warning, "warning")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _start("Start inference", [job], device=_device())
    small(f"On {corpus.name}: {inference_cost(job, corpus)}.")


def import_form() -> None:
    environment = current().environment
    small(
        "CSV, a workbook, Parquet, JSON or JSON Lines. OMK and PMK need the columns game, player, "
        f"{', '.join(environment.end_names)}, and predicted or probability; an edge that is left out is not predicted. "
        f"ToM needs game, player, {'second' if environment.has_clock else 'subject'} and predicted."
    )
    with address.form():
        with st.container(horizontal=True):
            task = address.task("Task", "import-task", environment.tasks, default=Task.OMK)
            hint = "What tables will call them."
            name = address.text("Name", "import-name", placeholder="the file's name", help=hint)
            seed = address.number(st.number_input, "Seed", "import-seed", 0, 2**32 - 1, None, placeholder="none")
            fold = address.text("Fold", "import-fold", placeholder="none, or k/n")
            hint = "The games that their model saw are never scored. Type none if it saw no games, or name a corpus."
            trained_on = address.text("Trained on", "import-trained-on", placeholder=OWN_SPLIT, help=hint)
        upload = st.file_uploader(
            "Predictions", key="predictions", label_visibility="collapsed", on_change=outcomes.forget, args=(_FORM,)
        )
    if st.button("Import", type="primary", icon=":material/upload:", disabled=upload is None) and upload:
        with outcomes.attempt(_FORM), as_file(upload) as path:
            called = name or Path(upload.name).stem
            entry, warnings = import_predictions(
                path, current().corpus, task, called, seed, fold, trained_on or OWN_SPLIT
            )
            for warning in warnings:
                outcomes.tell(_FORM, without_folders(warning, str(path)), "warning")
            address.write("run", entry.id)
            address.redraw()


def show_form(kind: str) -> None:
    """A fault in a form must not hide the queue below it."""
    address.keep_all()  # Another form, another model or a fault must cost the user no field.
    forms = {
        "run": run_form,
        "study": study_form,
        "inference": inference_form,
        "import": import_form,
        "share": share_form,
    }
    try:
        forms[kind]()
    except registry.NotNamed as unnamed:
        notice(str(unnamed))
        if st.button("Load it"):
            with outcomes.attempt(_FORM):
                registry.name_in_page(unnamed.source)
                address.redraw()
    except CpaError as error:
        fault(error, "warning")
    outcomes.show(_FORM)
    if kind in ("run", "study", "inference"):
        _device_advice()
