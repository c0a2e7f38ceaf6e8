"""Estimates what jobs will take, before they start."""

from collections.abc import Iterable
from dataclasses import dataclass

from cpa.core.corpus import Corpus
from cpa.core.errors import counted
from cpa.core.splits import TEST, TRAINING, VALIDATION
from cpa.predictors import registry
from cpa.runs import predicting
from cpa.runs.jobs import Job, Training
from cpa.runs.legacy.records import Record
from cpa.runs.records import job_from_json, job_to_json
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
        parts = []
        if self.runs or not self.probes:
            parts.append(counted(self.runs, "run") + (f", {self.finished} finished" if self.finished else ""))
        if self.probes:
            parts.append(counted(self.probes, "probe"))
        jobs = ", and ".join(parts)
        if not self.seconds:
            return f"{jobs}; nothing is left to do"
        if self.calls:
            return f"{counted(self.calls, 'call')} to a language model, with about {self.tokens:,} tokens, for {jobs}"
        disk = f"{self.megabytes / 1000:.1f} GB" if self.megabytes >= 1000 else f"{max(self.megabytes, 1):.0f} MB"
        return f"{jobs}; about {rough_time(self.seconds)} on the CPU, and {disk} of disk"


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
    costly = [run for run in runs if run.spec.predictor.costly]
    forecasts = [registry.call_with(run.spec.predictor, _forecast, job_to_json(run)) for run in costly]
    seconds /= max(1, min(workers, len(left)))
    return Cost(
        total,
        total - len(runs),
        seconds,
        megabytes,
        len(left) - len(runs),
        calls=sum(calls for calls, _ in forecasts),
        tokens=sum(tokens for _, tokens in forecasts),
    )


def _forecast(record: Record) -> tuple[int, int]:
    """A costly run's calls and tokens. It takes JSON, since a user's model answers in its own process."""
    job = job_from_json(record)
    assert isinstance(job, Training)
    spec = job.spec
    corpus = job.corpus.load()
    with registry.working(spec.predictor):
        predictor = predicting.build(spec)
        training = spec.fitting_games(spec.fitting_corpus(corpus))[TRAINING]
        predicting.fit(predictor, predicting.examples_of(spec, training), [])
        asked = [example for split in (VALIDATION, TEST) for example in predicting.examples(spec, corpus, split)]
        with registry.blaming(spec.predictor):
            return predictor.forecast([example.inputs for example in asked])
