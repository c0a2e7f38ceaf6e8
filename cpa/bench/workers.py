"""A warm worker's overhead, two workers against one, and asking again for a finished study."""

from itertools import pairwise
from pathlib import Path
from statistics import median

from cpa.bench.commands import run_cpa, study_file
from cpa.runs.store import DONE, StoredJob


def measure(scratch: Path) -> dict[str, float]:
    study = study_file(scratch, task=["omk", "pmk"], seed=list(range(1, 15)))
    one, two = (run_cpa(scratch / str(n), "study", study, "--workers", n, "--device", "cpu") for n in (1, 2))
    again = run_cpa(scratch / "2", "study", study, "--device", "cpu")
    entries = [StoredJob(row["run"], scratch / "1") for row in one.output]
    # All that passes between two completions and is not an epoch: claiming, setting up, predicting and saving.
    overhead = median(
        (entry.path / DONE).stat().st_mtime
        - (before.path / DONE).stat().st_mtime
        - entry.status().summary["fit_seconds"]
        for before, entry in pairwise(entries)
    )
    epoch = median(row["seconds"] for entry in entries for row in entry.curve())
    return {
        "epoch_seconds": epoch,
        "overhead_epochs": overhead / epoch,
        "two_worker_speedup": one.seconds / two.seconds,
        "repeat_percent": 100 * again.seconds / two.seconds,
        "repeat_seconds": again.seconds,
    }
