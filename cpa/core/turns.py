"""A game in progress as one player has it: the turns so far, and what they can do next."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, NamedTuple

from cpa.core.errors import CpaError
from cpa.core.tasks import Edge
from cpa.core.view import PartT, View


class Act(StrEnum):
    """What a turn came to. Stored matches hold the values, so they must never change."""

    SAY = "say"
    PASS = "pass"
    UNREADABLE = "unreadable"
    MAKE = "make"
    MISTAKE = "mistake"
    PROPOSE = "propose"
    ACCEPT = "accept"
    REJECT = "reject"


BARE_ACTS = (Act.PASS, Act.ACCEPT)  # Nothing follows their verb.


class Turn(NamedTuple):
    player: int
    act: Act
    text: str = ""  # A message, or an action that could not be read.
    names: tuple[str, ...] = ()  # The nodes that were combined or proposed.
    result: str = ""  # The node that was made, or why the action could not be read.

    @property
    def message(self) -> str:
        """What the player said. A rejection may come with its reason."""
        return "" if self.act is Act.UNREADABLE else self.text


class Unreadable(CpaError):
    """An action that the rules cannot take. Its text is for the player."""


@dataclass(frozen=True)
class ActionForm:
    """Lists from which a person puts an action together."""

    verb: str
    fields: Mapping[str, Sequence[str]]  # Each label with its choices.
    pattern: str = "{choice}"  # How the action gives one choice. It may hold {label} too.
    joiner: str = ", "
    takes_several: bool = True  # Otherwise each list takes just one choice.

    def action(self, chosen: Mapping[str, Sequence[str]]) -> str:
        parts = (self.pattern.format(label=label, choice=choice) for label in chosen for choice in chosen[label])
        return f"{self.verb} {self.joiner.join(parts)}"


class Asking(NamedTuple):
    """A ToM question as a player is put it during a game."""

    wording: str
    choices: tuple[str, ...]


class Answered(NamedTuple):
    """One player's answers to one round of questions."""

    turns: int  # How many had been taken.
    player: int
    answers: tuple[str, ...]
    second: int


@dataclass(frozen=True)
class Minutes:
    """What a study notes of a game besides its turns. No two events share a second."""

    seconds: Sequence[int]  # Of each turn.
    answered: Sequence[Answered]
    agent: int | None  # The player who was no person.


@dataclass(frozen=True)
class Observation(Generic[PartT]):
    """All that an agent may see. Each environment's subclass puts it into words."""

    view: View[PartT]  # The player's part, and the chat so far.
    turns: tuple[Turn, ...]  # Of both players.
    turns_left: int
    seed: int  # Its own for each game and player.
    partner_lacks: frozenset[Edge] | None = None  # Only for an oracle: the player's edges that the partner lacks.
    made: frozenset[str] = frozenset()  # All that is at hand, with what was there from the start.
    can_make: tuple[str, ...] = ()  # What is still to be made, and is this player's to make.
    proposal: frozenset[Edge] | None = None  # The partner's, while it awaits an answer.
    own_proposal: frozenset[Edge] | None = None  # The player's, while it does.

    @property
    def own_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.player == self.view.player]

    @property
    def known_edges(self) -> Set[Edge]:
        """Those of the player's part, and any that the game has shown since."""
        return self.view.plan.edges

    @property
    def problem(self) -> str:
        """Why the player's last action could not be read, if it could not."""
        own_turns = self.own_turns
        return own_turns[-1].result if own_turns and own_turns[-1].act is Act.UNREADABLE else ""

    @property
    def rules(self) -> str:
        raise NotImplementedError

    @property
    def instructions(self) -> str:
        """The rules for a person, who has controls for the actions."""
        return self.rules

    @property
    def task(self) -> str:
        """What is to be done now, for a person who has their part drawn."""
        raise NotImplementedError

    @property
    def situation(self) -> str:
        """The player's part, and what can be done now."""
        raise NotImplementedError

    def described(self, turn: Turn) -> str:
        """Follows the player's name."""
        if turn.act is Act.SAY:
            return f"said: {turn.text}"
        if turn.act is Act.UNREADABLE:
            return f"lost the turn. {turn.result}"
        return "passed"

    @property
    def text(self) -> str:
        """A whole prompt for a language model."""
        history = [
            f"{'You' if turn.player == self.view.player else 'Your partner'} {self.described(turn)}"
            for turn in self.turns
        ]
        so_far = "\n".join(["So far:", *history]) if history else "You begin."
        return "\n\n".join([self.rules, self.situation, so_far, "Reply with one action, and nothing else."])
