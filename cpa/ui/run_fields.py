"""The fields of one run on Train, drawn from what its model declares."""

import re
from contextlib import suppress
from itertools import product
from math import prod
from typing import Any

import streamlit as st
from pydantic import TypeAdapter, ValidationError

from cpa.core.errors import CpaError
from cpa.core.tasks import Task
from cpa.predictors import registry
from cpa.predictors.interface.declaration import TOM_INPUTS, Declaration
from cpa.predictors.interface.options import Option
from cpa.predictors.interface.sizes import SIZES, Size
from cpa.predictors.interface.spec import flag, tom_kind
from cpa.predictors.shipped import title_of
from cpa.report.words import glossary
from cpa.runs.naming import TOM_INPUT_NAMES
from cpa.runs.spec import FIELDS, RunSpec
from cpa.runs.spec_parsing import make_spec
from cpa.ui import address, outcomes
from cpa.ui.session import current
from cpa.ui.text import notice, small

_TYPED = "your-own"
_EACH = "each"
_SWITCH_WORDS = {"true": "yes", "false": "no"}
SIZE_WORDS = {"compact": "small", "paper": "as in the paper"}
_MAIN_KEYS = {f"new-{name}" for name in ("task", "model", "size", "seed", "modalities", "tom", "tom-input")}
_MOST_SETTINGS = 200
_TEXTS = TypeAdapter(list[str])


def _load_typed() -> None:
    with outcomes.attempt("model"):
        if typed := st.session_state["model source"].strip().strip("\"'"):
            address.write("new-model", registry.name_in_page(typed).source)


def _choose_model() -> Declaration | None:
    session = current()
    named = {model.source: f"{model.name} ({model.source.rpartition(':')[0]})" for model in registry.named()}
    installed = {name: name for name, source in registry.installed().items()}
    names = {model.name: title_of(model) for model in session.models} | installed | named | {_TYPED: "your own…"}
    chosen = address.choose("Model", "new-model", names)
    if chosen != _TYPED:
        return registry.find(chosen, session.environment.name)
    hint = "A subclass of cpa.Predictor. Loading it runs its code."
    st.text_input(
        "Its class", key="model source", on_change=_load_typed, placeholder="file.py:Class, then Enter", help=hint
    )
    return None


def limits(prefix: str, size: Size | None, *, epochs: bool = True, encoder: bool = True) -> dict[str, Any]:
    """Left empty, they are the size's, or without a size the study's."""
    fields: dict[str, Any] = {}
    if epochs:
        usual = str(size.epochs) if size else "the study's"
        fields["epochs"] = address.number(
            st.number_input, "Most epochs", f"{prefix}-epochs", 1, 100_000, None, placeholder=usual, width=170
        )
    if encoder:
        usual, hint = (
            size.text_encoder if size else "the study's",
            "A Hugging Face model or a folder, which turns the chat text into vectors.",
        )
        fields["text_encoder"] = (
            address.text("Text encoder", f"{prefix}-text-encoder", placeholder=usual, help=hint, width=340) or None
        )
    return fields


def _listed(option: Option, typed: str) -> list[Any]:
    """The values to sweep. Commas part numbers. Text may hold commas, so several are written as ["a", "b"]."""
    kinds = {part.get("type") for part in option.schema.get("anyOf", [option.schema])}
    if "array" in kinds:
        return [typed]
    if "string" in kinds:
        with suppress(ValidationError):
            return _TEXTS.validate_json(typed) or [typed]
        return [typed]
    decimal_comma = r"(?<![\d.e-])\d+,\d" if "number" in kinds else r"(?<![\d.])0,\d"
    if re.search(rf"{decimal_comma}|\d,0\d|(?<!\d)\d,\d{{3}}\b", typed):  # As in 0,01 and 1,500.
        advice = "Write 0.5 and 1000, with a space after a comma."
        address.reject(CpaError(f"{typed!r} could be one {option.name} or several. {advice}"))
    return re.findall(r"[^\s,;\[\]]+", typed) or [typed]


def _values(option: Option, task: Task, size: str) -> list[Any]:
    """Empty for its default."""
    key = f"new-{flag(option.name)}" if option.is_variant else f"new-set-{flag(option.name)}"
    label, usual, hint = option.label, option.default(task, size), option.schema.get("description")
    if option.choices:
        by_id = {str(value).lower(): value for value in option.choices}
        ids = {name: _SWITCH_WORDS.get(name, name) for name in (*by_id, _EACH)}
        chosen = address.choose(label, key, ids, default=str(usual).lower(), help=hint, width=170)
        return [by_id[chosen]] if chosen in by_id else list(by_id.values())
    if isinstance(usual, str) and "\n" in usual:
        return [address.text(label, key, widget=st.text_area, default=usual, help=hint, height=220, width=900)]
    width = 340 if "string" in str(option.schema) else 170
    placeholder = "required" if option.is_required else str(usual)
    typed = address.text(label, key, placeholder=placeholder, help=hint, width=width)
    return _listed(option, typed) if typed else []


