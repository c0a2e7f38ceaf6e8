"""The CNN of Bara et al. (2023), which is trained with its model."""

from functools import partial

import torch
from jaxtyping import Float, UInt8
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from cpa.predictors.interface.sizes import Size
from cpa.predictors.neural.dropout import Dropout

_KERNELS = (3, 5, 5)
_STRIDES = (1, 2, 2)
_PIXELS_AT_ONCE = 256 * 96 * 96  # The size of a chunk of frames.
_PIXELS_IN_CACHE = 32 * 96 * 96  # A CPU predicts faster on chunks that stay in its cache.
# Recomputing in the backward pass keeps memory flat, however long the games.
_recomputed = partial(checkpoint, use_reentrant=False)


class FrameEncoder(nn.Module):
    """Group norms stand in for the batch norms, through which later frames would leak into earlier ones."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.side = size.frame_side
        layers: list[nn.Module] = []
        convolutions = zip((3, *size.channels), size.channels, _KERNELS, _STRIDES, strict=False)
        for channels_in, channels_out, kernel, stride in convolutions:
            convolution = nn.Conv2d(channels_in, channels_out, kernel, stride, padding=kernel // 2)
            layers += [convolution, nn.GroupNorm(1, channels_out), Dropout()]
            layers += [nn.MaxPool2d(2), nn.GroupNorm(1, channels_out), Dropout(), nn.ReLU()]
        # A side of 96 pixels has shrunk to 3 here. A smaller one has shrunk to 1, and needs padding.
        last = nn.Conv2d(size.channels[2], size.channels[3], 3, padding=0 if size.frame_side >= 96 else 1)
        self.layers = nn.Sequential(*layers, last, nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten())

    def _encode(self, frames: Tensor) -> Tensor:
        return self.layers(frames.permute(0, 3, 1, 2).float() / 255)

    def forward(self, frames: UInt8[Tensor, "frame side side rgb"]) -> Float[Tensor, "frame width"]:
        is_cpu = frames.device.type == "cpu"
        chunk_pixels = _PIXELS_IN_CACHE if is_cpu and not self.training else _PIXELS_AT_ONCE
        chunks = frames.split(chunk_pixels // self.side**2)
        if len(chunks) == 1 or not torch.is_grad_enabled():
            return torch.cat([self._encode(chunk) for chunk in chunks])
        return torch.cat([_recomputed(self._encode, chunk) for chunk in chunks])
