"""What happens during a game: messages, pop-up questions and what each player sees."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Protocol

from cpa.environments.crafting.mentions import Mention, mentions

if TYPE_CHECKING:  # Commands that decode no video start sooner without NumPy.
    import numpy as np
    from numpy.typing import NDArray

    Pixels = NDArray[np.uint8]
    Frames = tuple[Pixels, NDArray[np.int64]]

Form = Literal["self", "partner"]


@dataclass(frozen=True)
class Move:
    name: str
    args: tuple[str | None, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "args", (*self.args, None, None, None)[:3])


@dataclass(frozen=True)
class Utterance:
    second: int  # Negative before the game's start.
    speaker: int
    text: str
    move: Move | None = None


@dataclass(frozen=True)
class Message(Utterance):
    """An utterance in a game, where its words can be matched against the plan."""

    plan_materials: tuple[str, ...] = ()

    @cached_property
    def mentions(self) -> tuple[Mention, ...]:
        return mentions(self.text, self.plan_materials)

    @cached_property
    def materials(self) -> tuple[str, ...]:
        """The plan's materials that the text names, each once, in order."""
        return tuple(dict.fromkeys(mention.material for mention in self.mentions))


def as_messages(chat: Iterable[Utterance], materials: tuple[str, ...]) -> tuple[Message, ...]:
    return tuple(Message(said.second, said.speaker, said.text, said.move, materials) for said in chat)


@dataclass(frozen=True)
class Record:
    """One player's answers to the three questions of one pop-up."""

    second: int
    forms: tuple[Form, ...]
    answers: tuple[str, ...]


@dataclass(frozen=True)
class Submission:
    """A record with its author and the materials that it was about."""

    player: int
    subjects: tuple[str, str]
    record: Record


@dataclass(frozen=True)
class QuestionPair:
    subjects: tuple[str, str]
    records: tuple[Record, Record]  # Player 1's, then player 2's.

    @property
    def second(self) -> int:
        return max(record.second for record in self.records)

    def record(self, player: int) -> Record:
        return self.records[player - 1]


@dataclass(frozen=True)
class Question:
    """A pop-up as one player got it, without answers. It is timed at the partner's record."""

    second: int
    subjects: tuple[str, str]
    forms: tuple[Form, ...]


class Video(Hashable, Protocol):
    @property
    def fingerprint(self) -> str:
        """Changes when the pictures do."""

    def frames(self, side: int) -> "Frames":
        """The distinct RGB frames, (frame, side, side, 3), and which of them each second shows."""
