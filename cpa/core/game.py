"""A whole game, and the part of it that one player has."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from cpa.core.events import Form, Message, Question, QuestionPair, Submission, Utterance, Video, as_messages
from cpa.environments.crafting.plan import Edge, Plan
from cpa.environments.crafting.vocabulary import PLAYERS, partner_of

_OPPOSITE: dict[Form, Form] = {"self": "partner", "partner": "self"}


@lru_cache(maxsize=16_384)  # Edits of one view then share their messages, and what was read in them.
def _without(said: Message, text: bool, move: bool) -> Message:
    return replace(said, text="" if text else said.text, move=None if move else said.move)


@dataclass(frozen=True)
class View:
    """All that a predictor may see. It holds no hidden recipe and no answer."""

    game: str
    player: int
    duration: int
    plan: Plan
    utterances: tuple[Message, ...]
    questions: tuple[Question, ...]
    video: Video | None

    def step(self, second: int) -> int:
        """The place of an event on the timeline: early and late chat counts from the first and last second."""
        return min(max(second, 0), self.duration - 1)

    def until(self, second: int) -> "View":
        """The view as it stood at the end of `second`."""
        return replace(
            self,
            duration=self.step(second) + 1,
            utterances=tuple(u for u in self.utterances if self.step(u.second) <= self.step(second)),
            questions=tuple(q for q in self.questions if self.step(q.second) <= self.step(second)),
        )

    def without(self, modalities: Collection[str]) -> "View":
        """The view with no text (D), video (V) or move labels (M)."""
        chat = self.utterances
        if "D" in modalities or "M" in modalities:
            chat = tuple(_without(said, "D" in modalities, "M" in modalities) for said in chat)
        return replace(self, utterances=chat, video=None if "V" in modalities else self.video)


@dataclass(frozen=True)
class Game:
    id: str
    start: int  # Seconds from midnight.
    duration: int
    plan: Plan
    hidden: tuple[frozenset[str], frozenset[str]]  # The products whose recipe each player lacks.
    utterances: tuple[Utterance, ...]
    pairs: tuple[QuestionPair, ...]
    swapped: bool = False  # Account 2 is player 1.
    unpaired: tuple[Submission, ...] = ()  # Records without the partner's.
    videos: Mapping[str, Video] = field(default_factory=dict, compare=False)  # player1, player2, third
    asks_unpaired: bool = False  # Set in a corpus with no pairs: an unpaired record is then the partner's question.

    def account(self, player: int) -> int:
        return partner_of(player) if self.swapped else player

    def missing_edges(self, player: int) -> frozenset[Edge]:
        return frozenset(edge for edge in self.plan.edges if edge[1] in self.hidden[player - 1])

    @cached_property
    def messages(self) -> tuple[Message, ...]:
        return as_messages(self.utterances, self.plan.materials)

    @property
    def has_questions(self) -> bool:
        return bool(self.pairs or (self.asks_unpaired and self.unpaired))

    @cached_property
    def submissions(self) -> list[Submission]:
        """Every record, paired or not, in order of time."""
        return sorted([*self._paired, *self.unpaired], key=lambda own: own.record.second)

    @cached_property
    def _paired(self) -> list[Submission]:
        return [Submission(player, pair.subjects, pair.record(player)) for pair in self.pairs for player in PLAYERS]

    def partners_answers(self, player: int) -> list[Submission]:
        """The records that are the questions and labels of this player's view."""
        usable = self.unpaired if self.asks_unpaired else self._paired
        return sorted((own for own in usable if own.player != player), key=lambda own: own.record.second)

    def view(self, player: int) -> View:
        return self._views[player]

    @cached_property
    def _views(self) -> dict[int, View]:
        return {player: self._view(player) for player in PLAYERS}

    def _view(self, player: int) -> View:
        questions = tuple(
            Question(own.record.second, own.subjects, tuple(_OPPOSITE[form] for form in own.record.forms))
            for own in self.partners_answers(player)
        )
        plan = self.plan.hiding(self.hidden[player - 1])
        video = self.videos.get(f"player{player}")
        return View(self.id, player, self.duration, plan, self.messages, questions, video)


def views_of(games: Iterable[Game]) -> list[View]:
    return [game.view(player) for game in games for player in PLAYERS]
