"""Estimates what jobs will take, before they start."""

from collections.abc import Iterable
from dataclasses import dataclass

from cpa.core.corpus import Corpus
from cpa.core.errors import counted
from cpa.core.splits import TEST, TRAINING, VALIDATION
from cpa.runs import predicting
from cpa.runs.jobs import Job, Training
from cpa.runs.spec import RunSpec
from cpa.runs.store import StoredJob

_VIDEO_SECONDS = {"compact": 0.9, "paper": 45.0}
_MEGABYTES = {"compact": 1.0, "paper": 60.0}
_FEATURE_MEGABYTES = {"compact": 38.0, "paper": 305.0}
_PROBE_SECONDS = 8.0
_REFERENCE_LENGTH = 74_600  # The default simulated corpus's seconds of play.
_REFERENCE_GAMES = 70  # As many games without a clock take as long as that corpus.


@dataclass(frozen=True)
class Cost:
    runs: int
    finished: int
    seconds: float  # For what is not finished.
    megabytes: float
    probes: int  # That are not finished.
    calls: int = 0  # To a language model, that are not cached.
    tokens: int = 0

    def __str__(self) -> str:
        runs = counted(self.runs, "run") + (f", {self.finished} finished" if self.finished else "")
        if self.probes:
            runs = f"{runs}, and " * bool(self.runs) + counted(self.probes, "probe")
        if not self.seconds:
            return f"{runs}; nothing is left to do"
        if self.calls:
            return f"{counted(self.calls, 'call')} to a language model, with about {self.tokens:,} tokens, for {runs}"
        disk = f"{self.megabytes / 1000:.1f} GB" if self.megabytes >= 1000 else f"{max(self.megabytes, 1):.0f} MB"
        return f"{runs}; about {rough_time(self.seconds)} on the CPU, and {disk} of disk"


def rough_time(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _seconds(spec: RunSpec) -> float:
    footprint = spec.predictor.footprint
    place = 1 if spec.task.is_tom else 0  # In the footprint's pairs.
    epoch_seconds = footprint.epoch_seconds_in.get(spec.environment, footprint.epoch_seconds)[place]
    epochs = footprint.epochs[place]
    if spec.size == "paper":
        epoch_seconds *= footprint.paper_slower
        epochs *= 3
    if footprint.by_second:
        epoch_seconds += 0.08 * len(spec.feeders)
        if spec.reads("V"):
            epoch_seconds += _VIDEO_SECONDS[spec.size]
    return 0.5 + epoch_seconds * min(epochs, spec.epochs or 1)


def estimate(jobs: Iterable[Job], corpus: Corpus, workers: int = 1) -> Cost:
    jobs = list(jobs)
    left = [job for job in jobs if not StoredJob(job.id).status().finished]
    runs = [job for job in left if isinstance(job, Training)]
    scale = len(corpus.games) / _REFERENCE_GAMES
    if corpus.environment.has_clock:
        scale = sum(game.duration for game in corpus.games) / _REFERENCE_LENGTH
    seconds = scale * (sum(_seconds(run.spec) for run in runs) + _PROBE_SECONDS * (len(left) - len(runs)))
    large = [run for run in runs if run.spec.predictor.footprint.by_second]
    features = {feeder.id: feeder.spec.size for run in large for feeder in run.feeders}
    megabytes = 0.15 * len(runs) + sum(_MEGABYTES[run.spec.size] for run in large)
    megabytes += scale * sum(_FEATURE_MEGABYTES[size] for size in features.values())
    total = sum(isinstance(job, Training) for job in jobs)
    calls = [_calls(run.spec, corpus) for run in runs if run.spec.predictor.costly]
    seconds /= max(1, min(workers, len(left)))
    return Cost(
        total, total - len(runs), seconds, megabytes, len(left) - len(runs), *map(sum, zip(*calls, strict=True))
    )


def _calls(spec: RunSpec, corpus: Corpus) -> tuple[int, int]:
    predictor = predicting.build(spec)
    training, *asked = (predicting.examples(spec, corpus, split) for split in (TRAINING, VALIDATION, TEST))
    predicting.fit(predictor, training, [])
    return predictor.forecast([example.inputs for part in asked for example in part])
