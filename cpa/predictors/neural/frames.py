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

_KERNELS = (3, 5, 5)
_STRIDES = (1, 2, 2)
_PIXELS_AT_ONCE = 256 * 96 * 96  # The size of a chunk of frames. To train on a CPU, chunks are cut into pieces.
_PIXELS_IN_CACHE = 32 * 96 * 96  # A CPU is faster on pieces that stay in its cache.
_HEAD = 4  # These last layers have many weights and few activations, so they take all pieces at once.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], 1).astype(np.float32)  # Row n has the 8 bits of byte n.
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

    @cached_property
    def _dropouts(self) -> list[tuple[Dropout, tuple[int, ...]]]:
        """Each with the shape of one frame's input to it."""
        dropouts = []
        values = torch.zeros(1, 3, self.side, self.side)
        with torch.no_grad():
            for layer in self.layers:
                if isinstance(layer, Dropout):
                    dropouts.append((layer, tuple(values.shape[1:])))
                else:
                    values = layer(values)
        return dropouts

    def _masked(self, frames: Tensor, *masks: np.ndarray) -> Tensor:
        """`_encode` up to the head, with dropout's masks given. Channels stay last, where pooling is much faster."""
        values = frames.permute(0, 3, 1, 2).float() / 255
        remaining_masks = iter(masks)
        for layer in list(self.layers)[:-_HEAD]:
            if isinstance(layer, Dropout):
                # Looking up each byte of the mask unpacks and scales it in one step.
                factors_of_byte = _BITS / (1 - layer.p)
                unpacked = torch.from_numpy(factors_of_byte.take(next(remaining_masks), 0))
                factors = unpacked.flatten()[: values.numel()]
                channels_last = factors.view(len(values), *values.shape[2:], -1)
                values = values * channels_last.permute(0, 3, 1, 2)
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
            for piece, *masks in zip(pieces, *self._masks(pieces), strict=True):
                encoded.append(encode(piece, *masks))
        return self.layers[-_HEAD:](torch.cat(encoded))

    def forward(self, frames: UInt8[Tensor, "frame side side rgb"]) -> Float[Tensor, "frame width"]:
        is_cpu = frames.device.type == "cpu"
        chunk_pixels = _PIXELS_IN_CACHE if is_cpu and not self.training else _PIXELS_AT_ONCE
        chunks = frames.split(chunk_pixels // self.side**2)
        if is_cpu and self.training:
            return self._train_on_cpu(chunks)
        if len(chunks) == 1 or not torch.is_grad_enabled():
            return torch.cat([self._encode(chunk) for chunk in chunks])
        return torch.cat([_recomputed(self._encode, chunk) for chunk in chunks])
