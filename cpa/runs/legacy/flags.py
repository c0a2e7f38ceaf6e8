"""Options that format 1 had as fields of a run. They keep their flags, their columns and their place in its id."""

from collections.abc import Mapping
from typing import Any

FLAGGED_OPTIONS = {"sampling": "candidate", "loss": "full-plan", "leaked_args": False}  # With their defaults.


def as_fields(options: Mapping[str, Any], *, is_shipped: bool) -> dict[str, Any]:
    """The flagged options as fields, and the rest under "options". A user's option of such a name is their own."""
    if not is_shipped:
        return FLAGGED_OPTIONS | {"options": dict(options)}
    flagged = {name: options.get(name, default) for name, default in FLAGGED_OPTIONS.items()}
    return flagged | {"options": {name: value for name, value in options.items() if name not in flagged}}
