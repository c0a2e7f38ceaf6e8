"""Before format 3, a run kept no fingerprints of the games that it saw."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.fingerprints import recognise
from cpa.core.splits import SEEN, TRAINING, VALIDATION

if TYPE_CHECKING:
    import pandas as pd


def seen_without_record(
    open_its_corpus: Callable[[], Corpus], fold: str | None, scores: "pd.DataFrame | None", corpus: Corpus
) -> dict[str, str]:
    """From the run's corpus if that is still there, or else by the names in its scores. With neither, any may be."""
    try:
        original = open_its_corpus()
    except CpaError:
        if scores is None:
            return dict.fromkeys(corpus.splits, SEEN)
        splits = dict(zip(scores["game"], scores["split"], strict=True))
        return {game: splits[game] for game in corpus.splits if splits.get(game) in (TRAINING, VALIDATION)}
    splits = dict(original.splits_for(fold))
    known = {original.fingerprints[game]: split for game, split in splits.items() if split in (TRAINING, VALIDATION)}
    return recognise(corpus.fingerprints.values(), known)
