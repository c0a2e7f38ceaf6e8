"""Finds a predictor by name. Custom code runs, and a server is called, only once the user has named it here."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from cpa.core.errors import CpaError, suggest
from cpa.core.hashing import digest
from cpa.files.workspace import folder, home, write_json
from cpa.plugins import blame
from cpa.plugins.loader import ModelModules
from cpa.plugins.process import call_in_host
from cpa.plugins.source import full_source, source_digest
from cpa.predictors.custom.class_digest import UNSURE, class_digest
from cpa.predictors.custom.leftovers import leftovers
from cpa.predictors.interface.declaration import ANY_MODALITY, Declaration
from cpa.predictors.interface.declaring import declare, is_packaged
from cpa.predictors.interface.predictor import Predictor, validated_options
from cpa.predictors.shipped import MODELS, declaring_class, implementation, is_shipped, name_of_class, shipped

ENTRY_POINTS = "cpa.models"


@dataclass(frozen=True)
class Named:
    """A model that was named in this workspace, as it was when last loaded."""

    file: str
    code: str  # The digest of its source.
    declaration: Declaration

    @property
    def is_current(self) -> bool:
        return source_digest(Path(self.file)) == self.code


@dataclass
class _Passed:
    """A class that was passed in Python."""

    cls: type[Predictor]
    digests: set[str]  # As it was passed, and as its jobs left it: a model may fill a global list or cache.


_passed: dict[Declaration, _Passed] = {}
_loaded: dict[str, ModelModules[Predictor]] = {}  # By source.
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
        record = _read_record(_record_path(source))
        if record and record.is_current:
            return record.declaration
        # An address or a study file could name any file, so a page loads only what the user has named or installed.
        if not _record_path(source).exists() and source not in installed().values():
            raise NotNamed(source)
    return _describe(source)


def name_in_page(model: str) -> Declaration:
    """For a model that the user has typed, or confirmed."""
    return _describe(_full_source(model.strip(), Path.cwd()))


def _custom(cls: type[Predictor], source: str, code: str) -> Declaration:
    declared = declare(cls, cls.__name__, kind="custom", source=source)
    content = [code, cls.version, [asdict(option) for option in declared.options]]
    # A shipped parent's new version changes what it computes too.
    versions = [vars(base).get("version", 1) for base in cls.__mro__ if is_packaged(base)]
    content += [version for version in versions if version > 1]
    return replace(declared, version=digest(content))


def _pass_class(cls: type[Predictor]) -> Declaration:
    code = class_digest(cls)
    for declared, passed in reversed(_passed.items()):
        # Its own runs may have filled a cache or refitted an estimator. That makes it no other predictor.
        if passed.cls is cls and code in passed.digests and not leftovers(cls):
            return declared
    with blame.blaming(cls.__name__):
        declared = _custom(cls, "", code)
    _passed[declared] = _Passed(cls, {code})
    return declared


def passed_class(declared: Declaration) -> type[Predictor] | None:
    """None unless it was passed in Python, and so runs in the caller's process."""
    return _passed[declared].cls if declared in _passed else None


def is_unsure(declared: Declaration) -> bool:
    """Whether it is a class that could have changed without our seeing it."""
    return declared in _passed and any(code.endswith(UNSURE) for code in _passed[declared].digests)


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


def _write_record(source: str) -> None:
    """Runs the model's code."""
    modules = _loaded[source] = ModelModules(source, Predictor)
    cls = modules.load_class()
    with modules.active(), blame.blaming(cls.__name__, set(map(str, modules.files))):
        declared = _custom(cls, source, modules.code)
    earlier = _read_record(_record_path(source))
    if earlier and earlier.declaration == declared and earlier.declaration.modalities == ANY_MODALITY:
        # It was named here when a model that set no `reads` got every input. Until it is edited, it still does.
        declared = replace(declared, modalities=ANY_MODALITY)
    record = Named(str(modules.file), modules.code, declared)
    write_json(folder("models") / _record_path(source).name, asdict(record))


def _describe(source: str) -> Declaration:
    call_in_host(source, _write_record, source)
    record = _read_record(_record_path(source))
    if record is None:
        raise CpaError(f"{_record_path(source)} was removed as it was written. Try again.")
    return record.declaration


def _records() -> list[Named]:
    return list(filter(None, map(_read_record, sorted((home() / "models").glob("*.json")))))


def named() -> list[Declaration]:
    """The custom models that were named in this workspace, each as it was when last loaded."""
    return sorted((record.declaration for record in _records()), key=lambda declared: declared.name)


