"""Scores as plain numbers, for programs."""

import json
from typing import Any

import pandas as pd

from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.grouping import control_conditions
from cpa.analysis.scores.plan_quality import plan_quality
from cpa.analysis.scores.results import Results
from cpa.core.metrics import METRICS, mean_score
from cpa.predictors.scoring import nothing_to_find


def _identity_cells(condition: Condition) -> dict[str, Any]:
    spec = condition.spec
    return {
        "task": str(spec.task),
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


def run_scores(results: Results) -> pd.DataFrame:
    """Numbers for further work: a row a finished run, with its spec and scores."""
    measures = ("test_f1", "validation_f1", "training_f1", "best_epoch", "parameters")
    return pd.DataFrame(
        {
            "run": run.id,
            "corpus": results.corpus.name,
            **run.spec.as_dict(),
            "options": json.dumps(run.spec.as_dict()["options"]),
            **{measure: run.summary.get(measure) for measure in measures},
        }
        for run in results.runs
    )
