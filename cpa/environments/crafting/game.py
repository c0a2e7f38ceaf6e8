"""A crafting game: its plan, who lacks which recipes, and the pop-ups."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, cast

from cpa.core.events import Answer, Utterance, Video
from cpa.core.game import Game
from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import Edge, Task
from cpa.environments.crafting.lexicon import MINECRAFT_NAMES
from cpa.environments.crafting.plan import Plan
from cpa.environments.crafting.questions import OPPOSITE, PopUp, QuestionPair, Submission, slot, wording
from cpa.environments.crafting.vocabulary import spoken


@dataclass(frozen=True)
class CraftingGame(Game):
    id: str
    start: int  # Seconds from midnight.
    duration: int
    plan: Plan
    hidden: tuple[frozenset[str], frozenset[str]]  # The products whose recipe each player lacks.
    utterances: tuple[Utterance, ...]
    pairs: tuple[QuestionPair, ...]
    swapped: bool = False  # Account 2 is player 1.
    unpaired: tuple[Submission, ...] = ()  # Records without the partner's.
    videos: Mapping[str, Video] = field(default_factory=dict, compare=False)
    asks_unpaired: bool = False  # Set in a corpus with no pairs: an unpaired record is then the partner's question.
    agent: int | None = None  # The player who was an agent, where the other was a person.

    def account(self, player: int) -> int:
        return partner_of(player) if self.swapped else player

    def part(self, player: int) -> Plan:
        return self.plan.hiding(self.hidden[player - 1])

    @property
    def plan_edges(self) -> frozenset[Edge]:
        return self.plan.edges

    def missing_edges(self, player: int) -> frozenset[Edge]:
        return frozenset(edge for edge in self.plan.edges if edge[1] in self.hidden[player - 1])

    def content(self) -> list[Any]:
        # Spelt out, so that a new field does not change the ids of stored runs.
        return [
            self.id,
            self.duration,
            [[node.material, node.tool, node.mine, node.recipe] for node in self.plan.nodes],
            [sorted(hidden) for hidden in self.hidden],
            [[u.second, u.speaker, u.text, u.move and [u.move.name, *u.move.args]] for u in self.utterances],
            [[pair.subjects, [[r.second, r.forms, r.answers] for r in pair.records]] for pair in self.pairs],
            {view: video.fingerprint for view, video in self.videos.items()},
            *self._beyond_mindcraft(),
        ]

    def _beyond_mindcraft(self) -> list[Any]:
        """What only tables can say about a game. Nothing if they say none of it."""
        plan = self.plan
        tools = [[node.material, node.recipe_tools] for node in plan.nodes if node.recipe_tools]
        if plan.has_mindcraft_rules and plan.lexicon == MINECRAFT_NAMES and not tools:
            return []
        return [plan.has_mindcraft_rules, plan.lexicon.is_minecraft, plan.lexicon.aliases, tools]

    def further_answers(self) -> list[Any]:
        return list(map(asdict, self.unpaired)) if self.asks_unpaired else []

    @property
    def has_questions(self) -> bool:
        return bool(self.pairs or (self.asks_unpaired and self.unpaired))

    @cached_property
    def submissions(self) -> list[Submission]:
        """Every record, paired or not, in order of time."""
        return sorted([*self._paired, *self.unpaired], key=lambda submission: submission.record.second)

    @cached_property
    def _paired(self) -> list[Submission]:
        return [Submission(player, pair.subjects, pair.record(player)) for pair in self.pairs for player in PLAYERS]

    def _is_scored(self, submission: Submission) -> bool:
        # By identity: an unpaired record may be an exact repeat of a paired one.
        return self.asks_unpaired == any(submission is unpaired for unpaired in self.unpaired)

    def partners_answers(self, player: int) -> list[Submission]:
        """The records that are the questions and labels of this player's view."""
        return [given for given in self.submissions if given.player != player and self._is_scored(given)]

    def questions(self, player: int) -> tuple[PopUp, ...]:
        return tuple(
            PopUp(given.record.second, given.subjects, tuple(OPPOSITE[form] for form in given.record.forms))
            for given in self.partners_answers(player)
        )

    def answers(self, task: Task) -> list[Answer]:
        answers, scored_so_far = [], dict.fromkeys(PLAYERS, 0)
        for given in self.submissions:
            place = None
            if self._is_scored(given):
                place = scored_so_far[given.player]
                scored_so_far[given.player] += 1
            first, second = map(spoken, given.subjects)
            asked = wording(task, given.record.forms[slot(task)], (first, second))
            answers.append(Answer(given.record.second, given.player, asked, given.record.answers[slot(task)], place))
        return answers

    def paired_answers(self, task: Task) -> list[tuple[str, str]]:
        """An agent's answers are no human score."""
        return [
            (pair.record(partner_of(player)).answers[slot(task)], pair.record(player).answers[slot(task)])
            for pair in self.pairs
            for player in PLAYERS
            if player != self.agent
        ]


def crafting_games(games: Sequence[Game]) -> Sequence[CraftingGame]:
    """For code that is given a corpus of this environment."""
    return cast(Sequence[CraftingGame], games)
