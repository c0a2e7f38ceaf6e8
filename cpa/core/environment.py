"""What a kind of game must say about itself. docs/environments.md shows how to add one."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, Generic, TypeVar

from cpa.core.drawing import Colour, Drawing
from cpa.core.encoding import Encoding
from cpa.core.errors import CpaError
from cpa.core.events import Message, Move, Utterance
from cpa.core.features import Features
from cpa.core.game import Game, target_answers, target_edges
from cpa.core.grounding import Grounding
from cpa.core.play import Play
from cpa.core.players import PLAYERS
from cpa.core.prompts import Prompts
from cpa.core.query import Query
from cpa.core.tasks import CPA_TASKS, Edge, Task
from cpa.core.view import View
from cpa.core.vocabulary import Vocabulary

GameT = TypeVar("GameT", bound=Game)


@dataclass(frozen=True)
class Rule:
    """A control: a way to accept edges that needs no training."""

    name: str
    description: str
    accept: Callable[[View, Task], Set[Edge]]
    reads: str = ""  # Modalities, such as "D+M".
    tasks: tuple[Task, ...] = CPA_TASKS
    choose_plan: Callable[[View], Set[Edge]] | None = None  # The whole plan that it would propose.
    # For an oracle: the ToM task whose true answers it is given, and the edges that those rule out.
    labels: Task | None = None
    ruled_out: Callable[[View, Sequence[str]], Set[Edge]] | None = None
    title: str = ""  # What pages call it, after "Rule:". By default its name.


@dataclass(frozen=True)
class Measure:
    """A number for each game, by whose thirds the scores are sliced."""

    name: str
    unit: str
    of: Callable[[Any], int]


AMOUNT_OF_CHAT = Measure("amount of chat", "messages", lambda game: len(game.utterances))


class Environment(ABC, Generic[GameT]):
    """Only `name`, `names` and `draw` are required."""

    name: str  # Stored with every run, so it must never change.
    names: tuple[str, ...]  # All that a node can have, in any game.
    vocabulary: Vocabulary | None = None  # Set where a corpus brings names of its own.

    # Tasks, inputs and controls.
    tasks: tuple[Task, ...] = CPA_TASKS  # In the order of `Task`.
    answers: Mapping[Task, tuple[str, ...]] = MappingProxyType({})  # What each ToM task allows.
    modalities: Mapping[str, str] = MappingProxyType({"D": "chat text"})  # Each letter, with what pages call it.
    rules: tuple[Rule, ...] = ()  # Accepting every candidate is always added.
    measures: tuple[Measure, ...] = (AMOUNT_OF_CHAT,)
    prompts = Prompts()
    has_clock = False
    has_plan_quality = False
    folds: int | None = None  # With no published split, shipped studies and pages cross-validate.
    is_the_papers = False  # Whether Bortoletto et al. (2024) published figures for it.
    play: type[Play] | None = None  # The rules by which agents play its games.

    # What pages say about it.
    end_names = ("source", "target")
    introduction = "Two players each hold part of a plan, and chat to finish it."  # Markdown.
    edges_note = ""  # How to read its drawing.
    timeline_note = "On the slider a dot is a message."
    scores_note = ""  # What its controls and modalities mean for a score.
    moves_caution = "may hold the answer"  # Why a score from modality M flatters.
    questions_note = ""  # Why there may be no human score.

    # The moves that a what-if may write, with their arguments, and the one that a timeline marks.
    moves: tuple[str, ...] = ()
    move_arguments: tuple[str, ...] = ()
    moves_help = ""
    key_move = ""

    @abstractmethod
    def draw(self, game: GameT, player: int | None) -> Drawing:
        """As this player sees it, or whole."""

    @property
    def tom_tasks(self) -> tuple[Task, ...]:
        return tuple(task for task in self.tasks if task.is_tom)

    @cached_property
    def features(self) -> Features:
        return Features(self.names)

    @cached_property
    def grounding(self) -> Grounding:
        return Grounding(self.features, self.moves)

    def redraw(self, game: GameT, named: Set[Edge], rng: random.Random) -> GameT | None:
        """The game with its id, its chat and its `named` edges, and the others dealt anew. None if it cannot be."""
        return None

    @property
    def asks_at_the_end(self) -> bool:
        """Whether all ToM questions come after the last message."""
        return not self.has_clock

    def with_vocabulary(self, vocabulary: Vocabulary | None) -> "Environment":
        """The environment of a corpus that has this `vocabulary`."""
        return self

    def without_clock(self) -> "Environment":
        """For games in which time is the message's number."""
        return self.with_vocabulary(Vocabulary(self.names, has_clock=False)) if self.has_clock else self

    def rules_of_play(self) -> type[Play]:
        if self.play is None:
            raise CpaError(f"{self.name} games have no rules for agents to play by. Choose another corpus.")
        return self.play

    def encoding(self, games: Sequence[GameT]) -> Encoding:
        """One that fits all of these games."""
        raise CpaError(f"{self.name} games have no form for reinforcement learning. Choose another corpus.")

    def allowed_answers(self, view: View, task: Task) -> Sequence[str]:
        return self.answers[task]

    def check_plan(self, edges: Sequence[Edge]) -> None:
        """Raises ValueError if the rules do not allow this whole plan. Its text follows the word "choose_plan"."""
        return

    def spoken(self, name: str) -> str:
        """A node or an answer as a person writes it."""
        return name

    def edge_text(self, edge: Edge) -> str:
        return " → ".join(map(self.spoken, edge))

    def move_text(self, move: Move) -> str:
        arguments = ", ".join(self.spoken(argument) for argument in move.args if argument)
        return f"{move.name}: {arguments}" if arguments else move.name

    def move_name(self, name: str) -> str:
        """What a speaker does with this move, in plain words."""
        return name

    def move_words(self, move: Move) -> str:
        """For pages. Commands give `move_text`, which keeps the move's code."""
        return self.move_name(move.name) + self.move_text(move).removeprefix(move.name)

    def colour(self, name: str) -> Colour:
        """In which the chat marks this node's name."""
        return 138, 143, 152

    def when(self, second: int) -> str:
        if not self.has_clock:
            return f"message {second}" if second else "the start"
        minutes, seconds = divmod(abs(second), 60)
        return f"{'-' if second < 0 else ''}{minutes}:{seconds:02}"

    def note(self, name: str, digest: str, game_ids: Collection[str]) -> str:
        """What a reader must know beside any figure from this corpus."""
        return ""

    def lacks(self, game: GameT, player: int) -> str:
        """Completes "Player 1 lacks"."""
        return ", ".join(map(self.edge_text, sorted(game.missing_edges(player)))) or "nothing"

    def plan_lines(self, game: GameT) -> list[str]:
        """The plan as text, with who lacks what."""
        return [
            self.edge_text(edge) + hidden_from([player for player in PLAYERS if edge in game.missing_edges(player)])
            for edge in sorted(game.plan_edges)
        ]

    def summary(self, game: GameT) -> dict[str, Any]:
        """Its columns in a list of games."""
        return {"plan_edges": len(game.plan_edges), "messages": len(game.utterances)}

    def details(self, game: GameT) -> dict[str, Any]:
        """What `cpa show` gives besides its plan, as JSON."""
        return {"utterances": [_message_json(said) for said in game.messages]}

    def exchange(self, game: GameT, player: int) -> list[Message]:
        """A piece of chat in which the partner tells something that this player lacks, if there is one."""
        missing = [set(edge) for edge in game.missing_edges(player)]
        return [said for said in game.messages if said.speaker != player and set(said.names) in missing][:1]

    def claims(self, chat: Sequence[Message], part: Any, player: int) -> Sequence[Sequence[str]] | None:
        """What each message's text claims, as the player with this `part` reads it. Each follows a speaker's name."""
        return None

    def find(self, game: GameT, query: str, within: str) -> str | None:
        """A line of its "chat" or "plans" that has the query's words, and its names in any spelling."""
        read = game.part(1).read
        asked = Query.of(query, read(Utterance(0, 1, query)).mentions)
        lines = game.messages if within == "chat" else [read(Utterance(0, 1, line)) for line in self.plan_lines(game)]
        return next((line.text for line in lines if asked.finds(line.text, set(line.names))), None)

    def view_slices(self, game: GameT, player: int, task: Task) -> Mapping[str, str | None]:
        """For each way to slice OMK or PMK, the slice that this view is in."""
        return {"target": "some edges" if target_edges(game, player, task) else "nothing to find"}

    def question_slices(self, game: GameT, player: int, task: Task) -> Sequence[Mapping[str, str]]:
        """The same for each question of this view."""
        return [{"true answer": self.spoken(answer)} for answer in target_answers(game, player, task)]

    def edge_facts(self, game: GameT, edge: Edge) -> Mapping[str, object]:
        """Further columns in the table of all edges."""
        return {}


def hidden_from(players: Sequence[int]) -> str:
    return "".join(f"  (hidden from player {player})" for player in players)


def _message_json(said: Message) -> dict[str, Any]:
    return {
        "second": said.second,
        "speaker": said.speaker,
        "text": said.text,
        "names": said.names,
        "move": said.move and said.move.name,
        "move_args": said.move and said.move.args,
    }
