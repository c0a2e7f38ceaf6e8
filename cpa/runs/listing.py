"""Jobs as plain data, for the command line and the pages."""

from typing import Any

from cpa.core.errors import CpaError
from cpa.runs.jobs import Inference, Training
from cpa.runs.store import Status, StoredJob


def outcome(summary: dict[str, Any]) -> str:
    """A finished job's scores, in words."""
    parts = [
        f"{split} F1 {f1:.1f}" for split in ("test", "validation") if (f1 := summary.get(f"{split}_f1")) is not None
    ]
    parts += ["test plan quality {test_plan_quality:.1f}".format(**summary)] if "test_plan_quality" in summary else []
    parts += [f"kept epoch {summary['best_epoch']}"] if summary.get("best_epoch") else []
    parts += ["{unreadable_replies} of {replies} replies unreadable".format(**summary)] if "replies" in summary else []
    return ", ".join(parts) or "nothing to score"


def job_row(entry: StoredJob, status: Status | None = None) -> dict[str, Any]:
    """`title` and `corpus` are always there; a training run adds its spec, and a finished job its summary."""
    status = status or entry.status()
    row = {"run": entry.id, "state": status.state.value, "reason": status.reason}
    row |= {"name": (notes := entry.notes())["name"], "run_note": notes["note"]}  # Plain "note" is the corpus's.
    try:
        job = entry.job()
    except CpaError as error:
        return row | {"title": "unreadable", "corpus": "", "reason": str(error)}
    made_by = entry.trained() if isinstance(job, Inference) else None
    title = job.title.replace(f"run {made_by.id}", made_by.title) if made_by else job.title
    spec = job.spec.as_dict() if isinstance(job, Training) else {}
    return row | {"title": title, "corpus": job.corpus.name, **spec, **status.summary}
