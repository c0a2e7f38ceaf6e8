"""A warm worker's overhead, two workers against one, and asking again for a finished study."""

import time
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from statistics import median

from cpa.bench.commands import GRAPH_ON_MOVES, run_cpa, study_file
from cpa.environments.crafting.simulator import simulate
from cpa.files.workspace import folder, write_json
from cpa.runs import queue
from cpa.runs.jobs import training
from cpa.runs.spec_parsing import make_spec
from cpa.runs.store import DONE, StoredJob
from cpa.runs.worker import pool

_TIMED_RUNS = 30


def _seconds_a_run(waiting: int) -> float:
    """Between the completions of quick runs, while `waiting` tickets stand behind them."""
    for place in range(waiting):
        ticket = queue.Ticket(True, 2**62 + place, f"waiting-{place}", "another lane", "cpu", 1)
        write_json(folder("queue") / ticket.id, asdict(ticket))
    corpus, last = simulate(20), waiting + _TIMED_RUNS
    specs = [
        make_spec({"task": "omk", "epochs": 1, "seed": seed, **GRAPH_ON_MOVES}, corpus) for seed in range(waiting, last)
    ]
    entries = queue.submit([training(spec, corpus) for spec in specs], device="cpu")
    pool.ensure_worker(queue.LOCAL)
    while entries[-1].status().active:
        queue.tickets()  # As `cpa study` does while it waits.
        time.sleep(0.5)
    return median(b - a for a, b in pairwise((entry.path / DONE).stat().st_mtime for entry in entries))


def measure_large_study(scratch: Path) -> dict[str, float]:
    small = _seconds_a_run(200)
    return {"large_study_overhead": _seconds_a_run(20_000) / small}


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
