"""What decides a run's result. The fields are also the flags of `cpa train` and the keys of a study file."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from itertools import combinations
from typing import Any

from cpa.errors import CpaError, counted, suggest
from cpa.game.tasks import TOM_TASKS, Task
from cpa.runs.encoders import pinned
from cpa.runs.sizes import SIZES

# To add a model, name its class here. It is a string, so that pages can list models without loading torch.
MODELS = {
    "graph": "cpa.learn.graph:GraphModel",
    "baseline": "cpa.learn.baseline:BaselineModel",
    "grounded": "cpa.learn.grounded.model:GroundedModel",
}
CHOICES: dict[str, tuple[str, ...]] = {
    "task": tuple(task.value for task in Task),
    "model": tuple(MODELS),
    "size": tuple(SIZES),
    "tom_input": ("features", "labels", "shuffled-labels"),
    "sampling": ("candidate", "naive"),
    "loss": ("full-plan", "candidates"),
}
MODALITIES = ("D", "V", "M")
NO_TOM = "none"
TOM_SUBSETS = tuple(",".join(tasks) or NO_TOM for count in range(4) for tasks in combinations(TOM_TASKS, count))
MAX_FOLDS = 100


@dataclass(frozen=True)
class RunSpec:
    """Takes any ordinary spelling and keeps one, so that equal runs have equal specs."""

    task: Task
    model: str = "graph"
    size: str = "compact"
    modalities: str = "M"
    tom: str = NO_TOM
    tom_input: str = "features"
    sampling: str = "candidate"
    loss: str = "full-plan"
    seed: int = 1
    epochs: int | None = None
    text_encoder: str | None = None
    fold: str | None = None
    leaked_args: bool = False

    def __post_init__(self) -> None:
        values = {name: _clean(name, value) for name, value in vars(self).items()}
        if unused := inapplicable(values):
            name, reason = next(iter(unused.items()))
            raise CpaError(f"{flag(name)} {values[name]!r} {reason}. Leave it out.")
        size = SIZES[values["size"]]
        values["epochs"] = values["epochs"] or size.epochs
        values["text_encoder"] = (values["text_encoder"] or size.text_encoder) if "D" in values["modalities"] else None
        if values["tom"] == NO_TOM:
            values["tom_input"] = "features"  # One "no ToM" run serves every kind of ToM input.
        for name, value in values.items():
            object.__setattr__(self, name, value)

    @property
    def tom_tasks(self) -> tuple[Task, ...]:
        return () if self.tom == NO_TOM else tuple(map(Task, self.tom.split(",")))

    @property
    def is_oracle(self) -> bool:
        return self.tom_input != "features"

    def for_task(self, task: Task) -> "RunSpec":
        """The plain run of `task` with this one's model, inputs, seed and fold."""
        shared = ("model", "size", "modalities", "seed", "epochs", "text_encoder", "fold", "leaked_args")
        return RunSpec(task, **{name: getattr(self, name) for name in shared})

    @property
    def feeders(self) -> tuple["RunSpec", ...]:
        """The ToM runs whose features this run takes."""
        return () if self.is_oracle else tuple(self.for_task(task) for task in self.tom_tasks)

    @property
    def variant(self) -> str:
        """The model and all that is not its default, in a few words."""
        size = SIZES[self.size]
        kind = {"features": "features", "labels": "labels (oracle)", "shuffled-labels": "shuffled labels"}
        words = {
            self.model: True,
            f"{self.size} size": self.size != "compact",
            self.modalities: True,
            f"{self.tom.replace(',', '+')} {kind[self.tom_input]}": self.tom != NO_TOM,
            "naive sampling": self.sampling == "naive",
            "candidates loss": self.loss == "candidates",
            "leaked arguments": self.leaked_args,
            counted(self.epochs or 0, "epoch"): self.epochs != size.epochs,
            str(self.text_encoder): self.text_encoder not in (None, size.text_encoder),
        }
        return " · ".join(word for word, shown in words.items() if shown)

    @property
    def label(self) -> str:
        return f"{self.variant} · seed {self.seed}" + (f" · fold {self.fold}" if self.fold else "")

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"task": self.task.value}


