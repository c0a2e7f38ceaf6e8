"""Writes a run's record of what its model read."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from cpa.files.workspace import file_stamp, home, write_json
from cpa.plugins.source import is_library, source_files
from cpa.predictors import registry
from cpa.runs.data_files.checksums import BESIDE_THE_MODEL, checksum, located
from cpa.runs.data_files.named import model_file, named_files, named_variables
from cpa.runs.data_files.watching import Watch, watching
from cpa.runs.jobs import Training
from cpa.runs.store import FILES_READ, StoredJob

_EDITED_MEANWHILE = "edited during the run"
_SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr")
# A user may keep data beside these, since in a checkout the workspace is data/.
_WORKSPACE_FOLDERS = ("cache", "corpora", "jobs", "locks", "models", "places", "queue", "replies", "runs", "workers")


def _is_data(path: Path, file: Path | None, corpus_source: str) -> bool:
    """`file` is the model's."""
    is_ours = any(path.is_relative_to(home() / name) for name in _WORKSPACE_FOLDERS)
    if is_ours or path.suffix == ".pyc" or "__pycache__" in path.parts or os.path.isdir(path):  # noqa: PTH112
        return False
    if path.is_relative_to(corpus_source):  # The run's id covers the corpus.
        return file is not None and path.parent == file.parent
    if file and path.is_relative_to(file.parent) and not is_library(path):
        return True
    elsewhere = (*_SYSTEM, sys.prefix, sys.base_prefix, platformdirs.user_cache_dir(), os.environ.get("HF_HOME"))
    return not is_library(path) and not any(path.is_relative_to(folder) for folder in filter(None, elsewhere))


def _patterns(watch: Watch) -> Iterator[str]:
    """For each listed folder that the model added nothing to: the kinds of file that it read there, or else all."""
    for folder in map(Path, sorted(watch.listed)):
        members = (path for path in folder.glob("*") if path.name != "__pycache__")
        if not folder.is_dir() or any(watch.is_new(file_stamp(path)) for path in members):
            continue
        suffixes = {Path(given).suffix for given in watch.read if Path(given).parent == folder}
        yield from (str(folder / f"*{suffix}") for suffix in sorted(suffixes) or [""])


def _record(job: Training, watch: Watch) -> dict[str, str]:
    """It leaves out the model's source, and what the model wrote itself."""
    file = model_file(job.spec.predictor)
    source = source_files(file) if file else []
    modules = registry.modules_of(job.spec.predictor)
    imported = map(str, modules.imported_files()) if modules else ()
    record = {f"${name}": checksum(f"${name}") for name in named_variables(job.spec)}
    for given in (*watch.read, *named_files(job.spec), *imported, *_patterns(watch)):
        path = Path(given).absolute()
        if path in source or watch.was_written(given) or not _is_data(path, file, job.corpus.place):
            continue
        name = given
        if file and Path(given).is_relative_to(file.parent):
            name = BESIDE_THE_MODEL + path.relative_to(file.parent).as_posix()
        was_edited = given in watch.read and watch.read[given] != file_stamp(path)
        record[name] = _EDITED_MEANWHILE if was_edited else checksum(located(name, file))
    return record


@contextmanager
def recording(entry: StoredJob, job: Training) -> Iterator[None]:
    """Around the whole run of a user's model."""
    job.spec.fitting_corpus(job.corpus.load())  # Now, so that their files are not taken for the model's.
    with watching() as watch:
        yield
    write_json(entry.path / FILES_READ, _record(job, watch))
