"""A package's public names, each imported on first use, so that nobody waits for torch who does not need it."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any


def public_name(package: str, modules: Mapping[str, str], name: str) -> Any:
    """For a package's `__getattr__`. `modules` has each name's module, within `cpa`."""
    if name not in modules:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return getattr(import_module(f"cpa.{modules[name]}"), name)
