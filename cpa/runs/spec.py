"""What decides a run's result. `FIELDS` are also the flags of `cpa train`, the keys of a study and Train's form."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations
from pathlib import Path
from typing import Any

from cpa.core.errors import CpaError, counted, suggest
from cpa.core.tasks import TOM_TASKS, Task
from cpa.files.text import read_lines
from cpa.predictors import registry
from cpa.predictors.encoders import pinned
from cpa.predictors.interface.declaration import ANY_MODALITY, MODALITIES, Declaration
from cpa.predictors.interface.sizes import SIZES
from cpa.runs.legacy.flags import FLAGGED_OPTIONS, as_fields
from cpa.runs.legacy.vintage import CURRENT, Vintage, effective_version

NO_TOM = "none"
TOM_SUBSETS = tuple(",".join(tasks) or NO_TOM for count in range(4) for tasks in combinations(TOM_TASKS, count))
TOM_INPUT_WORDS = {"features": "features", "labels": "labels (oracle)", "shuffled-labels": "shuffled labels"}
MAX_FOLDS = 100


def flag(name: str) -> str:
    return name.replace("_", "-")


def _one_of(name: str, valid: Collection[str], value: object) -> str:
    spellings = {choice.lower(): choice for choice in valid}
    if (text := flag(str(value).strip().lower())) not in spellings:
        raise CpaError(f"{value!r} is not a valid {name}. {suggest(text, valid)}")
    return spellings[text]


def _several_of(name: str, valid: Collection[str], joint: str, value: object) -> str:
    parts = value if isinstance(value, list | tuple) and value else re.split("[+,]", str(value or ""))
    chosen = {_one_of(name, valid, part) for part in parts}
    return joint.join(choice for choice in valid if choice in chosen)


def _whole(name: str, least: int, most: int, value: object) -> int:
    if not re.fullmatch(r"\d{1,10}", str(value).strip()) or not least <= int(str(value)) <= most:
        raise CpaError(f"{value!r} is not a valid {name}. Give a whole number from {least} to {most}.")
    return int(str(value))


def _modalities(value: object) -> str:
    return ANY_MODALITY if value == ANY_MODALITY else _several_of("modality", MODALITIES, "+", value)


def _tom(value: object) -> str:
    subset = _several_of("ToM task", (NO_TOM, *map(str, TOM_TASKS)), ",", value or NO_TOM)
    return _one_of("tom", TOM_SUBSETS, subset)


def _fold(value: object) -> str:
    fold, _, folds = str(value).partition("/")
    count = _whole("number of folds (write the fold as k/n)", 3, MAX_FOLDS, folds)
    return f"{_whole('fold', 1, count, fold)}/{count}"


@dataclass(frozen=True)
class Field:
    default: Any  # As a run's id leaves it out.
    help: str
    parse: Callable[[Any], Any]  # From any ordinary spelling to one.


FIELDS = {
    "task": Field(
        None, "status, knowledge, intention, omk or pmk.", lambda v: Task(_one_of("task", [*map(str, Task)], v))
    ),
    "model": Field("graph", f"{', '.join(registry.MODELS)}, or your own as file.py:Class.", lambda model: model),
    "size": Field("compact", "compact (the default) or paper.", partial(_one_of, "size", SIZES)),
    "modalities": Field("M", "D (text), V (video) and M (moves), joined by +; by default the model's.", _modalities),
    "tom": Field(NO_TOM, "none, or ToM tasks joined by commas.", _tom),
    "tom_input": Field(
        "features", "features, labels or shuffled-labels.", partial(_one_of, "tom-input", TOM_INPUT_WORDS)
    ),
    "seed": Field(1, "Seeds Python, NumPy and torch.", partial(_whole, "seed", 0, 2**32 - 1)),
    "epochs": Field(
        None, "At most this many; by default 40, or 200 at paper size.", partial(_whole, "number of epochs", 1, 100_000)
    ),
    "text_encoder": Field(
        None, "A Hugging Face model or a folder, for modality D.", lambda name: pinned(str(name).strip())
    ),
    "fold": Field(None, "k/n: test on fold k of n, in place of the corpus's split.", _fold),
}


@dataclass(frozen=True)
class RunSpec:
    """Drops what has no effect, so that equal runs have equal specs. `make_spec` checks what users type."""

    task: Task
    predictor: Declaration
    size: str = "compact"
    modalities: str = "M"
    tom: str = NO_TOM
    tom_input: str = "features"
    seed: int = 1
    epochs: int | None = None
    text_encoder: str | None = None
    fold: str | None = None
    options: tuple[tuple[str, Any], ...] = ()  # Those that are not at their default, by name.
    vintage: Vintage = CURRENT
    trained_on: str | None = field(default=None, kw_only=True)  # Set where another corpus sees it. No part of its id.

    def __post_init__(self) -> None:
        own, keep = self.predictor, partial(object.__setattr__, self)
        keep("size", self.size if own.neural else "compact")
        size = SIZES[self.size]
        keep("epochs", (self.epochs or size.epochs) if own.neural else None)
        usual = size.text_encoder if own.text_encoder == "needed" else None
        keep("text_encoder", (self.text_encoder or usual) if own.text_encoder != "unused" and self.reads("D") else None)
        keep("tom", NO_TOM if self.task.is_tom else self.tom)
        keep("tom_input", "features" if self.tom == NO_TOM else self.tom_input)  # One run serves every kind.
        keep("seed", self.seed if self.is_seeded else 1)
        given = {name: (option, value) for name, value in self.options if (option := own.option(name))}
        changed = {
            name: option.checked(value)
            for name, (option, value) in given.items()
            if option.applies_to(self.task)
            and ("default" not in option.schema or value != option.default(self.task, self.size))
        }
        keep("options", tuple(sorted(changed.items())))
        if self.vintage.version and self.version == self._version_at(int(own.version)):
            keep("vintage", self.vintage.at_current_version())

    @property
    def model(self) -> str:
        return self.predictor.name

    def reads(self, modality: str) -> bool:
        return self.modalities == ANY_MODALITY or modality in self.modalities

    @property
    def is_seeded(self) -> bool:
        return self.predictor.seeded or self.tom_input == "shuffled-labels"

    def _version_at(self, release: int) -> int:
        return effective_version(self, registry.shipped_class(self.model)._changes, release)

    @property
    def version(self) -> int | str:
        """For a shipped model, the last of its versions that changed what this spec computes."""
        own = self.predictor
        return self._version_at(self.vintage.version or int(own.version)) if own.is_shipped else own.version

    @cached_property
    def resolved_options(self) -> dict[str, Any]:
        return {own.name: own.default(self.task, self.size) for own in self.predictor.options} | dict(self.options)

    @cached_property
    def variants(self) -> tuple[tuple[str, Any], ...]:
        """The options that make it a condition of its own, and not a point of a sweep."""
        variant = {option.name for option in self.predictor.options if option.is_variant}
        return tuple((name, value) for name, value in self.options if name in variant)

    @property
    def hosts(self) -> list[str]:
        """The servers that its options name."""
        given = dict(self.options)
        return [given[own.name] for own in self.predictor.options if own.schema.get("host") and given.get(own.name)]

    @property
    def other_encoders(self) -> list[str]:
        """The pretrained models that it was given, but for our own text encoders."""
        given = dict(self.options)
        names = [
            self.text_encoder,
            *(given.get(own.name) for own in self.predictor.options if own.schema.get("modality")),
        ]
        return [name for name in names if name and all(name != size.text_encoder for size in SIZES.values())]

    @property
    def tom_tasks(self) -> tuple[Task, ...]:
        return () if self.tom == NO_TOM else tuple(map(Task, self.tom.split(",")))

    @property
    def is_oracle(self) -> bool:
        return self.tom_input != "features"

    def for_task(self, task: Task) -> "RunSpec":
        """The run of `task` without ToM input that has this one's model, options, inputs, seed and fold."""
        return replace(self, task=task, tom=NO_TOM)

    @property
    def feeders(self) -> tuple["RunSpec", ...]:
        """The ToM runs whose features this run takes."""
        return () if self.is_oracle else tuple(self.for_task(task) for task in self.tom_tasks)

    def option_words(self, *, short: bool = False) -> list[str]:
        given = dict(self.options)
        return [own.words(given[own.name], short=short) for own in self.predictor.options if own.name in given]

    @cached_property
    def variant(self) -> str:
        """The model and all that is not its default, in a few words."""
        size = SIZES[self.size]
        words = {
            self.predictor.id: True,
            "imported": self.predictor.kind == "imported",
            f"version {self.version}": self.vintage.version,
            f"{self.size} size": self.size != "compact",
            self.modalities: self.modalities not in (ANY_MODALITY, ""),
            f"{self.tom.replace(',', '+')} {TOM_INPUT_WORDS[self.tom_input]}": self.tom != NO_TOM,
            **dict.fromkeys(self.option_words(), True),
            counted(self.epochs or 0, "epoch"): self.epochs not in (None, size.epochs),
            str(self.text_encoder): self.text_encoder
            not in (None, self.predictor.text_encoder == "needed" and size.text_encoder),
            **dict.fromkeys(self.vintage.remarks, True),
            f"trained on {self.trained_on}": self.trained_on,
        }
        return " · ".join(word for word, shown in words.items() if shown)

    @property
    def label(self) -> str:
        return self.variant + f" · seed {self.seed}" * self.is_seeded + f" · fold {self.fold}" * bool(self.fold)

    def as_dict(self) -> dict[str, Any]:
        """The fields as a user names them, and the options that are not at their default."""
        fields = {name: getattr(self, name) for name in FIELDS} | {"task": self.task.value}
        return fields | as_fields(dict(self.options), is_shipped=self.predictor.is_shipped) | {"version": self.version}

    def identity(self) -> dict[str, Any]:
        """What a run's id hashes. Defaults are left out, so that adding a field or an option keeps stored ids."""
        usual = {name: own.default for name, own in FIELDS.items()} | FLAGGED_OPTIONS | {"options": {}, "version": 1}
        return {name: value for name, value in self.as_dict().items() if value != usual[name]}


