"""Reads the chat as claims: who said what about which cell.

A clause that names a reviewer and a paper is about that cell. One that names only one
of the two takes the other from its neighbour in a list, or from the topic. One that names neither is about the cells
that came up last.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cpa.core.events import Message
from cpa.core.tasks import Edge
from cpa.environments.matching.grades import Grade
from cpa.predictors.listener.matching.clauses import Clause, passages, same_kind
from cpa.predictors.listener.wording.meanings import VERDICTS, OnCell

_PERSON = re.compile(r"\b(?:s?hes?|him|her|his|they|them|their)\b", re.IGNORECASE)
_THING = re.compile(r"\b(?:it|that|there|this|too|also|instead)\b", re.IGNORECASE)
_OPEN_QUESTION = re.compile(r"\W*(?:(?:and|but|so) )?(?:who|where)\b", re.IGNORECASE)
_SHORT_VERDICT = 6  # Words, as in "Noah is 9/10". A longer one may be about the whole row.
_CAN_CORRECT = 2  # For so many messages, a remark may be about the speaker's own last cell.
_VERBS = {Grade.BLANK: "does not see", Grade.SAME: "also sees", Grade.AGREED: "agrees to"}
_GRADES = {
    **{OnCell(grade): grade for grade in Grade if grade is not Grade.AGREED},
    OnCell.AGREES: Grade.AGREED,
    OnCell.DISAGREES: Grade.BAD,
}
_SIDES = {Grade.GREAT: "high", Grade.GOOD: "high", Grade.MIDDLING: "middling", Grade.BAD: "low", Grade.BLANK: "unseen"}
# What a yes and a no mean after each kind of question.
_ANSWERS = {
    OnCell.ASKS: {OnCell.AGREES: Grade.GOOD, OnCell.DISAGREES: Grade.BAD},
    OnCell.ASKS_IF_BAD: {OnCell.AGREES: Grade.BAD, OnCell.SUGGESTS: Grade.BAD, OnCell.DISAGREES: Grade.MIDDLING},
    OnCell.ASKS_IF_SEEN: {OnCell.AGREES: Grade.SAME, OnCell.DISAGREES: Grade.BLANK},
}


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
    takes_back: bool = False

    def replaces(self, earlier: "Claim") -> bool:
        """A speaker's later word on a cell counts, where the two disagree."""
        if (earlier.speaker, earlier.cell) != (self.speaker, self.cell) or self.asks or self.share < 1:
            return False
        if self.takes_back or self.grade is Grade.BAD:
            return self.takes_back or earlier.grade is not Grade.BAD
        return self.grade in _SIDES and earlier.grade in _SIDES and _SIDES[self.grade] != _SIDES[earlier.grade]

    @property
    def in_words(self) -> str:
        """Follows the speaker's name."""
        verb = _VERBS.get(self.grade, f"calls {self.grade}") if self.grade else "brings up"
        if self.takes_back:
            verb = "takes back"
        elif self.asks:
            verb = "asks about"
        elif self.number is not None:
            verb = f"gives {self.number} for"
        return f"{'perhaps ' if self.share < 1 else ''}{verb}: {' → '.join(self.cell)}"


class Reading(NamedTuple):
    """One message. It depends on earlier messages only."""

    claims: list[Claim]
    is_unsure: bool  # Of something that it says about a cell.


@dataclass
class _Topic:
    """What the talk is about, as it goes on."""

    reviewer: str | None = None
    paper: str | None = None
    open_name: str | None = None  # One that was named alone, as in "who for GLUE?", and awaits its other half.
    last_cells: list[Edge] = field(default_factory=list)  # Those that the last message put forward.
    last_speaker: int | None = None
    last_own: dict[int, tuple[int, list[Edge]]] = field(default_factory=dict)  # By speaker: when, and which.
    question: OnCell | None = None  # How it asked about those, if it did.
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
    if _OPEN_QUESTION.match(clause.text):
        return []
    answers = topic.open_name and not same_kind(topic.open_name, clause.names[0])
    if clause.papers and topic.reviewer and (answers or in_sentence or _PERSON.search(clause.text)):
        return [(topic.reviewer, paper) for paper in clause.papers]
    if clause.reviewers and topic.paper and (answers or in_sentence or _THING.search(clause.text)):
        return [(reviewer, topic.paper) for reviewer in clause.reviewers]
    return []


def _recalled(clause: Clause, topic: _Topic) -> list[Edge]:
    """The cells that a verdict on one name goes back to, as in "Daniel is blank for me"."""
    meaning = clause.meaning()
    if meaning not in (*_GRADES, OnCell.TAKES_BACK) and clause.number is None and not clause.share:
        return []
    just_named = [cell for cell in topic.last_cells if set(cell) & set(clause.names)]
    if just_named or meaning in (OnCell.AGREES, OnCell.BLANK, OnCell.SAME):
        return just_named
    if len(clause.names) == 1 and len(clause.text.split()) <= _SHORT_VERDICT and not topic.open_name:
        return [topic.latest_with[name] for name in clause.names if name in topic.latest_with]
    return []


