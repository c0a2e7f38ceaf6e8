"""The queue: one ticket file for each job that waits for a worker."""

import json
import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from filelock import Timeout

from cpa.core.errors import counted
from cpa.files.workspace import folder, home, remove, write_json
from cpa.runs.jobs import Job, with_feeders
from cpa.runs.provenance import StudyFile, keep_study
from cpa.runs.store import ASKED, STOP, WANTED, State, StoredJob, dependents

LOCAL = "local"
QUICK = "quick"  # One worker kept free for what-ifs, so that they never wait behind training.
RAY = "ray:"  # Followed by the cluster's address.
OWN = "@"  # Within a lane's name, before a hash of the variables and the folder that its workers must have.
_SUBMITTED = ".submitted"  # Changes whenever a job may have got another ticket.
_FOR_ANOTHER = f".for-another{WANTED}"  # Ends the mark of a run that was queued with a job that it feeds.
_reading = threading.Lock()


class Priority(IntEnum):
    """Who is served first."""

    SINGLE = 0  # A few runs, for which someone is waiting.
    STUDY = 1
    UNASKED = 2  # The study that starts by itself.


@dataclass(frozen=True)
class Ticket:
    background: int  # How far back it waits: a `Priority`.
    issued: int
    id: str
    lane: str
    device: str
    workers: int  # How many may work at once.


def submit(
    jobs: Iterable[Job],
    *,
    device: str = "auto",
    lane: str = LOCAL,
    workers: int = 1,
    priority: Priority = Priority.SINGLE,
    asker: str = "anyone",
    study: StudyFile | None = None,
) -> list[StoredJob]:
    """Queues the jobs, after the runs that they need. A finished job is left alone, and no job runs twice.

    `asker` can `withdraw` its request later.
    """
    with_theirs = list(map(with_feeders, jobs))
    ordered = {job.id: job for group in with_theirs for job in group}
    feeding = {feeder.id for *feeders, _ in with_theirs for feeder in feeders}
    now = time.time_ns()
    submitted = []
    for place, job in enumerate(ordered.values()):
        entry = StoredJob.create(job)
        submitted.append(entry)
        if study:
            keep_study(entry, study)
        remove(entry.path / STOP)
        if not entry.status().finished:
            ticket = Ticket(priority, now + place, job.id, lane, device, workers)
            (entry.path / f"{asker}{_FOR_ANOTHER if job.id in feeding else WANTED}").touch()
            write_json(entry.path / ASKED, asdict(ticket))
            write_json(folder("queue") / job.id, asdict(ticket))
    if not lane.startswith(QUICK):  # A what-if's ticket is the same each time.
        write_json(folder("queue") / _SUBMITTED, now)
    return submitted


def last_ticket(entry: StoredJob) -> Ticket | None:
    """Where and how the job was last asked to run, if that was through the queue."""
    with suppress(ValueError, TypeError):
        return Ticket(**json.loads(entry.text(ASKED)))
    return None


def _service_order(ticket: Ticket) -> tuple[int, int, str]:
    return ticket.background, ticket.issued, ticket.id


@lru_cache(maxsize=1)
def _ticket_cache(queue: Path, last_submission: str) -> dict[str, Ticket]:
    """The tickets read so far, which `tickets` fills in. The arguments are only the key: a submission empties it."""
    return {}


def tickets() -> list[Ticket]:
    """In the order of service."""
    queue = home() / "queue"
    last_submission = ""
    with suppress(OSError):
        last_submission = (queue / _SUBMITTED).read_text(encoding="utf-8")
    queued_ids: set[str] = set()
    with suppress(OSError):
        queued_ids = {name for name in os.listdir(queue) if not name.startswith(".")}  # noqa: PTH208

    with _reading:
        cached = _ticket_cache(queue, last_submission)
        new_tickets = []
        for job_id in queued_ids - cached.keys():
            with suppress(OSError, ValueError, TypeError):  # A worker has just taken it, or the file is no ticket.
                new_tickets.append(Ticket(**json.loads((queue / job_id).read_bytes())))
        if new_tickets:
            ordered = sorted([*cached.values(), *new_tickets], key=_service_order)
            cached.clear()
            cached.update({ticket.id: ticket for ticket in ordered})
        return [ticket for job_id, ticket in cached.items() if job_id in queued_ids]


def last_change() -> int:
    """When a ticket last came or went."""
    with suppress(OSError):
        return (home() / "queue").stat().st_mtime_ns
    return 0


def ready(lane: str) -> Iterator[Ticket]:
    """The lane's tickets whose needs have ended. `execute` reports a need that ended badly."""
    for ticket in tickets():
        if ticket.lane != lane:
            continue
        needs = map(StoredJob, StoredJob(ticket.id).needs())
        if not any(need.status().active for need in needs):
            yield ticket


def waits_for(entry: StoredJob) -> str:
    """What stands before a queued job."""
    if needs := [need for need in map(StoredJob, entry.needs()) if need.status().active]:
        return f"It waits for {' and '.join(need.job().name.words for need in needs)}."
    ahead = sum(1 for _ in takewhile(lambda ticket: ticket.id != entry.id, tickets()))
    if ahead:
        return f"It waits behind {counted(ahead, 'other job')}."
    return "It is next, as soon as a worker is free."


def end_lane(lane: str, reason: str, state: State = State.FAILED) -> None:
    """For when nothing can serve the lane, so that its jobs do not wait for ever."""
    for ticket in tickets():
        if ticket.lane != lane:
            continue
        entry = StoredJob(ticket.id)
        if entry.status().state is State.QUEUED:
            entry.end(state, reason)


def stop(stopping: Iterable[StoredJob]) -> None:
    """Takes queued jobs off the queue, and asks running ones to stop after their current batch."""
    # Last first, so that no worker is handed a job whose need was just stopped.
    for entry in reversed(list(stopping)):
        if entry.status().active:
            (entry.path / STOP).touch()
            # A running job holds its lock, and ends itself when it sees the file.
            with suppress(Timeout), entry.lock().acquire(blocking=False):
                if not entry.status().finished:
                    entry.end(State.STOPPED, "You stopped it.")


def stop_with_feeders(entry: StoredJob) -> None:
    """Stops the job, and the runs that were started with it and feed no other."""

    def is_idle(feeder: StoredJob) -> bool:
        marks = list(feeder.path.glob(f"*{WANTED}"))
        only_feeds = bool(marks) and all(mark.name.endswith(_FOR_ANOTHER) for mark in marks)
        others = (other for other in dependents(feeder.id) if other.id != entry.id)
        return only_feeds and not any(other.status().active for other in others)

    feeders = map(StoredJob, entry.needs())
    stop([*filter(is_idle, feeders), entry])


def withdraw(job_ids: Iterable[str], asker: str) -> None:
    """Stops those of the jobs that nobody else has asked for."""
    entries = [entry for entry in map(StoredJob, job_ids) if entry.path.exists()]
    for entry in entries:
        for ending in (WANTED, _FOR_ANOTHER):
            remove(entry.path / f"{asker}{ending}")
    stop(entry for entry in entries if not any(entry.path.glob(f"*{WANTED}")))
