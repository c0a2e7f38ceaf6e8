"""Calls a function in a process that serves one user's model alone, so that nothing it does reaches another.

Requests and replies are lines of JSON. Whatever the model or its children print goes to standard error.
"""

import atexit
import json
import os
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.core.stopping import Stopped
from cpa.files.workspace import PYTHON, child_environment
from cpa.plugins.blame import CustomCodeError
from cpa.plugins.source import file_of, source_digest

_MOST_HOSTS = 2  # Predictions shows two models side by side.
_hosts: dict[str, "subprocess.Popen[str]"] = {}  # The one that was used last comes last.
_calling = threading.Lock()
_host_environment: dict[str, str] | None = None  # In a host: its variables, before the model could set any.


def model_environment() -> dict[str, str]:
    """The environment variables that a model from a file starts with."""
    return _host_environment or child_environment()


def call_in_host(source: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """`function` must be importable, and its arguments and result JSON. `source` names the model."""
    if _host_environment is not None:
        return function(*arguments)
    request = json.dumps([function.__module__, function.__name__, arguments])
    with _calling:
        reply = _ask(source, request)
        while "outdated" in reply:
            reply = _ask(source, request)
    if "stopped" in reply:
        raise Stopped(reply["stopped"])
    if "fault" in reply:
        raise CustomCodeError(reply["fault"], reply["trace"])
    if "system" in reply:
        raise OSError(*reply["system"])
    if "bug" in reply:
        raise RuntimeError(f"In the process of {source}:\n{reply['bug']}")
    return reply["result"]


def _ask(source: str, request: str) -> dict[str, Any]:
    environment = child_environment()
    key = digest([source, str(Path.cwd()), environment, list(map(str, sys.path))])
    host = _hosts.pop(key, None)
    if host is None or host.poll() is not None:
        host = _start(source, environment)
    assert host.stdin and host.stdout
    try:
        with suppress(BrokenPipeError):
            print(request, file=host.stdin, flush=True)
        line = host.stdout.readline()
    except BaseException:  # Ctrl-C ends the work too.
        _end(host)
        raise
    if not line:
        name = source.rpartition(":")[2]
        raise CpaError(
            f"The process of your model {name} ended with code {host.wait()}. It may have crashed, or run out of "
            "memory. Mend it, and ask for the run again."
        )
    reply: dict[str, Any] = json.loads(line)
    if "outdated" in reply:
        _end(host)
    else:
        _hosts[key] = host
    return reply


def _start(source: str, environment: dict[str, str]) -> "subprocess.Popen[str]":
    while len(_hosts) >= _MOST_HOSTS:
        _end(_hosts.pop(next(iter(_hosts))))
    # Not -m: a process that the model spawns would run the main module again.
    code = f"from {__name__} import serve; serve()"
    command = [*PYTHON, "-c", code, source, json.dumps(list(map(str, sys.path)))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True)


def _end(host: "subprocess.Popen[str]") -> None:
    host.kill()
    host.wait()
    for pipe in filter(None, (host.stdin, host.stdout)):
        with suppress(OSError):
            pipe.close()


@atexit.register
def _end_all() -> None:
    while _hosts:
        _end(_hosts.popitem()[1])


def _take_streams() -> tuple[IO[str], IO[str]]:
    """The pipes of the caller, moved out of the model's reach."""
    requests = os.fdopen(os.dup(0))
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def _listen(requests: IO[str], waiting: "queue.Queue[str]") -> None:
    for line in requests:
        waiting.put(line)
    os._exit(0)  # The caller is gone, and with it the job's lock.


def _code_of(source: str) -> str | None:
    with suppress(Exception):  # Loading it reports the fault.
        return source_digest(file_of(source))
    return None


def _answer(line: str) -> dict[str, Any]:
    module, name, arguments = json.loads(line)
    try:
        return {"result": getattr(import_module(module), name)(*arguments)}
    except Stopped as stopped:
        return {"stopped": str(stopped)}
    except CpaError as error:
        return {"fault": str(error), "trace": error.trace if isinstance(error, CustomCodeError) else ""}
    except OSError as error:
        return {"system": [error.errno, error.strerror or str(error), error.filename and str(error.filename)]}
    except Exception:
        return {"bug": traceback.format_exc()}


def serve() -> None:
    global _host_environment
    _host_environment = dict(os.environ)
    source, search_path = sys.argv[1], json.loads(sys.argv[2])
    # The caller's folders come last, so that a script among them replaces no library.
    sys.path += [entry or str(Path.cwd()) for entry in search_path if entry not in sys.path]
    requests, replies = _take_streams()
    waiting: queue.Queue[str] = queue.Queue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    first_code = _code_of(source)
    folder = Path.cwd()
    with suppress(KeyboardInterrupt):  # The caller reports it.
        while True:
            line = waiting.get()
            os.chdir(folder)
            # An edited model is another model, and needs another process.
            reply = _answer(line) if _code_of(source) == first_code else {"outdated": True}
            print(json.dumps(reply), file=replies, flush=True)