class Inapplicable(CpaError):
    """A run that its predictor cannot make. A grid leaves it out, and says so."""


def default_modalities(predictor: Declaration, has_moves: bool) -> str:
    """Without move labels, a model that reads them by default reads the text."""
    return "D" if predictor.modalities == "M" and "D" in predictor.reads and not has_moves else predictor.modalities


def _key(name: object) -> str:
    return str(name).strip().lower().replace("-", "_")


def make_spec(values: Mapping[str, Any], *, drop_inapplicable: bool = False, has_moves: bool = True) -> RunSpec:
    """A spec from names that a user typed. A grid may cross fields and options that apply to only some of its runs."""
    named = {_key(name): value for name, value in values.items() if value is not None}
    if unknown := [flag(name) for name in named if name not in (*FIELDS, *FLAGGED_OPTIONS, "options")]:
        hint = suggest(unknown[0], map(flag, (*FIELDS, *FLAGGED_OPTIONS, "options")))
        raise CpaError(f"{unknown[0]!r} is not a field of a run. {hint} A model's own options go under options.")
    if "task" not in named:
        raise CpaError(f"A run needs a task. {suggest('', map(str, Task))}")
    if not isinstance(options := named.pop("options", {}), Mapping):
        raise CpaError(f"options is {options!r}. Give names with values, such as {{'rate': 0.01}}.")
    flagged = {name: named.pop(name) for name in FLAGGED_OPTIONS if name in named}
    predictor = registry.find(named.pop("model", FIELDS["model"].default))
    fields = {
        name: FIELDS[name].parse(value)
        for name, value in named.items()
        if FIELDS[name].default is not None or name == "task" or str(value).lower() != "none"
    }
    fields.setdefault("modalities", default_modalities(predictor, has_moves))
    # A flag at its default is no request: scripts pass those to every model.
    given = {name: value for name, value in flagged.items() if _key(value) != _key(FLAGGED_OPTIONS[name])} | dict(
        options
    )
    chosen = _checked_options(predictor, fields["task"], given, drop_inapplicable)
    if fields["task"].is_tom and fields.get("tom", NO_TOM) != NO_TOM and not drop_inapplicable:
        raise CpaError(f"tom {fields['tom']!r} is an input of omk and pmk only. Leave it out.")
    spec = RunSpec(predictor=predictor, options=tuple(chosen.items()), **fields)
    if reason := _why_inapplicable(spec):
        raise Inapplicable(reason)
    if chosen:
        registry.check_options(predictor, spec.resolved_options)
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


