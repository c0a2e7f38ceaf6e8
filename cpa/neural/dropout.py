"""Dropout that is cheap on a CPU, where drawing one number an element took a quarter of a training step."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0 or input.device.type != "cpu":
            return super().forward(input)
        # Each 64-bit draw decides four elements.
        draws = torch.empty(input.numel() // 4 + 1, dtype=torch.int64, device=input.device).random_(-(2**63), None)
        kept = draws.view(torch.int16)[: input.numel()].view(input.shape) >= round((self.p - 0.5) * 2**16)
        return input * kept.to(input.dtype).mul_(1 / (1 - self.p))
