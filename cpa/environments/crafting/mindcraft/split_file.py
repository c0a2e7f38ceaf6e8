"""Reads config/dataset_splits.json."""

from pathlib import Path

from cpa.core.errors import FormatError, suggest
from cpa.core.splits import SPLITS, split_named
from cpa.files import limits
from cpa.files.text import read_json

SPLITS_FILE = "dataset_splits.json"


def read_splits(path: Path) -> dict[str, set[str]]:
    """The splits that name each game."""
    data = read_json(path, limits.CONFIG_BYTES)
    if not isinstance(data, dict) or not all(isinstance(entries, list) for entries in data.values()):
        raise FormatError(path, f"must be an object with the lists {', '.join(SPLITS)}. Correct or delete it.")
    named: dict[str, set[str]] = {}
    for key, entries in data.items():
        split = split_named(key)
        if split not in SPLITS:
            raise FormatError(path, f"{key!r} is not a split. {suggest(key, SPLITS)}")
        for entry in entries:
            game = str(entry).strip().replace("\\", "/").rstrip("/").rpartition("/")[2]
            named.setdefault(game, set()).add(split)
    return named
