"""Makes a spec from what a user typed, and says why if it cannot be run."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError, suggest
from cpa.core.tasks import Task
from cpa.environments.registry import all_tasks
from cpa.files.text import read_lines
from cpa.files.workspace import user_path
from cpa.predictors import registry
from cpa.predictors.interface.declaration import MODALITIES, Declaration
from cpa.predictors.interface.spec import NO_TOM, checked_options, flag, plain_name
from cpa.predictors.shipped import shipped
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.spec import FIELDS, FLAGGED_OPTIONS, RunSpec

_MAY_BE_EMPTY = ("epochs", "text_encoder", "fold", "train_games", "train_corpus")


class Inapplicable(CpaError):
    """A run that its predictor or its environment cannot make. A grid leaves it out, and says so."""

    def __init__(self, reason: str, spec: RunSpec) -> None:
        super().__init__(reason)
        self.spec = spec


def _default_model(given: Mapping[str, Any], environment: str) -> Declaration:
    """Our network, or the paper's for one of its own options. It goes by their names, so a sweep stays one model."""
    ours, papers = shipped("grounded", environment), shipped("graph", environment)
    options = given.get("options")
    names = map(plain_name, [*given, *(options if isinstance(options, Mapping) else ())])
    needs_the_papers = any(papers.option(name) and not ours.option(name) for name in names)
    return papers if needs_the_papers else ours


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    """By their plain names. A field that may be empty is left out if it says "none"."""
    given = {plain_name(name): value for name, value in values.items() if value is not None}
    for name in _MAY_BE_EMPTY:
        if str(given.get(name)).lower() == "none":
            given.pop(name, None)
    return given


def _require_known(given: Mapping[str, Any]) -> None:
    known = [*FIELDS, *FLAGGED_OPTIONS, "options"]
    for name in given:
        if name not in known:
            hint = suggest(flag(name), map(flag, known))
            raise CpaError(f"{flag(name)!r} is not a field of a run. {hint} A model's own options go under options.")
    if "task" not in given:
        raise CpaError(f"A run needs a task. {suggest('', all_tasks())}")


def _take_options(given: dict[str, Any]) -> dict[str, Any]:
    """Removes the options from the fields, also those that have a flag."""
    options = given.pop("options", {})
    if not isinstance(options, Mapping):
        raise CpaError(f"options is {options!r}. Give names with values, such as {{'rate': 0.01}}.")
    flagged = {name: given.pop(name) for name in FLAGGED_OPTIONS if name in given}
    # A flag at its default is no request: scripts pass those to every model.
    asked = {name: value for name, value in flagged.items() if plain_name(value) != plain_name(FLAGGED_OPTIONS[name])}
    return asked | dict(options)


def _check_train_corpus(other: CorpusRef, corpus: Corpus) -> None:
    environment = other.load().environment
    if environment.name != corpus.environment.name:
        raise CpaError(
            f"{other.name} has {environment.name} games and {corpus.name} has {corpus.environment.name} games, "
            "so a model of the one cannot predict on the other. Name a corpus of the same kind."
        )


def make_spec(values: Mapping[str, Any], corpus: Corpus, *, drop_inapplicable: bool = False) -> RunSpec:
    """A spec from names that a user typed. A grid may cross fields and options that apply to only some of its runs."""
    given = _given(values)
    _require_known(given)
    model = given.pop("model") if "model" in given else _default_model(given, corpus.environment.name)
    options = _take_options(given)
    predictor = registry.find(model, corpus.environment.name)
    fields = {name: FIELDS[name].parse(value) for name, value in given.items()}
    fields.setdefault("modalities", predictor.usual_modalities(corpus.environment))
    if other := fields.get("train_corpus"):
        _check_train_corpus(other, corpus)
        if other.matches(corpus):
            del fields["train_corpus"]
    chosen = checked_options(predictor, fields["task"], options, drop_inapplicable=drop_inapplicable)
    if fields["task"].is_tom and fields.get("tom", NO_TOM) != NO_TOM and not drop_inapplicable:
        raise CpaError(f"tom {fields['tom']!r} is an input of omk and pmk only. Leave it out.")
    spec = RunSpec(predictor=predictor, options=chosen, environment=corpus.environment.name, **fields)
    spec = spec.with_vocabulary_of(corpus.environment.vocabulary)
    if reason := _why_not_in(corpus.environment, spec) or spec.why_inapplicable():
        raise Inapplicable(reason, spec)
    if chosen:
        registry.check_options(predictor, spec.environment, spec.resolved_options)
    return spec


def idle_fields(values: Mapping[str, Any], spec: RunSpec) -> dict[str, str]:
    """The fields that were given but have no effect on this run, each with the reason."""
    model = spec.model
    reasons: dict[str, str] = {}
    if not spec.predictor.neural:
        reasons |= dict.fromkeys(("size", "epochs"), f"{model} is no network")
    if not spec.is_seeded:
        reasons["seed"] = f"{model} needs no seed"
    if not spec.text_encoder:
        uses_one = spec.predictor.encodes_text_in(spec.environment)
        reasons["text_encoder"] = "the run does not read the text (D)" if uses_one else f"{model} uses none"
    if spec.tom == NO_TOM:
        reasons["tom_input"] = "the run has no ToM input (--tom)"
    if not spec.is_fitted:
        reasons |= dict.fromkeys(("train_games", "train_corpus"), f"{model} does not train")
    given = _given(values)
    asked = {name for name in reasons if name in given and plain_name(given[name]) != str(FIELDS[name].default)}
    return {name: reason for name, reason in reasons.items() if name in asked}


def remarks_on(values: Mapping[str, Any], spec: RunSpec) -> list[str]:
    """Where the run is not what the user may have meant. Scripts give one set of fields to every model, so it runs."""
    return [f"{flag(name)} has no effect here, since {reason}." for name, reason in idle_fields(values, spec).items()]


def option_in_file(path: Path) -> str:
    return "\n".join(read_lines(path)).strip()


def parse_settings(settings: Iterable[str]) -> dict[str, str]:
    """Options from texts such as "rate=0.01". The value "@file" stands for that file's text."""
    options = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise CpaError(f"{setting!r} sets no value. Write NAME=VALUE, as in --set rate=0.01.")
        options[name.strip()] = option_in_file(user_path(value[1:])) if value.startswith("@") else value
    return options


def why_no_task(environment: Environment, task: Task) -> str | None:
    if task in environment.tasks:
        return None
    return f"{environment.name} games have no {task.label} task. They have {', '.join(environment.tasks)}."


def task_in(environment: Environment, name: object) -> Task:
    task: Task = FIELDS["task"].parse(name)
    if reason := why_no_task(environment, task):
        raise CpaError(reason)
    return task


def _why_not_in(environment: Environment, spec: RunSpec) -> str | None:
    """The one place that decides whether a run suits an environment, from what both declare."""
    predictor = spec.predictor
    games = f"{environment.name} games"
    if not predictor.works_in(environment.name):
        return f"{predictor.name} does not work on {games}, only on {' and '.join(predictor.environments)} games."
    for task in (spec.task, *spec.tom_tasks):
        if reason := why_no_task(environment, task):
            return reason
    for modality in MODALITIES:
        if modality in spec.modalities and modality not in environment.modalities:
            offered = ", ".join(f"{letter} ({name})" for letter, name in environment.modalities.items())
            return f"{games} have no modality {modality}. They have {offered}."
    for option in predictor.options:
        if option.name in dict(spec.options) and not option.works_in(environment):
            return f"{flag(option.name)} does not apply to {games}."
    return None
