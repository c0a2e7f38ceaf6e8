"""Starts detached workers for the queue, so that a closed tab or a restarted server loses nothing."""

import importlib.util
import re
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import BaseFileLock, FileLock

from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.devices.available import check_device, devices
from cpa.devices.machine import check_device_name, cores, cpu_device
from cpa.files.locks import is_held, require_locks
from cpa.files.workspace import PYTHON, child_environment, folder
from cpa.runs import queue
from cpa.runs.jobs import Job, Match
from cpa.runs.provenance import StudyFile
from cpa.runs.queue import Priority
from cpa.runs.requests import is_made_anew
from cpa.runs.store import State, StoredJob, spec_of

_WORKER_BYTES = {"compact": 2.25 * 2**30, "paper": 6 * 2**30}  # What to keep free for one run.
_RUNS_PER_GPU = {"compact": 4, "paper": 1}
_MOST_CPU_WORKERS = 8
_START_SECONDS = 3.0  # A new worker holds its slot within this time.
_ABANDONED_SECONDS = 60  # Whoever asked for a job has started its workers by then.
_children: list[subprocess.Popen[bytes]] = []


def check_cluster(address: str) -> None:
    """Refuses a Ray cluster that cannot be reached, in seconds: Ray itself would try for minutes."""
    if importlib.util.find_spec("ray") is None:
        raise CpaError('A cluster needs Ray. Install the extra: pip install ".[ray]" in the project\'s folder.')
    match = re.fullmatch(r"(?:ray://)?\[?(?P<host>[^/\s]+?)\]?:(?P<port>\d{1,5})", address)
    if not match or int(match["port"]) > 65_535:
        raise CpaError(f"{address!r} is not a Ray address. Give host:port, as `ray start --head` prints it.")
    try:
        socket.create_connection((match["host"], int(match["port"])), timeout=3).close()
    except (OSError, UnicodeError) as error:
        raise CpaError(
            f"No Ray cluster can be reached at {address} ({error}). "
            "Start one with `ray start --head`, or correct the address."
        ) from None


def _largest_size(jobs: Iterable[Job]) -> str:
    with suppress(CpaError):  # A job whose run is gone loads no model; `execute` says what it lacks.
        if any(spec_of(job).size == "paper" for job in jobs if not isinstance(job, Match)):
            return "paper"
    return "compact"


def runs_per_gpu(jobs: Iterable[Job]) -> int:
    return _RUNS_PER_GPU[_largest_size(jobs)]


def default_workers(jobs: Sequence[Job], device: str = "auto") -> int:
    """A worker a core, memory allowing; on GPUs, several small runs or one large run a card."""
    fit_in_memory = int(cpu_device().memory / _WORKER_BYTES[_largest_size(jobs)])
    most = max(1, min(cores(), fit_in_memory))
    cards = [card for card in devices() if card.name != "cpu" and device in ("auto", "cuda", card.name)]
    if cards:
        return min(most, len(cards) * runs_per_gpu(jobs))
    return min(most, _MOST_CPU_WORKERS)


def slot_lock(lane: str, slot: int) -> BaseFileLock:
    """Held by a worker for as long as it lives."""
    return FileLock(folder("workers") / f"{digest(lane)}-{slot}.lock")


def ensure_worker(lane: str, slot: int = 0) -> None:
    lock = slot_lock(lane, slot)
    log = Path(lock.lock_file).with_suffix(".log")
    if is_held(lock):
        return
    is_starting = log.exists() and 0 <= time.time() - log.stat().st_mtime < _START_SECONDS
    if is_starting:
        return
    log.touch()
    detach(["-m", "cpa.runs.worker", lane, str(slot)], log)


def detach(arguments: Sequence[str], log: Path) -> None:
    """Runs Python in this workspace, in a process that outlives this one."""
    detached: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        detached = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    with log.open("ab") as output:
        streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        _children.append(subprocess.Popen([*PYTHON, *arguments], env=child_environment(), **streams, **detached))


def _own_mark() -> str:
    return queue.OWN + digest([child_environment(), str(Path.cwd())])


