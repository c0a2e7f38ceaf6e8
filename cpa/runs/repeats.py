"""Decides whether a stored run answers a request, or the same spec must be run again."""

from dataclasses import replace
from itertools import count, takewhile

from cpa.predictors import registry
from cpa.runs.data_files.checksums import is_outdated
from cpa.runs.jobs import Training
from cpa.runs.store import StoredJob


def _is_sound(job: Training) -> bool:
    """Whether whatever has finished of it, and of the runs that feed it, still holds."""
    entries = [StoredJob(step.id) for step in (*job.feeders, job)]
    return not any(entry.status().finished and is_outdated(entry, job.spec.predictor) for entry in entries)


def run_to_use(job: Training, *, force: bool = False) -> Training:
    """The latest finished run of this spec that still holds. Without one, or with `force`, the next to be made."""
    force = force or registry.is_unsure(job.spec.predictor)
    repeats = (replace(job, repeat=number) for number in count())
    stored = list(takewhile(lambda repeat: StoredJob(repeat.id).path.exists(), repeats))
    finished = [repeat for repeat in stored if StoredJob(repeat.id).status().finished]
    if not force:
        for repeat in reversed(finished):
            if _is_sound(repeat):
                return repeat
    later = (replace(job, repeat=number) for number in count(finished[-1].repeat + 1 if finished else 0))
    unfinished = (repeat for repeat in later if not force or not StoredJob(repeat.id).status().finished)
    return next(filter(_is_sound, unfinished))
