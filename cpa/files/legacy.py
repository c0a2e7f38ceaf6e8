"""Earlier releases read a line that was not UTF-8 as Windows-1252. Their uploads and bundles are converted, once."""

import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from cpa.core.errors import FormatError
from cpa.files.archive import NESTING, has_archive_name, unpack
from cpa.files.text import decoded
from cpa.files.workspace import home, replacing

NEEDS_NO_CONVERSION = ".unicode"  # A file in the folder of an upload or of a bundle's games.
_OUR_COPY = re.compile(r"uploads/upload-[0-9a-f]{8}|[0-9a-f]{16}")  # Within the workspace's corpora.
_TEXT_ENDINGS = ("csv", "tsv", "log", "json", "jsonl")


def _line_as_utf8(line: bytes) -> bytes:
    try:
        return line.decode().encode()
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="replace").encode()


def _convert_text(file: Path) -> bool:
    data = file.read_bytes()
    try:
        decoded(data)
    except UnicodeDecodeError as error:
        if error.encoding != "utf-8":  # Damaged UTF-16 was never read.
            return False
        with replacing(file) as scratch:
            scratch.write_bytes(b"".join(map(_line_as_utf8, re.split(rb"(\A\xef\xbb\xbf|\r|\n)", data))))
        return True
    return False


def _convert_archive(file: Path, depth: int) -> bool:
    """It keeps its name, by which runs know it. An archive is opened by its content, so a tar file may become a zip."""
    with tempfile.TemporaryDirectory(prefix=".", dir=home()) as name, suppress(FormatError):
        content = Path(name, "content")
        unpack(file, content)
        if _convert_folder(content, depth - 1):
            with replacing(file) as scratch:
                shutil.move(shutil.make_archive(str(content), "zip", content), scratch)
            return True
    return False


def _convert_folder(folder: Path, depth: int) -> bool:
    """Whether any file changed."""
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    changes = [_convert_text(file) for file in files if file.name.lower().endswith(_TEXT_ENDINGS)]
    changes += [_convert_archive(file, depth) for file in files if depth and has_archive_name(file)]
    return any(changes)


def convert_to_unicode(corpus: Path) -> None:
    """Only the workspace's own copies. A user's files are never changed."""
    corpora = home().resolve() / "corpora"
    if corpus.is_relative_to(corpora) and (copy := _OUR_COPY.match(corpus.relative_to(corpora).as_posix())):
        folder = corpora / copy[0]
        if folder.is_dir() and not (folder / NEEDS_NO_CONVERSION).exists():
            with suppress(OSError):  # A read-only workspace still opens what is Unicode.
                _convert_folder(folder, NESTING + 1)
                (folder / NEEDS_NO_CONVERSION).touch()
