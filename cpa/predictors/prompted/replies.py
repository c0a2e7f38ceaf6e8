"""What a language model gave, and where it is kept. It may have cost money, so it is not in the cache."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cpa.core.hashing import digest
from cpa.files.workspace import folder, home, write_json


@dataclass(frozen=True)
class Reply:
    text: str
    is_cut_off: bool = False  # By a limit on its tokens, or by the server.


class Kept:
    """One model's replies or scores, each under the hash of what was asked."""

    def __init__(self, *model: object) -> None:
        self.name = digest(list(model))

    def _path(self, asked: object) -> Path:
        return home() / "replies" / self.name / f"{digest(asked)}.json"

    def get(self, asked: object) -> Any:
        """None if there is none."""
        path = self._path(asked)
        with suppress(OSError, ValueError):
            return json.loads(path.read_bytes())
        return None

    def put(self, asked: object, given: object) -> None:
        path = self._path(asked)
        write_json(folder(str(path.parent)) / path.name, given)
