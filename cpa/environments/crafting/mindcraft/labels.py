"""Reads and writes config/dialogue_move_labels.json."""

import re
from collections import defaultdict
from pathlib import Path

from cpa.core.errors import FormatError, suggest
from cpa.core.events import Move
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.mindcraft.clock import format_clock
from cpa.environments.crafting.vocabulary import ARGUMENTS, MOVES
from cpa.files import limits
from cpa.files.text import known_name, line_of, read_json

LABELS_FILE = "dialogue_move_labels.json"
_KEY = re.compile(r"(?:^|/)([^/]+)/[^/]*#(\[\d\d:\d\d:\d\d\]:\d>)$")
_MOVES = {name.lower(): name for name in MOVES}
_NONE = "IGNORE"


def stamp(time: int, account: int) -> str:
    """How a label names its message within a game."""
    return f"[{format_clock(time)}]:{account}>"


class Labels:
    """A corpus's labels. Values are parsed game by game, so that a bad one costs only its own game."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._raw: dict[str, dict[str, object]] = defaultdict(dict)
        if path is None:
            return
        data = read_json(path, limits.CONFIG_BYTES)
        shape = "Keys look like main_logs/<game>/mcc_<game>.log#[14:10:42]:1>."
        if not isinstance(data, dict):
            raise FormatError(path, f"must be an object from messages to moves. {shape}")
        for key, value in data.items():
            match = _KEY.search(key.strip().replace("\\", "/"))
            if not match:
                raise FormatError(path, f"{key[:120]!r} does not name a message. {shape}", line_of(path, key))
            self._raw[match[1]][match[2]] = value

    def of(self, game: str) -> dict[str, Move]:
        """The game's moves by stamp."""
        path = self.path
        return {key: _move(str(value), path) for key, value in self._raw[game].items()} if path else {}


def _move(value: str, path: Path) -> Move:
    name, *args = (part.strip() for part in value.split("#"))
    if name.lower() not in _MOVES:
        remedy = suggest(name, MOVES) or "Use one of the 35 moves."
        raise FormatError(path, f"{name[:60]!r} is not a known move. {remedy}", line_of(path, value))
    names = [
        None if arg.upper() in (_NONE, "") else known_name(arg, ARGUMENTS, "material, mine or tool", path)
        for arg in args[:3]
    ]
    return Move(_MOVES[name.lower()], tuple(names))


def label_entries(game: CraftingGame, group: str) -> dict[str, str]:
    log = f"{group}/{game.id}/mcc_{game.id}.log"
    return {
        f"{log}#{stamp(game.start + said.second, game.account(said.speaker))}": "#".join(
            [said.move.name, *(arg or _NONE for arg in said.move.args)]
        )
        for said in game.utterances
        if said.move
    }
