"""A crafting message in the plain spelling, less its asides. Patterns write a material as @."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from cpa.core.events import Message
from cpa.predictors.listener.wording.spelling import FIRST_SYMBOL, NAME, plain, stretches, with_symbols


def cue(*patterns: str) -> re.Pattern[str]:
    """Finds any of these, as whole words of the plain spelling."""
    either = "|".join(patterns).replace("@", NAME)
    return re.compile(rf"(?<!\S)(?:{either})(?!\S)")


# They say nothing, or would be taken for a cue.
_ASIDES = cue(
    "lol+|lmao|lmfao|haha+|hehe|xd|bro|bruh|dude|mate|man|tbh|rn|tf|the hell|the heck|on earth|um+|uh+m?|hm+|erm|fyi",
    "obv|obviously|literally|honestly|basically|at least|for that matter|for me|for sure|for real",
    ", by the way ,|by the way",
    "i am afraid|unfortunately|to be honest|to be fair",
    "just so you know|as you know|^you know what|no worries|do not worry|dw|np|(?:one|a) (?:second|sec)",
    "(?:if|in case) (?:you|your|that|i am)(?: [a-z]+)*",
)
_ALL_BUT = cue("(?:all|everything)(?: of them)? (?:but|except)")
_FLOURISH = cue("(?:boom|voila|voilà|tada|ta da|bam|presto)(?: [,.:])*")  # Before a product.
_ITEM_NUMBER = re.compile(r"(?<!\S)\d[.)](?=\s)")
_PARTS_IN_BRACKETS = re.compile(rf"({NAME})\s*\(((?:[^()]*?{NAME}){{2}}[^()]*)\)")


def symbols(names: Iterable[str], materials: Sequence[str]) -> list[str]:
    return [chr(FIRST_SYMBOL + materials.index(name)) for name in names]


def names_in(text: str, materials: Sequence[str]) -> tuple[str, ...]:
    """Each once, in order."""
    return tuple(dict.fromkeys(materials[ord(symbol) - FIRST_SYMBOL] for symbol in re.findall(NAME, text)))


def tidied(text: str) -> str:
    """Of a text that has symbols for its names."""
    if text.strip().lower() == "n":  # Among other words it is "and".
        return "no"
    words = plain(_PARTS_IN_BRACKETS.sub(r"\1 : \2 .", _ITEM_NUMBER.sub(".", text)))
    words = _ASIDES.sub("", words.replace("y / and", "?"))
    return " ".join(_ALL_BUT.sub("everything except", _FLOURISH.sub("boom", words)).split())


@lru_cache(maxsize=65_536)
def plain_stretches(said: Message, materials: tuple[str, ...]) -> tuple[str, ...]:
    names = ((symbols([name], materials)[0], start, end) for name, start, end in said.mentions)
    return tuple(map(tidied, stretches(with_symbols(said.text, names))))
