"""Brings text into one plain spelling: lower-case words and signs, a space apart. A name is one character."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from rapidfuzz.distance import OSA

FIRST_SYMBOL = 0xE000  # Unicode leaves these characters to private use.
NAME = "[\ue000-\uefff]"
_LONGEST_STRETCH = 700  # Characters. The longest message in DialOp has 623.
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
    "should not": "shouldnt mustnt",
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


@lru_cache(maxsize=65_536)
def _plain_word(token: str) -> str:
    if token.startswith(".."):
        return ","
    for spelling in (token, token.replace("'", "")):
        if spelling in _PLAIN:
            return _PLAIN[spelling]
    typos = (word for word in _LONG_CUES if len(token) > 5 and token[0] == word[0] and OSA.distance(token, word) == 1)
    return next(typos, token.replace("'s", " is"))


def with_symbols(text: str, names: Iterable[tuple[str, int, int]]) -> str:
    """Each of `names` is a symbol, with the start and the end of what it replaces."""
    pieces, done = [], 0
    for symbol, start, end in names:
        pieces += [re.sub(NAME, " ", text[done:start]), symbol]
        done = end
    return "".join([*pieces, re.sub(NAME, " ", text[done:])])


def stretches(text: str) -> Iterator[str]:
    """The whole text, unless it is very long. Readers take a stretch at a time, which keeps their time linear."""
    start = 0
    while len(text) - start > _LONGEST_STRETCH:
        ends = (text.rfind(sign, start, start + _LONGEST_STRETCH) + 1 for sign in (". ", "\n", "? ", ", ", " "))
        end = next((end for end in ends if end > start + _LONGEST_STRETCH // 2), start + _LONGEST_STRETCH)
        yield text[start:end]
        start = end
    yield text[start:]


def plain(text: str) -> str:
    text = text.lower().replace("’", "'").replace("w/o", "without ").replace("w/", "with ")
    return " ".join(map(_plain_word, _TOKEN.findall(text)))
