"""A corpus as a job names it."""

from contextlib import suppress
from dataclasses import dataclass, field

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.vocabulary import Vocabulary
from cpa.environments.registry import code_of
from cpa.environments.sources import is_present, load_corpus
from cpa.files import places


@dataclass(frozen=True, kw_only=True)
class CorpusRef:
    digest: str
    answers: str | None = None  # The corpus's `answers_digest`.
    code: str | None = None  # The digest of its environment's source, if that is a user's.
    name: str = field(compare=False)  # The same games are the same corpus, wherever they lie.
    source: str = field(compare=False)
    vocabulary: Vocabulary | None = field(default=None, compare=False)

    @staticmethod
    def to(corpus: Corpus) -> "CorpusRef":
        return CorpusRef(
            digest=corpus.digest,
            answers=corpus.answers_digest,
            code=code_of(corpus.environment.name),
            name=corpus.name,
            source=corpus.source,
            vocabulary=corpus.environment.vocabulary,
        )

    @property
    def content(self) -> str:
        return "".join(filter(None, [self.digest, self.answers, self.code]))

    def matches(self, corpus: Corpus) -> bool:
        """A stored job may lack a hash, which then does not count."""
        has_its_games = self.digest == corpus.digest and self.answers in (None, corpus.answers_digest)
        return has_its_games and (self.code is None or self.code == code_of(corpus.environment.name))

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
        changed = "the corpus or its environment's code" if self.code else "the corpus"
        restart = " Python takes in an edited environment when it is restarted." if self.code else ""
        raise CpaError(
            f"{self.source}: {changed} has changed since this was asked for. "
            f"Restore it and retry, or start a new run on it as it is now.{restart}"
        )
