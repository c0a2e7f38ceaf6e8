"""Brings a message into one plain spelling, so that each cue needs one pattern.

The result is lower-case words and signs, a space apart. Each material is one character, which patterns write as @.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from rapidfuzz.distance import OSA

from cpa.core.events import Message

_FIRST_SYMBOL = 0xE000  # Unicode leaves these characters to private use.
NAME = "[\ue000-\uefff]"
_TOKEN = re.compile(
    rf"{NAME}|[^\W_]+(?:'[a-z]+)?|'s\b|[-=]+>|!=|=/=|\.\.+|(?<=\s)-(?=\s)|[+&=>→≠:/*,.;!?\n—✅✓✔👍❌✗✘👎]"
)

# Each plain spelling, with what people type for it.
_SPELLINGS = {
    "you": "u yu yuo youu yall",
    "do you": "dyou dya",
    "your": "ur",
    "you are": "youre",
    "you have": "youve",
    "you will": "youll",
    "are": "r",
    "and": "n & nd an' adn",
    "with": "w wth wit",
    "without": "wo",
    "+": "plus",
    "gives": "-> --> => ==> > →",
    "i am": "im",
    "i have": "ive",
    "i will": "ill",
    "it is": "its itz tis",
    "that is": "thats",
    "there is": "theres",
    "here is": "heres",
    "what is": "whats wats whts",
    "what": "wat wht wut waht whta wtf",
    "how is": "hows",
    "how": "hwo hw",
    "how do": "howd",
    "is": "'s iz",
    "do not": "dont doesnt didnt dnt don doesn dun",
    "can not": "cant cannot couldnt",
    "will not": "wont wouldnt",
    "is not": "isnt arent aint wasnt werent != =/= ≠",
    "have not": "havent hasnt hadnt",
    "i do not know": "idk dunno idek dk donno duno dno",
    "i know": "ik",
    "know": "kno knw knwo konw noe knows knowing",
    "have": "hav hv haz",
    "make": "mak amke mkae maek",
    "recipe": "recipes recipie recipies recepie receipe recipy rec recs formula receipt steps instructions",
    "please": "pls plz plss plis pleas",
    "sorry": "sry soz srry sory sorri oops oop whoops woops ops apologies",
    "never mind": "nvm nevermind nm nvmd",
    "yes": "yeah yea yep yup ye ya yah yeh yess yesss yas aye mhm mhmm yessir ofc si yus ✅ ✓ ✔ 👍",
    "no": "nope nah naw noo nooo nop nay negative ❌ ✗ ✘ 👎",
    "them": "em",
    "because": "cause cuz coz bc cos",
    "though": "tho",
    "through": "thru",
    "give me": "gimme",
    "let me": "lemme",
    "going to": "gonna",
    "want to": "wanna",
    "have to": "gotta",
    "first": "1st",
    "second": "2nd",
    "third": "3rd",
    "the": "teh da",
    ".": "! ; \n - —",
}
_PLAIN = {typed: plain for plain, spellings in _SPELLINGS.items() for typed in spellings.split(" ")}
_LONG_CUES = ("recipe", "missing", "actually", "instead", "ingredients", "already", "neither")  # Typos are forgiven.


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
_HEDGED_NO = cue("not (?:that|as far as) i (?:can see|can tell|know of|know|am aware of|am aware)(?= ?(?:$|[,.]))")
_FLOURISH = cue("(?:boom|voila|voilà|tada|ta da|bam|presto)(?: [,.:])*")  # Before a product.
_ITEM_NUMBER = re.compile(r"(?<!\S)\d[.)](?=\s)")
_PARTS_IN_BRACKETS = re.compile(rf"({NAME})\s*\(((?:[^()]*?{NAME}){{2}}[^()]*)\)")


def symbols(names: Iterable[str], materials: Sequence[str]) -> list[str]:
    return [chr(_FIRST_SYMBOL + materials.index(name)) for name in names]


def names_in(text: str, materials: Sequence[str]) -> tuple[str, ...]:
    """Each once, in order."""
    return tuple(dict.fromkeys(materials[ord(symbol) - _FIRST_SYMBOL] for symbol in re.findall(NAME, text)))


@lru_cache(maxsize=65_536)
def _plain_word(token: str) -> str:
    if token.startswith(".."):
        return ","
    for spelling in (token, token.replace("'", "")):
        if spelling in _PLAIN:
            return _PLAIN[spelling]
    typos = (word for word in _LONG_CUES if len(token) > 5 and token[0] == word[0] and OSA.distance(token, word) == 1)
    return next(typos, token.replace("'s", " is"))


@lru_cache(maxsize=65_536)
def plain_text(said: Message, materials: tuple[str, ...]) -> str:
    pieces, done = [], 0
    for name, start, end in said.mentions:
        pieces += [re.sub(NAME, " ", said.text[done:start]), *symbols([name], materials)]
        done = end
    pieces.append(re.sub(NAME, " ", said.text[done:]))
    text = "".join(pieces).lower().replace("’", "'").replace("w/o", "without ").replace("w/", "with ")
    text = _PARTS_IN_BRACKETS.sub(r"\1 : \2 .", _ITEM_NUMBER.sub(".", text))
    words = " ".join(map(_plain_word, _TOKEN.findall(text)))
    if text.strip() == "n":  # Among other words it is "and".
        return "no"
    words = _ASIDES.sub("", words.replace("y / and", "?"))
    words = _HEDGED_NO.sub("no", _FLOURISH.sub("boom", words))
    return " ".join(_ALL_BUT.sub("everything except", words).split())
