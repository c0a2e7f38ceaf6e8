"""Dropout that is cheap on a CPU, where drawing one number an element took a quarter of a training step."""

import torch
from torch import Tensor, nn

_ELEMENTS_PER_DRAW = 4  # One random 64-bit number is read as four 16-bit ones.


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0 or input.device.type != "cpu":
            return super().forward(input)
        draws = torch.empty(input.numel() // _ELEMENTS_PER_DRAW + 1, dtype=torch.int64, device="cpu")
        numbers = draws.random_(-(2**63), None).view(torch.int16)[: input.numel()].view(input.shape)
        kept = numbers >= round((self.p - 0.5) * 2**16)  # A share p of all signed 16-bit numbers lies below that.
        return input * kept.to(input.device, input.dtype).mul_(1 / (1 - self.p))
