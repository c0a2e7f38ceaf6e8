"""A whole game, with what is hidden from each player. Each environment has a subclass."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Set
from functools import cached_property
from types import MappingProxyType
from typing import Any

from cpa.core.events import Answer, Message, Question, Utterance, Video
from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import Edge, Task
from cpa.core.view import Part, View


class Game(ABC):
    """A subclass is a frozen dataclass with at least `id`, `duration` and `utterances`."""

    id: str
    duration: int  # In seconds. Without a clock, one more than the number of messages.
    utterances: tuple[Utterance, ...]
    videos: Mapping[str, Video] = MappingProxyType({})  # Under player1, player2 and third.

    @abstractmethod
    def part(self, player: int) -> Part:
        """What this player is shown."""

    @property
    @abstractmethod
    def plan_edges(self) -> frozenset[Edge]:
        """The joint plan."""

    @abstractmethod
    def missing_edges(self, player: int) -> frozenset[Edge]:
        """The plan's edges that this player lacks: the target of their OMK, and of their partner's PMK."""

    @abstractmethod
    def content(self) -> list[Any]:
        """All that could change a result, as JSON. Run ids hash it, so its layout must never change."""

    def further_answers(self) -> list[Any]:
        """What is read of it although `content` leaves it out, as JSON: further ToM targets, or its own names."""
        return []

    def questions(self, player: int) -> tuple[Question, ...]:
        """Those whose answers this player's view is to predict."""
        return ()

    def answers(self, task: Task) -> list[Answer]:
        """Of both players, in order of time."""
        return []

    def paired_answers(self, task: Task) -> list[tuple[str, str]]:
        """Each right answer with a player's guess at it. Where both answered one question, each guessed the other's."""
        return []

    def plan_quality(self, chosen: Set[Edge]) -> float | None:
        """How good a whole plan is, from 0 to 100. None where a plan is simply right or wrong."""
        return None

    @property
    def players_quality(self) -> float | None:
        """The `plan_quality` that the players reached."""
        return None

    @property
    def has_questions(self) -> bool:
        return any(map(self.questions, PLAYERS))

    @cached_property
    def messages(self) -> tuple[Message, ...]:
        return tuple(map(self.part(1).read, self.utterances))

    def view(self, player: int) -> View:
        return self._views[player]

    @cached_property
    def _views(self) -> dict[int, View]:
        return {player: self._view(player) for player in PLAYERS}

    def _view(self, player: int) -> View:
        video = self.videos.get(f"player{player}")
        return View(self.id, player, self.duration, self.part(player), self.messages, self.questions(player), video)


def views_of(games: Iterable[Game]) -> list[View]:
    return [game.view(player) for game in games for player in PLAYERS]


def target_edges(game: Game, player: int, task: Task) -> frozenset[Edge]:
    return game.missing_edges(player if task is Task.OMK else partner_of(player))


def target_answers(game: Game, player: int, task: Task) -> list[str]:
    """The partner's answer to each question of the player's view."""
    by_place = {
        given.place: given.answer for given in game.answers(task) if given.player != player and given.place is not None
    }
    return [by_place[place] for place in range(len(by_place))]
