"""Estimates what jobs will take, before they start."""

from collections.abc import Iterable
from dataclasses import dataclass

from cpa.corpus.corpus import Corpus
from cpa.errors import counted
from cpa.runs.jobs import Job, Training
from cpa.runs.spec import RunSpec
from cpa.runs.store import StoredJob

# Measured on one CPU core with the default simulated corpus, as (CPA, ToM): seconds an epoch at compact size,
# and the epochs until early stopping. A model that is not listed counts as `graph`.
_EPOCH_SECONDS = {"graph": (0.25, 0.62), "baseline": (1.4, 1.1), "grounded": (0.08, 0.1)}
_EPOCHS = {"graph": (18, 25), "baseline": (20, 20), "grounded": (25, 25)}
_VIDEO_SECONDS = {"compact": 0.9, "paper": 45.0}
_PAPER_SLOWER = {"graph": 12, "baseline": 150, "grounded": 1.5}
_MEGABYTES = {"compact": 1.0, "paper": 60.0}
_FEATURE_MEGABYTES = {"compact": 38.0, "paper": 305.0}
_PROBE_SECONDS = 8.0
_REFERENCE_LENGTH = 74_600  # The default simulated corpus's seconds of play.


@dataclass(frozen=True)
class Cost:
    runs: int
    finished: int
    seconds: float  # For what is not finished.
    megabytes: float
    probes: int  # That are not finished.

    def __str__(self) -> str:
        runs = counted(self.runs, "run") + (f", {self.finished} finished" if self.finished else "")
        if self.probes:
            runs = f"{runs}, and " * bool(self.runs) + counted(self.probes, "probe")
        if not self.seconds:
            return f"{runs}; nothing is left to do"
        disk = f"{self.megabytes / 1000:.1f} GB" if self.megabytes >= 1000 else f"{max(self.megabytes, 1):.0f} MB"
        return f"{runs}; about {rough_time(self.seconds)} on the CPU, and {disk} of disk"


def rough_time(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _seconds(spec: RunSpec) -> float:
    model, paper = spec.model if spec.model in _EPOCHS else "graph", spec.size == "paper"
    epoch = _EPOCH_SECONDS[model][spec.task.is_tom] * (_PAPER_SLOWER[model] if paper else 1)
    if model != "grounded":
        epoch += ("V" in spec.modalities) * _VIDEO_SECONDS[spec.size] + 0.08 * len(spec.feeders)
    return 0.5 + epoch * min(_EPOCHS[model][spec.task.is_tom] * (3 if paper else 1), spec.epochs or 0)


def estimate(jobs: Iterable[Job], corpus: Corpus, workers: int = 1) -> Cost:
    jobs = list(jobs)
    left = [job for job in jobs if not StoredJob(job.id).status().finished]
    runs = [job for job in left if isinstance(job, Training)]
    scale = sum(game.duration for game in corpus.games) / _REFERENCE_LENGTH
    seconds = scale * (sum(_seconds(run.spec) for run in runs) + _PROBE_SECONDS * (len(left) - len(runs)))
    # `grounded` is small, and keeps its ToM features by material, not by second.
    large = [run for run in runs if run.spec.model != "grounded"]
    features = {feeder.id: feeder.spec.size for run in large for feeder in run.feeders}
    megabytes = 0.15 * len(runs) + sum(_MEGABYTES[run.spec.size] for run in large)
    megabytes += scale * sum(_FEATURE_MEGABYTES[size] for size in features.values())
    total = sum(isinstance(job, Training) for job in jobs)
    return Cost(total, total - len(runs), seconds / max(1, min(workers, len(left))), megabytes, len(left) - len(runs))
