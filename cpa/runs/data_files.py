"""The files that a user's model reads as it runs. Its id cannot cover them, so each run records their checksums."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from cpa.files.workspace import Stamp, cached_digest, file_stamp, home
from cpa.predictors import registry
from cpa.predictors.custom.source import is_library, quoted_texts, source_files
from cpa.runs.spec import RunSpec
from cpa.runs.store import FILES_READ, StoredJob

_BESIDE_THE_MODEL = "{model}/"  # So that the model's folder can move.
_EDITED_MEANWHILE = "edited during the run"
_SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr")
_LONGEST_PATH = 255


class Watch:
    """The files that were opened, by the path as it was given."""

    def __init__(self) -> None:
        self.read: dict[str, Stamp | None] = {}
        self.written: set[Path] = set()

    def note(self, path: str, *, is_written: bool) -> None:
        if is_written:
            self.written.add(Path(path).absolute())
        elif path not in self.read:
            self.read[path] = file_stamp(Path(path))


_watches: list[Watch] = []


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if _watches and event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
        path, _, flags = arguments
        _watches[-1].note(os.fsdecode(path), is_written=bool(flags & (os.O_WRONLY | os.O_RDWR)))


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)  # It cannot be removed, so it is added once.


@contextmanager
def watching() -> Iterator[Watch]:
    _listen()
    _watches.append(Watch())
    try:
        yield _watches[-1]
    finally:
        _watches.pop()


def _model_file(spec: RunSpec) -> Path | None:
    record = registry.record_of(spec.predictor)
    return Path(record.file) if record else None


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  Unlike Path.is_file, it takes any text.


def _named_files(spec: RunSpec) -> list[str]:
    """Those that its source or its options name. A compiled library opens a file without Python's knowing."""
    model_file = _model_file(spec)
    texts = {value for value in spec.resolved_options.values() if isinstance(value, str)}
    if model_file:
        texts |= quoted_texts(model_file)
    paths = [text for text in texts if len(text) <= _LONGEST_PATH]
    if model_file:
        paths += [str(model_file.parent / text) for text in paths]
    return sorted(path for path in paths if _is_file(Path(path)))


def _is_data(path: Path, model_file: Path | None, corpus_source: str) -> bool:
    if not _is_file(path) or path.suffix == ".pyc" or path.is_relative_to(home()):
        return False
    if path.is_relative_to(corpus_source):  # The run's id covers the corpus.
        return model_file is not None and path.parent == model_file.parent
    if model_file and path.is_relative_to(model_file.parent) and not is_library(path):
        return True
    elsewhere = (*_SYSTEM, sys.prefix, sys.base_prefix, platformdirs.user_cache_dir(), os.environ.get("HF_HOME"))
    return not is_library(path) and not any(path.is_relative_to(folder) for folder in filter(None, elsewhere))


def checksums(watch: Watch, spec: RunSpec, corpus_source: str) -> dict[str, str]:
    """Of what the model read, but for its source and for what it wrote itself."""
    model_file = _model_file(spec)
    source = source_files(model_file) if model_file else []
    modules = registry.modules_of(spec.predictor)
    imported = map(str, modules.imported_files()) if modules else ()
    recorded = {}
    for given in (*watch.read, *_named_files(spec), *imported):
        path = Path(given).absolute()
        if path in watch.written or path in source or not _is_data(path, model_file, corpus_source):
            continue
        name = given
        if model_file and Path(given).is_relative_to(model_file.parent):
            name = _BESIDE_THE_MODEL + path.relative_to(model_file.parent).as_posix()
        stamp = file_stamp(path)
        recorded[name] = cached_digest(path, stamp) if watch.read.get(given, stamp) == stamp else _EDITED_MEANWHILE
    return recorded


def changed_files(entry: StoredJob) -> list[Path]:
    """The files that are gone, or no longer as this finished run read them."""
    spec = entry.training().spec
    if spec.predictor.kind != "custom":
        return []
    model_file = _model_file(spec)
    changed = []
    for name, checksum in (entry.content(FILES_READ) or {}).items():
        path = Path(name).absolute()
        if model_file and name.startswith(_BESIDE_THE_MODEL):
            path = model_file.parent / name.removeprefix(_BESIDE_THE_MODEL)
        if not _is_file(path) or cached_digest(path, file_stamp(path)) != checksum:
            changed.append(path)
    return changed


def why_changed(entry: StoredJob) -> str | None:
    """Why this finished run cannot predict anew. If a file is gone and the model needs it, the model says so."""
    edited = [path for path in changed_files(entry) if path.exists()]
    if not edited:
        return None
    return (
        f"{edited[0]} has changed since run {entry.id} read it. Its stored predictions still open. "
        "To predict anew, restore the file, or train the run again."
    )


def is_outdated(entry: StoredJob) -> bool:
    """Whether this finished run could come out otherwise today."""
    spec = entry.training().spec
    if spec.predictor.kind == "custom" and not entry.has(FILES_READ):  # It is older than such records.
        return bool(_named_files(spec))
    return bool(changed_files(entry))


def read_the_same(first: StoredJob, second: StoredJob) -> bool:
    """Whether every file that both runs read was the same for both."""
    first_files = first.content(FILES_READ) or {}
    second_files = second.content(FILES_READ) or {}
    return all(second_files.get(name, checksum) == checksum for name, checksum in first_files.items())
