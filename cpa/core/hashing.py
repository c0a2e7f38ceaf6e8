"""The hash behind every id."""

import hashlib
import json
from typing import Any


def digest(value: Any) -> str:
    """A short, stable hash of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
