"""How version 1 of `grounded` found names. Its stored runs still predict with this, and nothing else does."""

import re
from difflib import get_close_matches
from functools import lru_cache

from cpa.environments.crafting.vocabulary import MATERIALS, spoken

_FIRST_WORDS = {spoken(material).split()[0]: material for material in MATERIALS}
_NAMES = _FIRST_WORDS | {
    "grey": "GRAY_WOOL",
    "cobble": "COBBLESTONE",
    "stone": "COBBLESTONE",
    "sand": "SOUL_SAND",
    "soulsand": "SOUL_SAND",
    "pink": "MAGENTA_WOOL",
    "purple": "MAGENTA_WOOL",
    "teal": "CYAN_WOOL",
}
# A word with its optional noun. Before a tool's name, "iron" and "diamond" are not blocks.
_PHRASE = re.compile(
    r"(?P<word>red[ _]stone|[a-z]+)"
    r"(?:(?P<tool>[ _](?:pick ?axe|pick|axe|hoe|shovel)s?\b)|[ _](?:wool|blocks?)\b|(?<=soul)[ _]sand\b)?",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def _material(word: str) -> str | None:
    if word in _NAMES:
        return _NAMES[word]
    # Only long words are matched loosely: short ones are too close to everyday words.
    if len(word) <= 5 or word == "golden":
        return None
    close = get_close_matches(word, _FIRST_WORDS, n=1, cutoff=0.82)
    return _FIRST_WORDS[close[0]] if close else None


def mentions(text: str) -> list[tuple[str, int, int]]:
    """Each named material with the start and end of its name, in order."""
    spans = []
    for match in _PHRASE.finditer(text):
        if match["tool"]:
            continue
        word = re.sub("[ _]", "", match["word"].lower())
        if material := _material(word):
            spans.append((material, match.start(), match.end()))
    return spans
