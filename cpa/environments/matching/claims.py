"""Reads the chat as claims: who said what about which cell.

A clause that names a reviewer and a paper is about that cell. One that names only one
of the two takes the other from its neighbour in a list, or from the topic. One that names neither is about the cells
that came up last.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from cpa.core.events import Message
from cpa.core.tasks import Edge
from cpa.environments.matching.clauses import Clause, same_kind, sentences
from cpa.environments.matching.grades import Grade, grade_of_reply

_PERSON = re.compile(r"\b(?:s?hes?|him|her|his|they|them|their)\b", re.IGNORECASE)
_THING = re.compile(r"\b(?:it|that|there|this|too|also|instead)\b", re.IGNORECASE)
_SHORT_VERDICT = 4  # Words, as in "Noah is 9/10". A longer one may be about the whole row.
_VERBS = {Grade.BLANK: "does not see", Grade.SAME: "also sees", Grade.AGREED: "agrees to"}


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

    @property
    def in_words(self) -> str:
        """Follows the speaker's name."""
        verb = _VERBS.get(self.grade, f"calls {self.grade}") if self.grade else "brings up"
        if self.asks:
            verb = "asks about"
        elif self.number:
            verb = f"gives {self.number} for"
        return f"{'perhaps ' if self.share < 1 else ''}{verb}: {' → '.join(self.cell)}"


@dataclass
class _Topic:
    """What the talk is about, as it goes on."""

    reviewer: str | None = None
    paper: str | None = None
    open_name: str | None = None  # One that was named alone, as in "who for GLUE?", and awaits its other half.
    last_cells: list[Edge] = field(default_factory=list)  # Those that the last message put forward.
    question: str = ""  # The clause in which it last asked about those, if it did.
    latest_with: dict[str, Edge] = field(default_factory=dict)  # By reviewer or paper.

    def note(self, clause: Clause, cells: Sequence[Edge]) -> None:
        self.reviewer = clause.reviewers[-1] if clause.reviewers else self.reviewer
        self.paper = clause.papers[-1] if clause.papers else self.paper
        if clause.is_whole:
            self.open_name = None
        elif not cells:
            self.open_name = clause.names[-1]
        self.latest_with |= {name: cell for cell in cells for name in cell}


def _completed(clause: Clause, topic: _Topic, *, in_sentence: bool) -> list[Edge]:
    """The cells of a clause that names only reviewers or only papers. `in_sentence`: a name came earlier in it."""
    answers = topic.open_name and not same_kind(topic.open_name, clause.names[0])
    if clause.papers and topic.reviewer and (answers or in_sentence or _PERSON.search(clause.text)):
        return [(topic.reviewer, paper) for paper in clause.papers]
    if clause.reviewers and topic.paper and (answers or in_sentence or _THING.search(clause.text)):
        return [(reviewer, topic.paper) for reviewer in clause.reviewers]
    return []


def _recalled(clause: Clause, topic: _Topic) -> list[Edge]:
    """The cells that a verdict on one name goes back to, as in "Daniel is blank for me"."""
    if clause.grade in (Grade.AGREED, Grade.BLANK, Grade.SAME):
        return [cell for cell in topic.last_cells if set(cell) & set(clause.names)]
    if len(clause.names) == 1 and len(clause.text.split()) <= _SHORT_VERDICT and not topic.open_name:
        return [topic.latest_with[name] for name in clause.names if name in topic.latest_with]
    return []


def _message_claims(said: Message, topic: _Topic) -> Iterator[Claim]:
    put_forward: list[Edge] = []
    latest, question = topic.last_cells, ""
    for sentence in sentences(said):
        in_sentence = False
        for clause in sentence:
            grade = clause.grade
            if topic.question and not put_forward:
                grade = grade_of_reply(clause.text, topic.question) or grade
            claim = partial(Claim, said.second, said.speaker, grade=grade, number=clause.number, asks=clause.asks)
            is_verdict = bool(grade or clause.number) and not clause.asks
            if not clause.names:
                if is_verdict:
                    yield from (claim(cell, names=False, share=1 / len(latest)) for cell in latest)
                continue
            may_recall = is_verdict and not clause.is_whole and not in_sentence
            recalled = _recalled(clause, topic) if may_recall else []
            if recalled:
                yield from (claim(cell, names=False) for cell in recalled)
                topic.reviewer, topic.paper = recalled[-1]
                latest = recalled
                continue
            cells = clause.cells if clause.is_whole else _completed(clause, topic, in_sentence=in_sentence)
            yield from map(claim, cells)
            topic.note(clause, cells)
            put_forward += cells
            latest, in_sentence = cells, True
            question = clause.text if cells and clause.asks else ""
    topic.last_cells, topic.question = list(dict.fromkeys(put_forward)), question


def claims_by_message(chat: Sequence[Message]) -> list[list[Claim]]:
    """Each claim depends on earlier messages only."""
    topic = _Topic()
    return [list(_message_claims(said, topic)) if said.text else [] for said in chat]


def read_claims(chat: Sequence[Message]) -> list[Claim]:
    return [claim for claims in claims_by_message(chat) for claim in claims]
