"""Finds a corpus's own names in a message: as they are written, and else by their words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

from rapidfuzz.distance import OSA

from cpa.core.events import Mention
from cpa.environments.crafting.mentions import EVERYDAY, GOAL_NAMES, MaterialMention
from cpa.environments.extensions.query import SPACED_LETTER, UNSPACED

Aliases = tuple[tuple[str, str], ...]  # Each alias with its material.
Words = tuple[str, ...]

_WORD = re.compile(rf"[{UNSPACED}]|{SPACED_LETTER}+")
_SPACING = " \t\xa0_-'’"
# A name that is one of these words counts only in its own case, and such a word never stands for a longer name.
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """a about all also an and any are as at back be big block both but by can do down first for from get go good
        got have here how i if in is it item just know last left like made make making me mine mix more my need new no
        not now of off ok on one or other out part piece put right same second so that the then there thing this time
        to too top two up us use wait we well what with yes you""",
    )
)
_SHORTEST_SHORTENING = 4
_SHORTEST_WITH_TYPO = 5
_SHORTEST_WITH_WRONG_LETTER = 7  # Below this, a changed letter gives another word too often: butter, better.


def folded(text: str) -> str:
    """Without case and accents."""
    return "".join(char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char))


def _singulars(word: str) -> set[str]:
    forms = {word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)}
    return {form for form in forms if form == word or len(form) > 2}


@lru_cache(maxsize=262_144)
def _slips(typed: str, word: str) -> int | None:
    """0 for the word in either number, 1 for a typo or a shortening, and None for another word."""
    if _singulars(typed) & _singulars(word):
        return 0
    if typed in EVERYDAY or typed in _COMMON or typed[0] != word[0] or not (typed + word).isalpha():
        return None
    if len(typed) >= _SHORTEST_SHORTENING and word.startswith(typed) and len(word) > len(typed) + 1:
        return 1
    has_wrong_letter = len(typed) == len(word) and sorted(typed) != sorted(word)
    is_long_enough = len(typed) >= (_SHORTEST_WITH_WRONG_LETTER if has_wrong_letter else _SHORTEST_WITH_TYPO)
    is_transposed = len(typed) >= _SHORTEST_SHORTENING and sorted(typed) == sorted(word)
    allowed = 2 if len(word) >= 9 else 1
    return 1 if (is_long_enough or is_transposed) and OSA.distance(typed, word) <= allowed else None


def _words_of(name: str) -> Words:
    return tuple(map(folded, _WORD.findall(name)))


@lru_cache(maxsize=4096)
def _spellings(materials: tuple[str, ...], aliases: Aliases) -> dict[Words, str]:
    """The runs of words that mean a material: its names, and each part of a name that no other material shares."""
    whole: dict[Words, set[str]] = defaultdict(set)
    partial: dict[Words, set[str]] = defaultdict(set)
    for name, material in (*((material, material) for material in materials), *aliases):
        words = _words_of(name)
        whole[words].add(material)
        whole[("".join(words),)].add(material)
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                part = words[start:end]
                if all(len(word) > 2 and word not in _COMMON and not word.isdigit() for word in part):
                    partial[part].add(material)
    goal = {(name,): {materials[0]} for name in GOAL_NAMES}
    meanings = goal | partial | whole
    return {
        words: min(meant)
        for words, meant in meanings.items()
        if len(meant) == 1 and any(words) and " ".join(words) not in _COMMON
    }


def _pattern(name: str) -> str:
    """The name as a whole word, in any case unless it is a common word."""
    before = rf"(?<!{SPACED_LETTER})" if re.match(SPACED_LETTER, name) else ""
    after = rf"(?!{SPACED_LETTER}|['’][mtd]\b)" if re.match(SPACED_LETTER, name[-1]) else ""
    return f"{before}{re.escape(name)}{after}" if folded(name) in _COMMON else f"{before}(?i:{re.escape(name)}){after}"


@lru_cache(maxsize=4096)
def _patterns(materials: tuple[str, ...], aliases: Aliases) -> list[tuple[re.Pattern[str], str]]:
    names = (*((material, material) for material in materials), *aliases)
    return [(re.compile(_pattern(name)), material) for name, material in names if name]


def _by_words(text: str, spellings: Mapping[Words, str]) -> Iterator[tuple[int, MaterialMention]]:
    """Every run of words that may be a name, with its number of slips."""
    tokens = list(_WORD.finditer(text))
    typed = [folded(token[0]) for token in tokens]
    for first in range(len(tokens)):
        for words, material in spellings.items():
            run = tokens[first : first + len(words)]
            if len(run) < len(words) or not typed[first] or _slips(typed[first], words[0]) is None:
                continue
            slips = [
                _slips(word, wanted) for word, wanted in zip(typed[first : first + len(words)], words, strict=True)
            ]
            if None not in slips and _are_adjacent(run, text):
                yield sum(filter(None, slips)), MaterialMention(material, run[0].start(), run[-1].end())


def _are_adjacent(run: Sequence[re.Match[str]], text: str) -> bool:
    return not any(text[one.end() : two.start()].strip(_SPACING) for one, two in pairwise(run))


def _without_ties(found: Iterable[tuple[int, MaterialMention]]) -> list[tuple[int, MaterialMention]]:
    """A word that fits two materials equally well names neither, as "rice" beside "rice paste" and "rice sauce"."""
    rivals: dict[tuple[int, int, int], set[MaterialMention]] = defaultdict(set)
    for slips, mention in found:
        rivals[slips, mention.start, mention.end].add(mention)
    return [(slips, mentions.pop()) for (slips, _, _), mentions in rivals.items() if len(mentions) == 1]


def without_overlaps(mentions: Iterable[Mention]) -> tuple[Mention, ...]:
    """In the order of the text. Of two that overlap, the one that is given first stays."""
    kept = []
    taken: set[int] = set()
    for mention in mentions:
        if taken.isdisjoint(span := range(mention.start, mention.end)):
            kept.append(mention)
            taken.update(span)
    return tuple(sorted(kept, key=lambda mention: mention.start))


@lru_cache(maxsize=65_536)
def own_mentions(text: str, materials: tuple[str, ...], aliases: Aliases) -> tuple[Mention, ...]:
    """Where names overlap, the longest counts: "tomato sauce" is not "tomato"."""
    found = [
        (-1, MaterialMention(material, *match.span()))
        for pattern, material in _patterns(materials, aliases)
        for match in pattern.finditer(text)
    ]
    found += _without_ties(_by_words(text, _spellings(materials, aliases)))
    longest_first = sorted(found, key=lambda item: (item[1].start - item[1].end, item[0], item[1]))
    return without_overlaps(mention for _, mention in longest_first)
