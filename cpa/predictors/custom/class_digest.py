"""Tells the versions of a class apart where there is no file to read, as in a notebook."""

import hashlib
import inspect
import io
import os
import pickle
import re
import sys
import types
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

from cpa.plugins.source import is_library, variable_names
from cpa.predictors.custom.bytecode import Mentions, mentions_of
from cpa.predictors.interface.options import Options

UNSURE = "unsure"  # Ends the digest of a class that could not be read whole.
_REACH_ANY_GLOBAL = {"globals", "exec", "__import__", "import_module"}
_EVALUATE_TEXT = {"eval", "query"}  # As in `table.query("count > @LEAST")`.
_READ_ENVIRONMENT = {"environ", "getenv"}


@dataclass
class Reach:
    """What a class's code can get at."""

    names: set[str] = field(default_factory=set)  # Of the globals and attributes that it uses.
    texts: set[str] = field(default_factory=set)  # The strings in its code, and the strings and paths in `variables`.
    variables: dict[str, Any] = field(default_factory=dict)  # Globals, class attributes and cells, by name.


class _Unreadable(Exception):
    pass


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

    The bytes are hashed, and never loaded. If it is `lenient`, a variable that cannot be read goes by its type.
    """

    def __init__(self, file: io.BytesIO, *, lenient: bool) -> None:
        super().__init__(file, protocol=4)
        self._lenient = lenient
        self._described: dict[int, Any] = {}  # By id. Holding each keeps its id from being used again.
        self.reach = Reach()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, types.FunctionType | type):
            return self._definition(value)
        if isinstance(value, types.CodeType):
            return [value.co_code, value.co_names, value.co_consts, value.co_varnames]
        if isinstance(value, types.ModuleType):
            return self._module(value)
        if isinstance(value, set | frozenset):  # Their order differs between processes.
            return sorted(map(_digest, value))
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
        cells = self._variables(dict(zip(definition.__code__.co_freevars, cells, strict=True)))
        defaults = [definition.__defaults__, definition.__kwdefaults__]
        return [definition.__code__, defaults, cells, vars(definition), self._globals(definition)]

    def _variables(self, variables: dict[str, Any], prefix: str = "") -> list[Any]:
        """Adds them to the reach, and gives what stands for them in the digest."""
        described = []
        for name, value in variables.items():
            is_code = isinstance(value, types.FunctionType | type | types.ModuleType)
            if self._lenient and not is_code and value_digest(value) is None:
                described.append((name, type(value).__name__))
                continue
            described.append((name, value))
            if isinstance(value, str | os.PathLike):
                self.reach.texts.add(str(value))
            elif not is_code:
                self.reach.variables[prefix + name] = value
        return described

    def _fail_unless_lenient(self) -> None:
        if not self._lenient:
            raise _Unreadable

    def _class(self, cls: type) -> list[Any]:
        members = {}
        for name, member in vars(cls).items():
            is_bookkeeping = name.startswith(("__", "_abc_")) and not isinstance(member, types.FunctionType)
            is_slot = isinstance(member, types.MemberDescriptorType) or type(member).__name__ == "_tuplegetter"
            if not is_bookkeeping and not is_slot:
                members[name] = member
        if issubclass(cls, Enum):  # A flag adds to its class's tables whenever two are combined.
            members = {name: member for name, member in members.items() if not re.fullmatch(r"_\w+[^_]_", name)}
            members |= {name: member.value for name, member in cls.__members__.items()}
        if issubclass(cls, Options):  # Its fields are declared. What pydantic adds to it cannot be read.
            members = {name: member for name, member in members.items() if not name.startswith("model_")}
        return [self._variables(members, f"{cls.__name__}."), list(cls.__bases__)]

    def _module(self, module: types.ModuleType) -> Any:
        """A notebook may set `config.RATE`, so all of a user's module counts."""
        if _is_library_module(module) or id(module) in self._described:
            return module.__name__
        if module.__name__ == "__main__":
            self._fail_unless_lenient()
            return module.__name__
        self._described[id(module)] = module
        members = {name: member for name, member in vars(module).items() if not name.startswith("__")}
        return [module.__name__, self._variables(members)]

    def _globals(self, function: types.FunctionType) -> list[Any]:
        mentions = mentions_of(function)
        self.reach.names.update(mentions.names)
        self.reach.texts.update(mentions.texts)
        if _REACH_ANY_GLOBAL.intersection(mentions.names):
            self._fail_unless_lenient()
        names = list(mentions.globals_read)
        if _EVALUATE_TEXT.intersection(mentions.names):
            names += _names_in_texts(mentions)
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        environment = {}
        if _READ_ENVIRONMENT.intersection(mentions.names):
            texts = [*mentions.texts, *(value for value in used.values() if isinstance(value, str))]
            environment = {name: os.environ.get(name) for name in variable_names(texts)}
        imported = filter(None, map(sys.modules.get, mentions.modules))
        return [self._variables(used), [module for module in imported if not _is_library_module(module)], environment]


def _names_in_texts(mentions: Mentions) -> list[str]:
    """Python's `eval` takes any name, and pandas takes those after an @. A network's `eval()` takes none."""
    pattern = r"\w+" if "eval" in mentions.globals_read else r"@(\w+)"
    return re.findall(pattern, " ".join(mentions.texts))


def _digest(value: Any, *, lenient: bool = False) -> str:
    content = io.BytesIO()
    _Describer(content, lenient=lenient).dump([value])
    return hashlib.sha256(content.getvalue()).hexdigest()[:16]


def value_digest(value: Any, *, lenient: bool = False) -> str | None:
    """None if it cannot be read."""
    try:
        return _digest(value, lenient=lenient)
    except Exception:  # Any object may refuse to be pickled, in any way.
        return None


def class_digest(cls: object) -> str:
    """Of its code, and of all that the code can reach. An object counts with its attributes."""
    if whole := value_digest(cls):
        return whole
    return (value_digest(cls, lenient=True) or uuid.uuid4().hex[:16]) + UNSURE


def reach_of(cls: type) -> Reach:
    """As far as it can be read."""
    describer = _Describer(io.BytesIO(), lenient=True)
    with suppress(Exception):
        describer.dump([cls])
    return describer.reach
