"""Unpacks zip and tar archives. Only plain files come out, and only inside the target folder."""

import lzma
import re
import shutil
import tarfile
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from cpa.core.errors import FormatError
from cpa.files import limits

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


def unpack(path: Path, target: Path) -> None:
    """Makes `target`, whole or not at all. An existing one is taken as done."""
    if target.exists():
        return
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}")
    scratch.mkdir(parents=True)
    try:
        total = 0
        for count, (name, size, opener) in enumerate(_members(path), 1):
            total += size
            _check_size(path, count, total)
            file = (scratch / name.replace("\\", "/")).resolve()
            if not file.is_relative_to(scratch.resolve()):
                raise FormatError(path, f"holds {name!r}, which lies outside its folder. Repack it without that.")
            if file.suffix.lower() == ".pkl":
                continue
            if member := opener():
                file.parent.mkdir(parents=True, exist_ok=True)
                with member, file.open("wb") as out:
                    shutil.copyfileobj(member, out)
        scratch.rename(target)
    except (OSError, *_DAMAGE) as error:
        if not getattr(error, "errno", None):  # gzip and bz2 report damage as an OSError without a number.
            raise DamagedArchive(path, f"is not a readable zip or tar archive ({error}). Fetch it again.") from None
        if not target.exists():  # Otherwise another process got there first.
            raise FormatError(path, f"could not be unpacked ({error}). Check it and the free disk space.") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def unpacked_folder(archive: Path) -> Path:
    """Named so that no other archive, and no folder beside it, can have taken it."""
    return archive.with_name(f"{archive.name}.d")


def unpack_beside(archive: Path, depth: int = 3) -> None:
    target = unpacked_folder(archive) / archive_name(archive)
    unpack(archive, target)
    unpack_nested(target, depth - 1)


def unpack_nested(folder: Path, depth: int = 3) -> None:
    """Archives may hold archives."""
    for archive in list(folder.rglob("[!.]*")) if depth else ():
        if archive.is_file() and has_archive_name(archive):
            unpack_beside(archive, depth)
