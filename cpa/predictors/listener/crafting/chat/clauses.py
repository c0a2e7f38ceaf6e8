"""Cuts a message into clauses, and says what each means on its own."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from cpa.predictors.listener.crafting.chat import cues
from cpa.predictors.listener.crafting.chat.claims import Kind
from cpa.predictors.listener.crafting.chat.spelling import cue, names_in
from cpa.predictors.listener.wording.classifier import meaning_of
from cpa.predictors.listener.wording.meanings import MATERIAL, OnRecipe
from cpa.predictors.listener.wording.spelling import NAME

_SENTENCE_END = re.compile(r"(?<=\?) (?!\?)|(?:^| )\.(?: |$)")
_TURNS = cue(r",? ?(?:but|however|although|whereas|while|because|btw|anyway|oh and|and also(?! @))(?: ,)?")
_VERB = r"(?:is|=|:|needs|takes|uses|requires)"
_MAKES = r"(?:=|is|makes?|gives|for|you (?:get|have))"
# People leave out the full stop. Each of these ends where the next clause begins, which the examples mark with /.
_RUN_ONS = [
    re.compile(pattern.replace("@", NAME))
    for pattern in (
        # gold is not lime / it is iron
        r"@ (?=(?:it|that) is )",
        # i know iron / i lack cyan
        r"@ (?:\S+ )*?(?=(?:and )?(?:(?<!do )(?<!can )i|how|what|do you) (?:\S+ )*@)(?<!how )(?<!what )(?<!and )",
        # cyan needs gold / and i do not know that one
        r"@ (?=and i (?:do|can|have) not)",
        # known: iron / unknown: cyan
        r"@ (?=(?:/ )?[a-z]+ : )(?!recipe)",
        # gold is lime and iron / and cyan is …
        rf"@ {_VERB} (?:\S+ )*?@ (?=(?:and )?(?:the )?@ {_VERB} (?:\S+ )*@)",
        # lime and iron make gold / and lime and white make cyan
        rf"@ {_MAKES} (?:the )?@ (?=(?:and )?(?:with )?@ (?:and|\+|with) (?:\S+ )*@ {_MAKES} (?:the )?@)",
        # lime + iron / and white + green
        r"@ \+ @ (?=and @ \+ @)",
        # for gold use lime / for cyan use iron
        r"for (?:the )?@ (?:\S+ )*?@ (?=(?:and )?for (?:the )?@ (?:\S+ )*@)",
        # lime* / my mistake
        r"@ \* (?=[^@,?])",
        # lime yes / white no
        r"@ (?:yes|no) (?=(?:and )?(?:the )?@)",
        # iron i know / cyan i do not
        r"@ i (?:do |do not |can |can not )?(?:know |have |need |got )?(?=(?:and )?@ (?:i|no|not)\b)",
        # never mind / found it
        r"(?:^| )(?:never mind|sorry|wait|(?:scratch|cancel|forget|ignore) (?:that|me|it)) (?=[^,?*])",
        # no / i have it
        r"^(?:yes|no) (?=(?:i|it|that|you|never|the|got|already)\b)",
        r"^yes (?=(?:and |\+ )?@)",
    )
]
_STARTS_WITH_NAME = cue(r"^(?:(?:and|or|\+|then|a|an|the|some) )*@")
_STARTS_EXCLUDING = cue(r"^(?:and )?(?:not|instead of|rather than|except)(?: the)? @(?: (?:and|or|\+) @)*$")
_OPENS_WITH_EXCEPTION = cue(r"^(?:apart from|except(?: for)?|other than|besides)(?: the)? @(?: and(?: the)? @)*$")
_ENDS_WITH_NAME = cue(r"@$")
_LIST = cue(r"^(?:(?:and|the|,) )*@(?: (?:and|or|the|,|@))*$")
_ONLY_NAMES = cue(r"^(?:(?:@|and|or|the|[+,/*?]) ?)*$")
_VERDICT = cue(r"^(?:yes|no)$")
_LEADS_IN = cue(r"^(?:it|that) is|^(?:for|to make|to get)(?: the)? @$")


class Stance(NamedTuple):
    """What a clause says or asks about knowing a recipe."""

    kind: Kind
    is_vague: bool = False


_STANCES = {
    OnRecipe.ASKS: Stance(Kind.ASKS),
    OnRecipe.LACKS: Stance(Kind.LACKS),
    OnRecipe.KNOWS: Stance(Kind.KNOWS),
    OnRecipe.NEEDS: Stance(Kind.LACKS, is_vague=True),
    OnRecipe.HAS: Stance(Kind.KNOWS, is_vague=True),
    OnRecipe.ASKS_IF_KNOWN: Stance(Kind.ASKS_IF_KNOWN),
    OnRecipe.ASKS_IF_ABLE: Stance(Kind.ASKS_IF_KNOWN, is_vague=True),
    OnRecipe.ASKS_IF_LACKED: Stance(Kind.ASKS_IF_LACKED),
}
_REPLIES = {OnRecipe.YES: True, OnRecipe.NO: False, OnRecipe.DENIES: False}


@dataclass(frozen=True)
class Clause:
    whole: str  # In the plain spelling.
    materials: tuple[str, ...]

    def has(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.text))

    @cached_property
    def _exclusion(self) -> re.Match[str] | None:
        """As in "lime, not green". In "gold is not lime", the word denies the whole clause."""
        for match in cues.EXCLUDING.finditer(self.whole):
            before = self.whole[: match.start()].split()
            negates_a_verb = match[0].startswith("not") and before[-1:] in (["is"], ["are"], ["do"], ["was"], ["be"])
            is_needed = match[0].startswith("without") and "not" in before  # As in "you cannot make it without lime".
            if not (negates_a_verb or is_needed) and not cues.AFTER_PRODUCT.search(self.whole[match.end() :].strip()):
                return match
        return None

    @cached_property
    def text(self) -> str:
        """Without what it excludes."""
        match = self._exclusion or cues.SWAPPING.search(self.whole)
        return " ".join(f"{self.whole[: match.start()]} {self.whole[match.end() :]}".split()) if match else self.whole

    @cached_property
    def length(self) -> int:
        return len(self.text.split())

    @cached_property
    def names(self) -> tuple[str, ...]:
        return names_in(self.text, self.materials)

    @cached_property
    def excluded(self) -> tuple[str, ...]:
        match = self._exclusion or cues.SWAPPING.search(self.whole)
        return names_in(match[0], self.materials) if match else ()

    @cached_property
    def gaps(self) -> list[str]:
        """The words before, between and after the first mentions of its names."""
        symbols = dict.fromkeys(re.findall(NAME, self.text))
        places = [-1, *map(self.text.index, symbols), len(self.text)]
        return [self.text[start + 1 : end].strip() for start, end in pairwise(places)]

    @cached_property
    def has_link(self) -> bool:
        """Whether a word between two names makes one the product of the other."""
        return any(cues.LINKS.search(gap) and not re.match(r"(?:and|or) for\b", gap) for gap in self.gaps[1:-1])

    @cached_property
    def meaning(self) -> OnRecipe | None:
        """None if the classifier is unsure."""
        if self.has(_ONLY_NAMES) or not self.text:
            return OnRecipe.GUESSES if "?" in self.text else OnRecipe.TELLS
        return meaning_of(re.sub(NAME, MATERIAL, self.text), OnRecipe)

    @property
    def is_unclear(self) -> bool:
        is_plain = self.has(cues.BARE) or (self.excluded and len(self.names) < 2)
        return self.meaning is None and not is_plain

    @property
    def is_off_topic(self) -> bool:
        """As talk of blocks and tools as objects is."""
        return self.meaning is OnRecipe.OTHER and not (self.has(cues.BARE) or self.excluded)

    @property
    def is_question(self) -> bool:
        return (self.meaning is OnRecipe.GUESSES or "?" in self.text) and not self.has(cues.REQUEST)

    @property
    def denies(self) -> bool:
        return self.meaning in (OnRecipe.DENIES, OnRecipe.NO)

    @cached_property
    def reply(self) -> bool | None:
        """Yes or no."""
        if "?" in self.text:
            return None
        if self.has(cues.BARE) and (self.has(cues.NO) or self.has(cues.YES)):
            return not self.has(cues.NO)
        return _REPLIES.get(self.meaning) if self.meaning else None

    @property
    def stance(self) -> Stance | None:
        return _STANCES.get(self.meaning) if self.meaning else None

    @property
    def has_predicate(self) -> bool:
        return bool(self.stance) or self.reply is not None or self.has(cues.LINKS)


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def _without_run_ons(text: str) -> list[str]:
    ends = [match.end() for pattern in _RUN_ONS if (match := pattern.search(text))]
    return [text[: min(ends)].strip(), *_without_run_ons(text[min(ends) :])] if ends else [text]


def _goes_on(before: Clause, after: Clause) -> bool:
    """Whether the comma between them is that of a list."""
    if _STARTS_EXCLUDING.search(after.whole):
        return bool(before.names)
    if _OPENS_WITH_EXCEPTION.search(before.whole) and after.has(cues.EVERYTHING):
        return True
    if _LIST.search(before.whole) and _VERDICT.search(after.whole):
        return True
    if _LEADS_IN.search(before.whole) and len(before.names) == 1 and after.names and not after.stance:
        return _ENDS_WITH_NAME.search(before.whole) is not None and not cues.AFTER_PRODUCT.search(after.gaps[1])
    if not (_ENDS_WITH_NAME.search(before.whole) and _STARTS_WITH_NAME.search(after.whole)):
        return False
    is_verdict_on_one = len(after.names) == 1 and (after.stance or after.reply is not None)
    if is_verdict_on_one and not _LIST.search(before.whole):
        return False
    are_two_recipes = len(before.names) > 2 and len(after.names) > 2 and "," not in before.whole
    # In "you need lime, iron and white for gold", the first piece is not whole yet.
    is_whole = before.has_link or before.stance or before.reply is not None
    return not (are_two_recipes or (is_whole and after.has_predicate))


@lru_cache(maxsize=65_536)
def clauses(sentence: str, materials: tuple[str, ...]) -> tuple[Clause, ...]:
    found: list[Clause] = []
    for stretch in _TURNS.split(sentence):
        first = len(found)
        for piece in filter(None, map(str.strip, stretch.split(","))):
            start, *others = (Clause(text, materials) for text in _without_run_ons(piece))
            if len(found) > first and _goes_on(found[-1], start):
                start = Clause(f"{found.pop().whole} , {start.whole}", materials)
            found += [start, *others]
    return tuple(clause for clause in found if clause.whole)
