"""What a reader must know beside a table of scores."""

from collections.abc import Iterable, Sequence

import pandas as pd

from cpa.analysis.experiments.correlation import CorrelationPanel
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.grouping import control_conditions
from cpa.analysis.scores.results import Failure, failures_in_words
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.sources import Source
from cpa.core.corpus import Corpus
from cpa.core.errors import listed
from cpa.core.tasks import Task, in_order
from cpa.environments.extensions.wording import Wording
from cpa.predictors.scoring import nothing_to_find

_MOST_SHORTFALLS = 4  # In one caption.


def free_views(scores: pd.DataFrame) -> str:
    if "answer" in scores or not nothing_to_find(scores):
        return ""
    return (
        f"In {nothing_to_find(scores)} of {len(scores)} cases (a case is one player's side of a game) nothing is "
        "missing. Predicting nothing scores 100 there, and anything else 0."
    )


def human_note(corpus: Corpus) -> str:
    if not any(game.paired_answers(task) for task in corpus.environment.tom_tasks for game in corpus.games):
        return Wording.of(corpus.environment).questions_note
    players = "simulated agents" if corpus.simulated else "players"
    return f"The players themselves: how well the {players} guessed each other's answers."


def free_views_note(corpus: Corpus, setup: Setup, tasks: Sequence[Task]) -> str:
    """Every predictor of a set-up is scored on the same views, so one count serves them all."""
    # A player's OMK is their partner's PMK, so both tasks have the same count.
    controls = [control for task in tasks for control in control_conditions(corpus, task, setup.folds)]
    return free_views(controls[0].evaluation.rows) if controls else ""


def shortfalls_note(conditions: Iterable[Condition], failures: Sequence[Failure]) -> str:
    """What a table of these conditions lacks."""
    sentences = [
        f"On {condition.task.label}, {condition.name} {shortfall}"
        for condition in conditions
        for shortfall in condition.shortfalls
    ]
    shown = sentences[:_MOST_SHORTFALLS]
    if len(sentences) > len(shown):
        shown.append(f"{len(sentences) - len(shown)} more such gaps are not listed.")
    if failures:
        shown.append(f"Not shown: {failures_in_words(failures)}.")
    return " ".join(shown)


def learnt_nothing_note(shown: Sequence[CorrelationPanel]) -> str:
    tasks = tasks_that_learnt_nothing(condition for panel in shown for condition in panel.conditions)
    return f"This model learnt nothing on {tasks}, so those panels are noise and no evidence on ToM." if tasks else ""


def tasks_that_learnt_nothing(conditions: Iterable[Condition]) -> str:
    """In words: those on which none of the conditions learnt anything. Empty if there are none."""
    by_task: dict[Task, list[bool]] = {}
    for condition in conditions:
        by_task.setdefault(condition.task, []).append(condition.learnt_nothing)
    return listed([task.label for task in in_order(by_task) if all(by_task[task])])


def import_cautions(sources: Iterable[Source]) -> list[str]:
    """What imports lack, once for each predictor."""
    by_model = {source.spec.model: source.summary.get("caution") for source in sources if source.summary.get("caution")}
    return [f"{model}: {caution}" for model, caution in by_model.items()]
