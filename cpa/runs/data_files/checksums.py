"""A run's record gives a checksum by name. A name is a file's path, a pattern such as "words/*.txt", or "$VARIABLE"."""

import os
from collections.abc import Mapping
from pathlib import Path

from cpa.core.hashing import digest
from cpa.files.workspace import cached_digest, file_stamp
from cpa.plugins.process import model_environment
from cpa.predictors.interface.declaration import Declaration
from cpa.runs.data_files.named import model_file, named_files
from cpa.runs.store import FILES_READ, StoredJob

ABSENT = "absent"
BESIDE_THE_MODEL = "{model}/"  # So that the model's folder can move.


def located(name: str, file: Path | None) -> str:
    """`file` is the model's."""
    if file and name.startswith(BESIDE_THE_MODEL):
        return str(file.parent / name.removeprefix(BESIDE_THE_MODEL))
    return name if name.startswith("$") else str(Path(name).absolute())


def checksum(place: str) -> str:
    """Of what a `located` name stands for now."""
    if place.startswith("$"):
        value = model_environment().get(place[1:])
        return ABSENT if value is None else digest(value)
    path = Path(place)
    if os.path.isfile(path):  # noqa: PTH113  Unlike Path.is_file, it takes any text.
        return cached_digest(path, file_stamp(path))
    if path.name.startswith("*") and path.parent.is_dir():
        return digest(sorted({match.name for match in path.parent.glob(path.name)} - {"__pycache__"}))
    return ABSENT


def recorded_checksums(entry: StoredJob) -> dict[str, str]:
    return entry.content(FILES_READ) or {}


def changes(entry: StoredJob, declared: Declaration) -> list[str]:
    """What `declared` would not find as this finished run found it. It may be a copy of the run's model elsewhere."""
    if declared.kind != "custom":
        return []
    file = model_file(declared)
    recorded = {located(name, file): then for name, then in recorded_checksums(entry).items()}
    return [place for place, then in recorded.items() if checksum(place) != then]


def why_changed(entry: StoredJob) -> str | None:
    """Why this finished run cannot predict anew. If a file is gone and the model needs it, the model says so."""
    changed = changes(entry, entry.training().spec.predictor)
    edited = [place for place in changed if checksum(place) != ABSENT]
    if not edited:
        return None
    return (
        f"{edited[0]} has changed since run {entry.id} read it. Its stored predictions still open. "
        "To predict anew, restore it, or train the run again."
    )


def is_outdated(entry: StoredJob, declared: Declaration) -> bool:
    """Whether this finished run could come out otherwise today, with `declared` as its model."""
    if declared.kind == "custom" and not entry.has(FILES_READ):  # It is older than such records.
        return any(map(os.path.isfile, named_files(entry.training().spec)))
    return bool(changes(entry, declared))


def read_differently(first: Mapping[str, str], second: Mapping[str, str]) -> list[str]:
    """The names that both records have, with another checksum."""
    return [name.removeprefix(BESIDE_THE_MODEL) for name, then in first.items() if second.get(name, then) != then]
