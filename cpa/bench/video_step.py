"""Training on video whose frames all differ, as real ones do, and through a frozen image encoder."""

from functools import partial
from pathlib import Path

import torch
from torch.utils.checkpoint import checkpoint

from cpa.bench.commands import seconds
from cpa.bench.training_step import step_seconds
from cpa.predictors.interface.sizes import SIZES
from cpa.predictors.neural.frames import FrameEncoder

_VIEW = 460  # Frames, at one a second.
_PLAIN_CHUNK = 256


def _cnn_speedup(views: int) -> float:
    """Against the plain way to bound memory: whole chunks, each computed again in the backward pass."""
    cnn, side = FrameEncoder(SIZES["paper"]), SIZES["paper"].frame_side
    frames = torch.randint(256, (views * _VIEW, side, side, 3), dtype=torch.uint8)
    plain = partial(checkpoint, cnn._encode, use_reentrant=False)
    slow = seconds(lambda: torch.cat([plain(chunk) for chunk in frames.split(_PLAIN_CHUNK)]).sum().backward())
    return slow / seconds(lambda: cnn(frames).sum().backward())


def measure(scratch: Path) -> dict[str, float]:
    from transformers import Dinov2Config, Dinov2Model, logging

    logging.disable_progress_bar()
    torch.set_num_threads(1)
    _cnn_speedup(1)  # Warms up.
    figures = {"cnn_speedup_one_view": _cnn_speedup(1), "cnn_speedup_batch": _cnn_speedup(16)}
    # A step reads only the cache, so a stand-in of dinov2-small's width does, and needs no download.
    stand_in = Dinov2Config(hidden_size=384, num_hidden_layers=0, image_size=112, patch_size=56)
    encoder = scratch / "encoder"
    Dinov2Model(stand_in).save_pretrained(encoder)
    (encoder / "preprocessor_config.json").write_text("{}")
    frozen = step_seconds("D+V+M", {"image_encoder": str(encoder)})
    return figures | {"frozen_video_step": frozen / step_seconds("D+M", {})}
