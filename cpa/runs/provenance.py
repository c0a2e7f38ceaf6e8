"""What a job keeps so that its work can be repeated: the users' source, and the libraries' versions."""

import platform
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from cpa.environments.registry import users_readers
from cpa.files.workspace import folder, write_json
from cpa.plugins.source import is_packaged, source_of
from cpa.predictors.encoders import hub_revision
from cpa.runs.store import SOURCE, VERSIONS, StoredJob

STUDIES = "studies"  # Within a job's source.


class StudyFile(NamedTuple):
    name: str
    text: str  # After a line that gives what overrode it.


@cache
def installed_versions() -> dict[str, dict[str, str]]:
    """By the name under which they are imported."""
    versions = {installed.name: installed.version for installed in metadata.distributions()}
    modules = metadata.packages_distributions()
    return {module: {name: versions[name] for name in names} for module, names in modules.items()}


def _write(path: Path, text: bytes) -> None:
    (folder(str(path.parent)) / path.name).write_bytes(text)


def keep_source(entry: StoredJob, classes: Iterable[type], environment: str) -> None:
    """Of those of the classes that are a user's, and of a user's environment."""
    for cls in (*classes, *users_readers(environment)):
        if not is_packaged(cls):
            source = source_of(cls)
            for name, text in source.files.items():
                _write(entry.path / SOURCE / f"{cls.__name__}-{source.digest[:4]}" / name, text)


def keep_study(entry: StoredJob, study: StudyFile) -> None:
    _write(entry.path / SOURCE / STUDIES / f"{study.name}.toml", study.text.encode())


def keep_versions(entry: StoredJob, encoders: Iterable[str] = ()) -> None:
    imported = sys.modules.keys() & installed_versions().keys()
    libraries = {name: version for module in imported for name, version in installed_versions()[module].items()}
    revisions = {name: revision for name in encoders if (revision := hub_revision(name))}
    python = {"python": platform.python_version()}
    write_json(entry.path / VERSIONS, python | dict(sorted(libraries.items())) | revisions)
