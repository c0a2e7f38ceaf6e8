"""Verdicts on a cell's value."""

from enum import StrEnum


class Grade(StrEnum):
    GREAT = "great"
    GOOD = "good"
    MIDDLING = "middling"
    BAD = "bad"
    BLANK = "blank"  # The speaker does not see the cell.
    SAME = "same"  # The speaker sees it too.
    AGREED = "agreed"  # The speaker goes along with it, and says nothing of its value.


_LEAST_VALUES = {Grade.GREAT: 80, Grade.GOOD: 62, Grade.MIDDLING: 38, Grade.BAD: 0}
TYPICAL_VALUES = {Grade.GREAT: 90, Grade.GOOD: 70, Grade.MIDDLING: 50, Grade.BAD: 19}  # The middle of each range.


def grade_of_value(value: float) -> Grade:
    """`value` is on the table's own scale, from 0 to 99."""
    return next(grade for grade, least in _LEAST_VALUES.items() if value >= least)
