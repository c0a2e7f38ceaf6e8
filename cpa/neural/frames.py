"""Video frames: a disk cache, so that only a batch's are in memory, and the CNN of Bara et al. (2023)."""

import zipfile

import numpy as np
import torch
from jaxtyping import Float, Int, UInt8
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from cpa.game.events import Video
from cpa.interface.sizes import Size
from cpa.neural.dropout import Dropout
from cpa.workspace import folder, replacing

_PIXELS_AT_ONCE = 256 * 96 * 96


def load_frames(video: Video, side: int) -> tuple[UInt8[Tensor, "frame side side rgb"], Int[Tensor, " second"]]:
    """The video's distinct frames, and which of them each second shows."""
    path = folder("cache", "frames") / f"{video.fingerprint}-{side}.npz"
    try:
        with np.load(path, allow_pickle=False) as cached:
            frames, shown = cached["frames"], cached["shown"]
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
        frames, shown = video.frames(side)
        with replacing(path) as scratch:
            np.savez(scratch, frames=frames, shown=shown)
    return torch.from_numpy(frames), torch.from_numpy(shown)


class FrameEncoder(nn.Module):
    """Group norms stand in for the batch norms, through which later frames would leak into earlier ones."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after, kernel, stride in zip(
            (3, *size.channels), size.channels, (3, 5, 5), (1, 2, 2), strict=False
        ):
            layers += [nn.Conv2d(before, after, kernel, stride, kernel // 2), nn.GroupNorm(1, after), Dropout()]
            layers += [nn.MaxPool2d(2), nn.GroupNorm(1, after), Dropout(), nn.ReLU()]
        # 96 pixels are 3 by now, and smaller frames 1.
        last = nn.Conv2d(size.channels[2], size.channels[3], 3, padding=0 if size.frame_side >= 96 else 1)
        self.layers = nn.Sequential(*layers, last, nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten())

    def _encode(self, frames: Tensor) -> Tensor:
        return self.layers(frames.permute(0, 3, 1, 2).float() / 255)

    def forward(self, frames: UInt8[Tensor, "frame side side rgb"]) -> Float[Tensor, "frame width"]:
        chunks = frames.split(_PIXELS_AT_ONCE // frames.shape[1] ** 2)
        if len(chunks) == 1 or not torch.is_grad_enabled():
            return torch.cat([self._encode(chunk) for chunk in chunks])
        # Recomputing in the backward pass keeps memory flat, however long the games.
        return torch.cat([checkpoint(self._encode, chunk, use_reentrant=False) for chunk in chunks])
