"""A set-up is what runs must share to stand in one table: their size and their folds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from cpa.core.corpus import Corpus
from cpa.core.errors import counted
from cpa.core.game import Game
from cpa.core.splits import TEST
from cpa.predictors.interface.sizes import SIZES
from cpa.runs.spec import RunSpec
from cpa.runs.spec_parsing import make_spec

SEEDS = (1, 42, 123)


@lru_cache(maxsize=4096)
def _spec(corpus: Corpus, **fields: Any) -> RunSpec:
    return make_spec(fields, corpus, drop_inapplicable=True)


@dataclass(frozen=True)
class Setup:
    size: str = "compact"
    folds: int | None = None
    epochs: int | None = None  # None for the size's own, as with `text_encoder`.
    text_encoder: str | None = None

    @staticmethod
    @lru_cache(maxsize=16_384)
    def of(spec: RunSpec) -> "Setup":
        size = SIZES[spec.size]
        return Setup(
            spec.size,
            int(spec.fold.partition("/")[2]) if spec.fold else None,
            None if spec.epochs == size.epochs else spec.epochs,
            None if spec.text_encoder == size.text_encoder or not spec.predictor.neural else spec.text_encoder,
        )

    @property
    def id(self) -> str:
        """What a page's address calls it."""
        parts = {"folds": self.folds, "epochs": self.epochs, "encoder": self.text_encoder}
        return "_".join([self.size, *(f"{name}-{value}" for name, value in parts.items() if value)])

    @property
    def label(self) -> str:
        numbers = [counted(number, noun) for number, noun in ((self.folds, "fold"), (self.epochs, "epoch")) if number]
        return ", ".join(filter(None, [self.size, *numbers, self.text_encoder]))

    @property
    def in_words(self) -> str:
        return f"{self.testing_in_words}, {self.networks_in_words}"

    @property
    def testing_in_words(self) -> str:
        return f"{self.folds}-fold cross-validation" if self.folds else "one fixed split"

    @property
    def networks_in_words(self) -> str:
        epochs = f"at most {counted(self.epochs, 'epoch')}" if self.epochs else None
        return ", ".join(filter(None, [SIZES[self.size].in_words, epochs, self.text_encoder]))

    @property
    def fold_names(self) -> list[str | None]:
        return [f"{fold}/{self.folds}" for fold in range(1, self.folds + 1)] if self.folds else [None]

    def spec(self, corpus: Corpus, task: str, **fields: Any) -> RunSpec:
        return _spec(corpus, task=task, size=self.size, epochs=self.epochs, text_encoder=self.text_encoder, **fields)

    def runs_of(self, spec: RunSpec, seeds: Iterable[int] = SEEDS) -> list[RunSpec]:
        return list(dict.fromkeys(replace(spec, seed=seed, fold=fold) for seed in seeds for fold in self.fold_names))

    def test_games(self, corpus: Corpus) -> list[Game]:
        return [game for fold in self.fold_names for game in corpus.part(TEST, fold)]

    def admits(self, spec: RunSpec) -> bool:
        """Folds aside. A run without text belongs with every text encoder, and one without a size with every size."""
        encoder = self.text_encoder if spec.text_encoder else None
        return not spec.predictor.neural or Setup.of(spec) == Setup(self.size, None, self.epochs, encoder)
