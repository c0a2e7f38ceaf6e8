"""Reads and writes the games' GIF recordings."""

import hashlib
import os
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from cpa.corpus import limits
from cpa.errors import FormatError
from cpa.game.events import Pixels, Video

_SLOWEST_STEP = 6
_DAMAGE = (OSError, EOFError, SyntaxError, ValueError, LookupError, struct.error, zipfile.BadZipFile, zlib.error)
_SAMPLE_BYTES = 65_536


def resized(image: Image.Image, side: int) -> Pixels:
    return np.asarray(image.convert("RGB").resize((side, side), Image.Resampling.BILINEAR))


def distinct_frames(frames: Iterable[Pixels]) -> tuple[Pixels, NDArray[np.int64]]:
    """Each different frame once, and which one each second shows."""
    seen: dict[bytes, int] = {}
    kept: list[Pixels] = []
    shown = []
    for frame in frames:
        index = seen.setdefault(hashlib.blake2b(frame.tobytes(), digest_size=16).digest(), len(kept))
        if index == len(kept):
            kept.append(frame)
        shown.append(index)
    return np.stack(kept), np.array(shown, dtype=np.int64)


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
        except (*_DAMAGE, Image.DecompressionBombError) as error:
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
        if self._is_gif:
            with self._reading(), self.path.open("rb") as file:
                if file.read(4) != b"GIF8":
                    raise ValueError("it is not a GIF")
                file.seek(max(file.seek(0, os.SEEK_END) - 64, 0))
                if not file.read().rstrip(b"\0\r\n").endswith(b";"):
                    raise ValueError("it is cut off")

    @property
    def _is_gif(self) -> bool:
        return self.path.suffix.lower() == ".gif"

    def _stored_frames(self) -> Pixels:
        with np.load(self.path, allow_pickle=False) as archive:
            data = archive["data"]
        if data.dtype != np.uint8 or data.ndim != 4 or data.shape[-1] != 3:
            raise ValueError("its 'data' is not an array of BGR frames")
        return data[..., ::-1]

    @cached_property
    def raw_frames(self) -> int:
        self.check()
        with self._reading():
            if self._is_gif:
                with GifImagePlugin.GifImageFile(self.path) as gif:
                    count, side = gif.n_frames, max(gif.size)
            else:
                count, side = self._stored_frames().shape[:2]
        if count > limits.RAW_FRAMES or side > limits.FRAME_SIDE:
            bounds = f"{limits.RAW_FRAMES} frames and {limits.FRAME_SIDE} pixels a side"
            raise FormatError(self.path, f"is over the limits of {bounds}. Shrink it, or delete it.")
        return count

    @property
    def step(self) -> int:
        """Raw frames a second. A GIF's own timing is unreliable, so it is inferred from the game's length."""
        rate = self.raw_frames // self.duration
        return next((step for below, step in ((10, _SLOWEST_STEP), (20, 12), (45, 30)) if rate < below), 60)

    def _images(self) -> Iterator[Image.Image]:
        if not self._is_gif:
            yield from map(Image.fromarray, self._stored_frames()[:: self.step])
            return
        with GifImagePlugin.GifImageFile(self.path) as gif:
            for index in range(0, self.raw_frames, self.step):
                gif.seek(index)
                yield self._cropped(gif) if self.outside else gif

    def _cropped(self, image: Image.Image) -> Image.Image:
        width, height = image.size
        top = 95 if self.path.parent.parent.name == "main_logs" else height - 285
        fits = width > 499 and 0 <= top <= height - 285
        return image.crop((250, top, width - 249, top + 285)) if fits else image

    def frames(self, side: int) -> tuple[Pixels, NDArray[np.int64]]:
        black = repeat(np.zeros((side, side, 3), np.uint8))
        with self._reading():
            recorded = (resized(image, side) for image in self._images())
            return distinct_frames(islice(chain(recorded, black), self.duration))


def write_gif(video: Video, path: Path, side: int) -> None:
    """Writes six raw frames a second. Pillow's own writer would merge the equal ones and lose the timing."""
    frames, shown = video.frames(side)
    images = [Image.fromarray(frame).quantize(dither=Image.Dither.NONE) for frame in frames]

    def block(image: Image.Image) -> bytes:
        return b"".join(GifImagePlugin.getdata(image, duration=170, disposal=1, include_color_table=True))

    wholes = [block(image) for image in images]
    # Redrawing one pixel is the cheapest way to say "the same again".
    corners = (Image.fromarray(frame[:1, :1]).quantize(2) for frame in frames)
    repeats = [block(corner) for corner in corners]
    with path.open("wb") as file:
        file.write(b"GIF89a" + struct.pack("<HHBBB", side, side, 0, 0, 0))
        for second, index in enumerate(shown):
            changed = second == 0 or index != shown[second - 1]
            file.write((wholes if changed else repeats)[index] + repeats[index] * (_SLOWEST_STEP - 1))
        file.write(b";")
