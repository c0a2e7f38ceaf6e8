"""Loads a user's class, digests its source, and reports its faults as theirs."""

import ast
import importlib
import importlib.util
import inspect
import sys
import sysconfig
import traceback
import types
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cpa.core.errors import CpaError, suggest
from cpa.core.hashing import digest
from cpa.files.workspace import file_digest
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.interface.stopping import Stopped

_OURS = (str(Path(__file__).parents[2]), "<frozen")
_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_loaded: dict[str, tuple[str, types.ModuleType]] = {}  # By file: the digest that it had, and its module.


class CustomCodeError(CpaError):
    """Its cause has the traceback."""


@contextmanager
def blaming(name: str, files: tuple[str, ...] = ()) -> Iterator[None]:
    """`files` are the model's own, for one that is installed among the libraries."""
    try:
        yield
    except (CpaError, Stopped):
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [f for f in frames if f.filename in files or not f.filename.startswith(_OURS + _LIBRARIES)]
        place, cause = "", traceback.format_exception_only(error)[-1].strip()
        if isinstance(error, SyntaxError):
            place = f"{error.filename}:{error.lineno}: "
        elif theirs:
            place = f"{theirs[-1].filename}:{theirs[-1].lineno}: "
            cause += f" in `{theirs[-1].line}`" if theirs[-1].line else ""
        raise CustomCodeError(
            f"{place}your model {name} raised {cause}. Mend it, and ask for the run again."
        ) from error


def source_files(path: Path) -> list[Path]:
    """The file, and those of its folder or package that it imports, however indirectly."""
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    found, waiting = [], [path]
    while waiting:
        if (file := waiting.pop()) in found or not file.is_file() or str(file).startswith(_OURS):
            continue
        found.append(file)
        with suppress(SyntaxError, ValueError):  # Loading it reports these.
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    waiting += _imported(node, file, root)
    return found


def _imported(node: ast.Import | ast.ImportFrom, file: Path, root: Path) -> Iterator[Path]:
    level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
    for base in file.parents[level - 1 : level] if level else (root, file.parent):
        for name in (module, *(f"{module}.{alias.name}" for alias in node.names)):
            parts = list(filter(None, name.split(".")))
            # Other installed packages are not the model's source.
            if parts and (level or not str(base).startswith(_LIBRARIES) or file.is_relative_to(base / parts[0])):
                yield from (base.joinpath(*parts).with_suffix(".py"), base.joinpath(*parts, "__init__.py"))


def source_digest(path: Path) -> str:
    return digest([file_digest(file) for file in source_files(path)])


def file_of(source: str) -> Path:
    """The file that "file.py:Class" or "module:Class" names."""
    place = source.rpartition(":")[0]
    if place.endswith(".py"):
        return Path(place)
    importlib.invalidate_caches()
    with blaming(source), suppress(ModuleNotFoundError, ValueError):
        if (found := importlib.util.find_spec(place)) and found.origin:
            return Path(found.origin)
    raise CpaError(f"{place!r} cannot be imported. Install it in this Python, or name its file, as in model.py:Class.")


def load_class(source: str) -> type[Predictor]:
    """Runs the file again if it, or one that it imports, has changed."""
    (place, _, name), path = source.rpartition(":"), file_of(source)
    if not path.is_file():
        raise CpaError(f"{path}: no such file. Name a model as file.py:Class, module:Class or an entry point.")
    if _loaded.get(str(path), ("",))[0] != (version := source_digest(path)):
        with blaming(name, (str(path),)):
            _loaded[str(path)] = version, _run_file(path) if place.endswith(".py") else _import_anew(place, path)
    members = vars(_loaded[str(path)][1])
    offered = [key for key, value in members.items() if inspect.isclass(value) and issubclass(value, Predictor)]
    if name not in offered:
        remedy = suggest(name, offered) or "Derive it from cpa.Predictor."
        raise CpaError(f"{path}: has no subclass of cpa.Predictor called {name!r}. {remedy}")
    cls: type[Predictor] = members[name]
    return cls


def _forget(files: list[Path]) -> None:
    """So that the next import reads these files, and neither a loaded module nor its compiled copy."""
    paths = set(map(str, files))
    for name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") in paths:
            del sys.modules[name]
    for file in files:
        with suppress(OSError):
            Path(importlib.util.cache_from_source(str(file))).unlink()


def _import_anew(module: str, path: Path) -> types.ModuleType:
    _forget(source_files(path))
    return importlib.import_module(module)


def _run_file(path: Path) -> types.ModuleType:
    _forget(source_files(path))
    if str(path.parent) not in sys.path:  # Last, so that a script beside the model replaces no library.
        sys.path.append(str(path.parent))
    importlib.invalidate_caches()
    module = types.ModuleType(f"cpa_model_{digest(str(path))}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def class_digest(cls: type) -> str:
    """For a class with no file to read, as in a notebook: its code, and the globals of its module that it uses."""
    seen: set[int] = set()
    modules = {base.__module__ for base in cls.__mro__ if base.__module__.partition(".")[0] not in ("cpa", "torch")}

    def content(value: Any) -> Any:
        value = getattr(value, "fget", None) or getattr(value, "__func__", None) or value
        value = inspect.unwrap(value) if callable(value) else value
        if isinstance(value, types.CodeType):
            return [value.co_code.hex(), value.co_names, content(value.co_consts)]
        if isinstance(value, list | tuple):
            return list(map(content, value))
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        if isinstance(value, dict):
            return [[repr(key), content(own)] for key, own in value.items()]
        if value is None or isinstance(value, str | bytes | int | float):
            return repr(value)
        if id(value) in seen or getattr(value, "__module__", None) not in modules - {"builtins"}:
            return getattr(value, "__name__", type(value).__name__)
        seen.add(id(value))
        if inspect.isfunction(value):
            used = [value.__globals__.get(name) for name in _names_in(value.__code__)]
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return content([value.__code__, value.__defaults__, value.__kwdefaults__, used, cells])
        members = {key: own for key, own in vars(value).items() if key[:2] != "__" or inspect.isfunction(own)}
        return content([members, getattr(value, "__bases__", ())])

    return digest(content(cls))


def _names_in(code: types.CodeType) -> list[str]:
    inner = (const for const in code.co_consts if isinstance(const, types.CodeType))
    return [*code.co_names, *(name for own in inner for name in _names_in(own))]
