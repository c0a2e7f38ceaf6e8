"""Finds a predictor by name. Custom code runs, and a host is called, only once the user has named it here."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from cpa.core.errors import CpaError, suggest
from cpa.core.hashing import digest
from cpa.files.workspace import PYTHON, child_environment, folder, home, user_path, write_json
from cpa.predictors.interface import custom_code
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.interface.declaring import declare
from cpa.predictors.interface.predictor import Predictor, validated_options
from cpa.predictors.shipped import MODELS, declaring_class, implementation, is_shipped, shipped

ENTRY_POINTS = "cpa.models"
_in_memory: dict[Declaration, type[Predictor]] = {}
_in_page: ContextVar[bool] = ContextVar("in a page", default=False)


@cache
def installed() -> dict[str, str]:
    """The entry points, each with its "module:Class"."""
    return {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=ENTRY_POINTS)}


@contextmanager
def in_page() -> Iterator[None]:
    """Within it, custom code is loaded by another process, since it may import torch or crash."""
    token = _in_page.set(True)
    try:
        yield
    finally:
        _in_page.reset(token)


def find(model: object, environment: str, base: Path | None = None) -> Declaration:
    """The predictor that the user names: shipped, an entry point, "file.py:Class", "module:Class" or a class."""
    if isinstance(model, Declaration):
        return model
    if isinstance(model, type) and issubclass(model, Predictor):
        with custom_code.blaming(model.__name__):
            found = _custom(model, "", custom_code.class_digest(model))
        _in_memory[found] = model
        return found
    if not isinstance(model, str):
        raise CpaError(f"{model!r} is not a model. Give a name, file.py:Class, or a subclass of cpa.Predictor.")
    name = model.strip().lower().replace("_", "-")
    if is_shipped(name):
        return shipped(name, environment)
    source = _full_source(model.strip(), base or Path.cwd())
    if not _in_page.get():
        return _describe(source)
    # An address or a study file could name any file, so a page loads only what the user has named or installed.
    if not _record(source).exists() and source not in installed().values():
        raise NotNamed(source)
    return _describe_elsewhere(source)


class NotNamed(CpaError):
    def __init__(self, source: str) -> None:
        super().__init__(f"{source} has not been loaded in this workspace. Loading it runs its code.")
        self.source = source


def name_in_page(model: str) -> Declaration:
    """For a model that the user has typed, or confirmed."""
    return _describe_elsewhere(_full_source(model.strip(), Path.cwd()))


def _full_source(model: str, base: Path) -> str:
    place, _, name = (model if ":" in model else installed().get(model, model)).rpartition(":")
    if model.endswith(".py"):
        raise CpaError(f"{model} names a file but no class. Write {model}:Class.")
    if not place:
        hint = suggest(model, [*MODELS, *installed()])
        raise CpaError(f"{model!r} is not a valid model. {hint} Your own is named as file.py:Class or module:Class.")
    if not place.endswith(".py") and (base / f"{place}.py").is_file():
        place += ".py"
    if place.endswith(".py"):
        place = str(user_path(place, base))
    return f"{place}:{name}"


def _custom(cls: type[Predictor], source: str, code: str) -> Declaration:
    declared = declare(cls, cls.__name__, kind="custom", source=source)
    return replace(declared, version=digest([code, cls.version, [asdict(option) for option in declared.options]]))


def _record(source: str) -> Path:
    return home() / "models" / f"{digest(source)}.json"


def _describe(source: str) -> Declaration:
    cls, path = custom_code.load_class(source), custom_code.file_of(source)
    code = custom_code.source_digest(path)
    with custom_code.blaming(cls.__name__, (str(path),)):
        declared = _custom(cls, source, code)
    record = {"file": str(path), "code": code, "declaration": asdict(declared)}
    write_json(folder("models") / _record(source).name, record)
    return declared


def _recorded(path: Path, *, current: bool = False) -> Declaration | None:
    """With `current`, only if its source has not changed since."""
    with suppress(OSError, ValueError, KeyError):
        record = json.loads(path.read_bytes())
        if not current or custom_code.source_digest(Path(record["file"])) == record["code"]:
            return _adapter().validate_python(record["declaration"])
    return None


@cache
def _adapter() -> TypeAdapter[Declaration]:
    return TypeAdapter(Declaration)


def _describe_elsewhere(source: str) -> Declaration:
    if not (found := _recorded(_record(source), current=True)):
        asked = subprocess.run(
            [*PYTHON, "-m", __name__, source], capture_output=True, text=True, env=child_environment(), check=False
        )
        if not (found := _recorded(_record(source), current=True)):
            raise CpaError("".join(asked.stderr.strip().splitlines()[-1:]) or f"{source} crashed while loading.")
    return found


def named() -> list[Declaration]:
    """The custom models that were named in this workspace, each as it was when last loaded."""
    return sorted(filter(None, map(_recorded, sorted((home() / "models").glob("*.json")))), key=lambda own: own.name)


def name_host(host: str) -> None:
    (folder("models") / f"{digest(host)}.host").touch()


def require_named_host(host: str) -> None:
    if not (home() / "models" / f"{digest(host)}.host").exists():
        raise CpaError(f"This run uses {host}, which you have not named here. Start a run of your own with it first.")


def is_available(declared: Declaration) -> bool:
    """Whether a worker could load it, going by what was named here."""
    return declared.is_shipped or any(
        own == declared and _recorded(_record(own.source), current=True) for own in named()
    )


def load(declared: Declaration, environment: str) -> type[Predictor]:
    """The class behind a run. A stored run's own record of its source is never trusted."""
    if declared.is_shipped:
        return implementation(declared.name, environment)
    if declared in _in_memory:
        return _in_memory[declared]
    for own in named():
        if own == declared and _recorded(_record(own.source), current=True):
            return custom_code.load_class(own.source)
    raise CpaError(why_unavailable(declared))


def check_options(declared: Declaration, environment: str, options: dict[str, Any]) -> None:
    """Runs the class's own validators. A page leaves those of custom code to the worker."""
    if declared.is_shipped or not _in_page.get():
        cls = declaring_class(declared.name, environment) if declared.is_shipped else load(declared, environment)
        with blaming(declared):
            validated_options(cls, declared.name, options)


def why_unavailable(declared: Declaration) -> str:
    if declared.kind == "imported":
        return f"{declared.name} was imported as predictions, so it has no model to ask."
    if not declared.source:
        return f"{declared.id} was a class in a Python session. To use it elsewhere, train it as file.py:Class."
    return (
        f"{declared.source} is gone, has changed since this run was asked for, or was never named here. "
        "Its stored predictions still open. To predict anew, restore the file and name it with --model or on Train."
    )


def blaming(declared: Declaration) -> AbstractContextManager[None]:
    """A fault in a shipped predictor is our bug, and keeps its traceback."""
    if declared.is_shipped:
        return nullcontext()
    files = tuple(str(file) for own in named() if own == declared for file in _files(own))
    return custom_code.blaming(declared.name, files)


def _files(declared: Declaration) -> list[Path]:
    with suppress(CpaError):
        return custom_code.source_files(custom_code.file_of(declared.source))
    return []


if __name__ == "__main__":
    try:
        _describe(sys.argv[1])
    except CpaError as error:
        sys.exit(" ".join(str(error).split()))
