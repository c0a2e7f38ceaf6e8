"""Adds a bundle's jobs to the workspace. Its source code is only stored: nothing loads it."""

import json
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import Timeout
from pydantic import TypeAdapter

from cpa.core.errors import FormatError, counted
from cpa.environments.sources import is_present
from cpa.files import archive, places
from cpa.files.workspace import file_digest, folder, home
from cpa.runs import store
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.legacy.bundles import FURTHER_FILES, source_of_games
from cpa.runs.packing import FORMAT, GAMES, MANIFEST, NUMBERS, QUOTING_GAMES, RECORDS, SOURCE_SUFFIXES
from cpa.runs.records import NotInstalled, job_from_json
from cpa.runs.store import StoredJob

_JOB_FILES = (*RECORDS, *NUMBERS, *QUOTING_GAMES, *FURTHER_FILES)
_IN_A_JOB = re.compile(r"(?:runs/|jobs/(?:predict|probe|match)-)[0-9a-f]{16}/(.+)")
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError)


def _is_allowed(name: str) -> bool:
    if match := _IN_A_JOB.fullmatch(name):
        is_source = match[1].startswith(f"{store.SOURCE}/") and name.endswith(SOURCE_SUFFIXES)
        return match[1] in _JOB_FILES or is_source
    return name.startswith(f"{GAMES}/")


def _read_manifest(path: Path, scratch: Path) -> tuple[CorpusRef, str]:
    """The corpus of its runs, and its source among the packed games, if there are any."""
    manifest = json.loads((scratch / MANIFEST).read_bytes())
    if manifest["format"] > FORMAT:
        raise FormatError(
            path, f"has format {manifest['format']} and this version reads {FORMAT}. Upgrade mindcraft-cpa."
        )
    held = {file.relative_to(scratch).as_posix() for file in scratch.rglob("*") if file.is_file()} - {MANIFEST}
    for name in sorted(held | manifest["files"].keys()):
        if name not in held or name not in manifest["files"] or not _is_allowed(name):
            raise ValueError(f"{name} does not belong in it, or is missing")
        if file_digest(scratch / name) != manifest["files"][name]:
            raise ValueError(f"{name} has the wrong checksum")
    corpus = TypeAdapter(CorpusRef).validate_python(manifest["corpus"])
    if not re.fullmatch("[0-9a-f]{16}", corpus.digest):
        raise ValueError("it names no corpus")
    if not (scratch / GAMES).is_dir():
        return corpus, ""
    games = manifest.get("games") or source_of_games(scratch / GAMES, manifest.get("subset", ""))
    if not (scratch / GAMES / games).resolve().is_relative_to((scratch / GAMES).resolve()):
        raise ValueError("its games lie outside it")
    return corpus, games


def _checked_jobs(scratch: Path, corpus: CorpusRef) -> list[StoredJob]:
    entries = [StoredJob(job.name, scratch) for kind in ("runs", "jobs") for job in sorted((scratch / kind).glob("*"))]
    for entry in entries:
        job = job_from_json(json.loads(entry.text(store.JOB)), entry.id)
        status = entry.status()
        if not status.finished:
            raise ValueError(status.reason.replace(f"{scratch}/", "").rstrip("."))
        if job.corpus.digest != corpus.digest:
            raise ValueError(f"{entry.id} is of another corpus")
    return entries


def _take_in(packed: StoredJob) -> bool:
    """Whether it was added. It takes the place of a copy that has not finished, unless that is running."""
    here = StoredJob(packed.id)
    with suppress(Timeout), here.lock().acquire(blocking=False):
        if here.status().finished:
            return False
        (packed.path / store.UNPACKED).touch()
        if here.path.exists():
            here.adopt(packed.path)
        else:
            packed.path.rename(folder(packed.path.parent.name) / packed.id)
        return True
    return False


def unpack(path: Path) -> dict[str, Any]:
    """Nothing enters the workspace until all of the bundle has been checked."""
    if not path.is_file():
        raise FormatError(path, "no such file. Name a bundle that `cpa pack` wrote.")
    with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=folder()) as name:
        if MANIFEST not in archive.member_names(path):
            raise FormatError(path, "is no bundle of runs. A zip of games is opened as a corpus.")
        scratch = Path(name, "bundle")
        archive.unpack(path, scratch)
        try:
            corpus, games = _read_manifest(path, scratch)
            entries = _checked_jobs(scratch, corpus)
        except NotInstalled as error:
            raise FormatError(path, f"has a job that cannot be opened, since {error}.") from None
        except _DAMAGE as error:
            raise FormatError(
                path, f"is a damaged bundle ({error}). Nothing was added. Have it packed again."
            ) from None
        new = [entry for entry in entries if _take_in(entry)]
        kept = home() / "corpora" / corpus.digest
        if games and not kept.exists():
            (scratch / GAMES).rename(folder("corpora") / kept.name)
            places.remember(corpus.digest, str(kept / games))
    runs = [entry.path.parent.name == "runs" for entry in new]
    found = is_present(corpus.place)
    where = {"corpus": corpus.name, "source": corpus.place if found else None}
    return where | {"runs": sum(runs), "jobs": len(new) - sum(runs), "already_here": len(entries) - len(new)}


def unpacked_in_words(summary: dict[str, Any]) -> str:
    added = counted(summary["runs"], "run")
    text = f"Added {added} on {summary['corpus']}; {summary['already_here']} were here already."
    return text + ("" if summary["source"] else " Open your own copy of that corpus, wherever it lies, to see them.")
