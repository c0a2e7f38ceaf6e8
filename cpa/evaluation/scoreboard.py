"""Models beside the controls and people, and the numeric table of all their scores."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.metrics import METRICS, mean_score
from cpa.core.names import Name
from cpa.core.tasks import Task
from cpa.evaluation.conditions import Condition
from cpa.evaluation.contrast import Contrast, contrast
from cpa.evaluation.grouping import control_conditions
from cpa.evaluation.plan_quality import plan_quality
from cpa.evaluation.results import Failure, Results, failures_in_words
from cpa.evaluation.setups import Setup
from cpa.predictors.interface.spec import NO_TOM
from cpa.runs.scoring import free_views, human_score, nothing_to_find

HUMAN = Name("human", "The players themselves")
_MOST_SHORTFALLS = 4  # In one caption.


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


def human_note(corpus: Corpus) -> str:
    if not any(game.paired_answers(task) for task in corpus.environment.tom_tasks for game in corpus.games):
        return corpus.environment.questions_note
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


def _identity_cells(condition: Condition) -> dict[str, Any]:
    spec = condition.spec
    return {
        "task": spec.task.value,
        "predictor": condition.label,
        "model": spec.model,
        "kind": "trained elsewhere" if spec.trained_on else spec.predictor.kind,
        "modalities": spec.modalities,
        "tom": spec.tom,
        "tom_input": spec.tom_input,
        "options": json.dumps(dict(spec.options)),
        "swept": condition.swept,
    }


def _score_cells(condition: Condition) -> dict[str, Any]:
    evaluation = condition.evaluation
    low, high = evaluation.interval or (None, None)
    cells: dict[str, Any] = {"f1": evaluation.score, "sd": evaluation.by_seed.std(), "low": low, "high": high}
    if condition.task.is_tom:
        return cells | {"nothing_to_find": None, "scored": len(evaluation.rows_of_one_seed)}
    cells |= {name: mean_score(evaluation.rows[name]) for name in METRICS if name != "f1"}
    views = evaluation.rows_of_one_seed
    return cells | {"accepted": condition.accepted, "nothing_to_find": nothing_to_find(views), "scored": len(views)}


def score_row(condition: Condition) -> dict[str, Any]:
    epochs = condition.kept_epochs
    row = _identity_cells(condition) | (_score_cells(condition) if condition.games else {"f1": None, "scored": 0})
    row |= {
        "games": len(condition.games),
        "seeds": len(condition.evaluation.seeds),
        "validation_f1": condition.validation_f1,
        "kept_epoch": float(pd.Series(epochs).median()) if epochs else None,
        "learnt_nothing": condition.learnt_nothing,
        "unreadable_replies": condition.replies[0],
        "runs": " ".join(run.id for run in condition.runs),
    }
    if condition.corpus.environment.has_plan_quality:
        quality = plan_quality(condition)
        row["plan_quality"] = quality.score if quality else None
    return row | {
        "train_games": condition.spec.train_games,
        "train_corpus": condition.spec.as_dict()["train_corpus"],
        "whole": condition.is_whole,
        "cautions": " ".join(f"It {caution}" for caution in condition.cautions),
    }


def score_table(results: Results) -> pd.DataFrame:
    """A row for each set-up, task and predictor, controls included."""
    rows = []
    for setup in results.setups or [results.usual_setup]:
        where = {"corpus": results.corpus.name, "setup": setup.id, "folds": setup.folds}
        for task in results.corpus.environment.tasks:
            controls = control_conditions(results.corpus, task, setup.folds)
            conditions = [*results.conditions(setup, task), *controls]
            if any(condition.games for condition in conditions):
                rows += [where | score_row(condition) for condition in conditions]
    return pd.DataFrame(rows)
