"""Runs users' code in a fresh process, so that nothing which it does reaches the next call or the caller.

The process is forked from a warm parent, which has imported the libraries and has run no user's code. A class that
was passed in Python exists in the caller alone, so for that the caller is forked. Where the system cannot fork, each
call starts a new Python, and such a class is sent to it. Pickles only travel between these processes: none is stored.
"""

import atexit
import gc
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import uuid
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import psutil
from threadpoolctl import threadpool_limits

from cpa.core.errors import CpaError
from cpa.core.stopping import Stopped
from cpa.files.workspace import PYTHON, child_environment
from cpa.plugins.blame import CustomCodeError
from cpa.plugins.source import source_of

Result = TypeVar("Result")

CAN_FORK = sys.platform == "linux"  # macOS can, but its own libraries then crash.
# The warm parent imports what a child has imported of these. None starts a thread or a GPU as it is imported.
_WARM_LIBRARIES = ("cpa", "numpy", "pandas", "pyarrow", "scipy", "sklearn", "torch", "torch_geometric")
_WATCH_SECONDS = 0.1

passed: dict[str, Any] = {}  # The classes and objects that were passed in Python, by their handles.
_is_fresh = False  # Whether this is such a process.


def handle_for(given: object) -> str:
    """The name by which a job finds a class or an object that was passed in Python."""
    handle = next((handle for handle, known in passed.items() if known is given), uuid.uuid4().hex)
    passed[handle] = given
    return handle


class _Outcome(NamedTuple):
    result: Any = None
    error: BaseException | None = None
    modules: tuple[str, ...] = ()  # Of the warm libraries.


def _crash(code: int) -> _Outcome:
    cause = f"The process of your code ended with code {code}. It may have crashed, or run out of memory."
    return _Outcome(error=CpaError(f"{cause} Mend it, and ask again."))


def end_with(caller: int) -> None:
    """Once the caller is gone, so is the job's lock."""
    with suppress(psutil.Error):
        watched = psutil.Process(caller)
        while watched.is_running() and watched.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)


def _attempt(call: Callable[[], Any], caller: int) -> _Outcome:
    """In the fresh process."""
    global _is_fresh
    _is_fresh = True
    threading.Thread(target=end_with, args=(caller,), daemon=True).start()
    try:
        result = call()
    except (Stopped, OSError, KeyboardInterrupt, CustomCodeError) as error:
        return _Outcome(error=error)
    except CpaError as error:
        return _Outcome(error=CpaError(str(error)))
    except BaseException:
        return _Outcome(error=RuntimeError(f"In the process of your code:\n{traceback.format_exc()}"))
    return _Outcome(result, modules=tuple(n for n in list(sys.modules) if n.partition(".")[0] in _WARM_LIBRARIES))


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()


def _in_fork(call: Callable[[], Any], caller: int) -> _Outcome:
    # A file and not a pipe, which a process that the user's code leaves behind would hold open.
    with tempfile.TemporaryFile() as reply, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
        _flush()
        child = os.fork()
        if not child:
            try:
                gc.freeze()  # Or the collector would walk, and so copy, all that the parent holds.
                pickle.dump(_attempt(call, caller), reply)
                reply.flush()
                _flush()
            finally:
                os._exit(0)
        try:
            _, status = os.waitpid(child, 0)
        except BaseException:  # Ctrl-C ends the work too.
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            raise
        if not reply.tell():
            return _crash(os.waitstatus_to_exitcode(status))
        reply.seek(0)
        outcome: _Outcome = pickle.load(reply)
        return outcome


def _unpickle_and_call(pickled: bytes) -> Any:
    held, call = pickle.loads(pickled)
    passed.update(held)
    return call()


