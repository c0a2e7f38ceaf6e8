"""Dropout that is cheap on a CPU, where drawing one number an element took a quarter of a training step."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

_ELEMENTS_PER_DRAW = 4  # One random 64-bit number is read as four 16-bit ones.


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0 or input.device.type != "cpu":
            return super().forward(input)
        (kept,) = self.kept_in_pieces([input.shape])
        factors = kept.to(input.device, input.dtype).mul_(1 / (1 - self.p))
        return input * factors

    def kept_in_pieces(self, shapes: Sequence[tuple[int, ...]]) -> Iterator[Tensor]:
        """One mask on the CPU, in pieces of these shapes. All pieces but the last hold a multiple of four elements."""
        threshold = round((self.p - 0.5) * 2**16)  # A share p of all signed 16-bit numbers lies below it.
        for number, shape in enumerate(shapes, 1):
            element_count = math.prod(shape)
            draw_count = element_count // _ELEMENTS_PER_DRAW
            if number == len(shapes):
                draw_count += 1  # For the remainder.
            draws = torch.empty(draw_count, dtype=torch.int64, device="cpu").random_(-(2**63), None)
            yield draws.view(torch.int16)[:element_count].view(shape) >= threshold
