"""Uploads. Those of games are kept in the workspace, since runs and workers open a corpus by its place."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.environments.sources import load_corpus
from cpa.files.legacy import NEEDS_NO_CONVERSION
from cpa.files.sheets import CSV_SUFFIXES
from cpa.files.workspace import folder, home, new_folder
from cpa.ui.text import without_folders

_UPLOADS = ("corpora", "uploads")


@contextmanager
def as_file(upload: UploadedFile) -> Iterator[Path]:
    """For as long as it is read. A fault names it as the user does."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, Path(upload.name).name)
        path.write_bytes(upload.getvalue())
        try:
            yield path
        except CpaError as error:
            raise CpaError(without_folders(str(error), str(path))) from None


def _corpus_in(place: Path) -> Path:
    """The one workbook, archive or folder in it, or else itself."""
    files = list(place.glob("[!.]*"))
    return files[0] if len(files) == 1 and files[0].suffix.lower() not in CSV_SUFFIXES else place


def kept_uploads() -> list[Path]:
    return [_corpus_in(place) for place in sorted(home().resolve().joinpath(*_UPLOADS).glob("upload-*"))]


def _free_name(name: str) -> str:
    """A corpus goes by its file's name, so a second lab.xlsx becomes lab (2).xlsx."""
    taken = {place.name for place in kept_uploads()}
    stem, dot, suffixes = name.partition(".")
    numbered = (f"{stem} ({number}){dot}{suffixes}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in numbered if candidate not in taken)


def _write(files: Mapping[str, bytes], place: Path) -> None:
    """One workbook or archive under its own name, or else all files in a folder."""
    (name, data), *others = files.items()
    if not others and Path(name).suffix.lower() not in CSV_SUFFIXES:
        (place / _free_name(Path(name).name)).write_bytes(data)
        return
    tables = place / _free_name("uploaded tables")
    tables.mkdir()
    for name, data in files.items():
        (tables / Path(name).name).write_bytes(data)


def open_uploaded(files: Mapping[str, bytes]) -> Corpus:
    """`files` has each one's content by its name. The same upload gets the same place."""
    content = digest(sorted([name, hashlib.sha256(data).hexdigest()] for name, data in files.items()))
    place = folder(*_UPLOADS).resolve() / f"upload-{content[:8]}"
    is_new = not place.exists()
    if is_new:
        with new_folder(place) as scratch:
            (scratch / NEEDS_NO_CONVERSION).touch()
            _write(files, scratch)
    source = _corpus_in(place)
    try:
        return load_corpus(source)
    except CpaError as error:
        if is_new:
            shutil.rmtree(place)
        raise CpaError(without_folders(str(error), str(source))) from None
