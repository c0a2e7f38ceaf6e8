"""A detached worker: `python -m cpa.runs.worker LANE SLOT`. It serves the queue, and outlives a run to stay warm."""

import os
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import Timeout

from cpa.core.errors import CpaError
from cpa.devices.machine import cores
from cpa.files.workspace import home
from cpa.runs import queue
from cpa.runs.store import StoredJob, spec_of
from cpa.runs.worker.execute import execute
from cpa.runs.worker.pool import slot_lock

_IDLE_SECONDS = {queue.LOCAL: 20, queue.QUICK: 600}
_POLL_SECONDS, _REST_SECONDS = 0.02, 0.25
_LOADING_TRIES = 2
_NICENESS = 5  # The dashboard goes first, yet a study still moves beside other busy programs.


def _needs_torch(entry: StoredJob) -> bool:
    """It takes seconds to load, which the first edges on screen need not wait for."""
    try:
        predictor = spec_of(entry.model_job()).predictor
    except (CpaError, OSError):
        return False  # It is a match, or `execute` records what is wrong with it.
    return predictor.on_device and predictor.is_shipped  # A user's model gets a fresh process.


def _serve_one(lane: str, slot: int) -> bool:
    for ticket in (ticket for ticket in queue.ready(lane) if slot < ticket.workers):
        if "torch" not in sys.modules and _needs_torch(StoredJob(ticket.id)):
            _load_torch(lane, slot)  # Before the job is claimed.
        try:
            threads = max(1, cores() // ticket.workers)
            if execute(StoredJob(ticket.id), ticket.device, slot=slot, threads=threads, queued=True):
                return True
        except Exception:  # The job's folder records it; the other jobs go on.
            traceback.print_exc()
    return False


def _yield_to_the_dashboard() -> None:
    process = psutil.Process()
    process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if sys.platform == "win32" else max(_NICENESS, process.nice()))
    # Linux shares the CPU between sessions first, and a detached worker has one to itself.
    if sys.platform == "linux" and os.getsid(0) == os.getpid():
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(_NICENESS))


def _load_torch(lane: str, slot: int) -> None:
    """A broken build can kill the process outright. Tries are counted on disk, or they would go on for ever."""
    tries = Path(slot_lock(lane, slot).lock_file).with_suffix(".loading")
    try:
        with tries.open("ab") as tally:
            if tally.tell() >= _LOADING_TRIES:
                raise ImportError(f"loading torch killed it {_LOADING_TRIES} times in a row")
            tally.write(b"|")
        import cpa.predictors.graph.model
        import cpa.runs.worker.work  # noqa: F401
    finally:
        tries.unlink(missing_ok=True)


def _rest(seen: int) -> None:
    """Until the queue changes, since reading a study's tickets is costly. Not for long: a need may end meanwhile."""
    until = time.monotonic() + _REST_SECONDS
    while time.monotonic() < until and queue.last_change() == seen:
        time.sleep(_POLL_SECONDS)


def serve(lane: str, slot: int) -> None:
    kind = lane.partition(queue.OWN)[0]
    if kind == queue.LOCAL:
        _yield_to_the_dashboard()
    elif lane == queue.QUICK:
        _load_torch(lane, slot)  # Ready for the first what-if.
    busy = time.monotonic()
    while time.monotonic() - busy < _IDLE_SECONDS[kind] and (home() / "workers").exists():
        seen = queue.last_change()
        if _serve_one(lane, slot):
            busy = time.monotonic()
            continue
        if any(ticket.lane == lane and slot < ticket.workers for ticket in queue.tickets()):
            busy = time.monotonic()  # They wait for a run that another worker has.
        _rest(seen)


def main(lane: str, slot: str = "0") -> None:
    try:
        held = slot_lock(lane, int(slot)).acquire(timeout=1)
    except Timeout:
        return  # Another worker has the slot.
    with held:
        try:
            if lane.startswith(queue.RAY):
                from cpa.runs.worker.cluster import drive

                drive(lane)
            else:
                serve(lane, int(slot))
        except Exception as error:
            logs = home() / "workers"
            queue.end_lane(lane, f"The worker could not run ({error!r}). Check the installation; {logs} has its log.")
            raise


if __name__ == "__main__":
    main(*sys.argv[1:])
