"""Unpacks zip and tar archives. Only plain files come out, and only inside the target folder."""

import lzma
import re
import shutil
import tarfile
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from cpa.core.errors import FormatError
from cpa.core.hashing import digest
from cpa.files import limits
from cpa.files.workspace import Stamp, file_stamp, folder

NESTING = 3  # Archives within archives.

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


def _opened(path: Path) -> zipfile.ZipFile | tarfile.TarFile:
    return (
        zipfile.ZipFile(path) if path.suffix.lower() == ".zip" or not tarfile.is_tarfile(path) else tarfile.open(path)
    )


def _zipped_files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    for member in archive.infolist():
        member.filename = member.filename.replace("\\", "/")  # As some Windows programs write it.
    return [member for member in archive.infolist() if not member.is_dir()]


def _require_room(path: Path, files: int, size: int, free: int) -> None:
    if files > limits.ARCHIVE_FILES or size > limits.ARCHIVE_BYTES:
        bounds = f"{limits.ARCHIVE_BYTES >> 30} GB or {limits.ARCHIVE_FILES} files"
        raise FormatError(path, f"unpacks to more than {bounds}. Unpack the games yourself and open the folder.")
    if size > free:
        raise FormatError(path, "unpacks to more than the disk has room for. Free some space.")


def _extract(path: Path, target: Path) -> None:
    free = shutil.disk_usage(target).free
    with _opened(path) as archive:
        if isinstance(archive, zipfile.ZipFile):
            members = _zipped_files(archive)
            _require_room(path, len(members), sum(member.file_size for member in members), free)
            archive.extractall(target, members)
            return
        size = 0
        for count, member in enumerate(filter(tarfile.TarInfo.isfile, archive), 1):
            size += member.size
            _require_room(path, count, size, free)
            archive.extract(member, target, set_attrs=False, filter="data")
        archive.fileobj.read(2**20)  # The compression's checksum lies past the last member, after some padding.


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
    with _naming_faults(path), _opened(path) as archive:
        if isinstance(archive, zipfile.ZipFile):
            return tuple(member.filename for member in _zipped_files(archive))
        return tuple(member.name for member in archive if member.isfile())


def unpack(path: Path, target: Path) -> None:
    """Makes `target`, whole or not at all. An existing one is taken as done."""
    if target.exists():
        return
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}")
    scratch.mkdir(parents=True)
    try:
        with _naming_faults(path):
            _extract(path, scratch)
            scratch.rename(target)
    except FormatError:
        if not target.exists():  # Otherwise another process got there first.
            raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def cached_copy(archive: Path) -> Path:
    """The archive's content, in the workspace's cache."""
    version = digest([str(archive), file_stamp(archive)])
    copy = folder("cache", "archives", version) / archive_name(archive)
    unpack(archive, copy)
    return copy


def unpacked_folder(archive: Path) -> Path:
    """Named so that no other archive, and no folder beside it, can have taken it."""
    return archive.with_name(f"{archive.name}.d")


def content_beside(archive: Path) -> Path:
    """Where its members lie once it is unpacked beside itself."""
    return unpacked_folder(archive) / archive_name(archive)


def _archives_in(place: Path) -> list[Path]:
    return [file for file in sorted(place.rglob("[!.]*")) if file.is_file() and has_archive_name(file)]


def unpack_nested(place: Path, depth: int = NESTING) -> list[FormatError]:
    """Unpacks each archive in `place` beside itself, and gives the faults of those that cannot be."""
    faults = []
    for archive in _archives_in(place) if depth else ():
        target = content_beside(archive)
        try:
            unpack(archive, target)
            faults += unpack_nested(target, depth - 1)
        except FormatError as error:
            faults.append(error)
    return faults
