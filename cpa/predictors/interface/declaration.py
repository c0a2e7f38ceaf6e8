"""What a predictor says about itself, as plain data. Pages and stored runs use this, and never its code."""

from dataclasses import dataclass, field
from typing import Literal

from cpa.core.tasks import Task
from cpa.predictors.interface.options import Option

MODALITIES = ("D", "V", "M")
ANY_MODALITY = "all"  # Whatever the corpus has.
NETWORK_MODALITY = "usual"  # A shipped network declares it, and gets the one that its environment names.
TOM_INPUTS = ("features", "labels")


@dataclass(frozen=True)
class Footprint:
    """For cost estimates: measured on one CPU core with the default simulated corpus. Pairs are (CPA, ToM)."""

    epoch_seconds: tuple[float, float] = (0.25, 0.62)
    epochs: tuple[int, int] = (1, 1)  # Until early stopping.
    paper_slower: float = 1
    by_second: bool = False  # It keeps a state for every second, so video and ToM features cost time and disk.


@dataclass(frozen=True, eq=False)
class Declaration:
    name: str
    version: int | str  # A number for a shipped predictor, else the digest of its source.
    kind: Literal["model", "control", "custom", "imported"]
    source: str = ""  # Where a custom model was named from. Empty for a class that was passed in Python.
    description: str = ""
    environments: tuple[str, ...] = ()  # Empty for any.
    tasks: tuple[Task, ...] = tuple(Task)
    reads: tuple[str, ...] = MODALITIES
    modalities: str = ANY_MODALITY  # Its default.
    options: tuple[Option, ...] = ()
    trains: bool = False
    seeded: bool = False
    threshold: bool = False
    tom_inputs: tuple[str, ...] = ()
    oracle: Task | None = None  # For a control, the task whose true answers it is always given.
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

    def works_in(self, environment: str) -> bool:
        return not self.environments or environment in self.environments

    def option(self, name: str) -> Option | None:
        return next((option for option in self.options if option.name == name), None)
