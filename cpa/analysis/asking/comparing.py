"""Compares two predictors that a user has named."""

from typing import Any

from cpa.analysis.asking.contenders import find_pair
from cpa.analysis.asking.predict import inference_to_use
from cpa.analysis.mistakes.differences import differing_fields
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.contrast import MARGIN, Contrast, checked_margin
from cpa.analysis.scores.metrics import Chosen, metric_label
from cpa.analysis.scores.results import Results, load_results
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.splits import ALL
from cpa.core.tasks import Task
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Inference
from cpa.runs.store import StoredJob, dependents, runs_beginning
from cpa.runs.successor import why_cannot_predict
from cpa.runs.worker.execute import run_now


def _predict_here(entry: StoredJob, corpus: Corpus, task: Task) -> None:
    trained = entry.training()
    if trained.corpus.matches(corpus) or trained.spec.predictor.costly:  # Paid calls are never made unasked.
        return
    if trained.spec.task is not task:
        raise CpaError(f"Run {entry.id} is for {trained.spec.task}, not {task}. Change the task or the run.")
    trained.require_environment_of(corpus)
    earlier = (job.status().job for job in dependents(entry.id))
    has_predicted = any(isinstance(job, Inference) and job.corpus.matches(corpus) for job in earlier)
    if has_predicted and why_cannot_predict(trained):  # What it has predicted before still serves.
        return
    run_now(inference_to_use(Inference(CorpusRef.to(corpus), entry.id, split=ALL)))


def named_pair(corpus: Corpus, task: Task, first: str, second: str) -> tuple[Results, Condition, Condition]:
    """A run that was trained on another corpus first predicts on this one."""
    for name in f"{first},{second}".split(","):
        matches = runs_beginning(name.strip())
        if len(matches) == 1 and matches[0].status().finished:
            _predict_here(matches[0], corpus, task)
    results = load_results(corpus)
    return results, *find_pair(results, task, first, second)


def comparison_summary(a: Condition, b: Condition, metric: Chosen, difference: Contrast) -> dict[str, Any]:
    """What `cpa compare --json` prints."""
    low, high = difference.interval or (None, None)
    return {
        "a": a.full_label,
        "b": b.full_label,
        "task": str(a.task),
        "corpus": a.corpus.name,
        "metric": metric_label(metric, a.task),
        "a_score": difference.a.score,
        "b_score": difference.b.score,
        "a_f1": a.evaluation.on(difference.games).score,
        "b_f1": b.evaluation.on(difference.games).score,
        "difference": difference.difference,
        "low": low,
        "high": high,
        "p": difference.p,
        "games": len(difference.games),
        "verdict": difference.verdict.value,
        "detectable": difference.detectable,
        "differs": differing_fields(a, b),
        "cautions": list(difference.cautions),
    }


def margin_for(metric: Chosen, given: float | None) -> float:
    """Unless one is given, a user's metric has none, since we cannot know its scale."""
    if given is None:
        return 0.0 if callable(metric) else MARGIN
    return checked_margin(given)
