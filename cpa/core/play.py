"""The rules by which two players take turns on one game's plan. Each playable environment has a subclass."""

import re
import unicodedata
import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from cpa.core.drawing import Drawing
from cpa.core.encoding import Encoding
from cpa.core.errors import CpaError
from cpa.core.events import Message, Move, Utterance
from cpa.core.game import Game
from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import Edge
from cpa.core.turns import BARE_ACTS, Act, ActionForm, Asking, Minutes, Observation, Turn, Unreadable
from cpa.core.view import View

GameT = TypeVar("GameT", bound=Game)

LONGEST_ACTION = 2000  # Characters.
_ACTION = re.compile(r"\W*(?P<verb>[a-z]+)\b[ :]*(?P<rest>.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Outcome:
    """One number of a played game."""

    name: str  # Its key in JSON and in stored matches.
    label: str
    unit: str
    margin: float  # A smaller difference counts as none.
    decimals: int = 2
    lower_is_better: bool = True


ACTIONS = Outcome("actions", "turns", "turns", margin=0.5)
MESSAGES = Outcome("messages", "messages", "messages", margin=0.5)


def _one_line(action: str) -> str:
    """A line break would let a message pose as further turns in a prompt."""
    storable = unicodedata.normalize("NFC", action).encode(errors="replace").decode()
    return " ".join(storable.replace("\0", " ").split())


class Play(ABC, Generic[GameT]):
    """Player 1 begins. The caller owns the loop: `observe`, then `step`, until it `is_over`."""

    verbs: ClassVar[tuple[Act, ...]]
    outcomes: ClassVar[tuple[Outcome, ...]]  # What tables show. The first is the one that counts most.
    limit: int  # Of turns, both players' together.
    version: ClassVar[int] = 1  # Raise it when the rules change, so that new matches get new ids.

    def __init__(self, game: GameT, seed: int) -> None:
        self.game = game
        self.seed = seed
        self.turns: list[Turn] = []
        self.is_finished = False  # The players have reached their goal.
        self._parts = {player: game.part(player) for player in PLAYERS}
        self._chat: list[Message] = []
        self._messages = 0
        self._turns_seen: dict[int, list[Turn]] = {player: [] for player in PLAYERS}

    @property
    def player(self) -> int:
        """Whose turn it is."""
        return PLAYERS[len(self.turns) % len(PLAYERS)]

    @property
    def is_over(self) -> bool:
        return self.is_finished or len(self.turns) >= self.limit

    def seed_for(self, purpose: object) -> int:
        return zlib.crc32(f"{self.seed}/{self.game.id}/{purpose}".encode(errors="replace"))

    def observe(self, player: int | None = None, *, as_oracle: bool = False) -> Observation:
        """By default for the player whose turn it is."""
        player = player or self.player
        part = self._parts[player]
        return self._observation(
            view=View(self.game.id, player, self._messages + 1, part, tuple(self._chat), (), None),
            turns=tuple(self._turns_seen[player]),
            turns_left=self.limit - len(self.turns),
            seed=self.seed_for(player),
            partner_lacks=frozenset(part.edges - self._parts[partner_of(player)].edges) if as_oracle else None,
        )

    def read(self, action: str) -> Turn:
        """What the action would come to. Raises `Unreadable`."""
        if len(action) > LONGEST_ACTION:
            raise Unreadable(f"An action has at most {LONGEST_ACTION} characters.")
        match = _ACTION.fullmatch(_one_line(action))
        if not match or match["verb"].lower() not in self.verbs:
            raise Unreadable(f"An action begins with one of: {', '.join(self.verbs)}.")
        verb, rest = Act(match["verb"].lower()), match["rest"]
        if verb is Act.SAY:
            if not rest:
                raise Unreadable("Put your message after the word say.")
            return self.saying(rest)
        if verb in BARE_ACTS and re.search(r"\w", rest):
            raise Unreadable(f"Nothing may follow the word {verb}.")
        return Turn(self.player, verb) if verb is Act.PASS else self._read(verb, rest)

    def saying(self, text: str) -> Turn:
        """The turn that sends this text, whatever it says. Raises `Unreadable`."""
        message = _one_line(text)
        if not message:
            raise Unreadable("The message is empty.")
        self._check_message(message)
        return Turn(self.player, Act.SAY, message)

    def step(self, action: object) -> Turn:
        """An action that cannot be read costs the turn, and the player's next observation says why."""
        if self.is_over:
            raise CpaError("This game is over. Start another.")
        try:
            if not isinstance(action, str):
                raise Unreadable(f"An action is text, and this was {type(action).__name__}.")
            turn = self.read(action)
        except Unreadable as error:
            text = _one_line(action[:LONGEST_ACTION]) if isinstance(action, str) else ""
            turn = Turn(self.player, Act.UNREADABLE, text, result=str(error))
        self.apply(turn)
        return turn

    def apply(self, turn: Turn) -> None:
        """Takes a turn that was read before, so a stored game is restored without reading its actions again."""
        self._apply(turn)
        if turn.message:
            self._messages += 1
            self._record(turn.player, turn.text)
        self.turns.append(turn)
        self._turns_seen[turn.player].append(turn)
        # The partner sees a pass, or an unreadable action could carry a message that the rules refused.
        as_seen = Turn(turn.player, Act.PASS) if turn.act is Act.UNREADABLE else turn
        self._turns_seen[partner_of(turn.player)].append(as_seen)

    def _record(self, player: int, text: str, move: Move | None = None) -> None:
        self._chat.append(self._parts[player].read(Utterance(self._messages, player, text, move)))

    @property
    def utterances(self) -> tuple[Utterance, ...]:
        return tuple(Utterance(said.second, said.speaker, said.text, said.move) for said in self._chat)

    def scores(self) -> dict[str, float]:
        """By the names of `outcomes`, and some more."""
        acts = [turn.act for turn in self.turns]
        return {
            "finished": self.is_finished,
            "actions": len(acts),
            "messages": self._messages,
            "mistakes": acts.count(Act.MISTAKE),
            "unreadable": acts.count(Act.UNREADABLE),
            "words": sum(len(turn.message.split()) for turn in self.turns),
        }

    @staticmethod
    def recorded_scores(game: Any) -> Mapping[str, float] | None:
        """Those of the corpus's own players, where their rules were close enough to these."""
        return None

    def _check_message(self, text: str) -> None:
        """Raises `Unreadable` if the rules refuse it."""

    @abstractmethod
    def _read(self, verb: Act, rest: str) -> Turn:
        """For the verbs other than say and pass."""

    @abstractmethod
    def _apply(self, turn: Turn) -> None: ...

    @abstractmethod
    def _observation(self, **common: Any) -> Observation: ...

    @abstractmethod
    def as_game(self, name: str) -> GameT:
        """The plan with this chat, for a corpus."""

    @staticmethod
    def encoding(games: Sequence[Any]) -> Encoding:
        """For reinforcement learning: one that fits all of these games."""
        raise CpaError("These games have no form for reinforcement learning. Choose another corpus.")

    # The ToM questions of a study with people. By default there are none.

    def questions(self, player: int) -> Sequence[Asking]:
        """Those that the player must answer before the game goes on, or before they leave it."""
        return ()

    def agents_answers(self, player: int, partner_lacks: Mapping[Edge, float] | None) -> tuple[str, ...]:
        """To `questions`, from what the player has seen and from their agent's belief, if it keeps one."""
        return ()

    def as_studied(self, name: str, minutes: Minutes) -> GameT:
        """`as_game`, with the times and the answers."""
        return self.as_game(name)

    # What a page gives a person. These are static, so that they cannot show what is hidden.

    @staticmethod
    @abstractmethod
    def draw(observation: Any) -> Drawing: ...

    @staticmethod
    @abstractmethod
    def form(observation: Any) -> ActionForm: ...

    @staticmethod
    @abstractmethod
    def shortcuts(observation: Any) -> Sequence[str]:
        """The actions that deserve a button."""
