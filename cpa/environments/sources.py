"""Turns what a user passes as --corpus into a corpus."""

import os
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote_to_bytes

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, FormatError, readable, suggest
from cpa.core.fingerprints import copies_among
from cpa.core.game import Game
from cpa.core.hashing import digest
from cpa.core.reader import LICENCE_FILE, Reader
from cpa.core.splits import balanced_split
from cpa.environments.registry import VARIABLE, downloads, readers
from cpa.environments.simulated import SIMULATED, is_simulated, simulated_corpus
from cpa.environments.soundness import require_sound_games
from cpa.files import places
from cpa.files.archive import cached_copy, has_archive_name, is_archive, unpack_nested
from cpa.files.downloads import corpus_root
from cpa.files.legacy import convert_to_unicode
from cpa.files.sheets import WORKBOOK_SUFFIXES
from cpa.files.workspace import file_stamp, user_path
from cpa.plugins.blame import blaming
from cpa.plugins.source import is_packaged


def load_corpus(source: str | os.PathLike[str] = SIMULATED) -> Corpus:
    """Opens "simulated", a downloaded corpus by its name, or a file, folder or archive of games.

    SOURCE:NAME opens a named subset. Unchanged files are read once.
    """
    if not isinstance(source, str | os.PathLike):
        raise CpaError(f"{source!r:.80} is not a corpus. Give a path, {_named_corpora()}.")
    if isinstance(source, str) and is_simulated(source):
        return simulated_corpus(source)
    whole, subset = split_subset(source) if isinstance(source, str) else (source, "")
    corpus = _subset(_load(whole), subset) if subset else _load(whole)
    places.remember(corpus.digest, corpus.source)
    return corpus


def split_subset(source: str) -> tuple[str, str]:
    """The source of the whole corpus, and the subset's name, if it names one."""
    whole, _, subset = source.rpartition(":")
    is_subset = whole and subset.isalpha() and not _path(source).exists()
    if is_subset and (whole in downloads() or _path(whole).exists()):
        return whole, subset
    return source, ""


def is_present(source: str) -> bool:
    """Whether there is anything to open."""
    return is_simulated(source) or _place(split_subset(source)[0]).exists()


def _origin(corpus: Corpus) -> tuple[Reader, Path]:
    """Its reader, and where that found it."""
    path = _place(split_subset(corpus.source)[0])
    path = cached_copy(path) if _is_packed(path) else path
    return _reader_of(path)[0], path


def licence_of(corpus: Corpus) -> Path | None:
    """The licence that lies beside its games. It may ask that its text go with any copy."""
    if is_simulated(corpus.source):
        return None
    reader, path = _origin(corpus)
    named = _place(split_subset(corpus.source)[0])
    folders = (path, reader.files(path)[0].parent, named if named.is_dir() else named.parent)
    return next((folder / LICENCE_FILE for folder in folders if (folder / LICENCE_FILE).is_file()), None)


def copy_corpus(corpus: Corpus, parent: Path) -> str:
    """Writes what was read of it into a folder under `parent`, and returns the source that opens the copy."""
    reader, path = _origin(corpus)
    subset = split_subset(corpus.source)[1]
    folder = parent / corpus.name.removesuffix(f":{subset}").replace(":", "-")
    place = reader.copy(corpus, path, folder)
    if licence := licence_of(corpus):
        shutil.copy(licence, folder)
    copy = reader.read(place, str(place), None)
    copy = _subset(copy, subset) if subset else copy
    if (copy.digest, copy.answers_digest) != (corpus.digest, corpus.answers_digest):
        raise CpaError(f"A copy of {corpus.name} does not read as it does. Pack without the games, and send its files.")
    return f"{place}:{subset}" if subset else str(place)


def as_source(path: Path) -> str:
    """A path that the locale cannot decode goes by its URI, since it must be stored and shown as text."""
    return str(path) if readable(str(path)) == str(path) else path.as_uri()


def _path(source: str | os.PathLike[str]) -> Path:
    return user_path(os.fsdecode(unquote_to_bytes(str(source)[7:])) if str(source).startswith("file:///") else source)


def _place(source: str | os.PathLike[str]) -> Path:
    return corpus_root(str(source)) if source in downloads() else _path(source)


def _is_packed(path: Path) -> bool:
    """A workbook is a zip file too."""
    return path.is_file() and path.suffix.lower() not in WORKBOOK_SUFFIXES and is_archive(path)


def _named_corpora() -> str:
    *others, last = SIMULATED, *downloads()
    return f"{', '.join(others)} or {last}"