def serve() -> None:
    """The warm parent. Whatever its children print goes to standard error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    caller, search_path, can_fork = pickle.load(requests)
    # The caller's folders come last, so that a script among them replaces no library.
    sys.path += [entry for entry in search_path if entry not in sys.path]
    outcome = _Outcome()
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):  # The caller has gone, or reports it.
        while True:
            warm_up, pickled = pickle.load(requests)
            for step in (*(partial(import_module, name) for name in outcome.modules), *filter(None, [warm_up])):
                with suppress(Exception):  # The child meets the same fault, and reports it.
                    step()
            outcome = (_in_fork if can_fork else _attempt)(partial(_unpickle_and_call, pickled), caller)
            pickle.dump(outcome._replace(modules=()), replies)
            replies.flush()


class _Parent:
    """The caller's end of a warm parent."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._started_with: object = None
        self._lock = threading.Lock()

    def end(self) -> None:
        process, self._process = self._process, None
        if process and process.poll() is None:
            with suppress(psutil.Error):
                for child in psutil.Process(process.pid).children():
                    child.kill()
            process.kill()
        if process:
            process.communicate()

    def _running(self, is_apart: bool) -> "subprocess.Popen[bytes]":
        """A library may read a variable as it is imported, so other variables call for another parent."""
        # With this variable, asking torch whether there is a GPU does not bar later forks from using it.
        environment = child_environment() | {"PYTORCH_NVML_BASED_CUDA_CHECK": "1"}
        search_path = [str(Path(entry).absolute()) for entry in sys.path]
        wanted = (is_apart, environment, search_path, Path.cwd())
        if self._process is None or self._process.poll() is not None or wanted != self._started_with:
            self.end()
            # Not -m: a process that the user's code spawns would run the main module again.
            command = [*PYTHON, "-c", f"from {__name__} import serve; serve()"]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
            self._started_with = wanted
            assert self._process.stdin
            pickle.dump((os.getpid(), search_path, CAN_FORK), self._process.stdin)
        return self._process

    def ask(self, pickled: bytes, is_apart: bool, warm_up: Callable[[], object] | None) -> _Outcome:
        with self._lock:
            process = self._running(is_apart)
            assert process.stdin and process.stdout
            try:
                pickle.dump((warm_up, pickled), process.stdin)
                process.stdin.flush()
                outcome: _Outcome = pickle.load(process.stdout)
            except (EOFError, BrokenPipeError):
                return _crash(process.wait())
            except BaseException:  # Ctrl-C ends the work too.
                self.end()
                raise
            if not CAN_FORK:
                self.end()
            return outcome


_parent = _Parent()
atexit.register(_parent.end)


def _may_fork_caller() -> bool:
    """A process that has used a GPU bars its forks from it."""
    torch = sys.modules.get("torch")
    return CAN_FORK and not (torch and torch.cuda.device_count())


def _with_one_thread(call: Callable[[], Result]) -> Result:
    """A fork has none of its parent's OpenMP threads, and would wait for them for ever."""
    with threadpool_limits(1, "openmp"):
        return call()


def _pickled_with(handles: Collection[str], call: Callable[[], Any]) -> bytes:
    """The user's modules go by value, since the notebook may have set something in them."""
    import cloudpickle

    classes = [given if isinstance(given, type) else type(given) for given in map(passed.get, handles)]
    paths = (path for cls in classes for path in source_of(cls).files)
    names = {path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in paths}
    modules = [sys.modules[name] for name in names & sys.modules.keys()]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        pickled: bytes = cloudpickle.dumps(({handle: passed[handle] for handle in handles}, call))
    except (pickle.PicklingError, TypeError) as error:
        raise CpaError(
            f"{classes[0].__name__} uses a value that cannot be sent to its own process ({error}). "
            "Put the class in a file, and name it as file.py:Class."
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return pickled


def in_fresh_process(
    call: Callable[[], Result],
    *,
    handles: Collection[str] = (),
    warm_up: Callable[[], object] | None = None,
    is_apart: bool = False,
) -> Result:
    """`call` needs the passed classes and objects that `handles` name.

    `warm_up` is called in the warm parent first. A call that `is_apart` gets a parent in which none was.
    """
    if _is_fresh:
        return call()
    if handles and _may_fork_caller():
        outcome = _in_fork(partial(_with_one_thread, call), os.getpid())
    else:
        outcome = _parent.ask(_pickled_with(handles, call) if handles else pickle.dumps(({}, call)), is_apart, warm_up)
    if outcome.error:
        raise outcome.error
    result: Result = outcome.result
    return result
