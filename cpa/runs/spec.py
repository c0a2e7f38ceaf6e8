"""What decides a run's result. `FIELDS` are also the flags of `cpa train`, the keys of a study and Train's form."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any

from cpa.core.environment import Environment
from cpa.core.errors import CpaError, counted, suggest
from cpa.core.tasks import TOM_TASKS, Task
from cpa.predictors.encoders import pinned
from cpa.predictors.interface.declaration import ANY_MODALITY, MODALITIES, Declaration
from cpa.predictors.interface.sizes import SIZES
from cpa.predictors.shipped import MODELS, declaring_class
from cpa.runs.legacy.flags import FLAGGED_OPTIONS, as_fields
from cpa.runs.legacy.vintage import CURRENT, Vintage, effective_version

NO_TOM = "none"
TOM_SUBSETS = tuple(",".join(tasks) or NO_TOM for count in range(4) for tasks in combinations(TOM_TASKS, count))
TOM_INPUT_WORDS = {"features": "features", "labels": "labels (oracle)", "shuffled-labels": "shuffled labels"}
MAX_FOLDS = 100


def tom_subsets(environment: Environment) -> tuple[str, ...]:
    """Those of TOM_SUBSETS that it has the tasks for: none first, and all of them last."""
    return tuple(subset for subset in TOM_SUBSETS if set(subset.split(",")) <= {NO_TOM, *environment.tom_tasks})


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
    "model": Field("graph", f"{', '.join(MODELS)}, or your own as file.py:Class.", lambda model: model),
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
    """Drops what has no effect, so that equal runs have equal specs. `spec_parsing` checks what users type."""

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
    environment: str = field(kw_only=True)  # No part of its id, which covers the corpus.
    trained_on: str | None = field(default=None, kw_only=True)  # Set where another corpus sees it. No part of its id.

    def __post_init__(self) -> None:
        own, keep = self.predictor, partial(object.__setattr__, self)
        keep("size", self.size if own.neural else "compact")
        size = SIZES[self.size]
        keep("epochs", (self.epochs or size.epochs) if own.neural else None)
        usual = size.text_encoder if own.text_encoder == "needed" else None
        keep("text_encoder", (self.text_encoder or usual) if own.text_encoder != "unused" and self.reads("D") else None)
        if own.oracle:
            keep("tom", own.oracle.value)
            keep("tom_input", self.tom_input if self.is_oracle else "labels")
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
        return effective_version(self, declaring_class(self.model, self.environment)._changes, release)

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
