"""Reads the chat as turns: who named which materials, in which roles, and what earlier turns they continue."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from cpa.core.events import Message
from cpa.environments.crafting.lexicon import CraftingMessage
from cpa.environments.crafting.vocabulary import LACKS_RECIPE, STATES_RECIPE


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_FILLER = r"(?:\s+(?:us|you|a|an|the|some|another|this|that|one))*\s*"
_JOINS = _words(r"[+&]|\b(?:and|n|plus|with|on|onto|under|over|then)\b|^[\s,]*$")
_MAKES = _words(
    r"=|>|:|\b(?:is|are|makes?|gets?|gives?|creates?|for|from|into|needs?|requires?|takes?|uses?|equals?|becomes?)\b"
)
_BEFORE_PRODUCT = _words(rf"(?:>|\b(?:makes?|making|gets?|gives?|creates?|crafts?|for|into|becomes?)){_FILLER}$")
_AFTER_PRODUCT = _words(r"^\s*(?:=|:|(?:is|needs?|requires?|takes?|uses?|(?:comes? |made )?from)\b)")
_PRONOUN = _words(rf"\b(?:it|that|this|combine)\s*(?:\+|and|plus|with|on top of|on|onto|under){_FILLER}$")
_GOES_ON = _words(r"\s*(?:[+&]|(?:and|plus|with)\b)")
_ASKS = _words(
    r"\bhow\b|\bhwo\b|\bidk\b|\bwhat(?:'?s)? (?:makes?|is|goes|do\b.*\bneed)|\b(?:you|u) know\b|\brec[ie]+pe\b"
    r"|\b(?:don'?t|do not) know\b|\b(?:not sure|no idea|no clue|dunno|blank|missing)\b"
)
_NO_DOUBT = _words(r"\b(?:(?:can|could|would|will) (?:you|u)|please|pls|(?:it|mine) says)\b")
_CAN = _words(r"\bi (?:do )?(?:know|have|got|had)\b")
_BARE_QUESTION = _words(r"^\W*(?:from|how|with what)\W*$|\bhow (?:to|do \w+) (?:make|get) (?:it|that)\b")
_RETRACTS = _words(
    r"\b(?:sorry|sry|oops|whoops|misread|misspoke|my b(?:ad)?|wrong|nvm|actually|i mean|messed up)\b|n'?t work|not work"
)
_DONE = _words(r"\b(?:made|done|finished|got|have|here'?s)\b")
_WANTS = _words(r"\b(?:need|needs|making|make|working on|next|now|get|do)\b")


@dataclass(frozen=True)
class Turn:
    second: int
    speaker: int
    named: tuple[str, ...]
    product: str | None = None
    parts: tuple[str, ...] = ()  # What it gives as ingredients.
    asks: bool = False  # For the product's recipe, or says that the speaker lacks it.
    doubts: bool = False  # It is put as a question.
    retracts: bool = False
    done: bool = False
    wants: bool = False

    @property
    def may_change_belief(self) -> bool:
        return bool(self.named or self.retracts)


def _roles(names: Sequence[str], gaps: Sequence[str]) -> tuple[str | None, tuple[str, ...]]:
    """The product and the ingredients, going by the words before, between and after the names."""
    joined = [bool(_JOINS.search(gap)) and not _MAKES.search(gap) for gap in gaps[1:-1]]
    marked = [name for name, gap in zip(names, gaps, strict=False) if _BEFORE_PRODUCT.search(gap)]
    product = None
    if len(names) == 3 and joined[0] != joined[1]:
        product = names[2] if joined[0] else names[0]
    elif len(names) == 2 and joined[0]:
        product = None
    elif _AFTER_PRODUCT.search(gaps[1]):
        product = names[0]
    elif marked or (len(names) > 3 and _MAKES.search(gaps[-2])):
        product = marked[-1] if marked else names[-1]
    return product, tuple(name for name in names if name != product and (product or len(names) > 1))


@lru_cache(maxsize=65_536)
def _from_text(said: Message) -> Turn:
    first = {mention.name: mention for mention in reversed(said.mentions)}
    ends = [0, *(end for name in said.names for end in first[name][1:]), len(said.text)]
    gaps, text = [said.text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)], said.text
    product, parts = _roles(said.names, gaps) if said.names else (None, ())
    asks = len(said.names) == 1 and not _CAN.search(text) and bool(_ASKS.search(text) or "".join(gaps).strip() == "?")
    cues = {"retracts": _RETRACTS, "done": _DONE, "wants": _WANTS}
    found = {name: bool(pattern.search(text)) for name, pattern in cues.items()}
    return Turn(
        said.second,
        said.speaker,
        said.names,
        said.names[0] if asks else product,
        parts,
        asks,
        "?" in text and not _NO_DOUBT.search(text),
        **found,
    )


def _from_move(said: Message, turn: Turn) -> Turn:
    """A move's label, where it says more than the text. A question's label may carry the answer, which is dropped."""
    assert said.move and isinstance(said, CraftingMessage)
    name, args = said.move.name, [arg if arg in said.plan_materials else None for arg in said.move.args]
    named = tuple(dict.fromkeys(arg for arg in args if arg))
    if name in LACKS_RECIPE and args[0]:
        return replace(turn, named=named[:1], product=args[0], parts=(), asks=True)
    if name == STATES_RECIPE and named:
        ingredients = named[1:] if args[0] else named
        return replace(turn, named=named, product=args[0], parts=ingredients, asks=False)
    turn = replace(turn, retracts=turn.retracts or name == "APOLOGY")
    if turn.named or not named:
        return turn
    if name.startswith("Directive-P"):
        return replace(turn, named=named, parts=named if len(named) == 2 else ())
    done = name == "Statement-StepDone"
    return replace(turn, named=named[:1], done=done, wants=not done)


def _continued(last: Turn, turn: Turn, said: Message) -> Turn:
    """The turn with what it leaves unsaid filled in from `last`, if it continues that one."""
    topic = last.product or last.named[-1]
    if topic in turn.named or set(last.parts) & set(turn.named):
        return turn
    if not turn.named and _BARE_QUESTION.search(said.text):
        return replace(turn, named=(topic,), product=topic, asks=True)
    is_half_a_recipe = last.product and len(last.parts) == 1
    if is_half_a_recipe and len(turn.named) == 1 and last.speaker == turn.speaker and _GOES_ON.match(said.text):
        return replace(turn, named=(*last.named, *turn.named), product=topic, parts=(*last.parts, *turn.named))
    if said.mentions and len(turn.parts) < 2 and not turn.asks:
        before_first_name = said.text[: said.mentions[0].start]
        if _PRONOUN.search(before_first_name):
            return replace(turn, named=(topic, *turn.named), parts=(topic, turn.named[0]))
    return turn


def read_turns(chat: Sequence[Message], also_asks: Callable[[Message], bool] | None = None) -> list[Turn]:
    """Each turn depends on earlier ones only, so the first n turns are those of the first n messages."""
    turns: list[Turn] = []
    last: Turn | None = None  # The last that named anything.
    for said in chat:
        turn = _from_text(said)
        if also_asks and len(turn.named) == 1 and not turn.asks and also_asks(said):
            turn = replace(turn, product=turn.named[0], asks=True)
        if last:
            turn = _continued(last, turn, said)
        if said.move:
            turn = _from_move(said, turn)
        turns.append(turn)
        last = turn if turn.named else last
    return turns
