"""What happens during a game: messages, ToM questions and what each player sees."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from cpa.core.tasks import Task

if TYPE_CHECKING:  # Commands that decode no video start sooner without NumPy.
    import numpy as np
    from numpy.typing import NDArray

    Pixels = NDArray[np.uint8]
    Frames = tuple[Pixels, NDArray[np.int64]]

Form = Literal["self", "partner"]


@dataclass(frozen=True)
class Move:
    """What modality M holds: an annotator's label of a message, or an act in the game."""

    name: str
    args: tuple[str | None, ...] = ()  # At least three places. Unused ones hold None.

    def __post_init__(self) -> None:
        unused = (None,) * (3 - len(self.args))
        object.__setattr__(self, "args", (*self.args, *unused))


@dataclass(frozen=True)
class Utterance:
    second: int  # Negative before the game's start. Where a game has no clock, the message's number.
    speaker: int
    text: str
    move: Move | None = None


class Mention(NamedTuple):
    """A place in a message's text that names a node of the plan."""

    name: str
    start: int
    end: int


@dataclass(frozen=True)
class Message(Utterance):
    """An utterance in a game. An environment's subclass finds the names in it."""

    @cached_property
    def mentions(self) -> tuple[Mention, ...]:
        return ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The nodes that the text names, each once, in order."""
        return tuple(dict.fromkeys(mention.name for mention in self.mentions))

    def without(self, *, text: bool, move: bool) -> "Message | None":
        """What is left for a predictor that is denied its text or its move. None if no trace of it is."""
        return replace(self, text="" if text else self.text, move=None if move else self.move)


@dataclass(frozen=True)
class Question:
    """What the partner was asked, as one player knows it: without any answer. It may serve several ToM tasks."""

    second: int
    subjects: tuple[str, str]
    forms: tuple[Form, ...]  # Whom the player's own wording is about. The partner's wording is the opposite.

    def subject(self, task: Task) -> str | None:
        return " → ".join(self.subjects)

    def form(self, task: Task) -> Form:
        return self.forms[0]


@dataclass(frozen=True)
class Answer:
    """One player's answer to a ToM question, for showing."""

    second: int
    player: int
    wording: str
    answer: str
    place: int | None  # Among the questions of the other player's view. None if it is not scored.

    @property
    def question(self) -> str:
        return f"{self.wording.removesuffix('?')}?"


class Video(Hashable, Protocol):
    @property
    def fingerprint(self) -> str:
        """Changes when the pictures do."""

    def frames(self, side: int) -> "Frames":
        """The distinct RGB frames, (frame, side, side, 3), and which of them each second shows."""
