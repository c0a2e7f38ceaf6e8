"""Makes a spec from what a user typed, and says why if it cannot be run."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError, suggest
from cpa.core.tasks import Task
from cpa.files.text import read_lines
from cpa.predictors import registry
from cpa.predictors.interface.declaration import MODALITIES, Declaration
from cpa.predictors.interface.spec import NO_TOM, checked_options, flag, plain_name
from cpa.runs.legacy.flags import FLAGGED_OPTIONS
from cpa.runs.spec import FIELDS, RunSpec


class Inapplicable(CpaError):
    """A run that its predictor or its environment cannot make. A grid leaves it out, and says so."""

    def __init__(self, reason: str, spec: RunSpec) -> None:
        super().__init__(reason)
        self.spec = spec


def default_modalities(predictor: Declaration, corpus: Corpus) -> str:
    """Without moves, a model that reads them by default reads the text."""
    usual = predictor.usual_modalities(corpus.environment)
    if usual == "M" and "D" in predictor.reads and not corpus.has_moves:
        return "D"
    return usual


def make_spec(values: Mapping[str, Any], corpus: Corpus, *, drop_inapplicable: bool = False) -> RunSpec:
    """A spec from names that a user typed. A grid may cross fields and options that apply to only some of its runs."""
    named = {plain_name(name): value for name, value in values.items() if value is not None}
    if unknown := [flag(name) for name in named if name not in (*FIELDS, *FLAGGED_OPTIONS, "options")]:
        hint = suggest(unknown[0], map(flag, (*FIELDS, *FLAGGED_OPTIONS, "options")))
        raise CpaError(f"{unknown[0]!r} is not a field of a run. {hint} A model's own options go under options.")
    if "task" not in named:
        raise CpaError(f"A run needs a task. {suggest('', map(str, Task))}")
    if not isinstance(options := named.pop("options", {}), Mapping):
        raise CpaError(f"options is {options!r}. Give names with values, such as {{'rate': 0.01}}.")
    flagged = {name: named.pop(name) for name in FLAGGED_OPTIONS if name in named}
    predictor = registry.find(named.pop("model", FIELDS["model"].default), corpus.environment.name)
    fields = {
        name: FIELDS[name].parse(value)
        for name, value in named.items()
        if FIELDS[name].default is not None or name == "task" or str(value).lower() != "none"
    }
    fields.setdefault("modalities", default_modalities(predictor, corpus))
    # A flag at its default is no request: scripts pass those to every model.
    given = {
        name: value for name, value in flagged.items() if plain_name(value) != plain_name(FLAGGED_OPTIONS[name])
    } | dict(options)
    chosen = checked_options(predictor, fields["task"], given, drop_inapplicable=drop_inapplicable)
    if fields["task"].is_tom and fields.get("tom", NO_TOM) != NO_TOM and not drop_inapplicable:
        raise CpaError(f"tom {fields['tom']!r} is an input of omk and pmk only. Leave it out.")
    spec = RunSpec(predictor=predictor, options=chosen, environment=corpus.environment.name, **fields)
    if reason := _why_not_in(corpus.environment, spec) or spec.why_inapplicable():
        raise Inapplicable(reason, spec)
    if chosen:
        registry.check_options(predictor, spec.environment, spec.resolved_options)
    return spec


def parse_settings(settings: Iterable[str]) -> dict[str, str]:
    """Options from texts such as "rate=0.01". The value "@file" stands for that file's text."""
    options = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise CpaError(f"{setting!r} sets no value. Write NAME=VALUE, as in --set rate=0.01.")
        options[name.strip()] = "\n".join(read_lines(Path(value[1:]))).strip() if value[:1] == "@" else value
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
    predictor, games = spec.predictor, f"{environment.name} games"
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
