"""What a player's video shows of each block."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cpa.core.events import Video
from cpa.environments.crafting.vocabulary import colour_of
from cpa.environments.extensions.grounding import Row
from cpa.files.frame_cache import load_frames

_SIGHT_SIDE = 32  # Frames are read at this many pixels a side.
_COLOUR_TOLERANCE = 12  # In each channel, out of 255.
_NEAR_SHARE = 0.03  # A block whose colour fills more of the frame than this is near.
_FAR_SHARE = 0.002  # With no more than this, it is not in sight.


@lru_cache(maxsize=64)
def _colour_shares(video: Video, materials: tuple[str, ...]) -> NDArray[np.float32]:
    """By second and material, the share of the frame that has the material's colour."""
    frames, shown = load_frames(video, _SIGHT_SIDE)
    shares = []
    for material in materials:
        distance = np.abs(frames.astype(np.int16) - colour_of(material)).max(-1)  # frame, row, column
        shares.append((distance <= _COLOUR_TOLERANCE).mean((1, 2)))
    return np.stack(shares, 1)[shown].astype(np.float32)


def sights(video: Video, materials: tuple[str, ...], duration: int) -> list[Row]:
    shares = _colour_shares(video, materials)[:duration]
    near = shares > _NEAR_SHARE
    far = (shares > _FAR_SHARE) & (shares <= _NEAR_SHARE)
    return list(np.stack([near.any(0), far.any(0), near[-45:].mean(0), near[-10:].mean(0)], 1))
