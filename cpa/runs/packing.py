"""Packs a corpus's finished jobs into one zip file. Only what is listed here goes in."""

import hashlib
import json
import re
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, FormatError, counted, listed
from cpa.core.hashing import digest
from cpa.environments.simulated import is_simulated
from cpa.environments.sources import copy_corpus
from cpa.files.workspace import file_digest, remove, replacing, write_json
from cpa.runs import store
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Inference, Training
from cpa.runs.provenance import STUDIES
from cpa.runs.store import StoredJob

FORMAT = 2
MANIFEST, GAMES = "bundle.json", "games"
RECORDS = (store.JOB, store.TRAINED, store.DONE, store.CHOSEN, store.NOTES)
NUMBERS = (store.CURVE, store.WEIGHTS, store.PREDICTIONS, store.SCORES, store.PLANS, store.SEEN_GAMES, store.VERSIONS)
QUOTING_GAMES = (store.EXPLANATIONS, store.TURNS)  # Prompts hold the chat, and an agent's turns the plan.
SOURCE_SUFFIXES = (".py", ".toml")

_SUMMARY_TEXTS = ("device", "language_model", "refused")  # Any other text of a user's model could quote the games.
# The folders of an absolute path, wherever it stands in a text.
_FOLDERS = re.compile(r"""(?<![\w.~])(?:~|[A-Za-z]:|/(?P<top>\w[\w.-]*))(?:[/\\]+[^/\\,;"'\n]*[^/\\,;"'~\s])*[/\\]+""")
_TOPS_ELSEWHERE = ("home", "Users", "Volumes")  # A run may have come from another system.


def _as_hash(folders: re.Match[str]) -> str:
    """A pattern such as /and/ is no path, since there is no such folder."""
    top = folders["top"]
    is_path = top is None or top in _TOPS_ELSEWHERE or Path("/", top).is_dir()
    return f"{digest(folders[0])[:4]}/" if is_path else folders[0]


def without_paths(value: Any) -> Any:
    """A JSON value in which each path has a short hash in place of its folders, so that two paths still differ."""
    if isinstance(value, dict):
        return {key: without_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(without_paths, value))
    return _FOLDERS.sub(_as_hash, value) if isinstance(value, str) else value


def _as_json(value: Any) -> bytes:
    return json.dumps(without_paths(value), indent=1).encode()


def _completion(entry: StoredJob, packed: Sequence[str], *, may_quote: bool) -> dict[str, Any]:
    """Its completion mark, for the files that go in."""
    mark = json.loads(entry.text(store.DONE))
    summary = {
        name: value
        for name, value in mark["summary"].items()
        if may_quote or name in _SUMMARY_TEXTS or isinstance(value, int | float | None)
    }
    return {"files": {name: checks for name, checks in mark["files"].items() if name in packed}, "summary": summary}


def strip_words(entry: StoredJob) -> None:
    """Leaves a job with what a bundle without games would hold of it."""
    if entry.status().finished:
        entry.choose(entry.chosen())  # Or the new completion mark would make it the latest.
        write_json(entry.path / store.DONE, _completion(entry, NUMBERS, may_quote=not _has_users_summary(entry)))
    for name in (*QUOTING_GAMES, store.REPLIES, store.PLAYED, store.LOG):
        remove(entry.path / name)


def _has_users_summary(entry: StoredJob) -> bool:
    job = entry.job()
    trained = entry.trained() if isinstance(job, Inference) else job
    return isinstance(trained, Training) and trained.spec.predictor.kind == "custom"


def _source_files(entry: StoredJob) -> list[Path]:
    return sorted(file for file in (entry.path / store.SOURCE).rglob("*") if file.suffix in SOURCE_SUFFIXES)


