"""Unpacks zip and tar archives. Only plain files come out, and only inside the target folder."""

import lzma
import re
import shutil
import tarfile
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from cpa.core.errors import FormatError
from cpa.core.hashing import digest
from cpa.files import limits
from cpa.files.workspace import Stamp, file_stamp, folder

NESTING = 3  # Archives within archives.
# Stands in for a damaged member, so that only what needs that file fails, and is not read as if it had none.
DAMAGED_MEMBER = b"This file was damaged in its archive.\n"

_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
# RuntimeError is zipfile's word for a password or an unknown compression.
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, RuntimeError)


class DamagedArchive(FormatError):
    pass


def has_archive_name(path: Path) -> bool:
    return bool(_SUFFIX.search(path.name))


def is_archive(path: Path) -> bool:
    return has_archive_name(path) or zipfile.is_zipfile(path)


def archive_name(path: Path) -> str:
    return _SUFFIX.sub("", path.name)


def _members(path: Path) -> Iterator[tuple[str, int, Callable[[], IO[bytes] | None]]]:
    if path.suffix.lower() == ".zip" or not tarfile.is_tarfile(path):
        with zipfile.ZipFile(path) as zipped:
            _check_size(path, len(zipped.infolist()), sum(info.file_size for info in zipped.infolist()))
            for info in zipped.infolist():
                if not info.filename.endswith(("/", "\\")):
                    yield info.filename, info.file_size, partial(zipped.open, info)
    else:
        with tarfile.open(path) as tarred:
            for member in tarred:
                if member.isfile():
                    yield member.name, member.size, partial(tarred.extractfile, member)
            if tarred.fileobj:  # The compression's checksum lies past the last member, after some padding.
                tarred.fileobj.read(2**20)


def _check_size(path: Path, files: int, size: int) -> None:
    if files > limits.ARCHIVE_FILES or size > limits.ARCHIVE_BYTES:
        bounds = f"{limits.ARCHIVE_BYTES >> 30} GB or {limits.ARCHIVE_FILES} files"
        raise FormatError(path, f"unpacks to more than {bounds}. Unpack the games yourself and open the folder.")


@contextmanager
def _naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, *_DAMAGE) as error:
        if not getattr(error, "errno", None):  # gzip and bz2 report damage as an OSError without a number.
            raise DamagedArchive(path, f"is not a readable zip or tar archive ({error}). Fetch it again.") from None
        raise FormatError(path, f"could not be unpacked ({error}). Check it and the free disk space.") from None


def member_names(path: Path) -> tuple[str, ...]:
    return _member_names(path, file_stamp(path))


@lru_cache(maxsize=1024)
def _member_names(path: Path, stamp: Stamp | None) -> tuple[str, ...]:
    with _naming_faults(path):
        return tuple(name.replace("\\", "/") for name, _, _ in _members(path))


def _extract(opener: Callable[[], IO[bytes] | None], file: Path, *, marks_damage: bool) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        if member := opener():
            with member, file.open("wb") as out:
                shutil.copyfileobj(member, out)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError):
        if not marks_damage:
            raise
        file.write_bytes(DAMAGED_MEMBER)


def unpack(path: Path, target: Path, *, marks_damage: bool = False) -> None:
    """Makes `target`, whole or not at all. An existing one is taken as done.

    A zip checks each member apart, so with `marks_damage` the others come out too.
    """
    if target.exists():
        return
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}")
    scratch.mkdir(parents=True)
    try:
        with _naming_faults(path):
            marks_damage = marks_damage and not tarfile.is_tarfile(path)
            total = 0
            for count, (name, size, opener) in enumerate(_members(path), 1):
                total += size
                _check_size(path, count, total)
                file = (scratch / name.replace("\\", "/")).resolve()
                if not file.is_relative_to(scratch.resolve()):
                    raise FormatError(path, f"holds {name!r}, which lies outside its folder. Repack it without that.")
                if file.suffix.lower() != ".pkl":
                    _extract(opener, file, marks_damage=marks_damage)
            scratch.rename(target)
    except FormatError:
        if not target.exists():  # Otherwise another process got there first.
            raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def cached_copy(archive: Path) -> Path:
    """The archive's content, in the workspace's cache."""
    version = digest([str(archive), *(file_stamp(archive) or ())])
    copy = folder("cache", "archives", version) / archive_name(archive)
    unpack(archive, copy, marks_damage=True)
    return copy


def unpacked_folder(archive: Path) -> Path:
    """Named so that no other archive, and no folder beside it, can have taken it."""
    return archive.with_name(f"{archive.name}.d")


def content_beside(archive: Path) -> Path:
    """Where its members lie once it is unpacked beside itself."""
    return unpacked_folder(archive) / archive_name(archive)


def _archives_in(place: Path) -> list[Path]:
    return [file for file in sorted(place.rglob("[!.]*")) if file.is_file() and has_archive_name(file)]


def unpack_beside(archive: Path, depth: int = NESTING) -> None:
    """With the archives that it holds. Any damage is an error."""
    target = content_beside(archive)
    unpack(archive, target)
    for inner in _archives_in(target) if depth > 1 else ():
        unpack_beside(inner, depth - 1)


def unpack_nested(place: Path, depth: int = NESTING) -> list[FormatError]:
    """Unpacks each archive in `place` beside itself, and gives the faults of those that cannot be."""
    faults = []
    for archive in _archives_in(place) if depth else ():
        target = content_beside(archive)
        try:
            unpack(archive, target, marks_damage=True)
            faults += unpack_nested(target, depth - 1)
        except FormatError as error:
            faults.append(error)
    return faults
