"""Loads a user's class or function from "file.py:Class" or "module:Class"."""

import importlib
import importlib.util
import inspect
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, Generic, TypeVar

from cpa.core.errors import CpaError, suggest
from cpa.core.hashing import digest
from cpa.files.workspace import user_path
from cpa.plugins.blame import blaming
from cpa.plugins.source import PACKAGE, file_source, is_library, root_of, source_files, user_folders

Base = TypeVar("Base")


@dataclass(frozen=True)
class Plugin(Generic[Base]):
    cls: type[Base]
    surroundings: Callable[[], AbstractContextManager[Any]] = nullcontext  # Within them, its helpers can be imported.


def full_source(place: str, name: str, base: Path) -> str:
    """With a file's whole path. A module's name stands for a file of that name in `base`, if there is one."""
    if not place.endswith(".py") and (base / f"{place}.py").is_file():
        place += ".py"
    if place.endswith(".py"):
        place = str(user_path(place, base))
    return f"{place}:{name}"


def _is_users(name: str, module: object) -> bool:
    if name.partition(".")[0] in (PACKAGE.name, "__main__", *sys.stdlib_module_names):
        return False
    members = getattr(module, "__dict__", {})  # Not getattr of each: a lazy module would load itself.
    places = [members["__file__"]] if members.get("__file__") else members.get("__path__", ())
    return any(not is_library(place) for place in places)


class _OwnModules:
    """A file's modules are importable only while it works, so two files may each have a helper.py."""

    def __init__(self, file: Path, folders: Sequence[str]) -> None:
        self._file = file
        libraries = [entry for entry in sys.path if entry and is_library(entry)]
        # The libraries come first, so that a script beside the file replaces none.
        self._path = [*libraries, str(file.parent), str(root_of(file)), *folders]
        self._modules: dict[str, types.ModuleType] = {}
        self._names: set[str] = set()
        self._is_active = False

    def note_files(self, folders: Sequence[str]) -> None:
        paths = file_source(self._file, folders).files
        self._names |= {part.removesuffix(".py") for path in paths for part in path.split("/")}

    def _take_out(self) -> dict[str, types.ModuleType]:
        namesakes = [name for name in list(sys.modules) if name.partition(".")[0] in self._names]
        return {name: sys.modules.pop(name) for name in [n for n in namesakes if _is_users(n, sys.modules[n])]}

    @contextmanager
    def active(self) -> Iterator[None]:
        if self._is_active:
            yield
            return
        hidden = self._take_out()
        usual_path = list(sys.path)
        sys.modules.update(self._modules)
        sys.path[:] = self._path
        self._is_active = True
        try:
            yield
        finally:
            self._is_active = False
            self._modules = self._take_out()
            self._path = list(sys.path)
            sys.path[:] = usual_path
            sys.modules.update(hidden)


def _forget_compiled(file: Path, folders: Sequence[str]) -> None:
    """A compiled copy passes for current if its file was edited within the same second."""
    for source in source_files(file, folders):
        if not is_library(source):
            with suppress(OSError):
                Path(importlib.util.cache_from_source(str(source))).unlink()


def _run_file(file: Path) -> types.ModuleType:
    """Under the file's own name if that is free, so that a process which it spawns can import it."""
    is_free = "." not in file.stem and file.stem not in sys.modules
    importable = importlib.util.find_spec(file.stem) if is_free else None
    is_own_name = importable is not None and importable.origin == str(file)
    module = types.ModuleType(file.stem if is_own_name else f"cpa_plugin_{digest(str(file))}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def _import(name: str) -> types.ModuleType:
    found = None
    with suppress(ModuleNotFoundError, ValueError):
        found = importlib.util.find_spec(name)
    if not (found and found.origin):
        raise CpaError(f"{name!r} cannot be imported. Install it in this Python, or name its file: file.py:Class.")
    _forget_compiled(Path(found.origin), user_folders())
    return importlib.import_module(name)


def _member(module: types.ModuleType, name: str, base: type | None) -> Any:
    """A subclass of `base`, or with None a function."""
    if base is None:
        functions = {name: value for name, value in vars(module).items() if inspect.isfunction(value)}
        if name not in functions:
            raise CpaError(f"{module.__file__}: has no function called {name!r}. {suggest(name, functions)}")
        return functions[name]
    classes = {name: value for name, value in vars(module).items() if inspect.isclass(value)}
    derived = {name: value for name, value in classes.items() if issubclass(value, base)}
    if name not in derived:
        remedy = suggest(name, derived) or f"Derive it from {base.__name__}."
        raise CpaError(f"{module.__file__}: has no subclass of {base.__name__} called {name!r}. {remedy}")
    return derived[name]


def load(source: str, base: type[Base] | None, what: str, folders: Sequence[str] = ()) -> Plugin[Base]:
    """A subclass of `base`, or with None a function. Messages call it your `what`. It may import from `folders`."""
    place, _, name = source.rpartition(":")
    importlib.invalidate_caches()
    if not place.endswith(".py"):
        sys.path += [folder for folder in folders if folder not in sys.path]
        with blaming(name, what):
            return Plugin(_member(_import(place), name, base))
    file = Path(place)
    if not file.is_file():
        kind = "Class" if base else "function"
        raise CpaError(f"{file}: no such file. Name your {what} as file.py:{kind} or module:{kind}.")
    folders = folders or user_folders()
    modules = _OwnModules(file, folders)
    modules.note_files(folders)
    _forget_compiled(file, folders)
    with modules.active(), blaming(name, what):
        module = _run_file(file)
        modules.note_files(user_folders())  # It may have put further folders on the path.
        _forget_compiled(file, user_folders())
        return Plugin(_member(module, name, base), modules.active)


def load_function(source: str, what: str) -> Callable[..., Any]:
    """From "file.py:function" or "module:function". Its helpers can be imported whenever it is called."""
    place, _, name = source.rpartition(":")
    plugin: Plugin[Any] = load(full_source(place, name, Path.cwd()), None, what)

    @wraps(plugin.cls)
    def call(*arguments: Any) -> Any:
        with plugin.surroundings():
            return plugin.cls(*arguments)

    return call
