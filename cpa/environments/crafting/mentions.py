"""Finds the Minecraft blocks that a message names. A game has few, so words are matched loosely against those."""

import re
from functools import cache, lru_cache, partial

from rapidfuzz.distance import OSA

from cpa.core.events import Mention
from cpa.environments.crafting.vocabulary import MATERIALS, spoken
from cpa.environments.names import EVERYDAY, Matcher, Words

NICKNAMES = {spoken(material).split()[0]: material for material in MATERIALS} | {
    "grey": "GRAY_WOOL",
    "cobble": "COBBLESTONE",
    "stone": "COBBLESTONE",
    "sand": "SOUL_SAND",
    "soulsand": "SOUL_SAND",
    "lazuli": "LAPIS_BLOCK",
    "lapislazuli": "LAPIS_BLOCK",
    "obby": "OBSIDIAN",
    "pink": "MAGENTA_WOOL",
    "purple": "MAGENTA_WOOL",
    "teal": "CYAN_WOOL",
    "aqua": "CYAN_WOOL",
    "turquoise": "CYAN_WOOL",
    "lightblue": "CYAN_WOOL",
    "limegreen": "LIME_WOOL",
    "lightgreen": "LIME_WOOL",
    "darkgreen": "GREEN_WOOL",
    "darkblue": "BLUE_WOOL",
}
GOAL_NAMES = ("goal", "target")
_KNOWN = NICKNAMES | dict.fromkeys(GOAL_NAMES, "goal")
# What a bare colour means in a plan that has no wool of that colour.
_SIMILAR = {"GREEN_WOOL": "LIME_WOOL", "RED_WOOL": "REDSTONE_BLOCK"}
_NOUNS = ("wool", "block", "material", "item")
_TOOLS = ("pickaxe", "pick", "axe", "ax", "hoe", "shovel", "spade", "tool")
_METALS = ("IRON_BLOCK", "GOLD_BLOCK", "DIAMOND_BLOCK")
_WORD = re.compile(r"[^\W\d_]+(?:['’]t\b)?")


def _sound(word: str) -> str:
    """One spelling for what sounds alike, without doubled letters."""
    for spelling, sound in ((r"(.)\1+", r"\1"), ("ce$|z", "s"), ("ight", "ite"), ("ck", "k")):
        word = re.sub(spelling, sound, word)
    return word


def _slips(word: str, name: str, before_noun: bool) -> float | None:
    """A misspelling by its letters or its sound, or else a shortening."""
    slips = min(OSA.distance(word, name), OSA.distance(_sound(word), _sound(name)) + 0.5)
    allowed = 1 if len(name) < 6 or len(word) < 5 or word[0] != name[0] else 2 if len(name) < 9 else 3
    if len(name) <= 3:  # A short name is one letter away from too many words.
        close = (before_noun or set(word) == set(name)) and slips <= 1
    else:
        close = len(word) >= 3 and slips <= allowed + 0.5 * (len(word) >= 5) and (len(word) > 3 or word[0] == name[0])
    if close:
        return slips
    return 2 if len(word) >= 3 and name.startswith(word) else None


@cache
def _matcher(before_noun: bool) -> Matcher:
    # Other nicknames must be spelt right: a typo of one is more likely another word.
    own_words = [
        name for name, material in NICKNAMES.items() if name in material.replace("_", "").lower() or name == "grey"
    ]
    spellings: dict[Words, str] = {(name,): _KNOWN[name] for name in (*own_words, *GOAL_NAMES) if name != "stone"}
    return Matcher(spellings, partial(_slips, before_noun=before_noun))


@lru_cache(maxsize=16_384)
def _kind(word: str, kinds: tuple[str, ...]) -> str | None:
    """Which of these nouns or tools the word is, in any number and with a typo."""
    single = word.removesuffix("s")
    if single in kinds:
        return single
    typos = (kind for kind in kinds if len(kind) > 3 and word[:1] == kind[0] and OSA.distance(single, kind) <= 1)
    return None if word in EVERYDAY or word in NICKNAMES else next(typos, None)


@lru_cache(maxsize=65_536)
def _meanings(word: str, before_noun: bool) -> tuple[str, ...]:
    """The materials, or "goal", that the word may mean. Before "wool" or "block", an everyday word may be a typo."""
    if word in _KNOWN:
        return (_KNOWN[word],)
    if re.sub(r"(.)\1\1+", r"\1\1", word) in EVERYDAY and not before_noun:
        return ()
    for cut in range(3, len(word) - 2):  # The space before the noun was left out.
        if word[:cut] in _KNOWN and _kind(word[cut:], _NOUNS):
            return (_KNOWN[word[:cut]],)
    return tuple(_matcher(before_noun).meanings(word))


def _material(word: str, following: str, materials: tuple[str, ...]) -> str | None:
    noun = _kind(following, _NOUNS)
    meanings = [materials[0] if name == "goal" else name for name in _meanings(word, noun == "wool")]
    if word == "golden" and noun == "block":
        meanings = ["GOLD_BLOCK"]
    if _kind(following, _TOOLS) and set(meanings) & set(_METALS):
        return None
    if word in NICKNAMES and noun != "wool":
        meanings += [_SIMILAR[name] for name in meanings if name in _SIMILAR]
    return next((name for name in meanings if name in materials), None)


@lru_cache(maxsize=65_536)
def mentions(text: str, materials: tuple[str, ...]) -> tuple[Mention, ...]:
    """Each place where the text names one of a plan's `materials`, the first of which is its goal."""
    words = list(_WORD.finditer(text))

    def joined(place: int) -> str:
        """The word at `place`, if only a space or a hyphen stands before it."""
        near = place < len(words) and not text[words[place - 1].end() : words[place].start()].strip(" \t\xa0_-")
        return words[place][0].lower() if near else ""

    found, first = [], 0
    while first < len(words):
        last, word = first, words[first][0].lower()
        second = joined(first + 1)
        if second and _is_one_name(word, second):
            last, word = first + 1, word + second
        if material := _material(word, joined(last + 1), materials):
            last += bool(_kind(joined(last + 1), _NOUNS))
            found.append(Mention(material, words[first].start(), words[last].end()))
        first = last + 1
    return tuple(found)


@lru_cache(maxsize=65_536)
def _is_one_name(first: str, second: str) -> bool:
    """As "lime green" and "red stone" are."""
    whole = first + second
    misspelt = any(OSA.distance(whole, name) <= 1 for name in ("soulsand", "cobblestone", "redstone"))
    return whole in NICKNAMES or (misspelt and min(len(first), len(second)) > 2 and second not in EVERYDAY)
