"""Serves one lane of the queue on a Ray cluster: one task a job, with the same `execute` as everywhere."""

import os
import threading
import time
import uuid
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cpa.core.errors import CpaError
from cpa.files.workspace import folder, home
from cpa.runs import queue
from cpa.runs.store import State, StoredJob
from cpa.runs.worker.execute import execute
from cpa.runs.worker.pool import runs_per_gpu

_CONNECT_SECONDS = 30
_RETRIES = 2


def _variables() -> dict[str, str]:
    """Those that a language model needs. They travel with the task, since Ray shows and logs a `runtime_env`."""
    return {name: value for name, value in os.environ.items() if name == "OPENAI_API_KEY" or name.startswith("HF_")}


def _task(workspace: str, job_id: str, device: str, variables: dict[str, str]) -> None:
    os.environ.update(variables, CPA_HOME=workspace)
    # Ray shows a task its own card only. The ticket is kept so that a job awaiting its retry counts as queued.
    device_kind = device.partition(":")[0]
    execute(StoredJob(job_id), device_kind, threads=1, queued=True, keep_ticket=True)


def _connect(lane: str) -> None:
    address = lane.removeprefix(queue.RAY)
    unreachable = f"No Ray cluster answers at {address}. Start one with `ray start --head`, or correct the address."

    def give_up() -> None:
        queue.end_lane(lane, unreachable)
        os._exit(1)  # `ray.init` cannot be interrupted.

    watchdog = threading.Timer(_CONNECT_SECONDS, give_up)
    watchdog.start()
    try:
        ray.init(address, log_to_driver=False)
    except (OSError, RuntimeError, ValueError, RayError) as error:
        raise CpaError(f"{unreachable} Ray says: {error}") from error
    finally:
        watchdog.cancel()


def check_nodes(mark: Path) -> None:
    """Every node that could be given a run must see the file `mark`, and have this package."""

    # Nested, so that Ray sends the code itself: the node may lack this module.
    def fault(path: str) -> str | None:
        import importlib.util
        import pathlib

        if not pathlib.Path(path).exists():
            return "cannot see the workspace {}. Put CPA_HOME on a drive that all nodes mount at the same path."
        return None if importlib.util.find_spec("cpa") else "lacks mindcraft-cpa. Install it in Ray's Python there."

    for node in ray.nodes():
        if node["Alive"] and node["Resources"].get("CPU"):
            on_this_node = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
            check = ray.remote(fault).options(num_cpus=0, scheduling_strategy=on_this_node).remote(str(mark))
            if problem := ray.get(check, timeout=_CONNECT_SECONDS):
                raise CpaError(f"Ray node {node['NodeManagerAddress']} {problem.format(home())}")


def resources(ticket: queue.Ticket, cluster_has_gpu: bool) -> dict[str, float]:
    if ticket.device.startswith("cuda") and not cluster_has_gpu:
        raise CpaError("The Ray cluster has no GPU. Use --device auto or cpu.")
    on_gpu = cluster_has_gpu and ticket.device != "cpu"
    gpu_share = 1 / runs_per_gpu([StoredJob(ticket.id).job()]) if on_gpu else 0
    return {"num_cpus": 1, "num_gpus": gpu_share}


@cache
def _remote(task: Callable[..., Any], on_gpu: bool) -> Any:
    """A process stays on the first card that it used, so a GPU worker ends with its task. A CPU worker stays warm."""
    return ray.remote(max_calls=1 if on_gpu else 0)(task)


def _submit(ticket: queue.Ticket, cluster_has_gpu: bool) -> Any:
    """Hands a job to Ray, and returns the reference to its result."""
    needed = resources(ticket, cluster_has_gpu)
    task = _remote(_task, needed["num_gpus"] > 0).options(max_retries=_RETRIES, **needed)
    return task.remote(str(home()), ticket.id, ticket.device, _variables())


def _record_failure(result: Any, entry: StoredJob) -> None:
    """Marks the job as failed if Ray gave up on it."""
    try:
        ray.get(result)
    except RayError as error:
        if entry.ticket.exists():  # Otherwise the job has recorded its own end.
            reason = f"Ray could not run it in {_RETRIES + 1} tries ({type(error).__name__}). Retry it."
            entry.end(State.FAILED, reason)


def _serve(lane: str) -> None:
    has_gpu = bool(ray.cluster_resources().get("GPU"))
    running: dict[Any, str] = {}  # Job ids, by the reference to their result.
    while running or any(ticket.lane == lane for ticket in queue.tickets()):
        for ticket in queue.ready(lane):
            if ticket.id not in running.values():
                running[_submit(ticket, has_gpu)] = ticket.id
        time.sleep(0.2)
        if running:
            ended, _ = ray.wait(list(running), num_returns=len(running), timeout=0)
            for result in ended:
                _record_failure(result, StoredJob(running.pop(result)))


def drive(lane: str) -> None:
    mark = folder("workers") / f"{uuid.uuid4().hex}.mark"
    try:
        mark.touch()
        _connect(lane)
        check_nodes(mark)
        _serve(lane)
    except CpaError as error:
        queue.end_lane(lane, str(error))
    except (RayError, OSError) as error:
        queue.end_lane(
            lane, f"The Ray cluster stopped answering ({type(error).__name__}). Check it with `ray status`, and retry."
        )
    finally:
        mark.unlink(missing_ok=True)
