"""The CNN of Bara et al. (2023), which is trained with its model."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import torch
from jaxtyping import Float, UInt8
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from cpa.predictors.interface.sizes import Size
from cpa.predictors.neural.dropout import Dropout

_PIXELS_AT_ONCE = 256 * 96 * 96
_PIXELS_IN_CACHE = 32 * 96 * 96  # A CPU is faster on pieces that stay in its cache.
_HEAD = 4  # The last layers have many weights and few activations, so they take all pieces at once.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], 1).astype(np.float32)  # Of each byte.
# Recomputing in the backward pass keeps memory flat, however long the games.
_recomputed = partial(checkpoint, use_reentrant=False)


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

    def _masked(self, frames: Tensor, *masks: np.ndarray) -> Tensor:
        """`_encode` up to the head, with dropout's masks given. Channels stay last, where pooling is much faster."""
        values, rest = frames.permute(0, 3, 1, 2).float() / 255, iter(masks)
        for layer in list(self.layers)[:-_HEAD]:
            if isinstance(layer, Dropout):
                factors = torch.from_numpy((_BITS / (1 - layer.p)).take(next(rest), 0)).flatten()[: values.numel()]
                values = values * factors.view(len(values), *values.shape[2:], -1).permute(0, 3, 1, 2)
            else:
                values = layer(values)
        return values

    def _masks(self, pieces: tuple[Tensor, ...]) -> Iterator[list[np.ndarray]]:
        """By layer and piece, as packed bits. They are the masks that `_encode` draws for the pieces together."""
        for layer, shape in self._dropouts:
            drawn = layer.kept_in_pieces([(len(piece), *shape) for piece in pieces])
            yield [np.packbits(kept.permute(0, 2, 3, 1).contiguous().numpy()) for kept in drawn]

    def _train_on_cpu(self, chunks: tuple[Tensor, ...]) -> Tensor:
        encode = self._masked if len(chunks) == 1 else partial(_recomputed, self._masked, preserve_rng_state=False)
        encoded: list[Tensor] = []
        for chunk in chunks:
            pieces = chunk.split(_PIXELS_IN_CACHE // self.side**2)
            encoded += map(encode, pieces, *self._masks(pieces))
        return self.layers[-_HEAD:](torch.cat(encoded))

    def forward(self, frames: UInt8[Tensor, "frame side side rgb"]) -> Float[Tensor, "frame width"]:
        is_cpu = frames.device.type == "cpu"
        chunks = frames.split((_PIXELS_IN_CACHE if is_cpu and not self.training else _PIXELS_AT_ONCE) // self.side**2)
        if is_cpu and self.training:
            return self._train_on_cpu(chunks)
        if len(chunks) == 1 or not torch.is_grad_enabled():
            return torch.cat([self._encode(chunk) for chunk in chunks])
        return torch.cat([_recomputed(self._encode, chunk) for chunk in chunks])
