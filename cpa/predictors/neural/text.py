"""The frozen text encoder. Each distinct message is encoded once and kept on disk."""

import random
import re
import sqlite3
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.files.workspace import folder
from cpa.predictors.encoders import location
from cpa.predictors.interface.sizes import SIZES
from cpa.predictors.neural.pretrained import Pretrained, load_pretrained, refusing

_RETRY_SECONDS = 60  # For this long after a failed download, other runs fail at once.
_MOST_TOKENS = 128
_CACHE_VERSION = 2  # Raised when vectors that are kept may be wrong.
_REMEDY = "Retry with a network, name another model or folder with --text-encoder, or leave out modality D."
# These feed the text to their decoder by themselves, and stored runs were trained on its states.
_SELF_DECODING = ("bart", "bigbird_pegasus", "fsmt", "led", "mbart", "mvp", "plbart")


def _text_part(model: Any) -> Any:
    """Of a model that also reads images, as CLIP does, or that also writes text, as T5 does."""
    if hasattr(model, "decoder") and model.config.model_type not in _SELF_DECODING:
        return model.get_encoder()
    return getattr(model, "text_model", model)


class TextEncoder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._vectors: dict[str, Tensor] = {}
        self._loaded: Pretrained | None = None
        self._failure: tuple[float, CpaError] | None = None

    @property
    def width(self) -> int:
        return len(self._vector("ok"))

    def __call__(self, texts: Sequence[str]) -> Float[Tensor, "text width"]:
        """An empty text gives zeros."""
        new = list({text for text in texts if text and text not in self._vectors})
        random.SystemRandom().shuffle(new)  # Workers that need the same texts then share the work through the cache.
        for text in new:
            self._vector(text)
        vectors = [self._vector(text) if text else torch.zeros(self.width) for text in texts]
        return torch.stack(vectors) if vectors else torch.zeros(0, self.width)

    @cached_property
    def _is_sentence_model(self) -> bool:
        return self.name.startswith("sentence-transformers/") or Path(location(self.name), "modules.json").is_file()

    def preload(self, vectors: Mapping[str, Tensor]) -> None:
        """Stand-in vectors, for timing a model without fetching its encoder."""
        self._vectors |= vectors

    def _vector(self, text: str) -> Tensor:
        if text not in self._vectors:
            vector = np.frombuffer(self._stored_bytes(text), np.float32)
            self._vectors[text] = torch.from_numpy(vector.copy())  # A buffer's array is read-only.
        return self._vectors[text]

    def _stored_bytes(self, text: str) -> bytes:
        """The text's vector from the cache on disk. A new text is encoded and added to it."""
        path = folder("cache", "text") / f"{digest([self.name, _CACHE_VERSION])}.sqlite"
        try:
            with closing(sqlite3.connect(path, timeout=60)) as db, db:  # The second `db` commits.
                db.execute("PRAGMA synchronous = OFF")
                db.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")
                if row := db.execute("SELECT vector FROM vectors WHERE text = ?", (text,)).fetchone():
                    return row[0]
                vector_bytes = self._encode(text).numpy().tobytes()
                db.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?)", (text, vector_bytes))
                return vector_bytes
        except sqlite3.Error as error:
            raise CpaError(f"{path}: the text cache failed ({error}). Delete it or free disk space.") from error

    @torch.no_grad()
    def _encode(self, text: str) -> Tensor:
        # One at a time and on the CPU, so that a vector depends on its message and nothing else.
        loaded = self._load()
        with refusing(self.name, "a text encoder", _REMEDY):
            if loaded.model.config.model_type == "bert" and not self._is_sentence_model:
                return self._pooled(loaded, text)
            model = _text_part(loaded.model)
            positions = getattr(model.config, "max_position_embeddings", 0)
            most = positions if 0 < positions < _MOST_TOKENS else _MOST_TOKENS
            tokens = loaded.preparer(text, return_tensors="pt", truncation=True, max_length=most)
            return model(**tokens).last_hidden_state[0].mean(0).float()

    def _pooled(self, bert: Pretrained, text: str) -> Tensor:
        """As Bara et al. (2023): characters outside a-z set apart, token types all 1, the pooled output."""
        if not bert.has_pooler_weights:
            raise CpaError(
                f"{self.name} has no trained weights for BERT's pooler, so its vectors would be random. Save it with "
                "sentence-transformers, whose models are read by the mean of their last layer, or name another."
            )
        spaced = re.sub("([^a-z])", r" \1 ", text.lower())
        tokens = bert.preparer(spaced, return_tensors="pt", truncation=True, max_length=_MOST_TOKENS)
        tokens["token_type_ids"] = torch.ones_like(tokens["input_ids"])
        return bert.model(**tokens).pooler_output[0].float()

    def _load(self) -> Pretrained:
        if self._failure:
            failed_at, error = self._failure
            if time.monotonic() - failed_at < _RETRY_SECONDS:
                raise error
        if self._loaded is None:
            location(self.name)  # Raises for a changed folder, which must not count as a failed download.
            try:
                self._loaded = load_pretrained(self.name, "text encoder", _REMEDY)
            except CpaError as failure:
                self._failure = time.monotonic(), failure
                raise
        return self._loaded


@lru_cache(maxsize=2)
def text_encoder(name: str) -> TextEncoder:
    return TextEncoder(name)


def text_vectors(texts: Sequence[str], encoder: str | None = None) -> Float[Tensor, "text width"]:
    """For users' models. The default encoder is that of the shipped networks."""
    return text_encoder(encoder or SIZES["compact"].text_encoder)(texts)
