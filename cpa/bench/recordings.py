"""Opening and decoding recordings of the real size."""

from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import numpy as np
from PIL import Image

from cpa.bench.commands import seconds
from cpa.bench.server import DASHBOARD, browser_page, serving
from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.simulator import simulate
from cpa.files.pixels import resized
from cpa.files.video import VideoFile

_GIF_SIZE, _GIF_FRAMES = (784, 440), 270  # The real width and height, and a tenth of a usual game.


def write_recording(path: Path, frames: int = _GIF_FRAMES, size: tuple[int, int] = _GIF_SIZE) -> None:
    """A pan over coarse noise, so that every frame differs as in a real recording."""
    width, height = size
    blocks = np.random.default_rng(0).integers(0, 256, (height // 4, (width + 3 * frames) // 4 + 1, 3), np.uint8)
    world = Image.fromarray(blocks.repeat(4, 0).repeat(4, 1)).quantize(method=Image.Quantize.FASTOCTREE)
    first, *rest = (world.crop((3 * n, 0, 3 * n + width, height)) for n in range(frames))
    first.save(path, save_all=True, append_images=rest, duration=170, optimize=False)


def as_changes(source: Path, path: Path) -> None:
    """The recording as FFmpeg writes one: pixels that stay the same are transparent, so no frame can be skipped."""
    import av

    with av.open(str(source)) as original, av.open(str(path), "w") as copy:
        stream, size = copy.add_stream("gif", rate=6), original.streams.video[0]
        stream.width, stream.height, stream.pix_fmt = size.width, size.height, "rgb8"
        for frame in original.decode(video=0):
            pixels = np.asarray(frame.to_image(), np.uint8) & np.uint8(0xC0)  # Leaves a colour for transparency.
            copy.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        copy.mux(stream.encode())


def pillow_frames(path: Path, step: int, side: int) -> list[np.ndarray]:
    with Image.open(path) as gif:
        found = []
        for index in range(0, getattr(gif, "n_frames", 1), step):
            gif.seek(index)
            found.append(resized(gif, side))
        return found


def _decoding_speedup(gif: Path) -> float:
    """Pillow gives one size, and we both."""

    def ours() -> None:
        gif.touch()  # Or where its frames lie would be remembered.
        VideoFile(gif, _GIF_FRAMES // 6).frames_at([32, 96])

    return median(seconds(partial(pillow_frames, gif, 6, 96)) / seconds(ours) for _ in range(5))


def measure(scratch: Path) -> dict[str, float]:
    for name in ("plain", "filmed"):
        write_corpus(simulate(5), scratch / name, video=False)
    gif = scratch / "recording.gif"
    write_recording(gif)
    for game in (scratch / "filmed" / "data").glob("*/*"):
        for view in ("play1", "play2", "third"):
            (game / f"{view}_{game.name}.gif").hardlink_to(gif)

    with browser_page() as page, serving(DASHBOARD, scratch, CPA_AUTOSTART="0") as (address, _):

        def open_game(name: str) -> None:
            page.goto(f"{address}/games?{urlencode({'corpus': scratch / name})}")
            page.get_by_text("This game has no video" if name == "plain" else "Show the video").first.wait_for(
                timeout=120_000
            )

        turns = [[seconds(partial(open_game, name)) for name in ("plain", "filmed")] for _ in range(5)]
    plain, filmed = map(median, zip(*turns, strict=True))
    changes = scratch / "changes.gif"
    as_changes(gif, changes)
    speedups = {"gif_decoding_speedup": _decoding_speedup(gif), "gif_changes_speedup": _decoding_speedup(changes)}
    return {"gif_opening": filmed / plain} | speedups