class _Message:
    """Reads one message, and moves the topic on."""

    def __init__(self, said: Message, topic: _Topic) -> None:
        self.said = said
        self.topic = topic
        self.claims: list[Claim] = []
        self.is_unsure = False
        self.put_forward: list[Edge] = []
        self.latest = topic.last_cells  # What a remark with no name is about.
        self.question: OnCell | None = None

    def _claim(self, clause: Clause, cell: Edge, meaning: OnCell | None, *, names: bool, share: float = 1) -> None:
        claim = Claim(self.said.second, self.said.speaker, cell, names=names, share=share)
        if meaning in _ANSWERS:
            claim = replace(claim, asks=True)
        elif clause.number is not None or clause.share:
            claim = replace(claim, number=clause.number, grade=clause.share)
        elif meaning is OnCell.TAKES_BACK:
            claim = replace(claim, takes_back=True, names=False, share=1)
        elif meaning in (None, OnCell.OTHER):
            self.is_unsure |= bool(clause.names)
            return
        else:
            asked = None if clause.is_whole else self.topic.question
            answers = _ANSWERS[asked] if asked else {}
            claim = replace(claim, grade=answers.get(meaning, _GRADES.get(meaning)))
        if claim.names or claim.grade or claim.takes_back or claim.number is not None:
            self.claims.append(claim)

    def _hear_remark(self, clause: Clause) -> None:
        meaning, cells = clause.meaning(), self.latest
        when, own = self.topic.last_own.get(self.said.speaker, (0, []))
        may_correct = meaning is OnCell.TAKES_BACK or (
            len(own) == 1 and (meaning in VERDICTS or clause.number is not None)
        )
        if not cells and may_correct and self.said.second - when <= _CAN_CORRECT:
            cells = own
        # A bare no turns down one cell that the other has just put forward. After more, it may be about any.
        is_answer = len(cells) == 1 and self.topic.last_speaker != self.said.speaker
        if clause.number is not None and len(cells) > 1:
            self.is_unsure = True
        elif meaning is not OnCell.DISAGREES or is_answer or self.topic.question:
            for cell in cells:
                self._claim(clause, cell, meaning, names=False, share=1 / len(cells))

    def _hear_names(self, clause: Clause, *, in_sentence: bool) -> None:
        topic = self.topic
        recalled = [] if clause.is_whole or in_sentence else _recalled(clause, topic)
        cells = recalled or (clause.cells if clause.is_whole else _completed(clause, topic, in_sentence=in_sentence))
        for cell in cells:
            meaning = clause.meaning(cell)
            if meaning is OnCell.SUGGESTS and "?" in clause.text:
                meaning = OnCell.ASKS
            self._claim(clause, cell, meaning, names=not recalled)
            self.question = meaning if meaning in _ANSWERS else None
        if not cells and clause.meaning() is OnCell.ASKS_IF_BAD:  # As "whom should I avoid for GLUE?" does.
            self.question = OnCell.ASKS_IF_BAD
        self.latest = cells
        if recalled:
            topic.reviewer, topic.paper = recalled[-1]
        else:
            topic.note(clause, cells)
            self.put_forward += cells

    def read(self) -> Reading:
        for passage in passages(self.said):
            for place, clause in enumerate(passage):
                if clause.names:
                    self._hear_names(clause, in_sentence=any(earlier.names for earlier in passage[:place]))
                elif len(passage) == 1 or not self.put_forward or _PERSON.search(clause.text):  # Or it only leads in.
                    self._hear_remark(clause)
        is_stalling = self.topic.question and self.said.speaker != self.topic.last_speaker and not self.said.names
        if is_stalling and not self.claims:  # As "let me look" is. The question is still open.
            return Reading([], self.is_unsure)
        self.topic.last_cells = list(dict.fromkeys(self.put_forward))
        if self.put_forward:
            self.topic.last_own[self.said.speaker] = self.said.second, self.topic.last_cells
        self.topic.last_speaker, self.topic.question = self.said.speaker, self.question
        return Reading(self.claims, self.is_unsure)


def read_chat(chat: Sequence[Message]) -> list[Reading]:
    topic = _Topic()
    return [_Message(said, topic).read() if said.text else Reading([], False) for said in chat]


def read_claims(chat: Sequence[Message]) -> list[Claim]:
    return [claim for reading in read_chat(chat) for claim in reading.claims]


def standing(claims: Sequence[Claim]) -> list[Claim]:
    """Those that nothing later replaces. Any number must have been given its grade."""
    by_cell: dict[Edge, list[int]] = defaultdict(list)
    for place, claim in enumerate(claims):
        kept = [earlier for earlier in by_cell[claim.cell] if not claim.replaces(claims[earlier])]
        by_cell[claim.cell] = kept if claim.takes_back else [*kept, place]
    return [claims[place] for place in sorted(place for places in by_cell.values() for place in places)]
