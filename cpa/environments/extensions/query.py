"""What a user typed to find games."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass

from cpa.core.events import Mention

_PHRASE = re.compile(r"""["“„”«]([^"“”«»]*)["“”»]""")
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese put no space between words.
SPACED_LETTER = rf"[^\W_{UNSPACED}]"
_WORD = re.compile(r"""[^\s,;"“„”«»]+""")


def _words(text: str) -> list[str]:
    """Without quotes, commas and full stops. Other signs count, as in "gold +"."""
    words = (word.strip("'‘.") for word in _WORD.findall(text.lower().replace("’", "'")))
    return list(filter(None, words))


def places_of(phrase: str, text: str) -> list[re.Match[str]]:
    """As whole words, perhaps in the plural. A script with no spaces has no word ends to go by."""
    before = rf"(?<!{SPACED_LETTER})" if re.match(SPACED_LETTER, phrase[0]) else ""
    after = rf"(?:e?s)?(?!{SPACED_LETTER})" if re.match(SPACED_LETTER, phrase[-1]) else ""
    return list(re.finditer(f"{before}{re.escape(phrase)}{after}", text, re.IGNORECASE))


def _is_part_of_phrase(mention: Mention, text: str) -> bool:
    phrases = (found for found in _PHRASE.finditer(text) if found.start() < mention.start < found.end())
    return any(_words(phrase[1]) != _words(text[mention.start : mention.end]) for phrase in phrases)


@dataclass(frozen=True)
class Query:
    names: frozenset[str]  # Found in any spelling.
    phrases: tuple[str, ...]  # Its other words, each alone unless quotes join them.
    signs: str = ""  # All of it, if it has no word, as "..." has not.

    @staticmethod
    def of(text: str, named: Sequence[Mention]) -> "Query":
        if not _words(text):
            return Query(frozenset(), (), text.strip())
        named = [mention for mention in named if not _is_part_of_phrase(mention, text)]
        for _, start, end in reversed(named):
            text = f"{text[:start]} {text[end:]}"
        quoted = [" ".join(_words(phrase)) for phrase in _PHRASE.findall(text)]
        loose = _words(_PHRASE.sub(" ", text))
        return Query(frozenset(mention.name for mention in named), (*filter(None, quoted), *loose))

    def as_written(self, text: str, named: Sequence[Mention]) -> "Query":
        """With these of its names sought only as `text` spells them."""
        phrases = (" ".join(_words(text[start:end])) for _, start, end in named)
        return Query(self.names - {name for name, _, _ in named}, (*self.phrases, *phrases), self.signs)

    def finds(self, text: str, names: Set[str]) -> bool:
        plain = " ".join(_words(text))
        return self.names <= names and self.signs in text and all(places_of(phrase, plain) for phrase in self.phrases)
