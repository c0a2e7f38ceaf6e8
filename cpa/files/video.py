"""A game's recording. `pixels` is imported on first use, so that opening a corpus does not load NumPy and Pillow."""

import hashlib
import os
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

from cpa.core.errors import FormatError
from cpa.files import limits

if TYPE_CHECKING:
    from cpa.core.events import Frames

_DAMAGE = (OSError, EOFError, SyntaxError, ValueError, TypeError, LookupError, struct.error, BadZipFile, zlib.error)
_SAMPLE_BYTES = 65_536


@dataclass(frozen=True)
class VideoFile:
    """A GIF, or the .npz of frames that stands in for a missing one. Nothing is decoded until asked for."""

    path: Path
    duration: int
    outside: bool = False  # The third-person view, which is cropped.

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise FormatError(
                self.path, f"is a corrupt video ({error}). Restore it, or delete it to go on without video."
            ) from None

    @cached_property
    def fingerprint(self) -> str:
        # Real recordings add up to gigabytes, so only their size and both ends are hashed.
        try:
            with self.path.open("rb") as file:
                head, size = file.read(_SAMPLE_BYTES), file.seek(0, os.SEEK_END)
                file.seek(max(size - _SAMPLE_BYTES, 0))
                return hashlib.sha256(head + file.read() + f"{size}/{self.duration}".encode()).hexdigest()[:16]
        except OSError:
            return "unreadable"  # `check` reports it.

    def check(self) -> None:
        """Raises for the damage that shows without decoding: a wrong start or a missing end."""
        if self.path.suffix.lower() == ".gif":
            with self._reading(), self.path.open("rb") as file:
                if file.read(4) != b"GIF8":
                    raise ValueError("it is not a GIF")
                file.seek(max(file.seek(0, os.SEEK_END) - 64, 0))
                if not file.read().rstrip(b"\0\r\n").endswith(b";"):
                    raise ValueError("it is cut off")

    @cached_property
    def raw_frames(self) -> int:
        from cpa.files.pixels import extent

        self.check()
        with self._reading():
            count, side = extent(self.path)
        if count > limits.RAW_FRAMES or side > limits.FRAME_SIDE:
            bounds = f"{limits.RAW_FRAMES} frames and {limits.FRAME_SIDE} pixels a side"
            raise FormatError(self.path, f"is over the limits of {bounds}. Shrink it, or delete it.")
        return count

    @property
    def step(self) -> int:
        """Raw frames a second. A GIF's own timing is unreliable, so it is inferred from the game's length."""
        rate = self.raw_frames // self.duration
        return next((step for below, step in ((10, 6), (20, 12), (45, 30)) if rate < below), 60)

    def frames(self, side: int) -> "Frames":
        return self.frames_at([side])[0]

    def frames_at(self, sides: Sequence[int]) -> list["Frames"]:
        """Decodes it once for all of these sizes."""
        from cpa.files.pixels import decode

        picked = range(0, self.raw_frames, self.step)
        with self._reading():
            return decode(self.path, picked, self.duration, sides, crop=self.outside)
