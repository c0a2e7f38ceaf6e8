"""The five tasks: their targets, candidates and scores."""

import random
from collections import Counter
from collections.abc import Sequence, Set
from enum import StrEnum
from itertools import permutations

from cpa.core.events import Question
from cpa.core.game import Game, View
from cpa.environments.crafting.plan import Edge
from cpa.environments.crafting.vocabulary import INTENTIONS, MATERIALS, YES_NO, partner_of

THRESHOLD = 0.5  # The paper's model accepts an edge from this probability up.
MAX_USES = 4  # Candidate sampling: no material serves more recipes than this.


class Task(StrEnum):
    STATUS = "status"
    KNOWLEDGE = "knowledge"
    INTENTION = "intention"
    OMK = "omk"
    PMK = "pmk"

    @property
    def is_tom(self) -> bool:
        return self in TOM_TASKS

    @property
    def label(self) -> str:
        return self.value.title() if self.is_tom else self.value.upper()

    @property
    def slot(self) -> int:
        """Which of a pop-up's three questions this ToM task is."""
        return TOM_TASKS.index(self)

    @property
    def classes(self) -> tuple[str, ...]:
        return INTENTIONS if self is Task.INTENTION else YES_NO


TOM_TASKS = (Task.STATUS, Task.KNOWLEDGE, Task.INTENTION)
CPA_TASKS = (Task.OMK, Task.PMK)


def subject(question: Question, task: Task) -> str | None:
    return None if task is Task.INTENTION else question.subjects[task.slot]


def question_features(question: Question, task: Task) -> list[float]:
    """All that the question alone tells: its form and its subject."""
    return [question.forms[task.slot] == "self", *(subject(question, task) == name for name in MATERIALS)]


def target_answers(game: Game, player: int, task: Task) -> list[str]:
    """The partner's answer to each question of the player's view."""
    return [own.record.answers[task.slot] for own in game.partners_answers(player)]


def target_edges(game: Game, player: int, task: Task) -> frozenset[Edge]:
    return game.missing_edges(player if task is Task.OMK else partner_of(player))


def candidates(view: View, task: str) -> list[Edge]:
    """The edges to judge (Bortoletto et al. 2024, section 4.2). Degrees are those of the player's own plan."""
    plan = view.plan
    if task == Task.PMK:
        return sorted(plan.edges)
    # Recipes are hidden whole, so the crafted materials with in-degree <= 1 are the hidden ones.
    return sorted(
        (start, end) for end in plan.hidden for start in plan.materials if start != end and plan.uses[start] < MAX_USES
    )


def naive_candidates(view: View, seed: int) -> list[Edge]:
    """As many OMK pairs as `candidates` gives, drawn uniformly from all that the player does not know."""
    unknown = [(a, b) for a, b in permutations(view.plan.materials, 2) if (a, b) not in view.plan.edges]
    draw = random.Random(f"{seed}/{view.game}/{view.player}")
    return sorted(draw.sample(unknown, len(candidates(view, Task.OMK))))


def edge_f1(predicted: Set[Edge], target: Set[Edge]) -> float:
    """From 0 to 100. Empty against empty is perfect."""
    size = len(predicted) + len(target)
    return 200 * len(predicted & target) / size if size else 100.0


def weighted_f1(answers: Sequence[str], predicted: Sequence[str]) -> float:
    """From 0 to 100: each class's F1, weighted by its share of the true answers."""
    support, guesses = Counter(answers), Counter(predicted)
    hits = Counter(answer for answer, guess in zip(answers, predicted, strict=True) if answer == guess)
    return sum(200 * n * hits[answer] / (n + guesses[answer]) for answer, n in support.items()) / len(answers)
