"""One run in the foreground, as the command line and the Python API ask for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cpa.runs.jobs import Training
from cpa.runs.store import StoredJob
from cpa.runs.worker.execute import run_now


@dataclass(frozen=True)
class Trained:
    entry: StoredJob
    was_stored: bool  # It had finished before, and was not trained now.


def train_now(job: Training, device: str, on_start: Callable[[StoredJob], None] = lambda entry: None) -> Trained:
    was_stored = StoredJob(job.id).status().finished
    entry = run_now(job, device, on_start)
    if StoredJob(replace(job, repeat=job.repeat + 1).id).path.exists():
        entry.choose()  # Its data are back as they were, so tables take it and not the later repeat.
    return Trained(entry, was_stored)
