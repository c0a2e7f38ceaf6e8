"""The part of a game that one player has."""

from collections.abc import Collection, Hashable, Set
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Generic, Protocol, TypeVar

from cpa.core.errors import CpaError, suggest
from cpa.core.events import Message, Question, Utterance, Video
from cpa.core.tasks import PAPERS_TASKS, Edge, Task


class Part(Hashable, Protocol):
    """What one player is shown of the joint plan. It holds nothing that is hidden from them."""

    @property
    def sources(self) -> tuple[str, ...]:
        """The nodes at which an edge can begin."""

    @property
    def targets(self) -> tuple[str, ...]:
        """The nodes at which an edge can end."""

    @property
    def edges(self) -> Set[Edge]:
        """The edges that the player knows. PMK chooses among these."""

    def unknown_edges(self) -> Collection[Edge]:
        """The edges that OMK chooses among."""

    def read(self, said: Utterance) -> Message:
        """The utterance, able to find the names in its text."""


PartT = TypeVar("PartT", bound=Part, covariant=True)
_HASHED_MESSAGES = 64


@lru_cache(maxsize=16_384)  # Edits of one view then share their messages, and what was read in them.
def _without(said: Message, text: bool, move: bool) -> Message | None:
    return said.without(text=text, move=move)


@dataclass(frozen=True)
class View(Generic[PartT]):
    """All that a predictor may see. It holds nothing that is hidden from the player, and no answer."""

    game: str
    player: int
    duration: int
    plan: PartT
    utterances: tuple[Message, ...]
    questions: tuple[Question, ...]
    video: Video | None

    def __hash__(self) -> int:
        """Of a sample of the chat, since caches look a view up many times."""
        sample = self.utterances[:: len(self.utterances) // _HASHED_MESSAGES + 1]
        return hash((self.game, self.player, self.duration, self.plan, len(self.utterances), sample))

    def step(self, second: int) -> int:
        """The place of an event on the timeline: early and late chat counts from the first and last second."""
        return min(max(second, 0), self.duration - 1)

    def until(self, second: int) -> "View[PartT]":
        """The view as it stood at the end of `second`."""
        last = self.step(second)
        return replace(
            self,
            duration=last + 1,
            utterances=tuple(said for said in self.utterances if self.step(said.second) <= last),
            questions=tuple(question for question in self.questions if self.step(question.second) <= last),
        )

    def without(self, modalities: Collection[str]) -> "View[PartT]":
        """The view with no text (D), video (V) or moves (M)."""
        chat = self.utterances
        if "D" in modalities or "M" in modalities:
            remains = (_without(said, "D" in modalities, "M" in modalities) for said in chat)
            chat = tuple(said for said in remains if said is not None)
        return replace(self, utterances=chat, video=None if "V" in modalities else self.video)


def candidates(view: View, task: str) -> list[Edge]:
    """The edges to judge, as (source, target)."""
    name = str(task).strip().lower()
    if not isinstance(task, Task) and name not in PAPERS_TASKS:
        raise CpaError(f"{task!r} is not a task. {suggest(name, PAPERS_TASKS)}")
    return sorted(view.plan.edges if name == Task.PMK else view.plan.unknown_edges())


def node_names(part: Part) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*part.sources, *part.targets)))
