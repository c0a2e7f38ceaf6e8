"""The frozen encoder's vectors, narrowed to the axes along which the training mentions differ most."""

from collections.abc import Sequence

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn import functional as F

from cpa.predictors.neural.text import text_encoder

MEANING_WIDTH = 32
_LEAST_VARIANCE = 1e-6


class Meanings(nn.Module):
    def __init__(self, encoder: str | None) -> None:
        super().__init__()
        self.encoder = encoder
        text_width = text_encoder(encoder).width if encoder else 0
        self.centre = nn.Buffer(torch.zeros(text_width))
        self.axes = nn.Buffer(torch.eye(text_width, MEANING_WIDTH))

    def fit(self, texts: Sequence[str]) -> None:
        """On the CPU, since an axis has two signs and a GPU may choose the other."""
        if not self.encoder or len(texts) < 2:
            return
        vectors = text_encoder(self.encoder)(texts)
        variances, axes = torch.linalg.eigh(vectors.double().T.cov())
        usual_spread = variances[-MEANING_WIDTH:].mean().clamp(min=_LEAST_VARIANCE).sqrt()
        kept = axes.flip(1)[:, :MEANING_WIDTH] / usual_spread
        self.centre.copy_(vectors.mean(0))
        self.axes.copy_(F.pad(kept, (0, MEANING_WIDTH - kept.shape[1])))

    def forward(self, texts: Sequence[str]) -> Float[Tensor, "text width"]:
        """On the CPU. An empty text gives zeros."""
        if not self.encoder:
            return torch.zeros(len(texts), MEANING_WIDTH)
        has_words = torch.tensor(list(map(bool, texts)))[:, None]
        return (text_encoder(self.encoder)(texts) - self.centre.cpu()) @ self.axes.cpu() * has_words