def _load(source: str | os.PathLike[str]) -> Corpus:
    path = _place(source)
    if source in downloads():
        download = downloads()[str(source)]
        if not path.is_dir():
            raise CpaError(
                f"The real {download.title} corpus is not in this workspace. "
                f"Fetch it with `cpa download {download.name}`."
            )
        return _read(*_reader_of(path), path, download.name, download.name)
    if not str(source).strip() or not path.exists():
        raise CpaError(
            f"{source}: no such folder or archive. A corpus is one of those, a file of games, {_named_corpora()}."
        )
    convert_to_unicode(path)
    if _is_packed(path):
        return _load_archive(path)
    return _read(*_reader_of(path), path, as_source(path), None)


def _claim(path: Path) -> tuple[Reader, str] | None:
    """The reader that takes this path, and a signature that changes when one of its files does."""
    for reader in readers():
        if files := reader.files(path):
            return reader, digest([[str(file), file_stamp(file)] for file in files])
    return None


def _no_games(path: Path) -> FormatError:
    kinds = ", ".join(f"no {reader.title} games" for reader in readers())
    expected = " ".join(reader.expects for reader in readers())
    return FormatError(path, f"holds {kinds}. {expected} Check the path, or write an example with `cpa simulate OUT`.")


def _reader_of(path: Path) -> tuple[Reader, str]:
    if claim := _claim(path):
        return claim
    if path.is_file():
        expected = " ".join(reader.expects for reader in readers())
        remedy = f"{expected} For another kind of game, name its reader in {VARIABLE}."
        raise FormatError(path, f"is neither a folder, a zip or tar archive, nor a file of games. {remedy}")
    if archives := sorted(file.name for file in path.iterdir() if has_archive_name(file)):
        raise FormatError(path, f"holds no games, but the archive {archives[0]}. Open that, or unpack it here.")
    raise _no_games(path)


@lru_cache(maxsize=4)
def _read(reader: Reader, signature: str, path: Path, source: str, name: str | None) -> Corpus:
    """`signature` is there to be part of the cache's key."""
    return _with_warnings_of_copies(_checked(reader, path, source, name))


def _checked(reader: Reader, path: Path, source: str, name: str | None) -> Corpus:
    if is_packaged(type(reader)):
        return reader.read(path, source, name)
    with blaming(type(reader).__name__, "environment"):
        corpus = reader.read(path, source, name)
        require_sound_games(corpus, path)
    return corpus


def _with_warnings_of_copies(corpus: Corpus) -> Corpus:
    warnings = [
        f"{copy} is the same game as {original}. A model that learns from one is not scored on the other. "
        "Remove one of them."
        for copy, original in copies_among(corpus.fingerprints.values()).items()
    ]
    return replace(corpus, warnings=(*corpus.warnings, *warnings)) if warnings else corpus


def _load_archive(path: Path) -> Corpus:
    unpacked = cached_copy(path)
    faults = [] if _claim(unpacked) else unpack_nested(unpacked)
    claim = _claim(unpacked)
    if not claim and faults:
        raise CpaError(str(faults[0]).replace(readable(str(unpacked)), as_source(path)))
    if not claim:
        raise _no_games(path)
    return _read_archive(claim[0], unpacked, as_source(path))


@lru_cache(maxsize=4)
def _read_archive(reader: Reader, unpacked: Path, source: str) -> Corpus:
    """Its messages name the archive, and not the cache that it was unpacked into."""

    def named(message: object) -> str:
        return str(message).replace(readable(str(unpacked)), source)

    try:
        corpus = _with_warnings_of_copies(_checked(reader, unpacked, source, None))
    except CpaError as error:
        raise CpaError(named(error)) from None
    return replace(corpus, skipped=tuple(map(named, corpus.skipped)), warnings=tuple(map(named, corpus.warnings)))


def _subsets(corpus: Corpus) -> dict[str, Callable[[Game], bool]]:
    own_readers = [reader for reader in readers() if reader.environment.name == corpus.environment.name]
    return {name: belongs for reader in own_readers for name, belongs in reader.subsets.items()}


def subsets_of(corpus: Corpus) -> list[str]:
    """The sources of its named subsets, as far as they hold some of its games and not all."""
    sizes = {name: sum(map(belongs, corpus.games)) for name, belongs in _subsets(corpus).items()}
    return [f"{corpus.source}:{name}" for name, size in sizes.items() if 0 < size < len(corpus.games)]


@lru_cache(maxsize=4)
def _subset(corpus: Corpus, name: str) -> Corpus:
    """It is split afresh, so that it is the same corpus as a file with those games alone."""
    subsets = _subsets(corpus)
    if name not in subsets:
        raise CpaError(f"{corpus.name} has no subset {name!r}. {suggest(name, subsets) or 'Leave it out.'}")
    games = tuple(filter(subsets[name], corpus.games))
    if not games:
        raise CpaError(f"{corpus.name} has no games of the subset {name!r}. Leave it out, or open the whole corpus.")
    label = f"{corpus.name.removesuffix(f':{name}')}:{name}"
    return replace(corpus, name=label, source=f"{corpus.source}:{name}", games=games, splits=balanced_split(games))
