"""Finds a predictor by name. Custom code runs, and a server is called, only once the user has named it here."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from cpa.core.errors import CpaError, suggest
from cpa.core.hashing import digest
from cpa.core.tasks import PAPERS_TASKS
from cpa.environments.registry import readers
from cpa.files.workspace import folder, home, write_json
from cpa.plugins import blame, loader
from cpa.plugins.loader import Plugin
from cpa.plugins.process import handle_for, in_fresh_process, passed
from cpa.plugins.source import file_of, file_source, is_packaged, source_of, user_folders
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.interface.declaring import declare
from cpa.predictors.interface.options import Option
from cpa.predictors.interface.predictor import Predictor, validated_options
from cpa.predictors.shipped import MODELS, declaring_class, implementation, is_shipped, name_of_class, shipped

ENTRY_POINTS = "cpa.models"
Result = TypeVar("Result")


@dataclass(frozen=True)
class Named:
    """A model that was named in this workspace, as it was when last loaded."""

    file: str
    code: str  # The digest of its source.
    declaration: Declaration
    folders: tuple[str, ...] = ()  # That it could import from.

    @property
    def is_current(self) -> bool:
        return file_source(Path(self.file), self.folders).digest == self.code


_described: dict[Path, Named] = {}  # What this process has loaded, by the path of its record.
_loaded: dict[Named, Plugin[Predictor]] = {}
_in_page: ContextVar[bool] = ContextVar("in a page", default=False)


@cache
def installed() -> dict[str, str]:
    """The entry points, each with its "module:Class"."""
    return {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=ENTRY_POINTS)}


def find(model: object, environment: str, base: Path | None = None) -> Declaration:
    """The predictor that the user names: shipped, an entry point, "file.py:Class", "module:Class" or a class."""
    if isinstance(model, Declaration):
        return model
    if isinstance(model, type) and issubclass(model, Predictor):
        name = name_of_class(model)
        return shipped(name, environment) if name else _pass_class(model)
    if isinstance(model, Predictor):
        name = type(model).__name__
        raise CpaError(f"This {name} was made by hand. A run makes its own: give the class, as in model={name}.")
    if not isinstance(model, str):
        raise CpaError(f"{model!r} is not a model. Give a name, file.py:Class, or a subclass of cpa.Predictor.")
    name = model.strip().lower().replace("_", "-")
    if is_shipped(name):
        return shipped(name, environment)
    source = _full_source(model.strip(), base or Path.cwd())
    if _in_page.get():
        # An address or a study file could name any file, so a page loads only what the user has named or installed.
        if not _record_path(source).exists() and source not in installed().values():
            raise NotNamed(source)
        record = _described.get(_record_path(source))
        if record and record.is_current:
            return record.declaration
    return _describe(source)


def name_in_page(model: str) -> Declaration:
    """For a model that the user has typed, or confirmed."""
    return _describe(_full_source(model.strip(), Path.cwd()))


def _as_hashed(option: Option) -> dict[str, Any]:
    """Without its defaults for further tasks, or installing an environment would make it another model."""
    defaults = {key: value for key, value in option.defaults.items() if key.partition("/")[0] in PAPERS_TASKS}
    return asdict(replace(option, defaults=defaults))


def _custom(cls: type[Predictor], source: str = "") -> Declaration:
    parent = next(filter(None, map(name_of_class, cls.__mro__)), "")
    with blame.blaming(cls.__name__):
        declared = declare(cls, cls.__name__, kind="custom", source=source, parent=parent)
    content = [source_of(cls).digest, cls.version, list(map(_as_hashed, declared.options))]
    # A shipped parent's new version changes what it computes too.
    versions = [vars(base).get("version", 1) for base in cls.__mro__ if is_packaged(base)]
    content += [version for version in versions if version > 1]
    return replace(declared, version=digest(content))


def _pass_class(cls: type[Predictor]) -> Declaration:
    file = file_of(cls)
    return replace(_custom(cls, f"{file}:{cls.__name__}" if file else ""), handle=handle_for(cls))


def _record_path(source: str) -> Path:
    return home() / "models" / f"{digest(source)}.json"


@cache
def _adapter() -> TypeAdapter[Named]:
    return TypeAdapter(Named)


def _read_record(path: Path) -> Named | None:
    try:
        return _adapter().validate_python(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return None


def _record(source: str, folders: tuple[str, ...]) -> Named:
    """Runs the model's code."""
    readers()  # Now, since the environments' files are out of reach while the model's are importable.
    plugin = loader.load(source, Predictor, "model", folders)
    with plugin.surroundings():
        place = source.rpartition(":")[0]
        file = Path(place if place.endswith(".py") else str(sys.modules[place].__file__))
        folders = user_folders()
        return Named(str(file), file_source(file, folders).digest, _custom(plugin.cls, source), folders)


def _describe(source: str) -> Declaration:
    record = in_fresh_process(partial(_record, source, user_folders()))
    write_json(folder("models") / _record_path(source).name, asdict(record))
    _described[_record_path(source)] = record
    return record.declaration


def _records() -> list[Named]:
    return list(filter(None, map(_read_record, sorted((home() / "models").glob("*.json")))))


def named() -> list[Declaration]:
    """The custom models that were named in this workspace, each as it was when last loaded."""
    return sorted((record.declaration for record in _records()), key=lambda declared: declared.name)


def _record_of(declared: Declaration) -> Named | None:
    """Where this very code is now. A stored run's record of its source is never trusted."""
    records = [record for record in _records() if record.declaration == declared and record.is_current]
    # Copies of one file may lie beside different data.
    return min(records, key=lambda record: record.declaration.source != declared.source, default=None)


