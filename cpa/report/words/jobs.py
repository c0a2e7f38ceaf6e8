"""Jobs as plain data, for the command line and the pages."""

from typing import Any

from cpa.analysis.scores.conditions import refusals_in_words
from cpa.core.errors import CpaError, counted, listed
from cpa.core.names import Name
from cpa.runs.jobs import Inference, Training
from cpa.runs.store import Status, StoredJob


def _match_outcome(summary: dict[str, Any]) -> str:
    means = [f"{summary['actions']:.1f} turns", *(f"{summary[name]:.1f} {name}" for name in ("messages", "mistakes"))]
    if "quality" in summary:
        means += [f"{summary['words']:.0f} words", f"a plan quality of {summary['quality']:.1f}"]
    if summary["unreadable"]:
        means.append(f"{summary['unreadable']:.2g} unreadable actions")
    return f"{summary['finished']} of {counted(summary['games'], 'game')} finished, with {listed(means)} on average"


def _language_model_words(summary: dict[str, Any]) -> list[str]:
    answered = [f"answered by {summary['language_model']}"] if "language_model" in summary else []
    return [*answered, *refusals_in_words([summary])]


def outcome(summary: dict[str, Any]) -> str:
    """A finished job's scores, in words."""
    if {"actions", "finished", "unreadable"} <= summary.keys():
        return ", ".join([_match_outcome(summary), *_language_model_words(summary)])
    parts = []
    for split in ("test", "validation"):
        if summary.get(f"{split}_f1") is not None:
            parts.append(f"{split} F1 {summary[f'{split}_f1']:.1f}")
    if "test_plan_quality" in summary:
        parts.append(f"test plan quality {summary['test_plan_quality']:.1f}")
    if summary.get("best_epoch"):
        parts.append(f"kept epoch {summary['best_epoch']}")
    if "replies" in summary:
        parts.append(f"{summary['unreadable_replies']} of {summary['replies']} replies unreadable")
    parts += _language_model_words(summary)
    if summary.get("seen_games"):
        parts.append(f"not counting {counted(summary['seen_games'], 'game')} that it saw in training or validation")
    return ", ".join(parts) or "nothing to score"


def job_row(entry: StoredJob, status: Status | None = None) -> dict[str, Any]:
    """`title` and `corpus` are always there; a training run adds its spec, and a finished job its summary."""
    status = status or entry.status()
    row = {"run": entry.id, "state": status.state.value, "reason": status.reason}
    notes = entry.notes()
    row |= {"name": notes["name"], "run_note": notes["note"]}  # Plain "note" is the corpus's.
    row["title"] = job_name(entry).label
    try:
        job = entry.job()
    except CpaError as error:
        return row | {"corpus": "", "reason": str(error)}
    spec = job.spec.as_dict() if isinstance(job, Training) else {}
    return row | {"corpus": job.corpus.name, **spec, **status.summary}


def job_name(entry: StoredJob) -> Name:
    """An inference names the model that it uses."""
    try:
        job = entry.job()
    except CpaError:
        return Name("unreadable", "unreadable")
    made_by = entry.trained() if isinstance(job, Inference) else None
    if made_by is None:
        return job.name
    run = f"run {made_by.id}"
    return Name(job.name.label.replace(run, made_by.name.label), job.name.words.replace(run, made_by.name.words))
