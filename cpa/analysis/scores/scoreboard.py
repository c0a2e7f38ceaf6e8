"""Models beside the controls and people, and the numeric table of all their scores."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.contrast import Contrast, contrast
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


def _is_usual(condition: Condition) -> bool:
    """A shipped model that was trained here, in a way that its label has nothing to add to."""
    spec = condition.spec
    is_trained_as_usual = not (spec.trained_on or spec.train_corpus or spec.train_games)
    return spec.predictor.is_shipped and condition.label == spec.variant and is_trained_as_usual


def _rival_models(condition: Condition, models: Sequence[Condition]) -> dict[Name, Condition]:
    """The other predictors, by name. Among shipped models, only those with the same inputs."""
    rivals = {}
    for other, name in distinct_names(models).items():
        are_both_usual = condition.spec.predictor.is_shipped and _is_usual(other)
        if other.spec.predictor == condition.spec.predictor or other.spec.variants:
            continue
        if are_both_usual and other.spec.modalities != condition.spec.modalities:
            continue
        is_default = are_both_usual and not other.spec.options and not other.spec.vintage.version
        rivals[Name(other.spec.model, name.words) if is_default else name] = other
    return rivals


@lru_cache(maxsize=128)
def against_controls(results: Results, setup: Setup, task: Task) -> dict[tuple[Name, Name], Contrast]:
    """Each plain condition against each control and each rival model, by the names of the two."""
    models = [condition for condition in standings(results, setup, task) if condition.runs]
    controls = {control.name: control for control in control_conditions(results.corpus, task, setup.folds)}
    return {
        (name, rival_name): contrast(condition.evaluation, rival.evaluation)
        for condition, name in distinct_names(models).items()
        for rival_name, rival in (controls | _rival_models(condition, models)).items()
    }
