"""What a piece of a sentence says about a cell's value: in words, as a colour or as a number."""

import re
from enum import StrEnum


class Grade(StrEnum):
    GREAT = "great"
    GOOD = "good"
    MIDDLING = "middling"
    BAD = "bad"
    BLANK = "blank"  # The speaker does not see the cell.
    SAME = "same"  # The speaker sees it too.
    AGREED = "agreed"  # The speaker goes along with it, and says nothing of its value.


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_NOT = r"(?:not|no|never|\w+n['’]?t|cannot)"
_VERY = r"(?:very|really|super|extremely|highly|so|insanely)"
_PRAISE = r"(?:good|great|high|strong|solid|well|green|best|confident|suited|competent)"
# The first that matches counts, so "not good" comes before "good", and "sounds good" is no praise of a value.
_WORDINGS = {
    Grade.BLANK: _any_of(
        rf"blanks?|unknowns?|empty|nothing|unsure|not sure|(?:no|zero) (?:info\w*|idea|clue|data|values?|scores?)"
        rf"|{_NOT} (?:\w+ )?(?:see|have|know|exist)"
    ),
    Grade.BAD: _any_of(
        rf"bad|poor(?:ly)?|terrible|awful|horrible|worst|weak|low|red|pink|negative|avoids?|(?:below|under) average"
        rf"|{_NOT} (?:\w+ ){{0,2}}(?:{_PRAISE}|work)"
    ),
    Grade.SAME: _any_of(r"same (?:here|(?:on|for) m[ye])|i (?:can )?(?:also )?see (?:that|it) (?:too|as well)"),
    Grade.AGREED: _any_of(
        r"(?:sounds?|that['’]?s|that is|i['’]?m|i am) (?:\w+ )?(?:good|great|fine|ok|okay) with"
        r"|sounds? (?:good|great|like)"
        r"|(?:good|great|excellent) (?:idea|call)|like (?:that|the looks)"
        r"|works? (?:for|with) me|(?:that|it) (?:\w+ )?works?"
        r"|^\W*(?:good|great|perfect|excellent|awesome|ok|okay|sure|yes|yeah|yep|fine)(?: (?:great|perfect|good))?\W*$"
    ),
    Grade.MIDDLING: _any_of(r"mid|middling|medium|gr[ae]y|(?<!above )average|decent(?:ly)?|light green|alright"),
    Grade.GREAT: _any_of(
        rf"dark(?:est|er)?|best|highest|strongest|top|great|amazing|excellent|perfect|brilliant|wonderful|insane"
        rf"|absolute(?:ly)?|definitely|for sure|must|{_VERY} (?:{_PRAISE}|want|need)"
    ),
    Grade.GOOD: _any_of(rf"{_PRAISE}|better|higher|above average|expertise|experience|suitable"),
}
_ASSENT = _any_of(r"ok|okay|sure|yes|yeah|yep|fine|agreed?|accept(?:ed)?|like it")
_SHARE = re.compile(r"\b(\d{1,3})\s*(?:(?:/|out of)\s*(10|100)\b|%)")
# One digit is more likely a count or a row's number.
_SCORE = re.compile(r"(?<![\w/.-])\d{2,3}(?![\w/%-]|\.\d)")
_LEAST_VALUES = {Grade.GREAT: 80, Grade.GOOD: 62, Grade.MIDDLING: 38, Grade.BAD: 0}


def grade_of_value(value: float) -> Grade:
    """`value` is on the table's own scale, from 0 to 99."""
    return next(grade for grade, least in _LEAST_VALUES.items() if value >= least)


def grade_of(text: str) -> Grade | None:
    if share := _SHARE.search(text):
        return grade_of_value(100 * int(share[1]) / int(share[2] or 100))
    for grade, wording in _WORDINGS.items():
        if wording.search(text):
            return grade
    return Grade.AGREED if _ASSENT.search(text) else None


def quoted_number(text: str) -> int | None:
    """A number as the speaker's screen showed it, which is the value times their own scale."""
    match = None if _SHARE.search(text) else _SCORE.search(text)
    return int(match[0]) if match else None
