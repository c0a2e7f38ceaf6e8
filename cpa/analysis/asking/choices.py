"""The sources that Games and Predictions offer, the likeliest choice first."""

from collections import defaultdict
from functools import lru_cache
from statistics import fmean

from cpa.analysis.scores.conditions import neutral
from cpa.analysis.scores.controls import can_fit, control_scores, controls_of, lacks
from cpa.analysis.scores.preference import preference
from cpa.analysis.scores.results import Results
from cpa.analysis.scores.sources import Source, control_source
from cpa.core.splits import VALIDATION
from cpa.core.tasks import Task
from cpa.predictors.scoring import f1
from cpa.runs.spec import RunSpec


def _validation_f1(run: Source) -> float:
    return run.summary.get("validation_f1") or 0


def _control_rank(control: Source) -> tuple[bool, bool, float]:
    return preference(control.spec, f1(control_scores(control.id, control.task, control.corpus, VALIDATION, None)))


@lru_cache(maxsize=32)
def sources(results: Results, task: Task) -> list[Source]:
    """The corpus's runs, then inferences on it, then the controls: each the best on validation first."""
    corpus = results.corpus
    by_condition: dict[tuple[RunSpec, bool], list[float]] = defaultdict(list)
    for run in results.runs:
        by_condition[neutral(run.spec), bool(run.fold)].append(_validation_f1(run))

    def rank(run: Source) -> tuple[bool, bool, bool, float, float, int]:
        # Nobody could use an oracle, move labels know more than was said, and a fold validates on other games.
        is_unusual = run.spec.is_oracle or bool(run.spec.variants)
        over_seeds = fmean(by_condition.get((neutral(run.spec), bool(run.fold)), [0]))  # Not one lucky seed's.
        return is_unusual, run.spec.may_read_moves, bool(run.fold), -over_seeds, -_validation_f1(run), -run.chosen

    offered = sorted((run for run in results.runs if run.task is task), key=rank)
    offered += sorted((inference for inference in results.inferences if inference.task is task), key=rank)
    if can_fit(task, corpus):
        controls = [control_source(name, task, corpus) for name in controls_of(task, corpus.environment)]
        offered += sorted(controls, key=_control_rank)
    return sorted(offered, key=lambda source: bool(lacks(source.spec, corpus)))


def rival(offered: list[Source], shown: Source) -> Source:
    """What to put beside `shown`: the first that tests on the same games, and for the same task is of another kind."""
    others = [
        other for other in offered if other.task is not shown.task or other.spec.predictor != shown.spec.predictor
    ]
    return next((other for other in others if other.fold == shown.fold), others[0])