DEFAULTS = {field.name: field.default for field in fields(RunSpec)}


def flag(name: str) -> str:
    return name.replace("_", "-")


def inapplicable(values: Mapping[str, Any]) -> dict[str, str]:
    """The fields that are set but have no meaning for this task and model, each with the reason."""
    task, model = values["task"], values["model"]
    scopes = {
        "tom": (not task.is_tom, "is an input of omk and pmk only"),
        "sampling": (model == "graph" and task is Task.OMK, "applies to the graph model on omk only"),
        "loss": (model == "graph" and not task.is_tom, "applies to the graph model on omk and pmk only"),
        "leaked_args": (model == "grounded", "applies to grounded only: the others always get labels as published"),
    }
    return {name: why for name, (applies, why) in scopes.items() if not applies and values[name] != DEFAULTS[name]}


def make_spec(values: Mapping[str, Any], *, drop_inapplicable: bool = False) -> RunSpec:
    """A spec from names that a user typed. A grid may cross fields that apply to only some of its runs."""
    named = {str(name).lower().replace("-", "_"): value for name, value in values.items() if value is not None}
    if unknown := [flag(name) for name in named if name not in DEFAULTS]:
        raise CpaError(f"{unknown[0]!r} is not a field of a run. {suggest(unknown[0], map(flag, DEFAULTS))}")
    if "task" not in named:
        raise CpaError(f"A run needs a task. {suggest('', CHOICES['task'])}")
    if "text_encoder" in named:
        named["text_encoder"] = pinned(str(named["text_encoder"]).strip())
    if drop_inapplicable:
        unused = inapplicable(DEFAULTS | {name: _clean(name, value) for name, value in named.items()})
        named = {name: value for name, value in named.items() if name not in unused}
    return RunSpec(**named)


def _one_of(name: str, value: object, valid: Collection[str]) -> str:
    spellings = {choice.lower(): choice for choice in valid}
    if (text := flag(str(value).strip().lower())) not in spellings:
        raise CpaError(f"{value!r} is not a valid {flag(name)}. {suggest(text, valid)}")
    return spellings[text]


def _several_of(name: str, value: object, valid: Collection[str], joint: str) -> str:
    parts = value if isinstance(value, list | tuple) else re.split("[+,]", str(value))
    chosen = {_one_of(name, part, valid) for part in parts}
    return joint.join(choice for choice in valid if choice in chosen)


def _whole(name: str, value: object, least: int, most: int) -> int:
    if not re.fullmatch(r"\d{1,10}", str(value).strip()) or not least <= int(str(value)) <= most:
        raise CpaError(f"{value!r} is not a valid {name}. Give a whole number from {least} to {most}.")
    return int(str(value))


def _clean(name: str, value: Any) -> Any:
    match name:
        case "task":
            return Task(_one_of(name, value, CHOICES[name]))
        case _ if name in CHOICES:
            return _one_of(name, value, CHOICES[name])
        case "modalities":
            return _several_of("modality", value or "", MODALITIES, "+")
        case "tom":
            subset = _several_of("ToM task", value or NO_TOM, (NO_TOM, *CHOICES["task"][:3]), ",")
            return _one_of(name, subset, TOM_SUBSETS)
        case "seed":
            return _whole(name, value, 0, 2**32 - 1)
        case "leaked_args":
            return _one_of(name, value, ("false", "true")) == "true"
        case _ if value is None or str(value).lower() == "none":
            return None
        case "epochs":
            return _whole("number of epochs", value, 1, 100_000)
        case "fold":
            fold, _, folds = str(value).partition("/")
            count = _whole("number of folds (write the fold as k/n)", folds, 3, MAX_FOLDS)
            return f"{_whole('fold', fold, 1, count)}/{count}"
        case _:
            return str(value).strip()
