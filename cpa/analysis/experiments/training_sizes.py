"""A predictor's score against the number of games that it was trained on."""

from dataclasses import replace
from statistics import fmean

from cpa.analysis.scores.conditions import Condition, unswept
from cpa.analysis.scores.grouping import best_of
from cpa.analysis.scores.results import Results
from cpa.core.splits import TRAINING
from cpa.runs.spec import RunSpec


def _with_all_games(spec: RunSpec) -> RunSpec:
    return replace(unswept(spec), train_games=None)


def _training_games(condition: Condition) -> int:
    """Folds may differ by a game."""
    fitted_on = condition.spec.fitting_corpus(condition.corpus)
    return round(fmean(len(run.spec.fitting_games(fitted_on)[TRAINING]) for run in condition.runs))


def by_training_games(results: Results, condition: Condition) -> dict[int, Condition]:
    """The conditions that differ from this one in `train_games` alone, itself included. Empty if there are none."""
    siblings = [
        best_of(sweep)
        for (spec, folds), sweep in results.sweeps.items()
        if folds == condition.folds and _with_all_games(spec) == _with_all_games(condition.spec)
    ]
    whole = [sibling for sibling in siblings if sibling.games >= condition.games]
    if not any(sibling.spec.train_games for sibling in whole):
        return {}
    by_size = {sibling.spec.train_games or _training_games(sibling): sibling for sibling in whole}
    return dict(sorted(by_size.items()))
