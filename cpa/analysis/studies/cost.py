"""Estimates what jobs will take, before they start."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import counted
from cpa.core.game import Game
from cpa.core.splits import TEST, TRAINING, VALIDATION
from cpa.files.workspace import home
from cpa.predictors import registry
from cpa.predictors.interface.parts import Forecasts
from cpa.predictors.prompted.replies import keeping_replies
from cpa.runs import predicting
from cpa.runs.jobs import Inference, Job, Training
from cpa.runs.spec import RunSpec
from cpa.runs.store import REPLIES, StoredJob, stored_job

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
    calls: int = 0  # To a language model, that a stopped job has not made.
    tokens: int = 0
    most_seconds: float = 0  # If no network stops early.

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
            return f"{_calls_in_words(self.calls, self.tokens)}, for {jobs}"
        disk = f"{self.megabytes / 1000:.1f} GB" if self.megabytes >= 1000 else f"{max(self.megabytes, 1):.0f} MB"
        usual, most = rough_time(self.seconds), rough_time(self.most_seconds)
        at_most = f" ({most} if every epoch is needed)" if self.most_seconds > self.seconds and most != usual else ""
        return f"{jobs}; about {usual} on the CPU{at_most}, and {disk} of disk"


def _calls_in_words(calls: int, tokens: int) -> str:
    return f"{counted(calls, 'call')} to a language model, with about {tokens:,} tokens"


def rough_time(seconds: float) -> str:
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _usual_epochs(spec: RunSpec) -> int:
    """Until it stops early. The footprint was measured at the default patience."""
    epochs = spec.predictor.footprint.epochs[1 if spec.task.is_tom else 0] * (3 if spec.size == "paper" else 1)
    patience = spec.predictor.option("patience")
    if patience and spec.predictor.neural:
        epochs += spec.resolved_options["patience"] - patience.default(spec.task, spec.size)
    return min(max(epochs, 1), spec.epochs or 1)


def _seconds(spec: RunSpec, epochs: int) -> float:
    footprint = spec.predictor.footprint
    epoch_seconds = footprint.epoch_seconds_in.get(spec.environment, footprint.epoch_seconds)[
        1 if spec.task.is_tom else 0
    ]
    if spec.size == "paper":
        epoch_seconds *= footprint.paper_slower
    if footprint.by_second:
        epoch_seconds += 0.08 * len(spec.feeders)
        if spec.reads("V"):
            epoch_seconds += _VIDEO_SECONDS[spec.size]
    return 0.5 + epoch_seconds * epochs


def _scale(games: Sequence[Game], environment: Environment) -> float:
    """How much work these games are, beside the default simulated corpus."""
    if environment.has_clock:
        return sum(game.duration for game in games) / _REFERENCE_LENGTH
    return len(games) / _REFERENCE_GAMES


def estimate(jobs: Iterable[Job], corpus: Corpus, workers: int = 1) -> Cost:
    jobs = list(jobs)
    root = home()
    left = [job for job in jobs if not stored_job(job.id, root).status().finished]
    runs = [job for job in left if isinstance(job, Training)]
    scale = _scale(corpus.games, corpus.environment)
    probe_seconds = _PROBE_SECONDS * (len(left) - len(runs))
    usual = probe_seconds + sum(_seconds(run.spec, _usual_epochs(run.spec)) for run in runs)
    most = probe_seconds + sum(_seconds(run.spec, run.spec.epochs or 1) for run in runs)
    large = [run for run in runs if run.spec.predictor.footprint.by_second]
    features = {feeder.id: feeder.spec.size for run in large for feeder in run.feeders}
    megabytes = 0.15 * len(runs) + sum(_MEGABYTES[run.spec.size] for run in large)
    megabytes += scale * sum(_FEATURE_MEGABYTES[size] for size in features.values())
    total = sum(isinstance(job, Training) for job in jobs)
    costly = [run for run in runs if run.spec.predictor.costly]
    forecasts = [registry.call_with(run.spec.predictor, partial(_forecast, run)) for run in costly]
    at_once = max(1, min(workers, len(left)))
    return Cost(
        total,
        total - len(runs),
        scale * usual / at_once,
        megabytes,
        len(left) - len(runs),
        calls=sum(calls for calls, _ in forecasts),
        tokens=sum(tokens for _, tokens in forecasts),
        most_seconds=scale * most / at_once,
    )


def inference_cost(job: Inference, corpus: Corpus) -> str:
    """In words, as a `Cost` is."""
    trained = StoredJob(job.run).training()
    spec = trained.spec
    games = job.games(corpus, trained)
    work = counted(len(games), "game")
    if StoredJob(job.id).status().finished:
        return f"{work}; nothing is left to do"
    if spec.predictor.costly:
        calls, tokens = registry.call_with(spec.predictor, partial(_forecast, job))
        return f"{_calls_in_words(calls, tokens)}, for {work}"
    return f"{work}; about {rough_time(_scale(games, corpus.environment) * _seconds(spec, 1))} on the CPU"


def _forecast(job: Training | Inference) -> tuple[int, int]:
    """A costly job's calls and tokens."""
    trained = job if isinstance(job, Training) else StoredJob(job.run).training()
    spec = trained.spec
    corpus = job.corpus.load()
    if isinstance(job, Inference):
        games = job.games(corpus, trained)
    else:
        games = [*corpus.part(VALIDATION, spec.fold), *corpus.part(TEST, spec.fold)]
    with registry.working(spec.predictor, spec.environment), keeping_replies(StoredJob(job.id).path / REPLIES):
        predictor = predicting.build(spec)
        training = spec.fitting_games(spec.fitting_corpus(trained.corpus.load()))[TRAINING]
        predicting.fit(predictor, predicting.examples_of(spec, training), [])
        asked = predicting.examples_of(spec, games)
        with registry.blaming(spec.predictor):
            batch = [example.inputs for example in asked]
            return predictor.forecast(batch) if isinstance(predictor, Forecasts) else (0, 0)
