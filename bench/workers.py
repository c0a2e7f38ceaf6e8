"""Two workers against one, and asking again for a finished study."""

from pathlib import Path

from bench.commands import run_cpa, study_file


def measure(scratch: Path) -> dict[str, float]:
    study = study_file(scratch, task=["omk", "pmk"], seed=list(range(1, 15)))
    one, two = (run_cpa(scratch / str(n), "study", study, "--workers", n, "--device", "cpu") for n in (1, 2))
    again = run_cpa(scratch / "2", "study", study, "--device", "cpu")
    return {"two_worker_speedup": one.seconds / two.seconds, "repeat_seconds": again.seconds}
