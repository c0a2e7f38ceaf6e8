"""A corpus as a job records it. Format 1 fixed what `digest` covers, so later content has hashes of its own."""

from dataclasses import dataclass

from cpa.core.corpus import Corpus


@dataclass(frozen=True)
class CorpusHashes:
    digest: str
    answers: str | None = None  # The corpus's `answers_digest`. None in format 1, which asked no unpaired questions.
    stored_frames: str | None = None  # Its `stored_frames_digest`.

    @property
    def content(self) -> str:
        return self.digest + (self.answers or "")

    def matches(self, corpus: Corpus) -> bool:
        return self.digest == corpus.digest and self.answers in (None, corpus.answers_digest)

    def predates_questions(self, corpus: Corpus) -> bool:
        return self.answers != corpus.answers_digest

    def in_run_id(self, *, sees_questions: bool, sees_video: bool) -> str:
        """Only what a run can see counts, so that a run which the later content cannot affect keeps its id."""
        hashes = self.content if sees_questions else self.digest
        return hashes + self.stored_frames if sees_video and self.stored_frames else hashes
