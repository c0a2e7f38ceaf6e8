"""Loads a user's class. Its modules are importable only while it works, so two models may each have a helper.py."""

import importlib
import importlib.util
import inspect
import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

from cpa.core.errors import CpaError, suggest
from cpa.core.hashing import digest
from cpa.plugins.blame import blaming
from cpa.plugins.source import PACKAGE, file_of, is_library, root_of, source_digest, source_files


def _module_file(module: object) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__")  # Not getattr: a lazy module would load itself.
    return Path(file) if isinstance(file, str) else None


Loaded = TypeVar("Loaded")


class ModelModules(Generic[Loaded]):
    """One loading of "file.py:Class" or "module:Class"."""

    def __init__(self, source: str, base: type[Loaded], what: str = "model") -> None:
        """The class must derive from `base`. Messages call it your `what`."""
        self.place, _, self.class_name = source.rpartition(":")
        self._base = base
        self._what = what
        with blaming(self.class_name, what=what):
            self.file = file_of(source)
        if not self.file.is_file():
            raise CpaError(f"{self.file}: no such file. Name your {what} as file.py:Class or module:Class.")
        self.code = source_digest(self.file)
        self.files = source_files(self.file)
        self._root = root_of(self.file)
        self._search_path = self._first_search_path()
        self._modules: dict[str, types.ModuleType] = {}
        self._is_active = False
        self._class: type[Loaded] | None = None

    def _first_search_path(self) -> list[str]:
        """After the libraries, so that a script beside the model replaces none. Before the user's other folders."""
        if not self.place.endswith(".py"):
            return list(sys.path)
        libraries = [entry for entry in sys.path if entry and is_library(entry)]
        others = [entry for entry in sys.path if entry not in libraries]
        return [*libraries, str(self.file.parent), *others]

    def _namesakes(self) -> list[str]:
        """The loaded modules that would be taken in place of the model's files."""
        folders = (self._root, self.file.parent)
        relative = [
            file.relative_to(folder) for file in self.files for folder in folders if file.is_relative_to(folder)
        ]
        names = {path.parts[0].removesuffix(".py") for path in relative} - {PACKAGE.name, "__main__"}
        namesakes = []
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in names and name.partition(".")[0] not in sys.stdlib_module_names:
                file = _module_file(module)
                if file is None or file in self.files or not is_library(file):
                    namesakes.append(name)
        return namesakes

    def _is_its_module(self, module: object, folders: list[Path]) -> bool:
        file = _module_file(module)
        if file is None:  # A folder without __init__.py is a package too.
            places = getattr(module, "__dict__", {}).get("__path__", ())
            return any(not is_library(place) and Path(place).is_relative_to(self._root) for place in places)
        is_beside = file.suffix == ".py" and any(file.is_relative_to(folder) for folder in folders)
        return file in self.files or (is_beside and not is_library(file))

    @contextmanager
    def active(self) -> Iterator[None]:
        if self._is_active:
            yield
            return
        hidden = {name: sys.modules.pop(name) for name in self._namesakes()}
        usual_path = list(sys.path)
        loaded_before = set(sys.modules)
        sys.modules.update(self._modules)
        sys.path[:] = self._search_path
        self._is_active = True
        try:
            yield
        finally:
            self._is_active = False
            # The model may have put further folders on the path.
            folders = [self._root, *(Path(entry).absolute() for entry in sys.path if entry not in usual_path)]
            added = sys.modules.keys() - loaded_before
            names = [name for name in added if self._is_its_module(sys.modules[name], folders)]
            self._modules = {name: sys.modules.pop(name) for name in names}
            self._search_path = list(sys.path)
            sys.path[:] = usual_path
            sys.modules.update(hidden)

    def imported_files(self) -> list[Path]:
        """Also those that it imported by a name which it computed."""
        return list(filter(None, map(_module_file, self._modules.values())))

    def load_class(self) -> type[Loaded]:
        if self._class is None:
            with self.active(), blaming(self.class_name, set(map(str, self.files)), self._what):
                self._class = self._find_class(self._run())
        return self._class

    def _run(self) -> types.ModuleType:
        for file in self.files:  # A compiled copy passes for current if the file was edited within a second.
            with suppress(OSError):
                Path(importlib.util.cache_from_source(str(file))).unlink()
        importlib.invalidate_caches()
        if not self.place.endswith(".py"):
            return importlib.import_module(self.place)
        module = types.ModuleType(self._module_name())
        module.__file__ = str(self.file)
        sys.modules[module.__name__] = module
        exec(compile(self.file.read_bytes(), self.file, "exec"), vars(module))
        return module

    def _module_name(self) -> str:
        """The file's own name if that is free, so that a process which the model spawns can import it."""
        name = self.file.stem
        if "." not in name and name not in sys.modules:
            importable = importlib.util.find_spec(name)
            if importable and importable.origin == str(self.file):
                return name
        return f"cpa_model_{digest(str(self.file))}"

    def _find_class(self, module: types.ModuleType) -> type[Loaded]:
        classes = {name: value for name, value in vars(module).items() if inspect.isclass(value)}
        derived = {name: value for name, value in classes.items() if issubclass(value, self._base)}
        if self.class_name not in derived:
            base = f"cpa.{self._base.__name__}"
            remedy = suggest(self.class_name, derived) or f"Derive it from {base}."
            raise CpaError(f"{self.file}: has no subclass of {base} called {self.class_name!r}. {remedy}")
        return derived[self.class_name]