def as_last_named(model: str) -> tuple[str, Declaration | None]:
    """The full form of "file.py:Class" or "module:Class", and what it was when last loaded here. It runs no code."""
    source = _full_source(model, Path.cwd())
    record = _read_record(_record_path(source))
    return source, record.declaration if record else None


def _imported_class(declared: Declaration) -> type[Predictor] | None:
    namesakes = (getattr(module, "__dict__", {}).get(declared.name) for module in list(sys.modules.values()))
    classes = (cls for cls in namesakes if isinstance(cls, type) and issubclass(cls, Predictor))
    return next((cls for cls in classes if not is_packaged(cls) and _custom(cls) == declared), None)


def _handle(declared: Declaration) -> str:
    """The run's own, or for a class that this process has merely imported, the digest of its source."""
    return declared.handle if declared.handle in passed else str(declared.version)


def _origin(declared: Declaration) -> type[Predictor] | Named | None:
    """The class that was passed in this process, or else its named file, or else the same class as imported here."""
    if declared.kind != "custom":
        return None
    if declared.handle in passed:
        return passed[declared.handle]
    return _record_of(declared) or passed.get(_handle(declared)) or _imported_class(declared)


def is_available(declared: Declaration) -> bool:
    return declared.is_shipped or _origin(declared) is not None


def handles_of(declared: Declaration) -> list[str]:
    """What a fresh process must be given of this one, to find the predictor."""
    origin = _origin(declared)
    if not isinstance(origin, type):
        return []
    passed[_handle(declared)] = origin
    return [_handle(declared)]


def call_with(declared: Declaration, call: Callable[[], Result]) -> Result:
    """Makes a call that uses this predictor. For a user's, that is done in a fresh process."""
    return call() if declared.is_shipped else in_fresh_process(call, handles=handles_of(declared))


def plugin_of(declared: Declaration, environment: str) -> Plugin[Predictor]:
    """The class behind a run."""
    if declared.is_shipped:
        return Plugin(implementation(declared.name, environment))
    origin = _origin(declared)
    if isinstance(origin, type):
        return Plugin(origin)
    if origin and origin not in _loaded:
        plugin = loader.load(origin.declaration.source, Predictor, "model", origin.folders)
        with plugin.surroundings():
            if _custom(plugin.cls) == declared:
                _loaded[origin] = plugin
    if origin not in _loaded:
        raise CpaError(why_unavailable(declared))
    return _loaded[origin]


@contextmanager
def working(declared: Declaration, environment: str) -> Iterator[type[Predictor]]:
    """Around all work with a predictor. It is loaded first, so that its libraries are there to be seeded."""
    plugin = plugin_of(declared, environment)
    with plugin.surroundings():
        yield plugin.cls


def unload() -> None:
    """Users' files are run anew when next needed."""
    _loaded.clear()


def _validate(declared: Declaration, environment: str, options: dict[str, Any]) -> None:
    with working(declared, environment) as cls, blaming(declared):
        validated_options(cls.Options, declared.name, options)


@cache  # A study asks once for each seed and fold.
def _check_custom(declared: Declaration, environment: str, options: tuple[tuple[str, Any], ...]) -> None:
    call_with(declared, partial(_validate, declared, environment, dict(options)))


def check_options(declared: Declaration, environment: str, options: dict[str, Any]) -> None:
    """Runs the class's validators. A page leaves those of custom code to the worker."""
    if declared.is_shipped:
        validated_options(declaring_class(declared.name, environment).Options, declared.name, options)
    elif not _in_page.get():
        _check_custom(declared, environment, tuple(options.items()))


def blaming(declared: Declaration) -> AbstractContextManager[None]:
    """A fault in a shipped predictor is our bug, and keeps its traceback."""
    return nullcontext() if declared.is_shipped else blame.blaming(declared.name)


@contextmanager
def in_page() -> Iterator[None]:
    """Within it, a model is loaded only if the user has named it before."""
    token = _in_page.set(True)
    try:
        yield
    finally:
        _in_page.reset(token)


class NotNamed(CpaError):
    def __init__(self, source: str) -> None:
        super().__init__(f"{source} has not been loaded in this workspace. Loading it runs its code.")
        self.source = source


def _full_source(model: str, base: Path) -> str:
    place, _, name = (model if ":" in model else installed().get(model, model)).rpartition(":")
    if model.endswith(".py"):
        raise CpaError(f"{model} names a file but no class. Write {model}:Class.")
    if not place:
        hint = suggest(model, [*MODELS, *installed()])
        raise CpaError(f"{model!r} is not a valid model. {hint} Your own is named as file.py:Class or module:Class.")
    return loader.full_source(place, name, base)


def name_host(host: str) -> None:
    (folder("models") / f"{digest(host)}.host").touch()


def require_named_host(host: str) -> None:
    if not (home() / "models" / f"{digest(host)}.host").exists():
        raise CpaError(f"This run uses {host}, which you have not named here. Start a run of your own with it first.")


def why_unavailable(declared: Declaration) -> str:
    if declared.kind == "imported":
        return f"{declared.name} was imported as predictions, so it has no model to ask."
    if not declared.source:
        return f"{declared.id} was a class in a Python session. Define it again as it was, or train it anew."
    return (
        f"{declared.source} is gone, has changed since this run was asked for, or was never named here. "
        "Restore the file, and import it or name it with --model or on Train."
    )
