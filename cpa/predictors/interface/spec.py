"""How a predictor is set up: its task, options, seed and inputs. A run's spec adds where it is trained."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from cpa.core.environment import Environment
from cpa.core.errors import CpaError, suggest
from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.core.vocabulary import Vocabulary
from cpa.environments.registry import environment_named
from cpa.predictors.encoders import pinned
from cpa.predictors.interface.declaration import ANY_MODALITY, MODALITIES, Declaration
from cpa.predictors.interface.sizes import SIZES

NO_TOM = "none"


def flag(name: str) -> str:
    """A field's or an option's name as the command line spells it."""
    return name.replace("_", "-")


def plain_name(name: object) -> str:
    """A field's or an option's name as Python spells it."""
    return str(name).strip().lower().replace("-", "_")


def tom_kind(tom_input: str) -> str:
    """What a predictor must have among its `tom_inputs`."""
    return tom_input.removeprefix("shuffled-")


@dataclass(frozen=True)
class Spec:
    """Drops what has no effect, so that equal set-ups have equal specs."""

    task: Task
    predictor: Declaration
    size: str = "compact"
    modalities: str = "D"
    tom: str = NO_TOM
    tom_input: str = "features"
    seed: int = 1
    epochs: int | None = None
    text_encoder: str | None = None
    options: tuple[tuple[str, Any], ...] = ()  # Those that are not at their default, by name.
    environment: str = field(kw_only=True)  # No part of a run's id, which covers the corpus.
    # Of the corpus that it is fitted on.
    vocabulary: Vocabulary | None = field(default=None, kw_only=True, compare=False)

    def __post_init__(self) -> None:
        self._settle_size()
        self._settle_tom_input()
        self._set("options", self._changed_options())

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _settle_size(self) -> None:
        declared = self.predictor
        if declared.neural:
            self._set("epochs", self.epochs or SIZES[self.size].epochs)
        else:
            self._set("size", "compact")
            self._set("epochs", None)
        if not (declared.encodes_text_in(self.environment) and self.reads("D")):
            self._set("text_encoder", None)
        elif declared.text_encoder == "needed" and not self.text_encoder:
            self._set("text_encoder", SIZES[self.size].text_encoder)

    def _settle_tom_input(self) -> None:
        if self.predictor.oracle:
            self._set("tom", str(self.predictor.oracle))
            if not self.is_oracle:
                self._set("tom_input", "labels")
        if self.task.is_tom:
            self._set("tom", NO_TOM)
        if self.tom == NO_TOM:
            self._set("tom_input", "features")  # One run without ToM input serves the ablation of every kind.

    def _changed_options(self) -> tuple[tuple[str, Any], ...]:
        changed = {}
        for name, value in self.options:
            option = self.predictor.option(name)
            if option is None or not option.applies_to(self.task):
                continue
            if option.is_required or value != option.default(self.task, self.size):
                changed[name] = option.checked(value)
        return tuple(sorted(changed.items()))

    @property
    def fitted_in(self) -> Environment:
        """Its environment, with the names of the corpus that it is fitted on."""
        return environment_named(self.environment).with_vocabulary(self.vocabulary)

    @cached_property
    def resolved_options(self) -> dict[str, Any]:
        defaults = {option.name: option.default(self.task, self.size) for option in self.predictor.options}
        return defaults | dict(self.options)

    @property
    def tom_tasks(self) -> tuple[Task, ...]:
        return () if self.tom == NO_TOM else tuple(map(Task, self.tom.split(",")))

    @property
    def is_oracle(self) -> bool:
        """Whether its ToM input is labels, true or shuffled, and not something learned."""
        return tom_kind(self.tom_input) == "labels"

    @property
    def joint_tasks(self) -> tuple[Task, ...]:
        """The ToM tasks that it is trained on beside its own."""
        return self.tom_tasks if self.tom_input == "joint" else ()

    def reads(self, modality: str) -> bool:
        return self.modalities == ANY_MODALITY or modality in self.modalities

    def visible(self, view: View) -> View:
        """The view without what it does not read."""
        visible = _without(view, tuple(name for name in MODALITIES if not self.reads(name)))
        if self.predictor.is_shipped:
            return visible
        # A plan caches dictionaries, such as its recipes, which a user's code could change for the scoring too.
        plan: Any = visible.plan
        return replace(visible, plan=replace(plan) if hasattr(plan, "__dataclass_fields__") else deepcopy(plan))

    def why_inapplicable(self) -> str | None:
        """Why its predictor cannot be set up so, if it cannot."""
        declared = self.predictor
        if self.task not in declared.tasks:
            return f"{declared.name} does not do {self.task}. It does {', '.join(declared.tasks)}."
        if any(self.reads(letter) and letter not in declared.reads for letter in MODALITIES):
            readable = "+".join(declared.reads) or "the plan alone"
            return f"{declared.name} does not read {self.modalities}. It reads {readable}."
        for option in declared.options:
            needed = option.schema.get("modality")
            if needed and option.name in dict(self.options) and not self.reads(needed):
                return f"{flag(option.name)} needs modality {needed}. Add it, or leave the option out."
        kind = tom_kind(self.tom_input)
        if self.tom != NO_TOM and kind not in declared.tom_inputs:
            remedy = f"Use --tom-input {declared.tom_inputs[0]}." if declared.tom_inputs else "Leave out --tom."
            return f"{declared.name} takes no ToM {kind.replace('joint', 'loss')}. {remedy}"
        return None


@lru_cache(maxsize=8192)  # Runs on one corpus then share their views, and what was read in them.
def _without(view: View, unread: tuple[str, ...]) -> View:
    return view.without(unread)


def checked_options(
    predictor: Declaration, task: Task, given: Mapping[str, Any], *, drop_inapplicable: bool = False
) -> tuple[tuple[str, Any], ...]:
    """The options that a user gave, under their declared names and in their declared types."""
    declared = {plain_name(option.name): option for option in predictor.options}
    chosen = {}
    for name, value in given.items():
        option = declared.get(plain_name(name))
        if option and option.applies_to(task):
            is_folder = option.schema.get("weights") and value is not None
            chosen[option.name] = option.checked(pinned(str(value)) if is_folder else value)
        elif drop_inapplicable:
            continue
        elif option:
            tasks = " and ".join(option.schema["tasks"])
            raise CpaError(f"{flag(name)} {value!r} applies to {tasks} only. Leave it out.")
        else:
            hint = suggest(name, [option.name for option in predictor.options]) or "It has none."
            raise CpaError(f"{name!r} is not an option of {predictor.name}. {hint}")
    for option in predictor.options:
        if option.is_required and option.name not in chosen:
            raise CpaError(f"{predictor.name} needs the option {option.name}. Add --set {option.name}=VALUE.")
    return tuple(chosen.items())
