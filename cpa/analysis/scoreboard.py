"""Models beside the controls and people, on one task."""

from functools import lru_cache

import pandas as pd

from cpa.analysis.results import Condition, Results, Setup, control_tests, f1_by_game
from cpa.analysis.scoring import f1, human_score
from cpa.analysis.verdict import Comparison, compare
from cpa.corpus.corpus import Corpus
from cpa.game.tasks import Task
from cpa.runs.spec import NO_TOM, RunSpec

HUMAN = "human"


def plain_conditions(results: Results, setup: Setup, task: Task) -> dict[RunSpec, Condition]:
    """The task's conditions without ToM input, by model and modalities."""
    specs = [spec for spec in results.specs(setup) if spec.task is task and spec.tom == NO_TOM]
    ordered = sorted(specs, key=lambda spec: (spec.model, len(spec.modalities), spec.variant))
    return {spec: results.conditions[spec, setup.folds] for spec in ordered}


@lru_cache(maxsize=128)
def reference_f1(corpus: Corpus, setup: Setup, task: Task) -> dict[str, float]:
    """The controls' test F1, and for ToM the human score on the same games."""
    scores = {name: f1(test) for name, test in control_tests(corpus, task, setup).items()}
    if task.is_tom:
        scores[HUMAN] = human_score([game for fold in setup.fold_names for game in corpus.part(fold=fold)], task)
    return {name: value for name, value in scores.items() if value is not None}


@lru_cache(maxsize=128)
def against_controls(results: Results, setup: Setup, task: Task) -> dict[tuple[RunSpec, str], Comparison]:
    """Each plain CPA condition against each control and each other model of the same inputs, paired by game."""
    conditions, found = plain_conditions(results, setup, task), {}
    controls = {name: f1_by_game(test) for name, test in control_tests(results.corpus, task, setup).items()}
    for spec, condition in conditions.items():
        table = condition.by_game
        # A control has no seed, so it is the same in every row.
        rivals = {name: pd.DataFrame([scores] * len(table), index=table.index) for name, scores in controls.items()}
        for other, rival in conditions.items():
            if other.model != spec.model and other == setup.spec(task, model=other.model, modalities=spec.modalities):
                rivals[other.model] = rival.by_game
        for name, reference in rivals.items():
            for comparison in compare({name: table}, reference).values():  # None if they share no seed.
                found[spec, name] = comparison
    return found
