"""A predictor's options: declared as a pydantic class, and described as plain data for flags, forms and ids."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal, Union

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from cpa.core.environment import Environment
from cpa.core.errors import CpaError

_TYPES = {"boolean": bool, "integer": int, "number": float, "string": str, "null": None}
_BOUNDS = {
    "minimum": "ge",
    "maximum": "le",
    "exclusiveMinimum": "gt",
    "exclusiveMaximum": "lt",
    "multipleOf": "multiple_of",
}


class Options(BaseModel):
    """Subclass it as a predictor's `Options`. Each field is checked, hashed into the run's id and drawn on Train."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_enum_values=True, protected_namespaces=())


def option(default: Any, help: str, **traits: Any) -> Any:
    """A field with bounds (such as `ge`) and traits: the `tasks` and `environments` it applies to, the words for its
    `variants`, and whether it `ablates` a mechanism, needs a `modality`, or names a `host` or a folder of `weights`.
    An ablation may be `measured_without` another switch, or not be `offered` on Ablations. Forms call it by its
    `label`, and pages give a value `in_words` where the words for its variant are too terse.
    """
    bounds = {name: traits.pop(name) for name in _BOUNDS.values() if name in traits}
    return Field(default, description=help, json_schema_extra=traits, **bounds)


@dataclass(frozen=True, eq=False)
class Option:
    name: str
    schema: dict[str, Any]  # JSON Schema, with the traits of `option` as further keys.
    defaults: dict[str, Any]  # By "task/size", where that differs from the schema's.

    def applies_to(self, task: str) -> bool:
        return task in self.schema.get("tasks", [task])

    def works_in(self, environment: Environment) -> bool:
        is_named = environment.name in self.schema.get("environments", [environment.name])
        return is_named and self.schema.get("modality", "D") in ("D", *environment.modalities)

    @property
    def is_required(self) -> bool:
        return "default" not in self.schema

    @property
    def is_variant(self) -> bool:
        """Each value is a condition of its own. The values of other options form a sweep."""
        return "variants" in self.schema or "ablates" in self.schema

    @property
    def choices(self) -> list[Any]:
        return [False, True] if self.schema.get("type") == "boolean" else self.schema.get("enum", [])

    def default(self, task: str, size: str) -> Any:
        return _hashable(self.defaults.get(f"{task}/{size}", self.schema.get("default")))

    def words(self, value: Any, *, short: bool = False) -> str:
        """How a label gives this value."""
        if named := self.schema.get("variants", {}).get(str(value)):
            return str(named[-1 if short else 0])
        text = " ".join(str(value).split())
        return f"{self.name}={text if len(text) <= 48 else f'{text[:45]}...'}"

    @property
    def label(self) -> str:
        return str(self.schema.get("label") or self.name.replace("_", " ").capitalize())

    def in_words(self, value: Any) -> str:
        """How a page gives this value."""
        return str(self.schema.get("in_words", {}).get(str(value)) or self.words(value))

    def checked(self, value: Any) -> Any:
        """The value in its declared type. Text, as from a command line, may spell any type."""
        adapter = _adapter(json.dumps(self.schema))
        spellings = [value]
        if isinstance(value, str):
            spellings = [None, value] if value.strip().lower() in ("none", "null") else [value]
            spellings += [value.strip().lower().replace("_", "-"), *_as_json(value)]
        for spelling in spellings:
            try:
                return _hashable(adapter.validate_python(spelling))
            except ValidationError as error:
                problem = error.errors()[0]["msg"]
        raise CpaError(f"{value!r} is not a valid {self.name}. {problem}.")


def _as_json(text: str) -> list[Any]:
    try:
        return [json.loads(text)]
    except ValueError:
        return []


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value


def _annotation(schema: Mapping[str, Any]) -> Any:
    if "anyOf" in schema:
        return Union[tuple(map(_annotation, schema["anyOf"]))]  # noqa: UP007
    if "enum" in schema or "const" in schema:
        return Literal[tuple(schema.get("enum") or [schema["const"]])]
    if schema.get("type") == "array":
        return list[_annotation(schema["items"]) if "items" in schema else Any]  # type: ignore[misc]
    if schema.get("type") not in _TYPES:
        raise TypeError("it must be a number, text, a switch, a Literal, None or a list of these")
    bounds = {_BOUNDS[key]: value for key, value in schema.items() if key in _BOUNDS}
    bounds |= {"allow_inf_nan": False} if schema["type"] == "number" else {}
    return Annotated[_TYPES[schema["type"]], Field(**bounds)]


@lru_cache(maxsize=256)
def _adapter(schema: str) -> TypeAdapter[Any]:
    return TypeAdapter(_annotation(json.loads(schema)))


def describe_options(options: type[Options], defaults: Mapping[str, Mapping[str, Any]]) -> tuple[Option, ...]:
    """`defaults` has, by "task/size", those that depend on the task or the size."""
    whole = options.model_json_schema(by_alias=False)
    described = []
    for name, schema in whole.get("properties", {}).items():
        schema = whole.get("$defs", {}).get(schema.pop("$ref", "").rpartition("/")[2], {}) | schema
        field = options.model_fields[name]
        if field.default_factory:
            schema["default"] = field.get_default(call_default_factory=True)
        try:
            _annotation(schema)
        except TypeError as error:
            raise CpaError(f"The option {name!r} has a type that cannot be stored: {error}.") from None
        if "ablates" in schema and schema.get("type") != "boolean":
            raise CpaError(f"The option {name!r} ablates a mechanism, so it must be a switch. Declare it as a bool.")
        special_defaults = {key: values[name] for key, values in defaults.items() if name in values}
        described.append(Option(name, schema, special_defaults))
    return tuple(described)
