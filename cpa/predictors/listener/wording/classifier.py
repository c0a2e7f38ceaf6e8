"""Word vectors, a GRU in each direction, and a softmax for each environment. In NumPy, as pages never load torch."""

import re
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA
from safetensors import safe_open
from scipy import special

from cpa.predictors.listener.wording.meanings import ALIKE

Meaning = TypeVar("Meaning", bound=StrEnum)

WEIGHTS = Path(__file__).with_name("weights.safetensors")
UNKNOWN, NUMBER = "<unknown>", "<number>"
SURE = 0.75  # The least chance that a meaning must have, together with those that are like it.
_MOST_WORDS = 60
_SHORTEST_TYPO = 4  # Letters.


def words_of(text: str) -> list[str]:
    """`text` is in the plain spelling."""
    words = text.replace("'", "").split()[:_MOST_WORDS]
    return [NUMBER if word.isdigit() else re.sub(r"(.)\1\1+", r"\1\1", word) for word in words]


class _Classifier:
    def __init__(self) -> None:
        with safe_open(WEIGHTS, "numpy") as file:
            self.weights = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
            about = file.metadata()
        self.rows = {word: row for row, word in enumerate(about["words"].split())}
        self.trained_words = list(self.rows)[: int(about["trained words"])]

    def _row(self, word: str) -> int:
        """An unknown word may be a typo of one in the training sentences."""
        if word not in self.rows and len(word) >= _SHORTEST_TYPO:
            nearest = process.extractOne(word, self.trained_words, scorer=OSA.distance, score_cutoff=1)
            word = nearest[0] if nearest else word
        return self.rows.get(word, self.rows[UNKNOWN])

    def _pooled(self, vectors: np.ndarray) -> np.ndarray:
        """Each unit's highest state, by direction. The steps are those of `torch.nn.GRU`, both directions at once."""
        weights = self.weights
        both_ways = np.stack([vectors, vectors[::-1]])
        gates = both_ways @ weights["from input"] + weights["input bias"]
        width = weights["from state"].shape[1]
        state = np.zeros((2, 1, width), np.float32)
        states = []
        for step in range(len(vectors)):
            given = gates[:, step : step + 1]
            held = state @ weights["from state"] + weights["state bias"]
            opening = special.expit(given[..., : 2 * width] + held[..., : 2 * width])
            reset, kept = opening[..., :width], opening[..., width:]
            fresh = np.tanh(given[..., 2 * width :] + reset * held[..., 2 * width :])
            state = fresh + kept * (state - fresh)
            states.append(state)
        return np.ravel(np.max(states, axis=0))

    def chances(self, text: str, kind: type[Meaning]) -> dict[Meaning, float]:
        vectors = self.weights["vectors"][[self._row(word) for word in words_of(text) or [UNKNOWN]]]
        scores = self.weights[f"{kind.__name__}.weight"] @ self._pooled(vectors) + self.weights[f"{kind.__name__}.bias"]
        return dict(zip(kind, special.softmax(scores).tolist(), strict=True))


classifier = cache(_Classifier)


@lru_cache(maxsize=65_536)
def meaning_of(text: str, kind: type[Meaning]) -> Meaning | None:
    """Of a text in the plain spelling, with marks for its names. None if it is unsure."""
    chances = classifier().chances(text, kind)
    likeliest = max(chances, key=chances.__getitem__)
    # Talk of other things is no rival: at worst, the claim was only a mention.
    alike = [{*group, kind("other")} for group in ALIKE[kind] if likeliest in group]
    certainty = max(sum(chances[meaning] for meaning in chances if meaning in group) for group in alike)
    return likeliest if certainty >= SURE else None
