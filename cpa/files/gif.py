"""Decodes some frames of a GIF. FFmpeg does the pixels; its own search for the frames would cost as much again."""

import os
import struct
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from PIL import Image

from cpa.files.workspace import Stamp, file_stamp

if TYPE_CHECKING:
    from av import VideoFrame

_WINDOW = 16_384
_EXTENSION, _IMAGE, _END, _CONTROL = b"!", b",", b";", b"\xf9"
_RESTORES_PREVIOUS = 3  # A way to dispose of a frame.


class Frame(NamedTuple):
    start: int
    end: int
    hides_earlier: bool  # It is opaque and fills the canvas, so the frames before it need no decoding.


def _skip_palette(file: BinaryIO, flags: int) -> None:
    file.seek((6 << (flags & 7)) if flags & 0x80 else 0, os.SEEK_CUR)


def _skip_data(file: BinaryIO) -> None:
    """A chain of blocks, each led by its size, up to an empty one."""
    while window := file.read(_WINDOW):
        place, length = 0, len(window)
        while place < length and window[place]:
            place += window[place] + 1
        file.seek(place - length + (place < length), os.SEEK_CUR)
        if place < length:
            return
    raise ValueError("it is cut off")


def layout(path: Path) -> tuple[tuple[int, int], list[Frame]]:
    """The canvas's size, and where the frames lie in the file. The first includes the file's header."""
    return _layout(path, file_stamp(path))


@lru_cache(maxsize=32)
def _layout(path: Path, version: Stamp | None) -> tuple[tuple[int, int], list[Frame]]:
    frames, start, control = list[Frame](), 0, 0
    with path.open("rb") as file:
        width, height, flags = struct.unpack("<6xHHB2x", file.read(13))
        _skip_palette(file, flags)
        while (kind := file.read(1)) not in (_END, b""):
            if kind == _EXTENSION:
                if file.read(1) == _CONTROL:
                    control = file.read(2)[1]
                    file.seek(-2, os.SEEK_CUR)
                _skip_data(file)
            elif kind == _IMAGE:
                *box, flags = struct.unpack("<4HB", file.read(9))
                _skip_palette(file, flags)
                file.read(1)  # The size of its compression's codes.
                _skip_data(file)
                is_opaque = not control & 1 and control >> 2 & 7 != _RESTORES_PREVIOUS
                frames.append(Frame(start, file.tell(), is_opaque and box == [0, 0, width, height]))
                start, control = file.tell(), 0
            elif frames and start == file.tell() - 1:  # Padding, which some writers leave after a frame.
                start += 1
            else:
                raise ValueError(f"byte {file.tell()} begins no block")
    if not frames:
        raise ValueError("it has no frames")
    return (width, height), frames


def pictures(path: Path, picked: range) -> Iterator[Image.Image]:
    """`picked` begins with frame 0. Other threads can run while a frame is decoded."""
    import av

    (_, frames), decoder, done = layout(path), av.CodecContext.create("gif", "r"), 0
    with path.open("rb") as file:

        def decoded(frame: Frame) -> "VideoFrame":
            file.seek(frame.start)
            try:
                return decoder.decode(av.Packet(file.read(frame.end - frame.start)))[0]
            except av.FFmpegError as error:
                raise ValueError(error.strerror) from None

        for wanted in picked:
            first = next((number for number in range(wanted, done, -1) if frames[number].hides_earlier), done)
            for earlier in frames[first:wanted]:
                decoded(earlier)
            yield _as_image(decoded(frames[wanted]))
            done = wanted + 1


def _as_image(frame: "VideoFrame") -> Image.Image:
    plane = frame.reformat(format="bgra").planes[0]
    return Image.frombuffer("RGB", (frame.width, frame.height), memoryview(plane), "raw", "BGRX", plane.line_size, 1)  # type: ignore[arg-type]
