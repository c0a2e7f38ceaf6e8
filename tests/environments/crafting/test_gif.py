"""Our GIF reader against Pillow's, on files that Pillow and FFmpeg wrote."""

import av
import numpy as np
import pytest
from PIL import Image

from cpa.bench.recordings import as_changes, pillow_frames
from cpa.core.errors import FormatError
from cpa.files import gif
from cpa.files.video import VideoFile

FRAMES = 31


def written(path, **options):
    """A block moves over noise, and now and then the whole picture changes."""
    rng, pictures = np.random.default_rng(1), []
    for number in range(FRAMES):
        if number % 8 == 0:
            scene = rng.integers(0, 4, (150, 200, 3), np.uint8) * 80
        (picture := scene.copy())[number : number + 20, 3 * number : 3 * number + 30] = 255
        pictures.append(Image.fromarray(picture))
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=170, **options)
    return path


def assert_read_as_pillow_reads(path, original=None):
    distinct, shown = VideoFile(path, 6).frames(48)
    assert np.array_equal(distinct[shown], pillow_frames(original or path, 6, 48))


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"disposal": 1, "loop": 0, "comment": b"a; b, c!"}, {"disposal": 2}, {"interlace": True}]
)
def test_however_it_was_written_the_frames_are_pillows(tmp_path, optimize, options):
    assert_read_as_pillow_reads(written(tmp_path / "a.gif", optimize=optimize, **options))


def test_a_file_of_changes_from_ffmpeg(tmp_path):
    as_changes(written(tmp_path / "a.gif"), path := tmp_path / "b.gif")
    assert not any(frame.hides_earlier for frame in gif.layout(path)[1][1:])
    assert_read_as_pillow_reads(path)


def test_padding_between_frames_changes_nothing(tmp_path):
    data, frames = (clean := written(tmp_path / "a.gif")).read_bytes(), gif.layout(clean)[1]
    (padded := tmp_path / "b.gif").write_bytes(b"".join(data[f.start : f.end] + b"\0" for f in frames) + b";\0\0")
    assert_read_as_pillow_reads(padded, clean)


def test_frames_that_a_later_one_hides_are_not_decoded(tmp_path, monkeypatch):
    first, *rest = (Image.new("RGB", (60, 40), (8 * number, 0, 0)) for number in range(FRAMES))
    first.save(path := tmp_path / "a.gif", save_all=True, append_images=rest, optimize=False)
    packets, packet = [], av.Packet
    monkeypatch.setattr(av, "Packet", lambda data: packets.append(data) or packet(data))
    assert_read_as_pillow_reads(path)
    assert len(packets) == 6


def test_a_file_that_ends_within_a_frame_is_refused(tmp_path):
    (path := tmp_path / "b.gif").write_bytes(written(tmp_path / "a.gif").read_bytes()[:3000] + b";")
    with pytest.raises(FormatError, match=r"b\.gif.*corrupt video"):
        VideoFile(path, 6).frames(48)
