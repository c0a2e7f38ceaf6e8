"""Decides whether a stored job answers a request.

Shipped code gives the same result for the same fields, so its stored job does. Nobody can know all that users' code or
a language model depends on, so a job with either is made anew.
"""

import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.runs.jobs import Job, Match, Probing, Training, with_feeders
from cpa.runs.store import StoredJob, spec_of, stored_jobs

AnyJob = TypeVar("AnyJob", bound=Job)


def runs_users_code(job: Job) -> bool:
    if job.corpus.code:
        return True
    if isinstance(job, Match):
        return not all(agent.is_shipped for agent in job.agents)
    return spec_of(job).predictor.kind == "custom"


def asks_language_model(job: Job) -> bool:
    if isinstance(job, Match):
        return any(agent.is_language_model for agent in job.agents)
    return spec_of(job).predictor.costly


def is_made_anew(job: Job) -> bool:
    return runs_users_code(job) or asks_language_model(job)


def _stored_as(jobs: Iterable[Job]) -> dict[Job, list[StoredJob]]:
    """For each of the jobs and of their feeders, the stored ones with its fields and source."""
    found: dict[Job, list[StoredJob]] = {step: [] for job in jobs for step in with_feeders(job)}
    for entry in (*stored_jobs(), *stored_jobs("jobs")):
        with suppress(CpaError, KeyError):  # It is damaged, or is another job.
            found[entry.job()].append(entry)
    return found


def _reused(job: AnyJob, stored: dict[Job, list[StoredJob]]) -> AnyJob:
    """The latest finished job, or else the latest attempt, or else a new one that is fed by stored runs."""
    entry = max(stored[job], key=lambda entry: (entry.status().finished, entry.chosen(), entry.asked()), default=None)
    if entry:
        return replace(job, given_id=entry.id, fed_by=tuple(entry.needs()), request=entry.job().request)
    if isinstance(job, Training | Probing):
        return replace(job, fed_by=tuple(_reused(feeder, stored).id for feeder in job.feeders))
    return job


def _is_to_resume(jobs: Sequence[Job]) -> bool:
    """A fault in users' code may be mended in its data, so what finished beside it is not kept. Replies cost money."""
    entries = {job: StoredJob(job.id) for job in jobs}
    if any(asks_language_model(job) and not entry.status().finished for job, entry in entries.items()):
        return True
    has_parts = len(jobs) > 1 or isinstance(jobs[0], Match)
    return has_parts and any(entry.was_interrupted() for entry in entries.values())


def requested(jobs: Sequence[AnyJob], *, reuse: bool = False, force: bool = False) -> list[AnyJob]:
    """The jobs that answer a request for these. With `reuse` any may be a stored one, and with `force` none is.

    The same request for a study or a match that was stopped goes on with its jobs.
    """
    if reuse and force:
        raise CpaError("reuse asks for the stored result, and force for a new one. Give one of the two.")
    stored = _stored_as(jobs)
    anew = {job for job in jobs if force or (is_made_anew(job) and not reuse)}

    def answers(request: str) -> list[AnyJob]:
        return [replace(job, request=request) if job in anew else _reused(job, stored) for job in jobs]

    if not anew:
        return answers("")
    asked_for = digest(sorted(job.id for job in jobs))
    earlier = [entry for job in anew for entry in stored[job] if entry.job().request.startswith(asked_for)]
    if earlier and not force:
        resumed = answers(max(earlier, key=StoredJob.asked).job().request)
        if _is_to_resume(resumed):
            return resumed
    return answers(f"{asked_for}-{uuid.uuid4().hex}")
