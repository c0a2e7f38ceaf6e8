"""The one matcher of names in a message. A vocabulary gives it the spellings, and says what counts as a slip."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from rapidfuzz.distance import OSA

from cpa.core.events import Mention
from cpa.environments.extensions.query import SPACED_LETTER, UNSPACED

Aliases = tuple[tuple[str, str], ...]  # Each alias with its name.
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
# English words that are one slip away from a name, such as "good", "time" and "while".
EVERYDAY = frozenset(Path(__file__).with_name("everyday_words.txt").read_text(encoding="utf-8").split())
_SHORTEST_SHORTENING = 4
_SHORTEST_WITH_TYPO = 5
_SHORTEST_WITH_WRONG_LETTER = 7  # Below this, a changed letter gives another word too often: butter, better.


def folded(text: str) -> str:
    """Without case and accents."""
    return "".join(char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char))


class Matcher:
    """`slips` says how far a typed word is from a spelt one: 0 for the same, and None for another word."""

    def __init__(self, spellings: Mapping[Words, str], slips: Callable[[str, str], float | None]) -> None:
        self._spellings = spellings
        self._slips = slips
        self._beginning_with = lru_cache(maxsize=16_384)(self._nearest)

    def _nearest(self, typed: str) -> list[Words]:
        """The spellings that this word may begin, the closest first."""
        slips = {words: self._slips(typed, words[0]) for words in self._spellings}
        close = {words: count for words, count in slips.items() if count is not None}
        return sorted(close, key=close.__getitem__)

    def meanings(self, typed: str) -> list[str]:
        """The names that one word may stand for, the closest first."""
        return [self._spellings[words] for words in self._beginning_with(typed) if len(words) == 1]

    def runs(self, text: str) -> Iterator[tuple[float, Mention]]:
        """Every run of words that may be a name, with its number of slips."""
        tokens = list(_WORD.finditer(text))
        typed = [folded(token[0]) for token in tokens]
        for first, word in enumerate(typed):
            for words in self._beginning_with(word) if word else ():
                run = tokens[first : first + len(words)]
                slips = list(map(self._slips, typed[first : first + len(words)], words))
                if len(run) == len(words) and None not in slips and _are_adjacent(run, text):
                    yield sum(filter(None, slips)), Mention(self._spellings[words], run[0].start(), run[-1].end())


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
def _matcher(names: tuple[str, ...], aliases: Aliases, fallbacks: Aliases) -> Matcher:
    """The runs of words that mean a name: all of it, an alias, and each part that no other name shares."""
    whole: dict[Words, set[str]] = defaultdict(set)
    partial: dict[Words, set[str]] = defaultdict(set)
    for spelling, name in (*((name, name) for name in names), *aliases):
        words = _words_of(spelling)
        whole[words].add(name)
        whole[("".join(words),)].add(name)
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                part = words[start:end]
                if all(len(word) > 2 and word not in _COMMON and not word.isdigit() for word in part):
                    partial[part].add(name)
    meanings: dict[Words, set[str]] = {(word,): {name} for word, name in fallbacks}
    meanings |= partial | whole
    spellings = {
        words: min(meant)
        for words, meant in meanings.items()
        if len(meant) == 1 and any(words) and " ".join(words) not in _COMMON
    }
    return Matcher(spellings, _slips)


def _pattern(name: str) -> str:
    """The name as a whole word, in any case unless it is a common word."""
    before = rf"(?<!{SPACED_LETTER})" if re.match(SPACED_LETTER, name) else ""
    after = rf"(?!{SPACED_LETTER}|['’][mtd]\b)" if re.match(SPACED_LETTER, name[-1]) else ""
    return f"{before}{re.escape(name)}{after}" if folded(name) in _COMMON else f"{before}(?i:{re.escape(name)}){after}"


@lru_cache(maxsize=4096)
def _patterns(names: tuple[str, ...], aliases: Aliases) -> list[tuple[re.Pattern[str], str]]:
    spelt = (*((name, name) for name in names), *aliases)
    return [(re.compile(_pattern(spelling)), name) for spelling, name in spelt if spelling]


def _are_adjacent(run: Sequence[re.Match[str]], text: str) -> bool:
    return not any(text[one.end() : two.start()].strip(_SPACING) for one, two in pairwise(run))


def _without_ties(found: Iterable[tuple[float, Mention]]) -> list[tuple[float, Mention]]:
    """A word that fits two names equally well names neither, as "rice" beside "rice paste" and "rice sauce"."""
    rivals: dict[tuple[float, int, int], set[Mention]] = defaultdict(set)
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
def find_names(
    text: str, names: tuple[str, ...], aliases: Aliases = (), fallbacks: Aliases = ()
) -> tuple[Mention, ...]:
    """As they are written, or by a word of their own, in the plural or with a typo.

    Where names overlap, the longest counts: "tomato sauce" is not "tomato". A fallback counts unless a name has it.
    """
    found: list[tuple[float, Mention]] = [
        (-1, Mention(name, *match.span()))
        for pattern, name in _patterns(names, aliases)
        for match in pattern.finditer(text)
    ]
    found += _without_ties(_matcher(names, aliases, fallbacks).runs(text))
    longest_first = sorted(found, key=lambda item: (item[1].start - item[1].end, item[0], item[1]))
    return without_overlaps(mention for _, mention in longest_first)
