"""The CNN of Bara et al. (2023), which is trained with its model."""

from functools import cached_property

import numpy as np
import torch
from jaxtyping import Float, UInt8
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from cpa.interface.sizes import Size
from cpa.neural.dropout import Dropout

_PIXELS_AT_ONCE = 256 * 96 * 96
_PIXELS_IN_CACHE = 32 * 96 * 96  # A CPU is twice as fast on pieces that stay in its cache.
_FRAMES_KEPT = 2048  # Their activations wait for the backward pass: 2.7 GB at paper size. The rest are recomputed.


class FrameEncoder(nn.Module):
    """Group norms stand in for the batch norms, through which later frames would leak into earlier ones."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.side = size.frame_side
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

    @cached_property
    def _dropouts(self) -> list[tuple[Dropout, tuple[int, ...]]]:
        """Each with the shape of one frame's input to it."""
        found, values = [], torch.zeros(1, 3, self.side, self.side)
        with torch.no_grad():
            for layer in self.layers:
                if isinstance(layer, Dropout):
                    found.append((layer, tuple(values.shape[1:])))
                else:
                    values = layer(values)
        return found

    def _masked(self, frames: Tensor, masks: list[np.ndarray]) -> Tensor:
        """`_encode`, with dropout's masks given as packed bits."""
        values, rest = frames.permute(0, 3, 1, 2).contiguous().float() / 255, iter(masks)
        for layer in self.layers:
            if isinstance(layer, Dropout):
                kept = torch.from_numpy(np.unpackbits(next(rest), 1, count=values[0].numel())).view(values.shape)
                values = values * kept.to(values.dtype).mul_(1 / (1 - layer.p))
            else:
                values = layer(values)
        return values

    def _train_on_cpu(self, chunks: tuple[Tensor, ...]) -> Tensor:
        """Masks are drawn a chunk at a time as `_encode` draws them, so the results are the same."""
        encoded, step, done = [], _PIXELS_IN_CACHE // self.side**2, 0
        for chunk in chunks:
            masks = [np.packbits(own.kept((len(chunk), *shape)).flatten(1).numpy(), 1) for own, shape in self._dropouts]
            for first in range(0, len(chunk), step):
                piece = chunk[first : first + step], [mask[first : first + step] for mask in masks]
                done += len(piece[0])
                encoded.append(
                    self._masked(*piece)
                    if done <= _FRAMES_KEPT
                    else checkpoint(self._masked, *piece, use_reentrant=False, preserve_rng_state=False)
                )
        return torch.cat(encoded)

    def forward(self, frames: UInt8[Tensor, "frame side side rgb"]) -> Float[Tensor, "frame width"]:
        is_cpu = frames.device.type == "cpu"
        chunks = frames.split((_PIXELS_IN_CACHE if is_cpu and not self.training else _PIXELS_AT_ONCE) // self.side**2)
        if is_cpu and self.training:
            return self._train_on_cpu(chunks)
        if len(chunks) == 1 or not torch.is_grad_enabled():
            return torch.cat([self._encode(chunk) for chunk in chunks])
        # Recomputing in the backward pass keeps memory flat, however long the games.
        return torch.cat([checkpoint(self._encode, chunk, use_reentrant=False) for chunk in chunks])
