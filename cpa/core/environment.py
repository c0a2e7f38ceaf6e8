"""What a kind of game must say about itself. docs/environments.md shows how to add one."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Generic, Self, TypeVar, cast

from cpa.core.drawing import Colour, Drawing
from cpa.core.errors import CpaError
from cpa.core.game import Game
from cpa.core.play import Play
from cpa.core.tasks import CPA_TASKS, Edge, Task, in_order
from cpa.core.view import View
from cpa.core.vocabulary import Vocabulary

GameT = TypeVar("GameT", bound=Game)


@dataclass(frozen=True)
class Rule:
    """A control: a way to accept edges that needs no training."""

    name: str
    description: str
    accept: Callable[[View, Task], Set[Edge]]
    reads: str = "D"  # Modalities, such as "D+M". Empty for a rule that reads no chat.
    tasks: tuple[Task, ...] = CPA_TASKS
    choose_plan: Callable[[View], Set[Edge]] | None = None  # The whole plan that it would propose.
    # For an oracle: the ToM task whose true answers it is given, and the edges that those rule out.
    labels: Task | None = None
    ruled_out: Callable[[View, Sequence[str]], Set[Edge]] | None = None
    title: str = ""  # What pages call it, after "Rule:". By default its name.


class Environment(ABC, Generic[GameT]):
    """The rules of a kind of game. Only `name`, `names` and `draw` are required."""

    name: str  # Stored with every run, so it must never change.
    names: tuple[str, ...]  # All that a node can have, in any game.
    end_names = ("source", "target")  # What an edge's ends are called.
    answers: Mapping[Any, tuple[str, ...]] = MappingProxyType({})  # Its ToM tasks by name, and what each allows.
    moves: tuple[str, ...] = ()  # The names of those that modality M holds.
    extensions: "tuple[type[Extension], ...]" = ()
    vocabulary: Vocabulary | None = None  # Set where a corpus brings names of its own.

    modalities: Mapping[str, str] = MappingProxyType({"D": "chat text"})  # Each letter, with what pages call it.
    rules: tuple[Rule, ...] = ()  # Accepting every candidate is always added.
    has_clock = False
    has_plan_quality = False
    folds: int | None = None  # With no published split, shipped studies and pages cross-validate.
    play: type[Play] | None = None  # The rules by which agents play its games.

    @abstractmethod
    def draw(self, game: GameT, player: int | None) -> Drawing:
        """As this player sees it, or whole."""

    @property
    def tasks(self) -> tuple[Task, ...]:
        return in_order([*map(Task, self.answers), *CPA_TASKS])

    @property
    def tom_tasks(self) -> tuple[Task, ...]:
        return tuple(task for task in self.tasks if task.is_tom)

    def redraw(self, game: GameT, named: Set[Edge], rng: random.Random) -> GameT | None:
        """The game with its id, its chat and its `named` edges, and the others dealt anew. None if it cannot be."""
        return None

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

    def allowed_answers(self, view: View, task: Task) -> Sequence[str]:
        return self.answers[task]

    def check_plan(self, edges: Sequence[Edge]) -> None:
        """Raises ValueError if the rules do not allow this whole plan. Its text follows the word "choose_plan"."""
        return

    def spoken(self, name: str) -> str:
        """A node or an answer as a person writes it."""
        return name

    def colour(self, name: str) -> Colour:
        """In which the chat marks this node's name."""
        return 138, 143, 152


class Extension:
    """An optional part of an environment. Each kind has a base class with defaults, in `cpa.environments`."""

    def __init__(self, environment: Any) -> None:
        self.environment = environment

    @classmethod
    def of(cls, environment: Environment) -> Self:
        """The environment's own subclass of this kind, or else the defaults."""
        made = vars(environment).setdefault("_made_extensions", {})
        if cls not in made:
            made[cls] = next((own for own in environment.extensions if issubclass(own, cls)), cls)(environment)
        return cast(Self, made[cls])
