"""What a piece of a sentence says about a cell's value: in words, as a colour or as a number."""

import re
import string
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


_NOT = r"(?:not|never|cannot|\w+n['’]t|(?:do|does|did|is|was|are|ca|wo|would|should|could)nt)"
_VERY = r"(?:very|really|super|extremely|highly|so|insanely)"
_PRAISE = r"(?:good|great|high|strong|solid|well|green|best|confident|suited|competent)"
_BLAME = r"(?:bad|poor(?:ly)?|terrible|awful|horrible|wors[te]|weak(?:est)?|low(?:e(?:r|st))?|red|pink|negative)"
_APPROVAL = r"(?:good|great|perfect|excellent|awesome|ok|okay|sure|yes|yeah|yep|fine)"
# The first that matches counts. So "not good" comes before "good", and "sounds good" is no praise of a value.
_WORDINGS = (
    (Grade.GOOD, r"(?:nothing|no ?one|nobody|any(?:thing|one|body)) (?:else )?(?:is )?better"),
    (Grade.MIDDLING, rf"{_NOT} (?:\w+ )?{_BLAME}"),
    (Grade.BLANK, r"blanks?|unknowns?|empty|nothing|unsure|not sure"),
    (Grade.BLANK, r"(?:no|zero) (?:info\w*|idea|clue|data|values?|scores?)"),
    (Grade.BLANK, rf"{_NOT} (?:\w+ )?(?:see|have|know|exist)"),
    (Grade.BAD, rf"{_BLAME}|avoids?|(?:below|under) average|no (?:good|go|green)"),
    (Grade.BAD, rf"{_NOT} (?:\w+ ){{0,2}}{_PRAISE}|^not"),
    (Grade.BAD, rf"{_NOT} (?:\w+ )?(?:work|put|do|give|get|use|want|assign|review|take|go|be on)"),
    (Grade.SAME, r"same (?:here|(?:on|for) m[ye])|i (?:can )?(?:also )?see (?:that|it) (?:too|as well)"),
    (Grade.AGREED, r"(?:that['’]?s|that is|i['’]?m|i am) (?:\w+ )?(?:good|great|fine|ok|okay) with"),
    (Grade.AGREED, r"sounds? (?:good|great|like)|(?:good|great|excellent) (?:idea|call)|like (?:that|the looks)"),
    (Grade.AGREED, r"works? (?:for|with) me|(?:that|it) (?:\w+ )?works?"),
    (Grade.AGREED, rf"^{_APPROVAL}(?: {_APPROVAL})?$"),
    (Grade.MIDDLING, r"mid|middling|medium|gr[ae]y|(?<!above )average|decent(?:ly)?|light green|alright"),
    (Grade.GREAT, r"dark(?:est|er)?|best|highest|strongest|top|great|amazing|excellent|perfect|brilliant|wonderful"),
    (Grade.GREAT, rf"insane|absolute(?:ly)?|definitely|for sure|must|{_VERY} (?:{_PRAISE}|want|need)"),
    (Grade.GOOD, rf"{_PRAISE}|better|higher|above average|expertise|experience|suitable"),
    (Grade.AGREED, r"ok|okay|sure|yes|yeah|yep|fine|agreed?|accept(?:ed)?|like it"),
)
_PATTERNS = [(grade, _any_of(wording)) for grade, wording in _WORDINGS]
_YES, _NO = _any_of(r"^(?:yes|yeah|yep|yup)$"), _any_of(r"^(?:no|nope|nah)$")
_ASKS_IF_SEEN = _any_of(r"(?:do|can) (?:you|u) (?:see|have|know)")
_OPPOSITES = {Grade.SAME: Grade.BLANK, Grade.BLANK: Grade.SAME, Grade.BAD: Grade.MIDDLING}
_SHARE = re.compile(r"\b(\d{1,3})\s*(?:(?:/|out of)\s*(10|100)\b|%)")
# One digit is more likely a count or a row's number.
_SCORE = re.compile(r"(?<![\w.])(?<!\d[/-])\d{2,3}(?![\w%]|[/.-]\d)")
_LEAST_VALUES = {Grade.GREAT: 80, Grade.GOOD: 62, Grade.MIDDLING: 38, Grade.BAD: 0}
TYPICAL_VALUES = {Grade.GREAT: 90, Grade.GOOD: 70, Grade.MIDDLING: 50, Grade.BAD: 19}  # The middle of each range.


def _bare(text: str) -> str:
    """Some wordings count only at a clause's start, or as all of it."""
    return text.strip(string.punctuation + string.whitespace)


def grade_of_value(value: float) -> Grade:
    """`value` is on the table's own scale, from 0 to 99."""
    return next(grade for grade, least in _LEAST_VALUES.items() if value >= least)


def grade_of(text: str) -> Grade | None:
    if share := _SHARE.search(text):
        return grade_of_value(100 * int(share[1]) / int(share[2] or 100))
    return next((grade for grade, pattern in _PATTERNS if pattern.search(_bare(text))), None)


def grade_of_reply(reply: str, question: str) -> Grade | None:
    """What a bare yes or no means after this question. None for any other reply."""
    asked = grade_of(question) or (Grade.SAME if _ASKS_IF_SEEN.search(question) else Grade.AGREED)
    if _NO.search(_bare(reply)):
        return _OPPOSITES.get(asked, Grade.BAD)
    return asked if _YES.search(_bare(reply)) else None


def quoted_number(text: str) -> int | None:
    """A number as the speaker's screen showed it, which is the value times their own scale."""
    match = None if _SHARE.search(text) else _SCORE.search(text)
    return int(match[0]) if match else None
