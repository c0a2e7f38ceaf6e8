"""Where things that are known by their content were last seen, so that a corpus or a model's folder can move."""

import json
from contextlib import suppress

from cpa.core.errors import CpaError
from cpa.files.workspace import folder, home, write_json


def known(content: str) -> list[str]:
    """The places of this content, the first seen first."""
    with suppress(OSError, ValueError):
        return list(json.loads((home() / "places" / f"{content}.json").read_bytes()))
    return []


def remember(content: str, place: str) -> None:
    """Reading alone makes no workspace, and works in a read-only one."""
    if not home().is_dir():
        return
    seen = known(content)
    if place not in seen:
        with suppress(OSError, CpaError):
            write_json(folder("places") / f"{content}.json", [*seen, place])
