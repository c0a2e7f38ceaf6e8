"""Cuts a message into clauses. Rules find a clause's names and its number, and the classifier what it means."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise, product
from typing import cast

from cpa.core.events import Mention, Message
from cpa.core.tasks import Edge
from cpa.environments.matching.grades import Grade, grade_of_value
from cpa.environments.matching.mentions import MatchingMessage, mentions
from cpa.environments.matching.vocabulary import LINE_BREAK, PAPERS, Reviewers
from cpa.predictors.listener.wording.classifier import meaning_of
from cpa.predictors.listener.wording.meanings import OTHER_PAPER, OTHER_REVIEWER, PAPER, REVIEWER, OnCell
from cpa.predictors.listener.wording.spelling import plain, stretches, with_symbols

_SENTENCE = re.compile(r"(?:[^.?!\n]|\.(?=\d))+[.?!]*")
_CLAUSE_END = re.compile(
    r"[,;&(]| -+ (?=\w+ \w+ \w+)|\b(?:and|or|but|while|since|because|though|so(?! (?:good|great)))\b", re.IGNORECASE
)
_SHARE = re.compile(r"\b(\d{1,3})\s*(?:(?:/|out of)\s*(10|99|100)\b|%)")
# One digit is a score only where no noun follows it, and no row or rank goes before it.
_SCORE = re.compile(
    r"(?<![\w.:<#])(?<!\d[/-])(?<!not )(?<!row )(?<!column )(?<!number )(?<!top )(?<!other )(?<!of )"
    r"(?:\d{2,3}|\d(?=\s*(?:$|[,!:]|(?<!^.)[.)]|(?:on|for|with|at|in|there|and|but|points?|lol|haha)\b)))"
    r"(?![\w%]|[/.-]\d)",
    re.IGNORECASE,
)
_LIST_ITEM = 4  # Words at most, with the comma or the "and" before it.
_REACH = 90  # The letters on each side of a clause that the classifier reads with it.


def same_kind(first: str, second: str) -> bool:
    return (first in PAPERS) == (second in PAPERS)


@dataclass(frozen=True)
class Clause:
    passage: str  # Its sentence, with those after it that name nothing.
    named: tuple[Mention, ...]  # In the passage.
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.passage[self.start : self.end]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name, start, _ in self.named if self.start <= start < self.end))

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
    def is_list_item(self) -> bool:
        """It gives names of one kind, and no verdict."""
        if not self.names or self.is_whole or self.number is not None or self.share:
            return False
        return self.meaning() in (OnCell.SUGGESTS, OnCell.OTHER)

    @property
    def cells(self) -> list[Edge]:
        """Names pair off in their order. With a list of one kind, each reviewer goes with each paper."""
        if len(self.reviewers) == len(self.papers):
            return list(zip(self.reviewers, self.papers, strict=True))
        return list(product(self.reviewers, self.papers))

    @cached_property
    def share(self) -> Grade | None:
        """A verdict such as 9/10."""
        shares = _SHARE.findall(self.text)
        return grade_of_value(100 * int(shares[-1][0]) / int(shares[-1][1] or 100)) if shares else None

    @cached_property
    def number(self) -> int | None:
        """As the speaker's screen showed it, which is the value times their own scale. A later one corrects."""
        scores = [] if self.share else _SCORE.findall(self.text)
        return int(scores[-1]) if scores else None

    def _meaning(self, start: int, end: int, about: Sequence[str]) -> OnCell | None:
        def mark(mention: Mention) -> str:
            is_meant = mention.name in about and (
                mention.name not in self.names or self.start <= mention.start < self.end
            )
            if mention.name in PAPERS:
                return PAPER if is_meant else OTHER_PAPER
            return REVIEWER if is_meant else OTHER_REVIEWER

        within = (mention for mention in self.named if start <= mention.start and mention.end <= end)
        marks = [(mark(mention), mention.start - start, mention.end - start) for mention in within]
        return meaning_of(plain(with_symbols(self.passage[start:end], marks)), OnCell)

    def meaning(self, cell: Edge | None = None) -> OnCell | None:
        """What the passage says of a cell of this clause, or without one what the clause says alone. None if unsure."""
        if cell is None:
            return self._meaning(self.start, self.end, self.names)
        return self._meaning(max(self.start - _REACH, 0), self.end + _REACH, cell)


def _passages(line: str, reviewers: Reviewers) -> list[str]:
    passages: list[str] = []
    for sentence in _SENTENCE.findall(line):
        if passages and not mentions(sentence, reviewers):
            passages[-1] += sentence
        else:
            passages.append(sentence)
    return passages


def _pieces(passage: str, named: tuple[Mention, ...]) -> Iterator[Clause]:
    ends = [0, *(match.start() for match in _CLAUSE_END.finditer(passage)), len(passage)]
    for start, end in pairwise(ends):
        # People list cells with no punctuation, as in "Ava good at GLUE Noah bad at SWAG".
        within = [mention for mention in named if start <= mention.start < end]
        pairs = list(zip(within[::2], within[1::2], strict=False))
        is_list = not any(same_kind(first.name, second.name) for first, second in pairs)
        starts = {first.start for first, _ in pairs[1:] if is_list}
        # A name with a number of its own begins one too, as in "GLUE: Ava 91 Noah 14".
        for one, two in pairwise(within):
            are_scored = _SCORE.search(passage, one.end, two.start) and _SCORE.search(passage, two.end, end)
            if are_scored and same_kind(one.name, two.name):
                starts.add(two.start)
        cuts = [start, *sorted(starts), end]
        yield from (Clause(passage, named, *cut) for cut in pairwise(cuts) if passage[slice(*cut)].strip())


def _goes_on(last: Clause, clause: Clause) -> bool:
    """A list, as in "Ava and Noah are bad at GLUE", is one clause. What names nothing belongs to the clause before."""
    if not clause.names:
        return True
    if not last.names:
        return False
    if last.number is not None and clause.number is not None:
        return False
    is_further_item = clause.is_list_item and len(clause.text.split()) <= _LIST_ITEM
    if same_kind(last.names[-1], clause.names[0]):
        return last.is_list_item or is_further_item
    return is_further_item and not last.is_whole  # As in "12 for Ava and GLUE".


@lru_cache(maxsize=16_384)
def _clauses(passage: str, reviewers: Reviewers) -> tuple[Clause, ...]:
    joined: list[Clause] = []
    for clause in _pieces(passage, mentions(passage, reviewers)):
        if joined and _goes_on(joined[-1], clause):
            joined[-1] = replace(joined[-1], end=clause.end)
        else:
            joined.append(clause)
    return tuple(joined)


def passages(said: Message) -> tuple[tuple[Clause, ...], ...]:
    return _read(said.text, cast(MatchingMessage, said).reviewers)


@lru_cache(maxsize=16_384)
def _read(text: str, reviewers: Reviewers) -> tuple[tuple[Clause, ...], ...]:
    lines = (stretch for line in text.split(LINE_BREAK) for stretch in stretches(line))
    found = (passage for line in lines for passage in _passages(line, reviewers))
    return tuple(_clauses(passage, reviewers) for passage in found)
