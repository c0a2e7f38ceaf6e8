"""What a user typed to find games."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass

from cpa.core.events import Mention

_PHRASE = re.compile(r"""["“„”«]([^"“”«»]*)["“”»]""")
_WORD = re.compile(r"\w+(?:['.]\w+)*")


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


@dataclass(frozen=True)
class Query:
    names: frozenset[str]  # Found in any spelling.
    phrases: tuple[str, ...]  # Its other words, each alone unless quotes join them.
    signs: str = ""  # All of it, if it has no word, as "???" has not.

    @staticmethod
    def of(text: str, named: Sequence[Mention]) -> "Query":
        if not _words(text):
            return Query(frozenset(), (), text.strip())
        for _, start, end in reversed(named):
            text = f"{text[:start]}\n{text[end:]}"
        quoted = [" ".join(_words(part)) for phrase in _PHRASE.findall(text) for part in phrase.split("\n")]
        loose = _words(_PHRASE.sub(" ", text))
        return Query(frozenset(mention.name for mention in named), (*filter(None, quoted), *loose))

    def finds(self, text: str, names: Set[str]) -> bool:
        plain = " ".join(_words(text))
        return self.names <= names and self.signs in text and all(phrase in plain for phrase in self.phrases)