def _training_data() -> dict[str, Any]:
    games = address.number(
        st.number_input,
        "Training games",
        "new-train-games",
        1,
        10**9,
        None,
        placeholder="all",
        help=FIELDS["train_games"].help,
        width=170,
    )
    corpus = address.text(
        "Training corpus", "new-train-corpus", placeholder="this one", help=FIELDS["train_corpus"].help, width=340
    )
    return {"train_games": games, "train_corpus": corpus or None}


def _more_options(model: Declaration, task: Task, size: str) -> tuple[dict[str, list[Any]], dict[str, Any]]:
    """The values of each option that was given any, and further fields of the run."""
    environment = current().environment
    options = [option for option in model.options if option.applies_to(task) and option.works_in(environment)]
    if options:
        small("To sweep an option, list its values, as in 0.01, 0.001, or choose each.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        values = {option.name: _values(option, task, size) for option in options}
        fields = limits("new", SIZES[size], epochs=model.neural, encoder=model.encodes_text_in(environment.name))
        fold = address.text("Fold", "new-fold", placeholder="none, or k/n", help=FIELDS["fold"].help, width=170)
        fields["fold"] = fold or None
        if model.trains:
            fields |= _training_data()
    return {name: given for name, given in values.items() if given}, fields


def _fields() -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """The run's fields, and the values of each option that was given any. Empty while the form names no model."""
    environment = current().environment
    fields: dict[str, Any] = {}
    with st.container(horizontal=True):
        first = st.container()
        if (model := _choose_model()) is None:
            outcomes.show("model")
            return {}, {}
        with first:
            tasks = [task for task in model.tasks if task in environment.tasks] or model.tasks
            hint = glossary.tip(*(task.label for task in tasks))
            task = address.task("Task", "new-task", tasks, default=Task.OMK, help=hint)
        size = address.choose("Size", "new-size", SIZE_WORDS) if model.neural else "compact"
        if model.seeded or (model.trains and address.read("new-train-games")):
            fields["seed"] = address.number(
                st.number_input, "Seed", "new-seed", 0, 2**32 - 1, 1, help=glossary.tip("seed")
            )
    small(model.description)
    with st.container(horizontal=True, gap="medium"):
        usual = model.usual_modalities(environment)
        offered = {letter: name for letter, name in environment.modalities.items() if letter in model.reads}
        start = [letter for letter in offered if letter in usual]
        chosen = address.several("It reads", "new-modalities", offered, start) if offered else []
        fields["modalities"] = usual if set(chosen) == set(start) else chosen
        if model.tom_inputs and environment.tom_tasks and not task.is_tom:
            fields["tom"] = address.several(
                "Add ToM input from these questions", "new-tom", {str(tom): tom.label for tom in environment.tom_tasks}
            )
            kinds = {kind: name for kind, name in TOM_INPUT_NAMES.items() if tom_kind(kind) in model.tom_inputs}
            fields["tom_input"] = address.choose(
                "Kind of ToM input",
                "new-tom-input",
                kinds,
                disabled=not fields["tom"],
                width=230,
                help=glossary.tip(*(TOM_INPUT_NAMES[kind] for kind in TOM_INPUTS)),
            )
    swept: dict[str, list[Any]] = {}
    changed = {key for key in address.held() if key.startswith("new-")} - _MAIN_KEYS
    more = st.expander(
        "More options", expanded=bool(changed) or not model.is_shipped or model.costly, on_change="rerun"
    )
    if more.open or changed:  # Fields that are out of sight would slow every click.
        with more:
            swept, further = _more_options(model, task, size)
        fields |= further
    return fields | {"task": task, "model": model, "size": size}, swept


def run_specs() -> list[RunSpec]:
    """One run, or one for each setting of a sweep."""
    with address.form():
        fields, swept = _fields()
    if not fields:
        return []
    if prod(map(len, swept.values())) > _MOST_SETTINGS:
        raise CpaError(f"This sweep has more than {_MOST_SETTINGS} settings. List fewer values, or write a study.")
    settings = (dict(zip(swept, values, strict=True)) for values in product(*swept.values()))
    specs = list(dict.fromkeys(make_spec(fields | {"options": setting}, current().corpus) for setting in settings))
    if not specs[0].text_encoder and fields.get("text_encoder"):
        notice("The text encoder has no effect, since this run does not read the chat text.")
    return specs
