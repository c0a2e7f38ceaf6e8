"""Reads the chat as claims: who said what about which cell.

A sentence is cut into clauses. A clause that names a reviewer and a paper is about that cell. One that names only one
of the two takes the other from its neighbour in a list, or from the topic. One that names neither is about the cells
that came up last.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import pairwise, product

from cpa.core.events import Message
from cpa.core.tasks import Edge
from cpa.environments.matching.grades import Grade, grade_of, quoted_number
from cpa.environments.matching.mentions import mentions
from cpa.environments.matching.vocabulary import PAPERS, REVIEWERS

_SENTENCE = re.compile(r"(?:[^.?!\n]|\.(?=\d))+[.?!]*")
_CLAUSE_END = re.compile(
    r"[,;&(]| -+ (?=\w+ \w+ \w+)|\b(?:and|or|but|while|since|because|though|so(?! (?:good|great)))\b", re.IGNORECASE
)
_QUESTION = re.compile(r"\?|^\W*(?:how|what|who|where|which|do you|can you|is|does)\b", re.IGNORECASE)
_PERSON = re.compile(r"\b(?:s?hes?|him|her|his|they|them|their)\b", re.IGNORECASE)
_THING = re.compile(r"\b(?:it|that|there|this|too|also|instead)\b", re.IGNORECASE)
_LINE_BREAK = " / "
_SHORT_VERDICT = 4  # Words, as in "Noah is 9/10". A longer one may be about the whole row.


@dataclass(frozen=True)
class Claim:
    second: int
    speaker: int
    cell: Edge
    grade: Grade | None = None
    number: int | None = None  # As the speaker's screen showed it.
    asks: bool = False
    names: bool = True  # It puts the cell forward. Otherwise it is a remark on a cell that came up before.
    share: float = 1.0  # Below 1 if a remark may be about any of several cells.


@dataclass(frozen=True)
class _Clause:
    text: str
    names: tuple[str, ...]
    grade: Grade | None
    number: int | None

    @property
    def reviewers(self) -> list[str]:
        return [name for name in self.names if name in REVIEWERS]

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


def _clause(text: str) -> _Clause:
    names = tuple(dict.fromkeys(mention.name for mention in mentions(text)))
    return _Clause(text, names, grade_of(text), quoted_number(text))


def _same_kind(first: str, second: str) -> bool:
    return (first in REVIEWERS) == (second in REVIEWERS)


def _clauses(sentence: str) -> list[_Clause]:
    """The items of a list, as in "Ava and Noah are bad at GLUE" or "Ava is good at GLUE and SWAG", are one clause."""
    joined: list[_Clause] = []
    for clause in map(_clause, _CLAUSE_END.split(sentence)):
        last = joined[-1] if joined else None
        if last and last.names and clause.names and _same_kind(last.names[-1], clause.names[0]):
            continues_list = clause.is_bare and len(clause.text.split()) <= 3
            if continues_list or last.is_bare:
                joined[-1] = _clause(f"{last.text}, {clause.text}")
                continue
        if clause.text.strip():
            joined.append(clause)
    return joined


@lru_cache(maxsize=16_384)
def _sentences(text: str) -> tuple[tuple[bool, tuple[_Clause, ...]], ...]:
    """Each with whether it is a question."""
    sentences = (match[0] for line in text.split(_LINE_BREAK) for match in _SENTENCE.finditer(line))
    return tuple((bool(_QUESTION.search(sentence)), tuple(_clauses(sentence))) for sentence in sentences)


def _pairs(clause: _Clause) -> list[Edge]:
    """Names pair off in their order. In a clause with more of one kind, each reviewer goes with each paper."""
    is_one_to_one = len(clause.reviewers) == len(clause.papers)
    is_by_turns = not any(_same_kind(*neighbours) for neighbours in pairwise(clause.names))
    if is_one_to_one or is_by_turns:
        return list(zip(clause.reviewers, clause.papers, strict=False))
    return list(product(clause.reviewers, clause.papers))


@dataclass
class _Topic:
    """What the talk is about, as it goes on."""

    reviewer: str | None = None
    paper: str | None = None
    open_name: str | None = None  # One that was named alone, as in "who for GLUE?", and awaits its other half.
    last_cells: list[Edge] = field(default_factory=list)  # Those that the last message put forward.
    latest_with: dict[str, Edge] = field(default_factory=dict)  # By reviewer or paper.

    def note(self, clause: _Clause, cells: Sequence[Edge]) -> None:
        self.reviewer = clause.reviewers[-1] if clause.reviewers else self.reviewer
        self.paper = clause.papers[-1] if clause.papers else self.paper
        if clause.is_whole:
            self.open_name = None
        elif not cells:
            self.open_name = clause.names[-1]
        self.latest_with |= {name: cell for cell in cells for name in cell}


def _completed(clause: _Clause, topic: _Topic, *, in_sentence: bool) -> list[Edge]:
    """The cells of a clause that names only reviewers or only papers. `in_sentence`: a name came earlier in it."""
    answers = topic.open_name and not _same_kind(topic.open_name, clause.names[0])
    if clause.papers and topic.reviewer and (answers or in_sentence or _PERSON.search(clause.text)):
        return [(topic.reviewer, paper) for paper in clause.papers]
    if clause.reviewers and topic.paper and (answers or in_sentence or _THING.search(clause.text)):
        return [(reviewer, topic.paper) for reviewer in clause.reviewers]
    return []


def _recalled(clause: _Clause, topic: _Topic) -> list[Edge]:
    """The cells that a verdict on one name goes back to, as in "Daniel is blank for me"."""
    if clause.grade in (Grade.AGREED, Grade.BLANK, Grade.SAME):
        return [cell for cell in topic.last_cells if set(cell) & set(clause.names)]
    if len(clause.names) == 1 and len(clause.text.split()) <= _SHORT_VERDICT and not topic.open_name:
        return [topic.latest_with[name] for name in clause.names if name in topic.latest_with]
    return []


def _message_claims(said: Message, topic: _Topic) -> Iterator[Claim]:
    put_forward: list[Edge] = []
    latest = topic.last_cells
    for asks, clauses in _sentences(said.text):
        in_sentence = False
        for clause in clauses:
            claim = partial(Claim, said.second, said.speaker, grade=clause.grade, number=clause.number, asks=asks)
            is_verdict = bool(clause.grade or clause.number) and not asks
            if not clause.names:
                if is_verdict:
                    yield from (claim(cell, names=False, share=1 / len(latest)) for cell in latest)
                continue
            if is_verdict and not clause.is_whole and not in_sentence and (recalled := _recalled(clause, topic)):
                yield from (claim(cell, names=False) for cell in recalled)
                topic.reviewer, topic.paper = recalled[-1]
                latest = recalled
                continue
            cells = _pairs(clause) if clause.is_whole else _completed(clause, topic, in_sentence=in_sentence)
            yield from map(claim, cells)
            topic.note(clause, cells)
            put_forward += cells
            latest, in_sentence = cells, True
    topic.last_cells = list(dict.fromkeys(put_forward))


def read_claims(chat: Sequence[Message]) -> list[Claim]:
    """Each claim depends on earlier messages only."""
    topic = _Topic()
    return [claim for said in chat if said.text for claim in _message_claims(said, topic)]