def _checked_options(predictor: Declaration, task: Task, given: Mapping[str, Any], drop: bool) -> dict[str, Any]:
    options, chosen = {_key(option.name): option for option in predictor.options}, {}
    for name, value in given.items():
        if (option := options.get(_key(name))) and option.applies_to(task):
            chosen[option.name] = option.checked(pinned(str(value)) if option.schema.get("weights") else value)
        elif option and not drop:
            raise CpaError(
                f"{flag(name)} {value!r} applies to {' and '.join(option.schema['tasks'])} only. Leave it out."
            )
        elif not drop:
            hint = suggest(name, [own.name for own in predictor.options]) or "It has none."
            raise CpaError(f"{name!r} is not an option of {predictor.name}. {hint}")
    if required := [own.name for own in predictor.options if "default" not in own.schema and own.name not in chosen]:
        raise CpaError(f"{predictor.name} needs the option {required[0]}. Add --set {required[0]}=VALUE.")
    return chosen


def _why_inapplicable(spec: RunSpec) -> str | None:
    own = spec.predictor
    if spec.task not in own.tasks:
        return f"{own.name} does not do {spec.task}. It does {', '.join(own.tasks)}."
    if spec.modalities != own.modalities and not set(spec.modalities.split("+")) <= set(own.reads):
        return f"{own.name} does not read {spec.modalities}. It reads {'+'.join(own.reads) or 'the plan alone'}."
    for option in own.options:
        if option.name in dict(spec.options) and (needed := option.schema.get("modality")) and not spec.reads(needed):
            return f"{flag(option.name)} needs modality {needed}. Add it, or leave the option out."
    if spec.tom != NO_TOM and (kind := "labels" if spec.is_oracle else "features") not in own.tom_inputs:
        return f"{own.name} takes no ToM {kind}. " + (
            f"Use --tom-input {own.tom_inputs[0]}." if own.tom_inputs else "Leave out --tom."
        )
    return None
