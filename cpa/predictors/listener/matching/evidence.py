"""What a player knows about each cell besides its value, as named counts."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import replace
from enum import StrEnum
from statistics import median

import numpy as np

from cpa.core.tasks import Edge
from cpa.core.view import View
from cpa.environments.matching.assignment import proposed
from cpa.environments.matching.claims import Claim, read_claims
from cpa.environments.matching.grades import Grade, grade_of_value
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import CELLS, LEAST_SCALE, MOST_SCALE, PROPOSE, SIDE, YES

_TYPICAL_TOP = 90  # People quote their best cells, so their largest number stands for about this value.
_LOW, _HIGH = 60, 70  # A cell below the first is a poor choice, and one above the second a good one.


class Sign(StrEnum):
    """One kind of evidence about a cell."""

    RAISED = "the partner brought it up"
    AS_QUESTION = "the partner brought it up as a question"
    AS_FILLER = "the partner brought it up when much was settled"
    AMONG_LOW = "the partner also brought up cells that you see are low"
    ECHOED = "the partner named it after you"
    REPEATED = "the partner named it again"
    GREAT = "the partner called it great"
    GOOD = "the partner called it good"
    MIDDLING = "the partner called it middling"
    BAD = "the partner called it bad"
    BLANK = "the partner said they do not see it"
    SAME = "the partner said they see it too"
    AGREED = "the partner went along with it"
    PRAISED_YOURS = "the partner praised it after you brought it up"
    RIVAL = "the partner brought up another cell of its row or column"
    YOU_GUESSED = "you brought it up without seeing it"
    YOU_TOLD = "you saw it and brought it up"
    STANDS_UNSEEN = "it is the last word on its reviewer and paper, and you do not see it"
    STANDS_SEEN = "it is the last word on its reviewer and paper, and you see it"
    PROPOSED = "the partner proposed it"
    PROPOSED_UNPROMPTED = "the partner proposed it before anyone had named it"
    PROPOSED_AMONG_HIGH = "the partner proposed it with cells that you see are high"
    DROPPED = "the partner's proposal took it out"
    LAST_PROPOSAL = "it is in the last proposal"
    ANSWERED_YES = "the partner's Knowledge answer is that they see it"
    ANSWERED_NO = "the partner's Knowledge answer is that they do not see it"


Counts = dict[tuple[Edge, Sign], float]
_BY_GRADE = {grade: Sign[grade.name] for grade in Grade}
_AGAINST = (Grade.BAD, Grade.BLANK, Grade.MIDDLING)
_PRAISE = (Grade.GOOD, Grade.GREAT)


def _crosses(cell: Edge, other: Edge) -> bool:
    return cell != other and (cell[0] == other[0] or cell[1] == other[1])


def _with_numbers_graded(claims: Sequence[Claim], view: View[Table]) -> list[Claim]:
    """The partner's scale is judged from numbers for cells that the player sees too, or else from their largest."""
    numbers = {claim.cell: claim.number for claim in claims if claim.number and claim.speaker != view.player}
    ratios = [number / view.plan.cells[cell] for cell, number in numbers.items() if view.plan.cells.get(cell)]
    guess = median(ratios) if ratios else max(numbers.values(), default=0) / _TYPICAL_TOP
    partners_scale = min(max(guess, LEAST_SCALE), MOST_SCALE)
    graded = []
    for claim in claims:
        scale = view.plan.scale if claim.speaker == view.player else partners_scale
        graded.append(replace(claim, grade=grade_of_value(claim.number / scale)) if claim.number else claim)
    return graded


def _verdicts(claims: Sequence[Claim], player: int) -> Counts:
    """What the partner said of each cell's value."""
    counts: Counts = defaultdict(float)
    first_speaker: dict[Edge, int] = {}
    for claim in claims:
        first_speaker.setdefault(claim.cell, claim.speaker)
        if claim.speaker != player and claim.grade and not claim.asks:
            may_be_polite = claim.grade in _PRAISE and not claim.number and first_speaker[claim.cell] == player
            counts[claim.cell, Sign.PRAISED_YOURS if may_be_polite else _BY_GRADE[claim.grade]] += claim.share
    return counts


