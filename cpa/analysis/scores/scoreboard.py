"""Models beside the controls and people."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.grouping import control_conditions
from cpa.analysis.scores.results import Results
from cpa.analysis.scores.setups import Setup
from cpa.core.corpus import Corpus
from cpa.core.names import Name
from cpa.core.tasks import Task
from cpa.predictors.interface.spec import NO_TOM
from cpa.predictors.scoring import human_score

HUMAN = Name("human", "The players themselves")


@lru_cache(maxsize=128)
def plain_conditions(results: Results, setup: Setup, task: Task) -> list[Condition]:
    """The task's conditions without ToM input: the whole ones first, and of those the strongest."""
    plain = [condition for condition in results.conditions(setup, task) if condition.spec.tom == NO_TOM]
    return sorted(plain, key=lambda condition: -condition.f1 if condition.is_whole else 1)


def standings(results: Results, setup: Setup, task: Task) -> list[Condition]:
    """Those that are scored on all of the set-up's test games, and can therefore be ranked."""
    whole = [condition for condition in plain_conditions(results, setup, task) if condition.is_whole]
    return whole + control_conditions(results.corpus, task, setup.folds)


def distinct_names(conditions: Sequence[Condition]) -> dict[Condition, Name]:
    """Of one task. Two corpora or two edits of a model may share a name, and must not share a row."""
    counts = Counter(condition.label for condition in conditions)
    return {
        condition: condition.name.within("{}" if counts[condition.label] == 1 else f"{{}} ({condition.sources[0].id})")
        for condition in conditions
    }


def human_f1(corpus: Corpus, setup: Setup, task: Task) -> float | None:
    return human_score(setup.test_games(corpus), task) if task.is_tom else None
