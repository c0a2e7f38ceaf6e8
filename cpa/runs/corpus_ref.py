"""A corpus as a job names it."""

from contextlib import suppress
from dataclasses import dataclass, field

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.vocabulary import Vocabulary
from cpa.environments.sources import is_present, load_corpus
from cpa.files import places
from cpa.runs.legacy.corpora import CorpusHashes


@dataclass(frozen=True, kw_only=True)
class CorpusRef(CorpusHashes):
    name: str = field(compare=False)  # The same games are the same corpus, wherever they lie.
    source: str = field(compare=False)
    vocabulary: Vocabulary | None = field(default=None, compare=False)

    @staticmethod
    def to(corpus: Corpus) -> "CorpusRef":
        return CorpusRef(
            corpus.digest,
            corpus.answers_digest,
            corpus.stored_frames_digest,
            name=corpus.name,
            source=corpus.source,
            vocabulary=corpus.environment.vocabulary,
        )

    @property
    def place(self) -> str:
        """Where the corpus is now: its source, or if that is gone, where the same games were last opened."""
        return next(filter(is_present, (self.source, *places.known(self.digest)[::-1])), self.source)

    def load(self) -> Corpus:
        for source in (self.place, *places.known(self.digest)[::-1]):
            with suppress(CpaError):
                corpus = load_corpus(source)
                if self.matches(corpus):
                    return corpus
        load_corpus(self.place)  # Says why it cannot be opened, if that is the reason.
        raise CpaError(
            f"{self.source}: the corpus has changed since this was asked for. "
            "Restore it and retry, or start a new run on it as it is now."
        )
