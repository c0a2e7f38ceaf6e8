"""Finds the reviewers and papers that a message names, by any part of their name and with typos."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from rapidfuzz.distance import OSA

from cpa.core.events import Mention, Message
from cpa.environments.matching.vocabulary import PAPERS, Reviewers
from cpa.environments.names import Matcher, Words

# These must be spelt right: a typo of one is more likely another word.
_NICKNAMES = {
    **dict.fromkeys(("dan", "danny"), "Daniel Nguyen"),
    **dict.fromkeys(("jo", "joe"), "Joseph Santos"),
    **dict.fromkeys(("sophia", "sophie"), "Sofia Patel"),
    **dict.fromkeys(("andrew", "andy"), "Andrei Petrov"),
    **dict.fromkeys(("bert", "robert"), "RoBERTa"),
    "guac": "QuAC",
    # Players saw each paper's whole title.
    **dict.fromkeys(("blue", "automatic"), "BLEU"),
    **dict.fromkeys(("adversarial", "commonsense"), "SWAG"),
    "discriminators": "Electra",
    "vectors": "GloVe",
}
# English words that are one slip away from a name.
_EVERYDAY = frozenset(
    (
        *("read", "reds", "reel", "reef", "redo", "rued", "swap", "swat", "sway", "swan", "swam", "swig", "stag"),
        *("snag", "glum", "glut", "glee", "globe", "grove", "panel", "pastel", "petrol", "smite", "blew", "avail"),
        *("electric", "elects", "elected", "elect", "spectra", "denial", "roberts"),
    )
)
_WORD = re.compile(r"[^\W\d_]+")
_SHORTEST_TYPO, _LONG_NAME = 4, 7  # Letters. A long name may have two slips.


@lru_cache(maxsize=256)
def _matcher(reviewers: Reviewers) -> Matcher:
    """By each word of a name, and all its words joined. A word that two names share stands for neither."""
    names: dict[str, set[str]] = defaultdict(set)
    for name in (*reviewers, *PAPERS):
        words = _WORD.findall(name.lower())
        for word in (*words, "".join(words)):
            names[word].add(name)
    spellings: dict[Words, str] = {(word,): name for word, name in _NICKNAMES.items() if name in (*reviewers, *PAPERS)}
    spellings |= {(word,): min(named) for word, named in names.items() if len(named) == 1 and len(word) > 1}
    return Matcher(spellings, _slips)


def _slips(word: str, spelling: str) -> float | None:
    if word == spelling:
        return 0
    if word.removesuffix("s") == spelling:
        return 0.5
    may_be_a_typo = min(len(word), len(spelling)) >= _SHORTEST_TYPO and word[0] == spelling[0]
    if not may_be_a_typo or word in _EVERYDAY or spelling in _NICKNAMES:
        return None
    slips = OSA.distance(word, spelling)
    return slips if slips <= (2 if len(spelling) >= _LONG_NAME else 1) else None


def _is_surname(word: str, name: str) -> bool:
    words = name.lower().split()
    return OSA.distance(word, words[-1]) < OSA.distance(word, words[0])


@lru_cache(maxsize=65_536)
def mentions(text: str, reviewers: Reviewers) -> tuple[Mention, ...]:
    found: list[Mention] = []
    for match in _WORD.finditer(text):
        word = match[0].lower()
        name = next(iter(_matcher(reviewers).meanings(word)), None)
        if not name:
            continue
        follows_name = bool(found) and text[found[-1].end : match.start()] == " "
        # A surname belongs to the first name before it, even if it is the wrong one.
        is_its_surname = follows_name and found[-1].name in reviewers and _is_surname(word, name)
        continues_name = bool(found) and text[found[-1].start : match.end()].lower() in name.lower()  # "Omar O'Neil"
        if is_its_surname or continues_name:
            found[-1] = found[-1]._replace(end=match.end())
        else:
            found.append(Mention(name, *match.span()))
    return tuple(found)


@dataclass(frozen=True)
class MatchingMessage(Message):
    reviewers: Reviewers = field(kw_only=True, repr=False)

    @cached_property
    def mentions(self) -> tuple[Mention, ...]:
        return mentions(self.text, self.reviewers)

    def without(self, *, text: bool, move: bool) -> Message | None:
        """A proposal or a response is an event of its own, so without moves not even its place is left."""
        return None if move and self.move and not self.text else super().without(text=text, move=move)