def record_of(declared: Declaration) -> Named | None:
    """Where this very code is now. A stored run's record of its source is never trusted."""
    if declared.kind != "custom" or not declared.source:
        return None
    records = [record for record in _records() if record.declaration == declared and record.is_current]
    # Copies of one file may lie beside different data.
    records.sort(key=lambda record: record.declaration.source != declared.source)
    return records[0] if records else None


def as_last_named(model: str) -> tuple[str, Declaration | None]:
    """The full form of "file.py:Class" or "module:Class", and what it was when last loaded here. It runs no code."""
    source = _full_source(model, Path.cwd())
    record = _read_record(_record_path(source))
    return source, record.declaration if record else None


def is_available(declared: Declaration) -> bool:
    """Whether a worker could load it, going by what was named here."""
    return declared.is_shipped or record_of(declared) is not None


def call_with(declared: Declaration, function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function that uses this predictor. For a model from a file, that is done in the model's process."""
    if declared.is_shipped or declared in _passed:
        return function(*arguments)
    record = record_of(declared)
    if record is None:
        raise CpaError(why_unavailable(declared))
    return call_in_host(record.declaration.source, function, *arguments)


def modules_of(declared: Declaration) -> ModelModules[Predictor] | None:
    """None unless it comes from a user's file."""
    if declared.is_shipped or declared in _passed:
        return None
    record = record_of(declared)
    if record is None:
        raise CpaError(why_unavailable(declared))
    source = record.declaration.source
    if source not in _loaded or _loaded[source].code != record.code:
        _loaded[source] = ModelModules(source, Predictor)
    if _loaded[source].code != record.code:  # Its module's name now leads to another file.
        raise CpaError(why_unavailable(declared))
    return _loaded[source]


def unload() -> None:
    """Users' files are run anew when next needed, so that nothing which a model kept in its modules stays."""
    _loaded.clear()


def load(declared: Declaration, environment: str) -> type[Predictor]:
    """The class behind a run."""
    if declared.is_shipped:
        return implementation(declared.name, environment)
    modules = modules_of(declared)
    return modules.load_class() if modules else _passed[declared].cls


@contextmanager
def working(declared: Declaration) -> Iterator[None]:
    """Around all work with a predictor. It refuses code that has changed since the run was asked for."""
    if modules := modules_of(declared):
        with modules.active():
            yield
        return
    passed = _passed.get(declared)
    if passed is None or is_unsure(declared):
        yield
        return
    if class_digest(passed.cls) not in passed.digests:
        raise CpaError(
            f"{declared.id}, or something that it uses, has changed since this run was trained. "
            "Its stored predictions still open. To predict anew, train it again."
        )
    try:
        yield
    finally:
        passed.digests.add(class_digest(passed.cls))


def _validate(source: str, options: dict[str, Any]) -> None:
    modules = _loaded.get(source) or ModelModules(source, Predictor)
    with modules.active(), blame.blaming(modules.class_name):
        validated_options(modules.load_class().Options, modules.class_name, options)


def check_options(declared: Declaration, environment: str, options: dict[str, Any]) -> None:
    """Runs the class's validators. A page leaves those of custom code to the worker."""
    if declared.is_shipped:
        validated_options(declaring_class(declared.name, environment).Options, declared.name, options)
    elif declared in _passed:
        with blaming(declared):
            validated_options(_passed[declared].cls.Options, declared.name, options)
    elif not _in_page.get():
        call_with(declared, _validate, declared.source, options)


def blaming(declared: Declaration) -> AbstractContextManager[None]:
    """A fault in a shipped predictor is our bug, and keeps its traceback."""
    if declared.is_shipped:
        return nullcontext()
    return blame.blaming(declared.name, {str(file) for modules in _loaded.values() for file in modules.files})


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
    return full_source(place, name, base)


def name_host(host: str) -> None:
    (folder("models") / f"{digest(host)}.host").touch()


def require_named_host(host: str) -> None:
    if not (home() / "models" / f"{digest(host)}.host").exists():
        raise CpaError(f"This run uses {host}, which you have not named here. Start a run of your own with it first.")


def why_unavailable(declared: Declaration) -> str:
    if declared.kind == "imported":
        return f"{declared.name} was imported as predictions, so it has no model to ask."
    if not declared.source:
        return f"{declared.id} was a class in a Python session. To use it elsewhere, train it as file.py:Class."
    return (
        f"{declared.source} is gone, has changed since this run was asked for, or was never named here. "
        "Its stored predictions still open. To predict anew, restore the file and name it with --model or on Train."
    )
