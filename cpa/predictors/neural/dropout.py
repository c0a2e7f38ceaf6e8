"""Dropout that is cheap on a CPU, where drawing one number an element took a quarter of a training step."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0 or input.device.type != "cpu":
            return super().forward(input)
        (kept,) = self.kept_in_pieces([input.shape])
        return input * kept.to(input.device, input.dtype).mul_(1 / (1 - self.p))

    def kept_in_pieces(self, shapes: Sequence[tuple[int, ...]]) -> Iterator[Tensor]:
        """One mask on the CPU. Each 64-bit draw decides four elements, so all pieces but the last hold a multiple."""
        for number, shape in enumerate(shapes, 1):
            count = math.prod(shape)
            draws = torch.empty(count // 4 + (number == len(shapes)), dtype=torch.int64, device="cpu")
            yield draws.random_(-(2**63), None).view(torch.int16)[:count].view(shape) >= round((self.p - 0.5) * 2**16)