def _suggestions(claims: Sequence[Claim], view: View[Table]) -> Counts:
    """Who put each cell forward, and which suggestions still stand."""
    counts: Counts = defaultdict(float)
    partners = [claim for claim in claims if claim.speaker != view.player]
    guesses = {claim.cell for claim in partners if claim.grade is Grade.BLANK and claim.share == 1 and not claim.asks}
    named: dict[Edge, set[int]] = defaultdict(set)  # By whom.
    standing: set[Edge] = set()
    for claim in (claim for claim in claims if claim.names):
        cell, speakers = claim.cell, named[claim.cell]
        if claim.asks or claim.grade not in _AGAINST:
            if claim.speaker == view.player:
                if not speakers:
                    counts[cell, Sign.YOU_TOLD if cell in view.plan.cells else Sign.YOU_GUESSED] = 1
            elif speakers:
                counts[cell, Sign.REPEATED if claim.speaker in speakers else Sign.ECHOED] += 1
            elif cell not in guesses:
                counts[cell, Sign.RAISED] = 1
                counts[cell, Sign.AS_QUESTION] = claim.asks
                counts[cell, Sign.AS_FILLER] = len(standing) / SIDE
            standing = {other for other in standing if not _crosses(cell, other)} | {cell}
        speakers.add(claim.speaker)
    for cell in standing:
        counts[cell, Sign.STANDS_SEEN if cell in view.plan.cells else Sign.STANDS_UNSEEN] = 1
    return counts


def _company(raised: Set[Edge], table: Table) -> Counts:
    """What the cells that the partner brought up say about one another, and about their rows and columns."""
    counts: Counts = {}
    low = {cell for cell in raised if table.cells.get(cell, _LOW) < _LOW}
    for cell in CELLS:
        if cell in raised:
            counts[cell, Sign.AMONG_LOW] = len(low - {cell})
        else:
            counts[cell, Sign.RIVAL] = sum(_crosses(cell, other) for other in raised)
    return counts


def _proposals(claims: Sequence[Claim], view: View[Table]) -> Counts:
    counts: Counts = defaultdict(float)
    proposed_before: set[Edge] = set()
    last: frozenset[Edge] = frozenset()
    for said in view.utterances:
        if not said.move or said.move.name != PROPOSE:
            continue
        cells = proposed(said.move)
        if said.speaker != view.player:
            unprompted = cells - proposed_before - {claim.cell for claim in claims if claim.second <= said.second}
            high = {cell for cell in unprompted if view.plan.cells.get(cell, _HIGH) > _HIGH}
            for cell in cells:
                counts[cell, Sign.PROPOSED] += 1
            for cell in unprompted:
                counts[cell, Sign.PROPOSED_UNPROMPTED] = 1
                counts[cell, Sign.PROPOSED_AMONG_HIGH] = len(high - {cell})
            for cell in last - cells:
                counts[cell, Sign.DROPPED] = 1
        proposed_before |= cells
        last = cells
    return counts | {(cell, Sign.LAST_PROPOSAL): 1 for cell in last}


def signs(view: View[Table], answers: Sequence[str] = ()) -> np.ndarray:
    """Log counts, with a row a cell and a column a `Sign`. `answers` are Knowledge labels, if it is given any."""
    claims = _with_numbers_graded(read_claims(view.utterances), view)
    counts = _suggestions(claims, view)
    raised = {cell for cell, sign in counts if sign is Sign.RAISED}
    counts = counts | _company(raised, view.plan) | _verdicts(claims, view.player) | _proposals(claims, view)
    for question, answer in zip(view.questions, answers, strict=False):
        counts[question.subjects, Sign.ANSWERED_YES if answer == YES else Sign.ANSWERED_NO] = 1
    return np.log2([[1.0 + counts.get((cell, sign), 0) for sign in Sign] for cell in CELLS])
