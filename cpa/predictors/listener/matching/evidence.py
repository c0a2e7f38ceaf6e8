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
from cpa.environments.matching.grades import Grade, grade_of_value
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import LEAST_SCALE, MOST_SCALE, PROPOSE, SIDE, YES
from cpa.predictors.listener.matching.claims import Claim, read_claims, standing

_TYPICAL_TOP = 90  # People quote their best cells, so their largest number stands for about this value.
_LOW = 60  # A cell below this value is a poor choice.
_HIGH = 70  # A cell above this value is a good choice.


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
    """Whether two cells share a row or a column, so that an assignment can hold only one of them."""
    return cell != other and (cell[0] == other[0] or cell[1] == other[1])


def _with_numbers_graded(claims: Sequence[Claim], view: View[Table]) -> list[Claim]:
    """The partner's scale is judged from numbers for cells that the player sees too, or else from their largest."""
    partners_numbers = {claim.cell: claim.number for claim in claims if claim.number and claim.speaker != view.player}
    seen_values = view.plan.cells
    ratios = [number / seen_values[cell] for cell, number in partners_numbers.items() if seen_values.get(cell)]
    guess = median(ratios) if ratios else max(partners_numbers.values(), default=0) / _TYPICAL_TOP
    partners_scale = min(max(guess, LEAST_SCALE), MOST_SCALE)
    graded = []
    for claim in claims:
        if claim.number is not None:
            scale = view.plan.scale if claim.speaker == view.player else partners_scale
            graded.append(replace(claim, grade=grade_of_value(claim.number / scale)))
        else:
            graded.append(claim)
    return graded


def _verdicts(claims: Sequence[Claim], player: int) -> Counts:
    """What the partner said of each cell's value."""
    counts: Counts = defaultdict(float)
    first_speaker: dict[Edge, int] = {}
    for claim in claims:
        first_speaker.setdefault(claim.cell, claim.speaker)
        if claim.speaker != player and claim.grade and not claim.asks:
            may_be_polite = claim.grade in _PRAISE and claim.number is None and first_speaker[claim.cell] == player
            sign = Sign.PRAISED_YOURS if may_be_polite else _BY_GRADE[claim.grade]
            counts[claim.cell, sign] += claim.share
    return counts


def _suggestions(claims: Sequence[Claim], view: View[Table]) -> Counts:
    """Who put each cell forward, and which suggestions still stand."""
    counts: Counts = defaultdict(float)
    unseen_by_partner = {
        claim.cell
        for claim in claims
        if claim.speaker != view.player and claim.grade is Grade.BLANK and claim.share == 1 and not claim.asks
    }
    named_by: dict[Edge, set[int]] = defaultdict(set)
    unrivalled: set[Edge] = set()  # Suggested, with no later suggestion in the same row or column.
    for claim in claims:
        if not claim.names:
            continue
        cell = claim.cell
        earlier_speakers = named_by[cell]
        is_suggestion = claim.asks or claim.grade not in _AGAINST
        if is_suggestion:
            if claim.speaker == view.player:
                if not earlier_speakers:
                    counts[cell, Sign.YOU_TOLD if cell in view.plan.cells else Sign.YOU_GUESSED] = 1
            elif earlier_speakers:
                counts[cell, Sign.REPEATED if claim.speaker in earlier_speakers else Sign.ECHOED] += 1
            elif cell not in unseen_by_partner:
                counts[cell, Sign.RAISED] = 1
                counts[cell, Sign.AS_QUESTION] = claim.asks
                counts[cell, Sign.AS_FILLER] = len(unrivalled) / SIDE
            unrivalled = {other for other in unrivalled if not _crosses(cell, other)}
            unrivalled.add(cell)
        named_by[cell].add(claim.speaker)
    for cell in unrivalled:
        counts[cell, Sign.STANDS_SEEN if cell in view.plan.cells else Sign.STANDS_UNSEEN] = 1
    return counts


def _company(raised: Set[Edge], table: Table) -> Counts:
    """What the cells that the partner brought up say about one another, and about their rows and columns."""
    counts: Counts = {}
    low = {cell for cell in raised if cell in table.cells and table.cells[cell] < _LOW}
    for cell in table.grid:
        if cell in raised:
            counts[cell, Sign.AMONG_LOW] = len(low - {cell})
        else:
            counts[cell, Sign.RIVAL] = sum(_crosses(cell, other) for other in raised)
    return counts


def _proposals(claims: Sequence[Claim], view: View[Table]) -> Counts:
    """What the formal proposals of a whole assignment say about each cell."""
    counts: Counts = defaultdict(float)
    proposed_before: set[Edge] = set()
    last_proposal: frozenset[Edge] = frozenset()
    for message in view.utterances:
        if not message.move or message.move.name != PROPOSE:
            continue
        cells = proposed(message.move)
        if message.speaker != view.player:
            discussed = {claim.cell for claim in claims if claim.second <= message.second}
            unprompted = cells - proposed_before - discussed
            high = {cell for cell in unprompted if cell in view.plan.cells and view.plan.cells[cell] > _HIGH}
            for cell in cells:
                counts[cell, Sign.PROPOSED] += 1
            for cell in unprompted:
                counts[cell, Sign.PROPOSED_UNPROMPTED] = 1
                counts[cell, Sign.PROPOSED_AMONG_HIGH] = len(high - {cell})
            for cell in last_proposal - cells:
                counts[cell, Sign.DROPPED] = 1
        proposed_before |= cells
        last_proposal = cells
    return counts | {(cell, Sign.LAST_PROPOSAL): 1 for cell in last_proposal}


def signs(view: View[Table], answers: Sequence[str] = ()) -> np.ndarray:
    """Log counts, with a row a cell and a column a `Sign`. `answers` are Knowledge labels, if it is given any."""
    claims = standing(_with_numbers_graded(read_claims(view.utterances), view))
    counts = _suggestions(claims, view)
    raised = {cell for cell, sign in counts if sign is Sign.RAISED}
    counts = counts | _company(raised, view.plan) | _verdicts(claims, view.player) | _proposals(claims, view)
    for question, answer in zip(view.questions, answers, strict=False):
        counts[question.subjects, Sign.ANSWERED_YES if answer == YES else Sign.ANSWERED_NO] = 1
    return np.log2([[1.0 + counts.get((cell, sign), 0) for sign in Sign] for cell in view.plan.grid])
