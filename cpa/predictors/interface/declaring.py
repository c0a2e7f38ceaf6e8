"""Reads a predictor's declaration off its class."""

from dataclasses import replace
from typing import Any

from cpa.core.errors import CpaError, suggest
from cpa.core.tasks import Task
from cpa.environments.registry import all_tasks, environments
from cpa.predictors.interface.declaration import MODALITIES, TOM_INPUTS, Declaration, Traits
from cpa.predictors.interface.options import Options, describe_options
from cpa.predictors.interface.parts import Explains
from cpa.predictors.interface.sizes import SIZES

_TEXT = "D"


def definer(cls: type, attribute: str) -> type:
    """The class from which `cls` has this attribute."""
    return next(base for base in cls.__mro__ if attribute in vars(base))


def overrides(cls: type, method: str) -> bool:
    """Whether some class has replaced the base class's method."""
    return sum(method in vars(base) for base in cls.__mro__) > 1


def _names(cls: type, attribute: str, valid: tuple[str, ...]) -> tuple[str, ...]:
    given = getattr(cls, attribute)
    names = given.replace(",", "+").split("+") if isinstance(given, str) else list(given)
    chosen = {str(name).strip().lower() for name in names} - {""}
    unknown = sorted(chosen - {name.lower() for name in valid})
    if unknown:
        raise CpaError(f"{cls.__name__}.{attribute} holds {unknown[0]!r}. {suggest(unknown[0], valid)}")
    return tuple(name for name in valid if name.lower() in chosen)


def _traits(cls: type) -> Traits:
    """A model may use the name `traits` for something else."""
    inherited = (vars(base).get("traits") for base in cls.__mro__)
    return next(traits for traits in inherited if isinstance(traits, Traits))


def _modalities(cls: Any) -> tuple[tuple[str, ...], str]:
    """Those that a run may give it, and those that it gets by default."""
    readable = MODALITIES if cls.reads is None else _names(cls, "reads", MODALITIES)
    # A subclass that says what it reads is not held to its parent's default.
    has_default = cls.default_reads and issubclass(definer(cls, "default_reads"), definer(cls, "reads"))
    if not has_default:
        return readable, _TEXT if cls.reads is None else "+".join(readable)
    return readable, "+".join(_names(cls, "default_reads", readable))


def _require_switches(cls: Any) -> None:
    for attribute in ("seeded", "threshold", "probing"):
        value = getattr(cls, attribute)
        if value not in (True, False, None):
            raise CpaError(
                f"{cls.__name__}.{attribute} is {value!r:.80}, but we read it as True or False. "
                "Give your own value another name."
            )


def declare(cls: Any, name: str, **fields: Any) -> Declaration:
    """`fields` replace what the class says."""
    if not (isinstance(cls.Options, type) and issubclass(cls.Options, Options)):
        raise CpaError(f"{name}.Options must be a subclass of cpa.Options.")
    _require_switches(cls)
    tasks = tuple(map(Task, _names(cls, "tasks", all_tasks()))) or all_tasks()
    traits = _traits(cls)
    trains = overrides(cls, "fit") or traits.neural
    readable, default_modalities = _modalities(cls)
    defaults = {f"{task}/{size}": cls.defaults(task, size) for task in tasks for size in SIZES}
    first_paragraph = (cls.__doc__ or "").strip().split("\n\n")[0]
    declared = Declaration(
        name,
        cls.version,
        "model",
        description=" ".join(first_paragraph.split()),
        environments=_names(cls, "environments", tuple(environments())),
        tasks=tasks,
        reads=readable,
        modalities=default_modalities,
        options=describe_options(cls.Options, defaults),
        trains=trains,
        seeded=trains if cls.seeded is None else cls.seeded,
        threshold=cls.threshold,
        tom_inputs=_names(cls, "tom_inputs", TOM_INPUTS),
        probing=cls.probing,
        explains=issubclass(cls, Explains),
        **vars(traits),
    )
    return replace(declared, **fields)
