"""Notes the files that Python opens, and the folders that a user's code lists."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from cpa.files.workspace import Stamp, file_stamp
from cpa.plugins.source import is_library

_WRITES = os.O_WRONLY | os.O_TRUNC | os.O_EXCL
_LISTING_MODULES = ("os", "glob", "pathlib")  # They list a folder for whoever called them.


@dataclass
class Watch:
    began: int = field(default_factory=time.time_ns)
    read: dict[str, Stamp | None] = field(default_factory=dict)  # By the path as it was given. None if it was absent.
    listed: set[str] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)
    writable: set[Path] = field(default_factory=set)  # Opened for both, as `np.memmap` does by default.

    def note_opening(self, path: str, flags: int) -> None:
        if flags & _WRITES:
            self.written.add(Path(path).absolute())
            return
        if flags & os.O_RDWR:
            self.writable.add(Path(path).absolute())
        if path not in self.read:
            self.read[path] = file_stamp(Path(path))

    def is_new(self, stamp: Stamp | None) -> bool:
        """Whether a file with this stamp was written since the watch began."""
        return stamp is not None and self.began <= stamp[1] <= time.time_ns()

    def was_written(self, given: str) -> bool:
        """By the model, also where Python does not see it, as with `torch.save`."""
        path = Path(given).absolute()
        when_read = self.read.get(given)
        if path in self.written or self.is_new(when_read):
            return True
        # A file that was there, and was opened for reading alone, has been edited by someone else.
        return self.is_new(file_stamp(path)) and (when_read is None or path in self.writable)


_watches: list[Watch] = []


def _is_asked_by_user(frame: FrameType | None) -> bool:
    """Python and its libraries list folders too, for instance to find a module."""
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LISTING_MODULES:
        frame = frame.f_back
    if frame is None:
        return False
    file = frame.f_code.co_filename
    return not file.startswith("<frozen") and not is_library(file)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watches or event not in ("open", "os.listdir", "os.scandir"):
        return
    path = os.curdir if arguments[0] is None else arguments[0]
    if not isinstance(path, str | bytes | os.PathLike):  # A file descriptor.
        return
    if event == "open":
        _watches[-1].note_opening(os.fsdecode(path), arguments[2])
    elif _is_asked_by_user(sys._getframe().f_back):
        _watches[-1].listed.add(os.fsdecode(path))


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)  # It cannot be removed, so it is added once.


@contextmanager
def watching() -> Iterator[Watch]:
    _listen()
    _watches.append(Watch())
    try:
        yield _watches[-1]
    finally:
        _watches.pop()
