"""Turns what a user passes as --corpus into a corpus."""

import os
import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote_to_bytes

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, FormatError, readable
from cpa.environments.crafting.mindcraft.game_folder import PLAN, SERVER_LOG, WEB_LOG
from cpa.environments.crafting.mindcraft.reader import config_files, find_games, read_corpus
from cpa.environments.crafting.simulator import GAMES, SIMULATED, simulate
from cpa.files import places
from cpa.files.archive import archive_name, is_archive, unpack, unpack_nested
from cpa.files.workspace import digest, folder, home, user_path

MINDCRAFT = "mindcraft"
_OPTION = re.compile(r"(games|seed)=(\d{1,9})|(reveal)=(\d*\.?\d+)")


def mindcraft_root() -> Path:
    return home() / "corpora" / MINDCRAFT


def is_simulated(source: str) -> bool:
    return source.partition(":")[0] == SIMULATED


def simulator_options(source: str) -> dict[str, float]:
    """The options of a source such as simulated:games=20,reveal=0.5."""
    options: dict[str, float] = {}
    for option in filter(None, source.partition(":")[2].split(",")):
        if not (match := _OPTION.fullmatch(option.strip())):
            raise CpaError(f"{option!r} is not a simulator option. Write, say, simulated:games=40,seed=1,reveal=0.5.")
        options[match[1] or match[3]] = float(match[2] or match[4])
    return options


def load_corpus(source: str | os.PathLike[str] = SIMULATED) -> Corpus:
    """Opens "simulated", "mindcraft" (once downloaded), a folder or an archive. Unchanged files are read once."""
    corpus = _load(source)
    if not is_simulated(corpus.source):
        places.remember(corpus.digest, corpus.source)
    return corpus


def as_source(path: Path) -> str:
    """A path that the locale cannot decode goes by its URI, since it must be stored and shown as text."""
    return str(path) if readable(str(path)) == str(path) else path.as_uri()


def _load(source: str | os.PathLike[str]) -> Corpus:
    if not isinstance(source, str | os.PathLike):
        raise CpaError(f"{source!r:.80} is not a corpus. Give a path, {SIMULATED} or {MINDCRAFT}.")
    if isinstance(source, str) and is_simulated(source):
        options = simulator_options(source)
        return simulate(int(options.get("games", GAMES)), int(options.get("seed", 0)), options.get("reveal", 0.0))
    if source == MINDCRAFT:
        if not mindcraft_root().is_dir():
            raise CpaError("The real MindCraft corpus is not in this workspace. Fetch it with `cpa download`.")
        return _read(mindcraft_root(), MINDCRAFT, MINDCRAFT, _signature(mindcraft_root()))
    path = _path(source)
    if not str(source).strip() or not path.exists():
        raise CpaError(f"{source}: no such folder or archive. A corpus is one of those, {SIMULATED} or {MINDCRAFT}.")
    if path.is_dir():
        return _read(path, as_source(path), None, _signature(path))
    if not is_archive(path):
        raise FormatError(path, "is neither a folder nor a zip or tar archive. Choose the folder of the games.")
    version = digest([str(path), path.stat().st_size, path.stat().st_mtime_ns])
    unpacked = folder("cache", "archives", version) / archive_name(path)
    unpack(path, unpacked)
    if not find_games(unpacked):
        unpack_nested(unpacked)
    if not find_games(unpacked):
        raise FormatError(path, "holds no MindCraft games. Each game's folder needs an mcc_*.log and a plan_*.json.")
    return _read_archive(unpacked, as_source(path), version)


def corpus_files(corpus: Corpus) -> dict[str, Path]:
    """The files that it is read from, by their names in a copy that reads the same. A simulated corpus has none."""
    if is_simulated(corpus.source):
        return {}
    path = mindcraft_root() if corpus.source == MINDCRAFT else _path(corpus.source)
    if path.is_file():
        return {path.name: path}
    folders, root = find_games(path), corpus.name.replace(":", "-")
    files = {f"{root}/config/{name}": file for name, file in config_files(path, folders).items()}
    for game in folders:
        names = (name for pattern in (SERVER_LOG, WEB_LOG, PLAN, "*gif", "*npz") for name in game.matching(pattern))
        files |= {
            readable(f"{root}/data/{game.path.parent.name}/{game.name}/{name}"): game.path / name for name in names
        }
    return files


def _path(source: str | os.PathLike[str]) -> Path:
    return user_path(os.fsdecode(unquote_to_bytes(str(source)[7:])) if str(source).startswith("file:///") else source)


def with_reveal(corpus: Corpus, reveal: float) -> Corpus:
    """The same simulated games, played with the simulator's dial at `reveal`."""
    if not is_simulated(corpus.source):
        raise CpaError(
            f"Only the simulator has the reveal dial, and {corpus.name} is a folder. Use --corpus simulated."
        )
    return simulate(len(corpus.games), int(simulator_options(corpus.source).get("seed", 0)), reveal)


def _signature(path: Path) -> str:
    """Changes when a file of the corpus does."""
    folders = find_games(path)
    files = [game.path / name for game in folders for name in game.files]
    files += config_files(path, folders).values() if folders else []
    stats = ((file, file.stat()) for file in files if file.exists())
    return digest([[str(file), stat.st_size, stat.st_mtime_ns] for file, stat in stats])


@lru_cache(maxsize=4)
def _read(path: Path, source: str, name: str | None, signature: str) -> Corpus:
    """`signature` is there to be part of the cache's key."""
    return read_corpus(path, source, name)


@lru_cache(maxsize=4)
def _read_archive(unpacked: Path, source: str, version: str) -> Corpus:
    """Its messages name the archive, and not the cache that it was unpacked into."""

    def named(message: object) -> str:
        return str(message).replace(readable(str(unpacked)), source)

    try:
        corpus = read_corpus(unpacked, source)
    except CpaError as error:
        raise CpaError(named(error)) from None
    return replace(corpus, skipped=tuple(map(named, corpus.skipped)), warnings=tuple(map(named, corpus.warnings)))
