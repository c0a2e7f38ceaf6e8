"""The frozen image encoder. Each video's distinct frames are encoded once and kept on disk."""

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from jaxtyping import Float
from torch import Tensor
from torch.nn import functional as F

from cpa.core.errors import CpaError
from cpa.core.events import Video
from cpa.core.hashing import digest
from cpa.core.stopping import check_stop
from cpa.files.frame_cache import LARGE, in_parallel, load_frames
from cpa.files.workspace import folder, replacing
from cpa.predictors.neural.pretrained import load_pretrained, refusing

_SIDE = 112  # The nearest to the frames' own size that patches of 14 and of 16 pixels both divide.
_BATCH = 32
_CACHE_VERSION = 2  # Raised when vectors that are kept may be wrong.
_REMEDY = "Retry with a network, or name another image model or folder, such as facebook/dinov2-small."


class ImageEncoder:
    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def _loaded(self) -> tuple[dict[str, Any], Any]:
        loaded = load_pretrained(self.name, "image encoder", _REMEDY, images=True)
        model = getattr(loaded.model, "vision_model", loaded.model).float()
        if "pixel_values" not in inspect.signature(model.forward).parameters:
            raise CpaError(f"{self.name} is not an image model. {_REMEDY}")
        if model.config.model_type == "vit_mae":
            model.config.mask_ratio = 0.0  # Or it hides most patches, at random.
        return loaded.preparer, model

    def _last_layer(self, pixels: Tensor) -> Tensor:
        _, model = self._loaded
        arguments: dict[str, Any] = {}
        if "interpolate_pos_encoding" in inspect.signature(model.forward).parameters:
            arguments["interpolate_pos_encoding"] = True  # Or it refuses any size but the one it was trained on.
        with refusing(self.name, "an image encoder", _REMEDY), torch.autocast("cpu", enabled=False):
            if model.config.model_type == "vit_mae":  # It sorts its patches by this noise.
                patches = (_SIDE // model.config.patch_size) ** 2
                arguments["noise"] = torch.arange(patches).expand(len(pixels), -1)
            states: Tensor = model(pixel_values=pixels, **arguments).last_hidden_state
            return states

    @torch.no_grad()
    def _encode(self, frames: np.ndarray) -> np.ndarray:
        """The mean of the last layer over the picture, standardised. On the CPU, so that all machines agree."""
        settings, _ = self._loaded
        mean = torch.tensor(settings.get("image_mean", 0.5)).reshape(-1, 1, 1)
        std = torch.tensor(settings.get("image_std", 0.5)).reshape(-1, 1, 1)
        vectors = []
        for batch in torch.from_numpy(frames).split(_BATCH):
            check_stop()
            pixels = F.interpolate(batch.permute(0, 3, 1, 2) / 255, _SIDE, mode="bilinear")
            states = self._last_layer((pixels - mean) / std)
            # A transformer gives (frame, patch, width), and a CNN (frame, width, row, column).
            pooled = states.mean(1) if states.ndim == 3 else states.mean((2, 3))
            vectors.append(F.layer_norm(pooled, pooled.shape[1:]))
        return torch.cat(vectors).half().numpy()

    def _path(self, video: Video | None) -> Path:
        video_key = video.fingerprint if video else "black"
        return folder("cache", "images") / f"{digest([self.name, _CACHE_VERSION])}-{video_key}.npy"

    def encode_all(self, videos: Iterable[Video], threads: int, on_progress: Callable[[int, int], None]) -> None:
        """Fills the cache, with several videos at a time."""
        if missing := [video for video in videos if not self._path(video).exists()]:
            _ = self._loaded  # Loads the model now, or each thread would load its own.
            in_parallel(self._vectors, missing, threads, on_progress)

    def _vectors(self, video: Video | None) -> np.ndarray:
        """A row a second. Without a video, the row of one black frame."""
        path = self._path(video)
        with FileLock(path.with_suffix(".lock")):
            with suppress(OSError, ValueError, EOFError):
                return np.asarray(np.load(path))
            if video:
                frames, shown = load_frames(video, LARGE)
                vectors = self._encode(frames)[shown]
            else:
                vectors = self._encode(np.zeros((1, LARGE, LARGE, 3), np.uint8))
            with replacing(path) as scratch:
                np.save(scratch, vectors)
            return vectors

    @cached_property
    def width(self) -> int:
        return int(self._vectors(None).shape[1])

    def __call__(self, video: Video | None, seconds: int) -> Float[Tensor, "second width"]:
        """As float16. No video gives zeros."""
        if video is None:
            return torch.zeros(seconds, self.width, dtype=torch.float16)
        return torch.from_numpy(self._vectors(video)[:seconds])


@lru_cache(maxsize=2)
def image_encoder(name: str) -> ImageEncoder:
    return ImageEncoder(name)
