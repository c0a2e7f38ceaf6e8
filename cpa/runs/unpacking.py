"""A corpus's finished runs as one zip file, for a co-author. A bundle holds data only."""

import json
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import Timeout

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, FormatError, counted
from cpa.core.reader import LICENCE_FILE
from cpa.environments.sources import corpus_files, is_present, split_subset
from cpa.files import limits, places
from cpa.files.workspace import file_digest, folder, home, replacing
from cpa.runs import store
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Inference
from cpa.runs.store import StoredJob

FORMAT = 1
_MANIFEST, _GAMES = "bundle.json", "games"
_PACKED = (store.JOB, store.DONE, store.CURVE, store.LOG, store.NOTES, store.CHOSEN, store.TRAINED, *store.RESULTS)
_JOB_FILE = re.compile(r"(runs/|jobs/(?:predict|probe|match)-)[0-9a-f]{16}/([\w.]+)")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, KeyError, TypeError, AttributeError)


def _job_files(entry: StoredJob) -> Iterator[tuple[str, Path]]:
    where = f"{entry.path.parent.name}/{entry.id}"
    yield from ((f"{where}/{name}", entry.path / name) for name in _PACKED if (entry.path / name).is_file())
    job = entry.job()
    if isinstance(job, Inference):
        record = StoredJob(job.run).path / store.JOB  # The run itself may belong to another corpus, and stay behind.
        if record.is_file():
            yield f"{where}/{store.TRAINED}", record


def pack(corpus: Corpus, out: Path, *, with_games: bool = False) -> dict[str, Any]:
    entries = [entry for entry in store.finished_jobs() if entry.job().corpus.matches(corpus)]
    if not entries:
        raise CpaError(f"{corpus.name} has no finished runs to pack. Train some, or choose another corpus.")
    if out.exists():
        raise FormatError(out, "already exists. Choose a new name.")
    for entry in entries:
        entry.choose(entry.chosen())  # Unpacking does not keep the times of files.
    files = {name: path for entry in entries for name, path in _job_files(entry)}
    games = corpus_files(corpus) if with_games else {}
    files |= {f"{_GAMES}/{name}": path for name, path in games.items()}
    manifest = {
        "format": FORMAT,
        "corpus": asdict(CorpusRef.to(corpus)),
        "subset": split_subset(corpus.source)[1],  # Of the packed games, if the corpus is only a part of them.
        "files": {name: file_digest(path) for name, path in files.items()},
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    with (
        replacing(out) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle,
    ):
        bundle.writestr(_MANIFEST, json.dumps(manifest, indent=1))
        for name, path in files.items():
            bundle.write(path, name)
    runs = sum(entry.path.parent.name == "runs" for entry in entries)
    return {
        "file": str(out),
        "corpus": corpus.name,
        "runs": runs,
        "jobs": len(entries) - runs,
        "with_games": bool(games),
    }


def _is_allowed(name: str) -> bool:
    if match := _JOB_FILE.fullmatch(name):
        return match[2] in _PACKED
    parts = name.split("/")
    return (
        parts[0] == _GAMES
        and len(parts) > 1
        and not any(part in ("", ".", "..") or re.search(r"[\\:\0]", part) for part in parts)
    )


def _extract(path: Path, scratch: Path) -> tuple[CorpusRef, str]:
    """The corpus of its runs, and the name of that corpus among the packed games if it is a subset of them."""
    with zipfile.ZipFile(path) as bundle:
        if _MANIFEST not in bundle.namelist():
            raise FormatError(path, "is no bundle of runs. A zip of games is opened as a corpus.")
        if sum(info.file_size for info in bundle.infolist()) > min(
            limits.ARCHIVE_BYTES, shutil.disk_usage(scratch).free
        ):
            raise FormatError(path, "unpacks to more than the disk has room for. Free some space.")
        manifest = json.loads(bundle.read(_MANIFEST))
        if manifest["format"] > FORMAT:
            raise FormatError(
                path, f"has format {manifest['format']} and this version reads {FORMAT}. Upgrade mindcraft-cpa."
            )
        held = {name for name in bundle.namelist() if not name.endswith("/")} - {_MANIFEST}
        if odd := sorted(
            name
            for name in held | manifest["files"].keys()
            if name not in held & manifest["files"].keys() or not _is_allowed(name)
        ):
            raise ValueError(f"{odd[0]} does not belong in it, or is missing")
        for name, expected in manifest["files"].items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            with bundle.open(name) as member, (scratch / name).open("wb") as file:
                shutil.copyfileobj(member, file)
            if file_digest(scratch / name) != expected:
                raise ValueError(f"{name} has the wrong checksum")
    corpus = CorpusRef(**manifest["corpus"])
    if not re.fullmatch("[0-9a-f]{16}", corpus.digest):
        raise ValueError("it names no corpus")
    return corpus, str(manifest.get("subset", ""))


def _checked_jobs(scratch: Path, corpus: CorpusRef) -> list[StoredJob]:
    entries = [StoredJob(job.name, scratch) for kind in ("runs", "jobs") for job in sorted((scratch / kind).glob("*"))]
    for entry in entries:
        status = entry.status()
        if not status.finished:
            raise ValueError(status.reason.replace(f"{scratch}/", "").rstrip("."))
        if entry.job().id != entry.id or entry.job().corpus.digest != corpus.digest:
            raise ValueError(f"{entry.id} is not the run that its record describes")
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
        scratch = Path(name)
        try:
            corpus, subset = _extract(path, scratch)
            entries = _checked_jobs(scratch, corpus)
        except _DAMAGE as error:
            raise FormatError(
                path, f"is a damaged bundle ({error}). Nothing was added. Have it packed again."
            ) from None
        new = [entry for entry in entries if _take_in(entry)]
        kept = home() / "corpora" / corpus.digest
        if (scratch / _GAMES).is_dir() and not kept.exists():
            (scratch / _GAMES).rename(folder("corpora") / kept.name)
            place = str(next(file for file in kept.iterdir() if file.name != LICENCE_FILE))
            places.remember(corpus.digest, f"{place}:{subset}" if subset else place)
    runs = [entry.path.parent.name == "runs" for entry in new]
    found = is_present(corpus.place)
    where = {"corpus": corpus.name, "source": corpus.place if found else None}
    return where | {"runs": sum(runs), "jobs": len(new) - sum(runs), "already_here": len(entries) - len(new)}


def unpacked_in_words(summary: dict[str, Any]) -> str:
    added = counted(summary["runs"], "run")
    text = f"Added {added} on {summary['corpus']}; {summary['already_here']} were here already."
    return text + ("" if summary["source"] else " Open your own copy of that corpus, wherever it lies, to see them.")
