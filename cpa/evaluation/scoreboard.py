"""Models beside the controls and people, and the numeric table of all their scores."""

import json
from functools import lru_cache
from typing import Any

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.tasks import Task
from cpa.evaluation.conditions import Condition
from cpa.evaluation.plan_quality import plan_quality_by_game
from cpa.evaluation.results import Results, Setup, control_conditions
from cpa.evaluation.verdict import Comparison, compare
from cpa.predictors.interface.spec import NO_TOM
from cpa.runs.scoring import human_score, nothing_to_find

HUMAN = "human"


@lru_cache(maxsize=128)
def plain_conditions(results: Results, setup: Setup, task: Task) -> list[Condition]:
    """The task's conditions without ToM input, the strongest first."""
    return sorted((own for own in results.conditions(setup, task) if own.spec.tom == NO_TOM), key=lambda own: -own.f1)


def standings(results: Results, setup: Setup, task: Task) -> list[Condition]:
    return [*plain_conditions(results, setup, task), *control_conditions(results.corpus, task, setup)]


def human_f1(corpus: Corpus, setup: Setup, task: Task) -> float | None:
    return human_score(setup.test_games(corpus), task) if task.is_tom else None


def human_note(corpus: Corpus) -> str:
    if not any(game.paired_answers(task) for task in corpus.environment.tom_tasks for game in corpus.games):
        return corpus.environment.questions_note
    players = "simulated agents" if corpus.simulated else "players"
    return f"human: the {players}' own answers, scored against their partners'."


def free_views_note(corpus: Corpus, setup: Setup, tasks: tuple[Task, ...]) -> str:
    """Every predictor of a set-up is scored on the same views, so one count serves them all."""
    tests = {
        task: own[0].tests for task in tasks if not task.is_tom and (own := control_conditions(corpus, task, setup))
    }
    counts = [f"{task.label} {nothing_to_find(t)} of {len(t)}" for task, own in tests.items() for t in own.values()]
    return f"Views with nothing to find, each a free 100: {', '.join(counts)}." if counts else ""


@lru_cache(maxsize=128)
def against_controls(results: Results, setup: Setup, task: Task) -> list[tuple[Condition, str, Comparison]]:
    """Each plain condition against each control, and each other model of the same inputs, paired by game."""
    conditions, found = plain_conditions(results, setup, task), []
    for condition in conditions:
        own, rivals = condition.spec, {c.label: c for c in control_conditions(results.corpus, task, setup)}
        for other in conditions:
            usual = other.spec.predictor.is_shipped and other.label == other.spec.variant and not other.spec.trained_on
            same_inputs = other.spec.modalities == own.modalities or not (own.predictor.is_shipped and usual)
            if other.spec.predictor != own.predictor and same_inputs and not other.spec.variants:
                plain = own.predictor.is_shipped and usual and not other.spec.options and not other.spec.vintage.version
                rivals[other.spec.model if plain else other.label] = other
        for name, rival in rivals.items():  # A comparison is absent if the two share no seed.
            found += [(condition, name, c) for c in compare({name: condition.shares}, rival.shares).values()]
    return found


def _plan_quality_cell(condition: Condition) -> dict[str, float | None]:
    if not condition.corpus.environment.has_plan_quality:
        return {}
    qualities = plan_quality_by_game(condition)
    return {"plan_quality": None if qualities.empty else float(qualities.to_numpy().mean())}


def score_row(condition: Condition) -> dict[str, Any]:
    spec, test, epochs = condition.spec, next(iter(condition.tests.values())), condition.kept_epochs
    low, high = condition.interval or (None, None)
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
        "f1": condition.f1,
        "sd": condition.by_seed.std(),
        "low": low,
        "high": high,
        **{name: value for name, value in condition.metrics.items() if name != "f1"},
        "nothing_to_find": None if spec.task.is_tom else nothing_to_find(test),
        "scored": len(test),
        "games": test["game"].nunique(),
        "seeds": len(condition.tests) * spec.is_seeded,
        "validation_f1": condition.validation_f1,
        "kept_epoch": float(pd.Series(epochs).median()) if epochs else None,
        "learnt_nothing": condition.learnt_nothing,
        "unreadable_replies": condition.replies[0],
        "runs": " ".join(run.entry.id for run in condition.runs),
    } | _plan_quality_cell(condition)


def score_table(results: Results) -> pd.DataFrame:
    """A row for each set-up, task and predictor, controls included."""
    return pd.DataFrame(
        {"corpus": results.corpus.name, "setup": setup.id, "folds": setup.folds} | score_row(condition)
        for setup in results.setups or [results.usual_setup]
        for task in results.corpus.environment.tasks
        for condition in (*results.conditions(setup, task), *control_conditions(results.corpus, task, setup))
    )
