"""Reads a predictor's declaration off its class."""

from typing import Any

from cpa.core.errors import CpaError, suggest
from cpa.core.tasks import Task
from cpa.environments.registry import environments
from cpa.predictors.interface.declaration import ANY_MODALITY, MODALITIES, TOM_INPUTS, Declaration
from cpa.predictors.interface.options import Options, describe_options
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.interface.sizes import SIZES


def _names(cls: type[Predictor], attribute: str, valid: tuple[str, ...]) -> tuple[str, ...]:
    given = getattr(cls, attribute)
    names = given.replace(",", "+").split("+") if isinstance(given, str) else list(given)
    chosen = {str(name).strip().lower() for name in names} - {""}
    if unknown := sorted(chosen - {name.lower() for name in valid}):
        raise CpaError(f"{cls.__name__}.{attribute} holds {unknown[0]!r}. {suggest(unknown[0], valid)}")
    return tuple(name for name in valid if name.lower() in chosen)


def declare(cls: type[Predictor], name: str, **fields: Any) -> Declaration:
    if not (isinstance(cls.Options, type) and issubclass(cls.Options, Options)):
        raise CpaError(f"{name}.Options must be a subclass of cpa.Options.")
    tasks = tuple(map(Task, _names(cls, "tasks", tuple(task.value for task in Task))))
    trains = cls.fit is not Predictor.fit or cls._traits.get("neural", False)
    reads = MODALITIES if cls.reads is None else _names(cls, "reads", MODALITIES)
    defaults = {f"{task}/{size}": cls.defaults(task, size) for task in tasks for size in SIZES}
    described: dict[str, Any] = {
        "version": cls.version,
        "kind": "model",
        "description": " ".join((cls.__doc__ or "").strip().split("\n\n")[0].split()),
        "environments": _names(cls, "environments", tuple(environments())),
        "tasks": tasks,
        "reads": reads,
        "modalities": ANY_MODALITY if cls.reads is None else "+".join(reads),
        "options": describe_options(cls.Options, defaults),
        "trains": trains,
        "seeded": trains if cls.seeded is None else cls.seeded,
        "threshold": cls.threshold,
        "tom_inputs": _names(cls, "tom_inputs", TOM_INPUTS),
        "probing": cls.probing,
    }
    return Declaration(name, **described | cls._traits | fields)
