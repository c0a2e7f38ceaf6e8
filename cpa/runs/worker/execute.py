"""Does one stored job, wherever that is called from."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from filelock import Timeout

from cpa.core.errors import CpaError
from cpa.core.stopping import Stopped
from cpa.devices.machine import cores
from cpa.files.locks import require_locks
from cpa.files.workspace import remove
from cpa.plugins.blame import CustomCodeError
from cpa.plugins.process import in_fresh_process
from cpa.predictors import registry
from cpa.runs.jobs import Job, Match, with_feeders
from cpa.runs.requests import runs_users_code
from cpa.runs.store import LOG, STOP, State, StoredJob, spec_of
from cpa.runs.worker.warming import warm_up


def execute(
    entry: StoredJob,
    device: str = "auto",
    *,
    slot: int = 0,
    threads: int | None = None,
    queued: bool = False,
    keep_ticket: bool = False,
) -> bool:
    """Leaves the job finished, stopped or failed. A bug is recorded and raised; a user's fault is only recorded.

    If another process has the job this waits for it, or, for a `queued` job, returns False at once.
    """
    try:
        with entry.lock().acquire(blocking=not queued):
            if entry.status().finished:
                remove(entry.ticket)
            elif not queued or entry.ticket.exists():
                _attempt(entry, device, slot, threads or cores(), keep_ticket)
            return True
    except Timeout:
        return False


def _require_needs(entry: StoredJob) -> None:
    for need in map(StoredJob, entry.needs()):
        status = need.status()
        if status.finished:
            continue
        if not need.path.exists():
            raise CpaError(f"It needs run {need.id}: train it again.")
        if status.state is State.STOPPED:
            raise Stopped(f"It needs run {need.id}, which was stopped.")
        raise CpaError(f"It needs run {need.id}: {status.reason}")


def _work(entry: StoredJob, device: str, slot: int, threads: int) -> Any:
    # Imported late, so that a fault in what it needs is reported without the seconds that these take to load.
    job = entry.job()
    if isinstance(job, Match):
        from cpa.agents.registry import handles_of, require_named
        from cpa.runs.worker.playing import play_match as work

        require_named(job.agents)
        handles = handles_of(job.agents)
    else:
        from cpa.runs.worker.work import work

        handles = registry.handles_of(spec_of(job).predictor)
    call = partial(work, entry.id, device, slot, 1 if handles else threads)
    if not runs_users_code(job):
        return call()
    if job.corpus.code:  # Reading its corpus runs a user's code, which the warm parent must not.
        return in_fresh_process(call, handles=handles, is_apart=True)
    return in_fresh_process(call, handles=handles, warm_up=partial(warm_up, entry.id))


def _attempt(entry: StoredJob, device: str, slot: int, threads: int, keep_ticket: bool) -> None:
    def give_up(state: State, reason: str, detail: str = "") -> None:
        with suppress(OSError):  # With no room even for this, the missing marks tell the story.
            entry.end(state, reason)
            entry.append(LOG, detail or reason)

    try:
        entry.begin(keep_ticket=keep_ticket)
        _require_needs(entry)
        entry.finish(_work(entry, device, slot, threads))
    except Stopped as stopped:
        give_up(State.STOPPED, str(stopped))
    except KeyboardInterrupt:
        give_up(State.STOPPED, "You interrupted it.")
        raise
    except CustomCodeError as error:
        give_up(State.FAILED, str(error), error.trace)
    except CpaError as error:
        give_up(State.FAILED, str(error))
    except OSError as error:
        place = error.filename or entry.path
        give_up(State.FAILED, f"{place}: {error.strerror or error}. Check free disk space and permissions, and retry.")
    except Exception as error:
        give_up(State.FAILED, f"A bug: {error!r}. The log has the traceback.", traceback.format_exc())
        raise


def run_now(job: Job, device: str = "auto", on_start: Callable[[StoredJob], None] = lambda entry: None) -> StoredJob:
    """Does the job and the runs that it brings in, in the foreground. What is finished is returned as it is."""
    if StoredJob(job.id).status().job:
        return StoredJob(job.id)
    require_locks()
    for step in with_feeders(job):
        entry = StoredJob.create(step)
        if not entry.status().finished:
            remove(entry.path / STOP)
            on_start(entry)
            execute(entry, device)
            entry.require_finished()
    return entry
