"""What a predictor says about itself, as plain data. Pages and stored runs use this, and never its code."""

from dataclasses import dataclass, field
from typing import Literal

from cpa.core.environment import Environment
from cpa.core.tasks import Task
from cpa.predictors.interface.options import Option

MODALITIES = ("D", "V", "M")
ANY_MODALITY = "all"  # Whatever the corpus has.
TOM_INPUTS = ("features", "guesses", "joint", "labels")


@dataclass(frozen=True)
class Footprint:
    """For cost estimates: measured on one CPU core with the default simulated corpus. Pairs are (CPA, ToM)."""

    epoch_seconds: tuple[float, float] = (0.25, 0.62)
    epochs: tuple[int, int] = (1, 1)  # Until early stopping.
    paper_slower: float = 1
    by_second: bool = False  # It keeps a state for every second, so video and ToM features cost time and disk.
    epoch_seconds_in: dict[str, tuple[float, float]] = field(default_factory=dict)  # By environment, where it differs.


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What few predictors need to say about themselves. Set it as the class's `traits`."""

    neural: bool = False  # It has a size and epochs.
    on_device: bool = False  # `use_device` may give it a GPU.
    text_encoder: Literal["needed", "optional", "unused"] = "unused"
    text_encoder_in: tuple[str, ...] = ()  # The environments in which it can use one. Empty for all.
    costly: bool = False  # Each prediction is a paid or slow call, so none is made unasked.
    ignores_questions: bool = False  # On OMK and PMK without ToM input.
    oracle: Task | None = None  # The task whose true answers it is always given.
    tie_note: str = ""  # Why its ablations may tie.
    footprint: Footprint = field(default_factory=Footprint)


@dataclass(frozen=True, eq=False)
class Declaration(Traits):
    name: str
    version: int | str  # A number for a shipped predictor, else the digest of its source.
    kind: Literal["model", "control", "custom", "imported"]
    source: str = ""  # A custom model's "file.py:Class" or "module:Class". Empty for a class of a notebook.
    handle: str = ""  # For a class that was passed in Python: its name in the process that passed it.
    parent: str = ""  # The shipped predictor that a custom one derives from.
    description: str = ""
    environments: tuple[str, ...] = ()  # Empty for any.
    tasks: tuple[Task, ...] = ()
    reads: tuple[str, ...] = MODALITIES
    modalities: str = ANY_MODALITY  # Its default.
    options: tuple[Option, ...] = ()
    trains: bool = False
    seeded: bool = False
    threshold: bool = False
    tom_inputs: tuple[str, ...] = ()
    probing: bool = False
    explains: bool = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Declaration) and (self.name, self.version) == (other.name, other.version)

    def __hash__(self) -> int:
        return hash((self.name, self.version))

    @property
    def is_shipped(self) -> bool:
        return self.kind in ("model", "control")

    @property
    def is_prompted(self) -> bool:
        """Whether it is our language-model baseline, or a subclass of it."""
        return (self.name if self.is_shipped else self.parent) == "prompted"

    @property
    def id(self) -> str:
        """What labels and addresses call it. Each edit of a custom model is another predictor."""
        return f"{self.name}@{str(self.version)[:4]}" if self.kind == "custom" else self.name

    def works_in(self, environment: str) -> bool:
        return not self.environments or environment in self.environments

    def encodes_text_in(self, environment: str) -> bool:
        is_allowed = not self.text_encoder_in or environment in self.text_encoder_in
        return is_allowed and self.text_encoder != "unused"

    def usual_modalities(self, environment: Environment) -> str:
        """Its default, as far as the environment has those modalities."""
        if self.modalities == ANY_MODALITY:  # Only an import may have read anything.
            return ANY_MODALITY if self.kind == "imported" else "D"
        return "+".join(letter for letter in self.modalities.split("+") if letter in environment.modalities)

    def option(self, name: str) -> Option | None:
        return next((option for option in self.options if option.name == name), None)
