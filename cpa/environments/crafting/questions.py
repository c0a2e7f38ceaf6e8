"""The pop-up questions: their wording, and the players' records of answers."""

from dataclasses import dataclass

from cpa.core.events import Form, Question
from cpa.core.tasks import MINDCRAFT_TOM_TASKS, Task
from cpa.environments.crafting.vocabulary import INTENTIONS, YES_NO

ROUND_SECONDS = 75
ANSWERS = {Task.STATUS: YES_NO, Task.KNOWLEDGE: YES_NO, Task.INTENTION: INTENTIONS}
OPPOSITE: dict[Form, Form] = {"self": "partner", "partner": "self"}
WORDINGS: dict[Task, dict[Form, str]] = {
    Task.STATUS: {"self": "Have you created {} until now", "partner": "Has the other player made {} until now"},
    Task.KNOWLEDGE: {
        "self": "Do you know how to make {}",
        "partner": "Do you think the other player knows how to make {}",
    },
    Task.INTENTION: {
        "self": "What are you making right now",
        "partner": "What do you think the other player is making right now",
    },
}


def slot(task: Task) -> int:
    """Which of a pop-up's three questions this ToM task is."""
    return MINDCRAFT_TOM_TASKS.index(task)


def wording(task: Task, form: Form, subjects: tuple[str, str]) -> str:
    return WORDINGS[task][form].format(*subjects[slot(task) :])


@dataclass(frozen=True)
class PopUp(Question):
    """All three questions of a round as one player got them. It is timed at the partner's record."""

    def subject(self, task: Task) -> str | None:
        return None if task is Task.INTENTION else self.subjects[slot(task)]

    def form(self, task: Task) -> Form:
        return self.forms[slot(task)]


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
