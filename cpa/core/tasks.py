"""The five tasks, and how each is scored."""

from collections import Counter
from collections.abc import Sequence, Set
from enum import StrEnum

Edge = tuple[str, str]  # (source, target)
THRESHOLD = 0.5  # The paper's model accepts an edge from this probability up.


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


TOM_TASKS = (Task.STATUS, Task.KNOWLEDGE, Task.INTENTION)
CPA_TASKS = (Task.OMK, Task.PMK)


def edge_f1(predicted: Set[Edge], target: Set[Edge]) -> float:
    """From 0 to 100. Empty against empty is perfect."""
    size = len(predicted) + len(target)
    return 200 * len(predicted & target) / size if size else 100.0


def weighted_f1(answers: Sequence[str], predicted: Sequence[str]) -> float:
    """From 0 to 100: each class's F1, weighted by its share of the true answers."""
    support, guesses = Counter(answers), Counter(predicted)
    hits = Counter(answer for answer, guess in zip(answers, predicted, strict=True) if answer == guess)
    return sum(200 * n * hits[answer] / (n + guesses[answer]) for answer, n in support.items()) / len(answers)
