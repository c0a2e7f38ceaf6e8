"""Dropout that is cheap on a CPU, where drawing one number an element took a quarter of a training step."""

import math

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0 or input.device.type != "cpu":
            return super().forward(input)
        return input * self.kept(input.shape).to(input.device, input.dtype).mul_(1 / (1 - self.p))

    def kept(self, shape: tuple[int, ...]) -> Tensor:
        """A mask on the CPU. Each 64-bit draw decides four elements."""
        count = math.prod(shape)
        draws = torch.empty(count // 4 + 1, dtype=torch.int64, device="cpu").random_(-(2**63), None)
        return draws.view(torch.int16)[:count].view(shape) >= round((self.p - 0.5) * 2**16)
