"""How long `grounded` takes to fit on reviewer matching, with its redrawn games."""

from functools import partial
from pathlib import Path

import torch

from cpa.bench.commands import seconds
from cpa.bench.matching import random_corpus
from cpa.core.game import views_of
from cpa.predictors.grounded.graphs import chat_of
from cpa.predictors.grounded.model import Grounded
from cpa.predictors.neural.text import text_encoder
from cpa.predictors.seeding import borrowed_process

_STAND_IN = "a stand-in for all-MiniLM-L6-v2"
_WIDTH = 384


def measure(scratch: Path) -> dict[str, float]:
    corpus = random_corpus(scratch)
    encoder = text_encoder(_STAND_IN)
    with borrowed_process(threads=1):
        torch.manual_seed(0)
        encoder.preload({"ok": torch.randn(_WIDTH)})
        model = Grounded("omk", environment=corpus.environment.name, text_encoder=_STAND_IN)
        texts = {text for view in views_of(corpus.games) for text in chat_of(view, model.reading).texts}
        encoder.preload({text: torch.randn(_WIDTH) for text in sorted(texts)})
        return {"matching_fit_seconds_grounded": seconds(partial(model.fit_on, corpus))}
