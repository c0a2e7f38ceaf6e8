"""Tells the versions of a class apart where there is no file to read, as in a notebook."""

import hashlib
import inspect
import io
import pickle
import sys
import types
import uuid
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from cpa.predictors.custom.source import is_library
from cpa.predictors.interface.options import Options

UNSURE = "unsure"  # Ends a digest that stands for this one request, since the class could not be read whole.
_REACH_ANY_GLOBAL = {"globals", "exec", "__import__", "import_module"}


class _Unreadable(Exception):
    pass


def _names_in(code: types.CodeType) -> Iterator[str]:
    """Of the globals and attributes that it uses."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _is_library_module(module: types.ModuleType | None) -> bool:
    if module is None or module.__name__ == "__main__":
        return False
    file = vars(module).get("__file__")
    return is_library(file) if file else vars(module).get("__spec__") is not None


def _is_users(definition: Any) -> bool:
    """Whether this class or function was written by the user."""
    if isinstance(definition, types.FunctionType) and is_library(definition.__code__.co_filename):
        return False
    return not _is_library_module(inspect.getmodule(definition))


class _Describer(pickle.Pickler):
    """Pickle reads arrays, patterns and estimators. It would only name functions and classes, so we read those.

    The bytes are hashed, and never loaded.
    """

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=4)
        self._described: dict[int, Any] = {}  # By id. Holding each keeps its id from being used again.

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, types.FunctionType | type):
            return self._definition(value)
        if isinstance(value, types.CodeType):
            return [value.co_code, value.co_names, value.co_consts, value.co_varnames]
        if isinstance(value, types.ModuleType):
            return value.__name__
        if isinstance(value, set | frozenset):  # Their order differs between processes.
            return sorted(map(_hash, value))
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, types.MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, types.MappingProxyType):
            return [dict(value)]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if type(value).__module__ == "functools" and hasattr(value, "__wrapped__"):  # A cached function.
            return [value.__wrapped__]
        if type(value).__module__ == "torch" and hasattr(value, "numpy"):  # Pickle would include its address.
            return [value.detach().cpu().numpy()]
        return None

    def _definition(self, definition: Any) -> Any:
        name = f"{definition.__module__}.{definition.__name__}"
        if id(definition) in self._described:
            return definition.__name__
        self._described[id(definition)] = definition
        if isinstance(definition, type):
            return self._class(definition) if _is_users(definition) else name
        cells = [cell.cell_contents for cell in definition.__closure__ or ()]
        if not _is_users(definition):
            return [name, cells]  # A library's decorator holds the user's function in a cell.
        defaults = [definition.__defaults__, definition.__kwdefaults__]
        return [definition.__code__, defaults, cells, vars(definition), self._globals(definition)]

    def _class(self, cls: type) -> list[Any]:
        members = {}
        for name, member in vars(cls).items():
            is_bookkeeping = name.startswith(("__", "_abc_")) and not isinstance(member, types.FunctionType)
            is_slot = isinstance(member, types.MemberDescriptorType) or type(member).__name__ == "_tuplegetter"
            if not is_bookkeeping and not is_slot:
                members[name] = member
        if issubclass(cls, Options):  # Its fields are declared. What pydantic adds to it cannot be read.
            members = {name: member for name, member in members.items() if not name.startswith("model_")}
        return [list(members.items()), list(cls.__bases__)]

    def _globals(self, function: types.FunctionType) -> list[Any]:
        names = list(dict.fromkeys(_names_in(function.__code__)))
        if _REACH_ANY_GLOBAL.intersection(names):
            raise _Unreadable
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        # A module that it imports as it runs is the user's if it is loaded from a file of theirs.
        imported = filter(None, map(sys.modules.get, names))
        modules = [*(value for value in used if isinstance(value, types.ModuleType)), *imported]
        return [used, [_used_members(module, names) for module in modules]]


def _used_members(module: types.ModuleType, names: list[str]) -> list[Any]:
    """A notebook may set `config.RATE`, or `os.environ`."""
    if module.__name__ == "os":
        return [dict(module.environ)] if {"environ", "getenv"}.intersection(names) else []
    if _is_library_module(module) or module.__name__ == "__main__":
        return []
    members = [vars(module)[name] for name in names if name in vars(module)]
    others = [name for name in names if name != module.__name__.rpartition(".")[2]]
    inner = [member for member in members if isinstance(member, types.ModuleType) and member is not module]
    return [members, [_used_members(member, others) for member in inner]]


def _hash(value: Any) -> str:
    content = io.BytesIO()
    _Describer(content).dump([value])
    return hashlib.sha256(content.getvalue()).hexdigest()[:16]


def class_digest(cls: type) -> str:
    """Of its code, and of all that the code can reach. If some of that cannot be read, no two digests are equal."""
    try:
        return _hash(cls)
    except Exception:  # Any object may refuse to be pickled, in any way.
        return uuid.uuid4().hex[:10] + UNSURE
