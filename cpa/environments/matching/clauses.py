"""Cuts a message into clauses, each with its names and its verdict."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, product
from typing import cast

from cpa.core.events import Message
from cpa.core.tasks import Edge
from cpa.environments.matching.grades import Grade, grade_of, quoted_number
from cpa.environments.matching.mentions import MatchingMessage, mentions
from cpa.environments.matching.vocabulary import LINE_BREAK, PAPERS, Reviewers

_SENTENCE = re.compile(r"(?:[^.?!\n]|\.(?=\d))+[.?!]*")
_CLAUSE_END = re.compile(
    r"[,;&(]| -+ (?=\w+ \w+ \w+)|\b(?:and|or|but|while|since|because|though|so(?! (?:good|great)))\b", re.IGNORECASE
)
_QUESTION_WORD = re.compile(r"\W*(?:how|what|who|where|which|(?:do|can|would|are) (?:you|u))\b", re.IGNORECASE)
_QUESTION_VERB = re.compile(r"\W*(?:is|does)\b", re.IGNORECASE)  # Only at the start of a sentence.
_LIST_ITEM = 3  # Words at most.


def same_kind(first: str, second: str) -> bool:
    return (first in PAPERS) == (second in PAPERS)


@dataclass(frozen=True)
class Clause:
    text: str
    names: tuple[str, ...]
    grade: Grade | None
    number: int | None
    asks: bool = False

    @property
    def reviewers(self) -> list[str]:
        return [name for name in self.names if name not in PAPERS]

    @property
    def papers(self) -> list[str]:
        return [name for name in self.names if name in PAPERS]

    @property
    def is_whole(self) -> bool:
        return bool(self.reviewers and self.papers)

    @property
    def is_bare(self) -> bool:
        """It gives names of one kind and no verdict, as an item of a list does."""
        return bool(self.names) and not self.is_whole and self.grade is None and self.number is None

    @property
    def cells(self) -> list[Edge]:
        """Names pair off in their order. With a list of one kind, each reviewer goes with each paper."""
        is_by_turns = not any(same_kind(*neighbours) for neighbours in pairwise(self.names))
        if is_by_turns or len(self.reviewers) == len(self.papers):
            return list(zip(self.reviewers, self.papers, strict=False))
        return list(product(self.reviewers, self.papers))


def _clause(text: str, reviewers: Reviewers) -> Clause:
    names = tuple(dict.fromkeys(mention.name for mention in mentions(text, reviewers)))
    return Clause(text, names, grade_of(text), quoted_number(text))


def _cut_between_cells(text: str, reviewers: Reviewers) -> Iterator[str]:
    """People list cells with no punctuation, as in "Ava good at GLUE Noah bad at SWAG"."""
    named = mentions(text, reviewers)
    pairs = list(zip(named[::2], named[1::2], strict=False))
    if any(same_kind(first.name, second.name) for first, second in pairs):
        pairs = []
    cuts = [0, *(first.start for first, _ in pairs[1:]), len(text)]
    return (text[start:end] for start, end in pairwise(cuts))


def _with_lists_joined(pieces: list[str], reviewers: Reviewers) -> list[Clause]:
    """A list, as in "Ava and Noah are bad at GLUE" or "Ava is good at GLUE and SWAG", is one clause."""
    joined: list[Clause] = []
    for clause in (_clause(piece, reviewers) for piece in pieces):
        last = joined[-1] if joined else None
        if last and last.names and clause.names and same_kind(last.names[-1], clause.names[0]):
            continues_list = clause.is_bare and len(clause.text.split()) <= _LIST_ITEM
            if continues_list or last.is_bare:
                joined[-1] = _clause(f"{last.text}, {clause.text}", reviewers)
                continue
        joined.append(clause)
    return joined


@lru_cache(maxsize=16_384)
def _sentence_parts(sentence: str, reviewers: Reviewers) -> tuple[tuple[Clause, ...], ...]:
    """A statement that ends in a question, as in "Ava is red for GLUE, who do you have?", has two parts."""
    parts = _CLAUSE_END.split(sentence)
    pieces = [piece for part in parts for piece in _cut_between_cells(part, reviewers) if piece.strip()]
    question_start = next((place for place, piece in enumerate(pieces) if _QUESTION_WORD.match(piece)), None)
    if question_start is None:
        question_start = 0 if "?" in sentence or _QUESTION_VERB.match(sentence) else len(pieces)
    stated = tuple(_with_lists_joined(pieces[:question_start], reviewers))
    asked = tuple(replace(clause, asks=True) for clause in _with_lists_joined(pieces[question_start:], reviewers))
    return stated, asked


def sentences(said: Message) -> tuple[tuple[Clause, ...], ...]:
    return _sentences(said.text, cast(MatchingMessage, said).reviewers)


@lru_cache(maxsize=16_384)
def _sentences(text: str, reviewers: Reviewers) -> tuple[tuple[Clause, ...], ...]:
    found = (match[0] for line in text.split(LINE_BREAK) for match in _SENTENCE.finditer(line))
    return tuple(part for sentence in found for part in _sentence_parts(sentence, reviewers) if part)
