"""Decoded frames on disk, so that a recording is decoded once for all sizes, workers and pages."""

import zipfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from cpa.core.events import Video
from cpa.files.video import VideoFile
from cpa.files.workspace import folder, home, replacing

if TYPE_CHECKING:
    from cpa.core.events import Frames

LARGE = 96
_SIDES = (32, LARGE)
_QUICK_BYTES = 2**20  # A file this small is decoded sooner than anyone would notice.


def _path(video: Video, side: int) -> Path:
    return home() / "cache" / "frames" / f"{video.fingerprint}-{side}.npz"


def _cached(video: Video, side: int) -> "Frames | None":
    import numpy as np

    with suppress(OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile), np.load(_path(video, side)) as cached:
        return cached["frames"], cached["shown"]
    return None


def _decode(video: Video, side: int, *, wait: bool = True) -> "Frames":
    import numpy as np

    with FileLock(folder("cache", "frames") / f"{video.fingerprint}.lock").acquire(blocking=wait):
        if frames := _cached(video, side):
            return frames
        if isinstance(video, VideoFile):  # Reading the file costs the same for one size as for all.
            sides = list(dict.fromkeys((side, *_SIDES)))
            decoded = video.frames_at(sides)
        else:
            sides = [side]
            decoded = [video.frames(side)]
        for decoded_side, (pixels, shown) in zip(sides, decoded, strict=True):
            with replacing(_path(video, decoded_side)) as scratch:
                np.savez(scratch, frames=pixels, shown=shown)
        return decoded[0]


def load_frames(video: Video, side: int) -> "Frames":
    """The video's distinct frames, and which of them each second shows."""
    return _cached(video, side) or _decode(video, side)


def is_slow(video: Video) -> bool:
    """Whether it is a large file that has not been decoded yet."""
    with suppress(OSError):
        is_large = isinstance(video, VideoFile) and video.path.stat().st_size > _QUICK_BYTES
        return is_large and not _path(video, LARGE).exists()
    return False


def decode_all(videos: Iterable[Video], threads: int, on_progress: Callable[[int, int], None]) -> None:
    """Fills the cache side by side. A video that another process is decoding is left to it."""

    def decode(video: Video) -> None:
        with suppress(Timeout):
            _decode(video, LARGE, wait=False)

    in_parallel(decode, list(filter(is_slow, videos)), threads, on_progress)


def in_parallel(
    work: Callable[[Video], object], videos: Sequence[Video], threads: int, on_progress: Callable[[int, int], None]
) -> None:
    """If `on_progress` raises, the videos that have not begun are dropped."""
    pool = ThreadPoolExecutor(threads)
    try:
        # In the caller's context, so that the threads see its request to stop.
        futures = [pool.submit(copy_context().run, work, video) for video in videos]
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            on_progress(done, len(videos))
    finally:
        pool.shutdown(cancel_futures=True)
