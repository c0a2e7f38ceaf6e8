"""Puts names in the place of words that point back, such as "the latter" and "both"."""

import re
from collections.abc import Sequence

from cpa.predictors.listener.crafting.chat.spelling import cue

_OF_THEM = "(?: of (?:them|those|these|the two))?"


def _ordinal(words: str) -> str:
    """Ordinals are everyday words too, so they point only beside certain others."""
    with_article = f"the (?:{words})"
    before_a_sign = f"(?:{words})(?= (?:one|option|yes|no|i|is|only|not|please))"
    after_a_sign = f"(?:^|(?<=only )|(?<=just )|(?<=not )|(?<=know )|(?<=need )|(?<=have )|(?<=but ))(?:{words})"
    not_another_sense = "(?! (?:time|thing(?! you said)|step|try|you|we|of the))"
    noun = "(?: (?:one|ones|option|recipe|thing you said))?"
    return f"(?:{with_article}|{before_a_sign}|{after_a_sign}){not_another_sense}{noun}"


_POINTERS = {
    "first_two": "(?:the )?first (?:two|2)",
    "last_two": "(?:the )?last (?:two|2)",
    "first": _ordinal("first|former|top") + "(?: of (?:them|those))?|option (?:a|1)|number (?:1|one)",
    "second": _ordinal("second|middle") + "|option (?:b|2)|number (?:2|two)",
    "third": _ordinal("third"),
    "last": _ordinal("last|latter|bottom"),
    "others": "the others?(?: (?:one|ones|two|2))?(?! (?:way|side|player))",
    "none": rf"(?:neither|none)(?: one)?{_OF_THEM}(?! (?:\S+ )?(?:@|do))",
    "all": r"(?:both|either(?= of| one| \?)|all (?:three|four|3|4)|all(?= of)|(?:those|these)(?: (?:two|three|2|3))?"
    rf"|them){_OF_THEM}(?! (?:\S+ )?@ (?:and|\+)| @)",
}
_POINTER = cue(*(f"(?P<{name}>{pattern})" for name, pattern in _POINTERS.items()))
_PLACES = {
    "first_two": slice(2),
    "last_two": slice(-2, None),
    "first": slice(1),
    "second": slice(1, 2),
    "third": slice(2, 3),
    "last": slice(-1, None),
}


def resolved(sentence: str, listed: Sequence[str], pointed_at: set[str]) -> str:
    """`listed` has the things last listed, in the plain spelling. `pointed_at` collects those meant so far."""

    def meant(match: re.Match[str]) -> str:
        kind = next(name for name in _POINTERS if match[name])
        if kind == "others":
            before = sentence[: match.start()]
            things = [thing for thing in listed if thing not in pointed_at and thing not in before]
        else:
            things = list(listed[_PLACES.get(kind, slice(None))])
        if not things or (kind == "others" and len(things) == len(listed)):
            return match[0]
        pointed_at.update(things)
        return " and ".join(things) + (" neither" if kind == "none" else "")

    return _POINTER.sub(meant, sentence) if len(listed) > 1 else sentence