def lane_for(jobs: Iterable[Job], kind: str = queue.LOCAL) -> str:
    """Users' code may read any variable or relative path, so only a worker with the asker's may run it."""
    with suppress(CpaError):  # A job whose run is gone; `execute` says what it lacks.
        if any(map(is_made_anew, jobs)):
            return kind + _own_mark()
    return kind


def _is_anothers(lane: str) -> bool:
    return queue.OWN in lane and not lane.endswith(_own_mark())


def ensure_workers() -> None:
    """Starts the workers that the queue calls for and that are not alive. Cheap to call often."""
    _children[:] = [child for child in _children if child.poll() is None]  # Polling reaps ended processes.
    waiting = queue.tickets()
    for lane in {ticket.lane for ticket in waiting}:
        try:
            require_locks()
        except CpaError as error:
            queue.end_lane(lane, str(error))
            continue
        in_lane = [ticket for ticket in waiting if ticket.lane == lane]
        wanted = max(ticket.workers for ticket in in_lane) if lane.startswith(queue.LOCAL) else 1
        busy = sum(is_held(slot_lock(lane, slot)) for slot in range(wanted))
        if not _is_anothers(lane):
            for slot in range(min(wanted, busy + len(in_lane))):
                ensure_worker(lane, slot)
        elif not busy and time.time_ns() - in_lane[-1].issued > _ABANDONED_SECONDS * 10**9:
            queue.end_lane(lane, "Its workers are gone. Retry it, or give its command again.", State.STOPPED)


def start(
    jobs: Iterable[Job],
    *,
    device: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    priority: Priority = Priority.SINGLE,
    asker: str = "anyone",
    study: StudyFile | None = None,
) -> list[StoredJob]:
    """Queues the jobs and sees that someone will do them."""
    jobs = list(jobs)
    device = check_device_name(device) if ray else check_device(device)
    if ray:
        check_cluster(ray)
    workers = workers or default_workers(jobs, device)
    lane = queue.RAY + ray if ray else lane_for(jobs)
    submitted = queue.submit(
        jobs, device=device, lane=lane, workers=workers, priority=priority, asker=asker, study=study
    )
    ensure_workers()
    return submitted


class _Placement(NamedTuple):
    device: str = "auto"
    ray: str | None = None
    workers: int | None = None


def _last_placement(entry: StoredJob) -> _Placement:
    ticket = queue.last_ticket(entry)
    if ticket is None:
        return _Placement()
    ray = ticket.lane.removeprefix(queue.RAY) if ticket.lane.startswith(queue.RAY) else None
    return _Placement(ticket.device, ray, ticket.workers)


def retry(entries: Sequence[StoredJob]) -> None:
    """Queues the jobs again, each on the device or cluster that it was last asked to run on."""
    jobs_by_placement: dict[_Placement, list[Job]] = {}
    for entry in entries:
        jobs_by_placement.setdefault(_last_placement(entry), []).append(entry.job())
    priority = Priority.STUDY if len(entries) > 1 else Priority.SINGLE
    for placement, jobs in jobs_by_placement.items():
        start(jobs, device=placement.device, ray=placement.ray, workers=placement.workers, priority=priority)


def _still_active(entries: Sequence[StoredJob]) -> list[StoredJob]:
    queued = {ticket.id for ticket in queue.tickets()}  # Far cheaper than each job's status, in a large study.
    return [entry for entry in entries if entry.id in queued or entry.status().active]


def wait(
    waiting: Sequence[StoredJob], on_progress: Callable[[int], None] = lambda ended: None, *, poll: float = 0.5
) -> None:
    """Returns when none of the jobs is queued or running."""
    active = list(waiting)
    while active := _still_active(active):
        on_progress(len(waiting) - len(active))
        ensure_workers()
        time.sleep(poll)
    on_progress(len(waiting))


def run_all(
    jobs: Sequence[Job], on_progress: Callable[[int], None] = lambda ended: None, **options: Any
) -> list[StoredJob]:
    """Returns when all have ended. Ctrl-C stops those that nobody else has asked for. `options` are `start`'s."""
    asker = uuid.uuid4().hex
    try:
        submitted = start(jobs, priority=Priority.STUDY, asker=asker, **options)
        wait(submitted, on_progress)
    except KeyboardInterrupt:
        queue.withdraw((job.id for job in jobs), asker)
        raise
    return submitted
