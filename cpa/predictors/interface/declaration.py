"""What a predictor says about itself, as plain data. Pages and stored runs use this, and never its code."""

from dataclasses import dataclass, field
from typing import Any, Literal

from cpa.core.errors import CpaError, suggest
from cpa.core.tasks import Task
from cpa.predictors.interface.options import Option, Options, describe_options
from cpa.predictors.interface.predictor import Footprint, Predictor
from cpa.predictors.interface.sizes import SIZES

MODALITIES = ("D", "V", "M")
ANY_MODALITY = "all"  # Whatever the corpus has.
TOM_INPUTS = ("features", "labels")


@dataclass(frozen=True, eq=False)
class Declaration:
    name: str
    version: int | str  # A number for a shipped predictor, else the digest of its source.
    kind: Literal["model", "control", "custom", "imported"]
    source: str = ""  # Where a custom model was named from. Empty for a class that was passed in Python.
    description: str = ""
    tasks: tuple[Task, ...] = tuple(Task)
    reads: tuple[str, ...] = MODALITIES
    modalities: str = ANY_MODALITY  # Its default.
    options: tuple[Option, ...] = ()
    trains: bool = False
    seeded: bool = False
    threshold: bool = False
    tom_inputs: tuple[str, ...] = ()
    probing: bool = False
    neural: bool = False  # It has a size and epochs.
    on_device: bool = False
    text_encoder: Literal["needed", "optional", "unused"] = "unused"
    ignores_questions: bool = False  # On OMK and PMK without ToM input.
    costly: bool = False  # Each prediction is a paid or slow call, so none is made unasked.
    role: str = ""  # What Overview calls it.
    colour: str | None = None
    tie_note: str = ""  # Why its ablations may tie.
    footprint: Footprint = field(default_factory=Footprint)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Declaration) and (self.name, self.version) == (other.name, other.version)

    def __hash__(self) -> int:
        return hash((self.name, self.version))

    @property
    def is_shipped(self) -> bool:
        return self.kind in ("model", "control")

    @property
    def id(self) -> str:
        """What labels and addresses call it. Each edit of a custom model is another predictor."""
        return f"{self.name}@{str(self.version)[:4]}" if self.kind == "custom" else self.name

    def option(self, name: str) -> Option | None:
        return next((option for option in self.options if option.name == name), None)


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
