"""The tasks, and how each is scored."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from typing import Any, ClassVar

Edge = tuple[str, str]  # (source, target)
THRESHOLD = 0.5  # The paper's model accepts an edge from this probability up.


class Task(str):
    """OMK, PMK, or a ToM task that an environment names. Each name has one object."""

    OMK: ClassVar["Task"]
    PMK: ClassVar["Task"]
    STATUS: ClassVar["Task"]
    KNOWLEDGE: ClassVar["Task"]
    INTENTION: ClassVar["Task"]
    _by_name: ClassVar[dict[str, "Task"]] = {}

    def __new__(cls, name: str) -> "Task":
        return cls._by_name.setdefault(name, super().__new__(cls, name))

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())

    @property
    def is_tom(self) -> bool:
        return self not in CPA_TASKS

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize() if self.is_tom else self.upper()


CPA_TASKS = Task.OMK, Task.PMK = Task("omk"), Task("pmk")
MINDCRAFT_TOM_TASKS = Task.STATUS, Task.KNOWLEDGE, Task.INTENTION = Task("status"), Task("knowledge"), Task("intention")
PAPERS_TASKS = (*MINDCRAFT_TOM_TASKS, *CPA_TASKS)


def in_order(tasks: Iterable[Task]) -> tuple[Task, ...]:
    """Each once: MindCraft's ToM tasks, other ToM tasks by name, and then OMK and PMK. Ids depend on this order."""
    given = set(tasks)
    order = (*MINDCRAFT_TOM_TASKS, *sorted(given.difference(PAPERS_TASKS)), *CPA_TASKS)
    return tuple(task for task in order if task in given)


def edge_f1(predicted: Set[Edge], target: Set[Edge]) -> float:
    """From 0 to 100. Empty against empty is perfect."""
    size = len(predicted) + len(target)
    return 200 * len(predicted & target) / size if size else 100.0


def weighted_f1(answers: Sequence[str], predicted: Sequence[str]) -> float:
    """From 0 to 100: each class's F1, weighted by its share of the true answers."""
    support, guesses = Counter(answers), Counter(predicted)
    hits = Counter(answer for answer, guess in zip(answers, predicted, strict=True) if answer == guess)
    return sum(200 * n * hits[answer] / (n + guesses[answer]) for answer, n in support.items()) / len(answers)