def _job_files(entry: StoredJob, *, with_games: bool) -> Iterator[tuple[str, bytes | Path]]:
    """By their names within the job's folder."""
    results = (*NUMBERS, *QUOTING_GAMES) if with_games else NUMBERS
    yield from ((name, entry.path / name) for name in (*results, store.NOTES) if (entry.path / name).is_file())
    job = entry.job()
    yield store.JOB, _as_json(json.loads(entry.text(store.JOB)))
    yield store.DONE, _as_json(_completion(entry, results, may_quote=with_games or not _has_users_summary(entry)))
    yield store.CHOSEN, _as_json(entry.chosen())  # Unpacking does not keep the times of files.
    if isinstance(job, Inference):  # The run itself may belong to another corpus, and stay behind.
        record = entry.text(store.TRAINED) or StoredJob(job.run).text(store.JOB)
        if record:
            yield store.TRAINED, _as_json(json.loads(record))
    for file in _source_files(entry):
        name = file.relative_to(entry.path).as_posix()
        if file.parent.name == STUDIES:
            yield name, without_paths(file.read_text(encoding="utf-8")).encode()
        else:
            yield name, file


def _entries(corpus: Corpus) -> list[StoredJob]:
    return [entry for entry in store.finished_jobs() if entry.job().corpus.matches(corpus)]


def contents(corpus: Corpus, *, with_games: bool) -> list[str]:
    """What would go in, and what would not, a sentence each."""
    entries = _entries(corpus)
    runs = sum(entry.path.parent.name == "runs" for entry in entries)
    others = f" and {counted(len(entries) - runs, 'other job')}" if len(entries) > runs else ""
    said = [
        f"{counted(runs, 'run')}{others} on {corpus.name}: fields, predictions, scores, curves, weights, your names "
        "and notes, and the libraries' versions."
    ]
    files = {file for entry in entries for file in _source_files(entry)}
    for suffix, kind in zip(SOURCE_SUFFIXES, ("Your source code, as it ran", "The study files"), strict=True):
        if names := sorted({file.name for file in files if file.suffix == suffix}):
            said.append(f"{kind}: {listed(names)}.")
    if with_games:
        said.append("The games as they were read, with the players' chat, and any prompts, replies and agents' turns.")
        return [*said, "Not included: other sheets, columns or files beside the games, logs, and folders' paths."]
    return [*said, "Not included: the games and their chat, prompts, replies, agents' turns, logs, and folders' paths."]


def _checksum(content: bytes | Path) -> str:
    return file_digest(content) if isinstance(content, Path) else hashlib.sha256(content).hexdigest()


def _write(out: Path, manifest: dict[str, Any], files: dict[str, bytes | Path]) -> None:
    checksums = {name: _checksum(content) for name, content in files.items()}
    with (
        replacing(out) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as bundle,
    ):
        bundle.writestr(MANIFEST, _as_json(manifest | {"files": checksums}))
        for name, content in files.items():
            if isinstance(content, Path):
                bundle.write(content, name)
            else:
                bundle.writestr(name, content)


def pack(corpus: Corpus, out: Path, *, with_games: bool = False) -> dict[str, Any]:
    entries = _entries(corpus)
    if not entries:
        raise CpaError(f"{corpus.name} has no finished runs to pack. Train some, or choose another corpus.")
    if out.exists():
        raise FormatError(out, "already exists. Choose a new name.")
    files = {
        f"{entry.path.parent.name}/{entry.id}/{name}": content
        for entry in entries
        for name, content in _job_files(entry, with_games=with_games)
    }
    said = contents(corpus, with_games=with_games)
    manifest = {"format": FORMAT, "corpus": asdict(CorpusRef.to(corpus)), "contents": said}
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".packing-", dir=out.parent) as scratch:
        games = Path(scratch).absolute() / GAMES
        if with_games and not is_simulated(corpus.source):  # The simulator makes its games again.
            manifest["games"] = Path(copy_corpus(corpus, games)).relative_to(games).as_posix()
            files |= {file.relative_to(games.parent).as_posix(): file for file in games.rglob("*") if file.is_file()}
        _write(out, manifest, files)
    runs = sum(entry.path.parent.name == "runs" for entry in entries)
    counts = {"runs": runs, "jobs": len(entries) - runs}
    return {"file": str(out), "corpus": corpus.name, **counts, "with_games": "games" in manifest, "contents": said}
