"""The forms that start one run, a study or an inference."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from cpa.analysis.predictors import inference_warnings
from cpa.corpus.sources import load_corpus
from cpa.errors import CpaError
from cpa.game.tasks import TOM_TASKS, Task
from cpa.runs.jobs import CorpusRef, Inference, Job, Training, training, with_feeders
from cpa.runs.sizes import SIZES, Size
from cpa.runs.spec import CHOICES, MAX_FOLDS, MODALITIES, make_spec
from cpa.study.cost import estimate
from cpa.study.study import shipped_studies
from cpa.ui import address
from cpa.ui.missing_runs import explain_impossible, planned
from cpa.ui.session import current
from cpa.ui.text import notice, small
from cpa.worker import pool

_MODALITY_NAMES = {"D": "D: text", "V": "V: video", "M": "M: moves"}
_MODEL_HELP = "graph is the paper's model, baseline that of Bara et al. (2023), and grounded ours: it listens."


def _device() -> str:
    names = {d.name: f"{d.name} · {d.description} · {d.memory / 2**30:.0f} GB" for d in pool.devices()}
    names = {"auto": f"auto ({next(iter(names.values()))})", **names}
    return st.selectbox("Device", list(names), format_func=names.__getitem__, width=280)


def _start(label: str, jobs: Sequence[Job], *, ready: bool = True, **options: Any) -> None:
    if st.button(label, type="primary", icon=":material/play_arrow:", disabled=not ready):
        pool.start(jobs, **options)
        address.write("run", jobs[0 if options.get("background") else -1].id)
        st.rerun()


def _field(label: str, name: str, **options: Any) -> str:
    return address.choose(label, f"new-{name.replace('_', '-')}", CHOICES[name], pin_default=False, **options)


def _shared_fields(size: Size | None) -> dict[str, Any]:
    """Left empty, they are the size's, or without a size the study's."""
    usual = (str(size.epochs), size.text_encoder) if size else ("the study's", "the study's")
    epochs = st.number_input("Most epochs", 1, 100_000, None, placeholder=usual[0], key="epochs")
    encoder = st.text_input(
        "Text encoder", placeholder=usual[1], key="encoder", help="A Hugging Face model or a folder."
    )
    return {"epochs": epochs, "text_encoder": encoder or None}


def run_form() -> None:
    corpus = current().corpus
    with st.container(horizontal=True):
        task = address.task("Task", "new-task", Task, default=Task.OMK, pin_default=False)
        fields: dict[str, Any] = {"task": task, "model": _field("Model", "model", help=_MODEL_HELP)}
        fields |= {"size": _field("Size", "size"), "seed": st.number_input("Seed", 0, 2**32 - 1, 1)}
    with st.container(horizontal=True, gap="medium"):
        fields["modalities"] = st.pills(
            "Modalities",
            MODALITIES,
            selection_mode="multi",
            default=current().modality,
            format_func=_MODALITY_NAMES.__getitem__,
        )
        if not task.is_tom:
            fields["tom"] = st.pills(
                "ToM input", TOM_TASKS, selection_mode="multi", format_func=lambda task: task.label
            )
            fields["tom_input"] = _field("Given as", "tom_input", disabled=not fields["tom"], width=200)
    with st.expander("More options"), st.container(horizontal=True, vertical_alignment="bottom"):
        fields |= _shared_fields(SIZES[fields["size"]])
        fields |= {"fold": st.text_input("Fold", placeholder="k/n") or None}
        if fields["model"] == "graph" and not task.is_tom:
            fields["loss"] = _field("Loss", "loss")
            fields["sampling"] = _field("Sampling", "sampling", disabled=task is Task.PMK)
        if fields["model"] == "grounded":
            hint = "Keep recipes that annotators wrote into questions' labels."
            fields["leaked_args"] = st.checkbox("Leaked arguments", help=hint)
    jobs = with_feeders(training(make_spec(fields, drop_inapplicable=True), corpus))
    cost = estimate(jobs, corpus)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _start("Start training", jobs, device=_device(), ready=cost.seconds > 0)
    done = "This run has finished already. Change a field, such as the seed, to start another."
    small(f"On {corpus.name}: {cost}." if cost.seconds else done)


def study_form() -> None:
    corpus = current().corpus
    with st.container(horizontal=True):
        name = address.choose("Study", "study", {name: name for name in shipped_studies()} | {"file": "a TOML file"})
        path = st.text_input("File", placeholder="path, then Enter") if name == "file" else name
        size = st.selectbox("Size", list(SIZES), None, placeholder="the study's")
        hint = "Cross-validate, so that every game is tested once."
        folds = st.number_input("Folds", 3, MAX_FOLDS, None, placeholder="the study's", help=hint)
    with st.expander("More options"), st.container(horizontal=True):
        overrides = _shared_fields(None)
        ray = st.text_input("Ray cluster", placeholder="host:port", help="Empty runs it on this machine.").strip()
    if not path:
        return
    study = current().study(path, size=size, folds=folds, **overrides)
    plan = planned(study)
    explain_impossible(plan)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        device = _device()
        usual = pool.default_workers(plan.jobs, device)
        workers = st.number_input("Workers", 1, 256, usual, width=130, disabled=bool(ray))
        cost = estimate(plan.jobs, corpus, workers)
        where = {"device": device, "workers": workers, "ray": ray or None}
        _start("Start the study", plan.jobs, ready=cost.seconds > 0, background=True, **where)
    small(f"{study.description} On {corpus.name}: {cost}.")


def inference_form() -> None:
    session = current()
    trained = {entry.id: job for entry, status in reversed(session.jobs) if isinstance(job := status.job, Training)}
    if not trained:
        notice("Inference needs a finished run. Train one first.")
        return
    labels = {run: f"{job.title} · trained on {job.corpus.name}" for run, job in trained.items()}
    run = address.choose("Finished run", "source", labels)
    with st.container(horizontal=True):
        source = st.text_input("On corpus", session.corpus.source, help="simulated, mindcraft, a folder or an archive.")
        corpus = load_corpus(source)
        game = st.selectbox("On games", [game.id for game in corpus.games], None, placeholder="the test split")
    job = Inference(CorpusRef.to(corpus), run, game)
    for warning in inference_warnings(job, corpus):
        notice(warning, "warning")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _start("Start inference", [job], device=_device())


def show_form(kind: str) -> None:
    """A fault in a form must not hide the queue below it."""
    try:
        {"run": run_form, "study": study_form, "inference": inference_form}[kind]()
    except CpaError as error:
        notice(str(error), "warning")
