"""Decodes and writes recordings: GIFs, and the .npz files of frames that stand in for missing ones."""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import GifImagePlugin, Image

if TYPE_CHECKING:
    from cpa.core.events import Frames, Pixels, Video

_WRITTEN_RATE = 6  # Raw frames a second, the slowest that real recordings have.


def resized(image: Image.Image, side: int) -> Pixels:
    return np.asarray(
        (image if image.mode == "RGB" else image.convert("RGB")).resize((side, side), Image.Resampling.BILINEAR)
    )


def _distinct(frames: Iterable[Pixels]) -> Frames:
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


def _stored(path: Path) -> Pixels:
    with np.load(path, allow_pickle=False) as archive:
        data = archive["data"]
    if data.dtype != np.uint8 or data.ndim != 4 or data.shape[-1] != 3:
        raise ValueError("its 'data' is not an array of BGR frames")
    return data[..., ::-1]


@contextmanager
def _gif(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=["GIF"]) as gif:
            yield gif
    except Image.DecompressionBombError:
        raise ValueError("its frames are far too large") from None


def extent(path: Path) -> tuple[int, int]:
    """The number of raw frames, and their longer side."""
    if path.suffix.lower() != ".gif":
        count, *sides, _ = _stored(path).shape
        return count, max(sides)
    with _gif(path) as gif:
        return getattr(gif, "n_frames", 1), max(gif.size)


def _cropped(image: Image.Image, path: Path) -> Image.Image:
    width, height = image.size
    top = 95 if path.parent.parent.name == "main_logs" else height - 285
    fits = width > 499 and 0 <= top <= height - 285
    return image.crop((250, top, width - 249, top + 285)) if fits else image


def _images(path: Path, picked: range, crop: bool) -> Iterator[Image.Image]:
    if path.suffix.lower() != ".gif":
        yield from map(Image.fromarray, _stored(path)[:: picked.step])
        return
    with _gif(path) as gif:
        for number in picked:
            gif.seek(number)
            yield _cropped(gif, path) if crop else gif


def decode(path: Path, picked: range, seconds: int, sides: Sequence[int], *, crop: bool) -> list[Frames]:
    """At each side, the `picked` raw frames, one a second. Seconds after the recording's end are black."""
    recorded = [[resized(image, side) for side in sides] for image in islice(_images(path, picked, crop), seconds)]
    black = [np.zeros((side, side, 3), np.uint8) for side in sides]
    return [_distinct(frames) for frames in zip(*recorded, *[black] * (seconds - len(recorded)), strict=True)]


def write_gif(video: Video, path: Path, side: int) -> None:
    """Pillow's own writer would merge equal frames and lose the timing."""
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
            file.write((wholes if changed else repeats)[index] + repeats[index] * (_WRITTEN_RATE - 1))
        file.write(b";")
