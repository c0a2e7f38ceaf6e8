"""The training sentences, and longer messages that are put together from them. A language model wrote them."""

import random
import re
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from cpa.predictors.listener.crafting.chat.spelling import tidied
from cpa.predictors.listener.wording.meanings import (
    MARKS,
    MATERIAL,
    OTHER_PAPER,
    OTHER_REVIEWER,
    PAPER,
    REVIEWER,
    VERDICTS,
    OnCell,
    OnRecipe,
)
from cpa.predictors.listener.wording.spelling import NAME, plain

Sentence = tuple[str, StrEnum]  # In the plain spelling.

_SHORT = 4  # Words.
_JOINTS = (" , ", " , ", " . ", " but ", " and ", " , but ", " , and ", " ")
_CORRECTIONS = (" , no wait ", " . sorry , ", " , actually ", " . i mean ", " , scratch that , ", " . wait no , ")
_ON_KNOWING = (OnRecipe.ASKS, OnRecipe.LACKS, OnRecipe.KNOWS, OnRecipe.NEEDS, OnRecipe.HAS, OnRecipe.ASKS_IF_KNOWN)
_LISTS = ("@ and @", "@ , @ and @", "@ or @", "@ + @", "@ , @ , @ and @", "the @", "the @ and the @")
_OPENINGS = ("ok", "so", "oh", "well", "and", "also", "actually", "yes", "hey", "i think", "look")
_ENDINGS = ("too", "though", "here", "now", "i think", "actually", "sorry", "then", "ok")


def written(kind: type[StrEnum]) -> list[Sentence]:
    name, spelt = ("crafting.txt", tidied) if kind is OnRecipe else ("matching.txt", plain)
    sentences = []
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            meaning = kind(line.strip("[]"))
        elif line and not line.startswith("#"):
            sentences.append((spelt(re.sub(r"<[mRPrp]>", lambda mark: MARKS[mark[0]], line)), meaning))
    # Short, plain forms are few among the sentences, but the commonest in a chat.
    short = [(text, meaning) for text, meaning in sentences if len(text.split()) <= _SHORT]
    return [(text, meaning) for text, meaning in (*sentences, *short, *short) if text]


def varied(on_recipes: list[Sentence], draw: random.Random) -> Iterator[Sentence]:
    """Each clause, often with a list in place of its one name, or with a word that changes nothing."""
    for text, meaning in on_recipes:
        if meaning in _ON_KNOWING and text.count(MATERIAL) == 1 and draw.random() < 0.3:
            text = text.replace(MATERIAL, draw.choice(_LISTS).replace("@", MATERIAL))
        if MATERIAL in text and draw.random() < 0.25:
            text = draw.choice((f"{draw.choice(_OPENINGS)} {text}", f"{text} {draw.choice(_ENDINGS)}"))
        yield text, meaning


def composed(on_cells: list[Sentence], draw: random.Random) -> Iterator[Sentence]:
    """Each sentence on a cell beside another, so that the classifier learns which words are about which cell."""
    named = [(text, meaning) for text, meaning in on_cells if re.search(NAME, text)]
    whole = [text for text, _ in named if REVIEWER in text and PAPER in text]
    nameless = [(text, meaning) for text, meaning in on_cells if not re.search(NAME, text)]
    small_talk = [text for text, meaning in nameless if meaning is OnCell.OTHER]
    last_words = [(text, meaning) for text, meaning in nameless if meaning in (*VERDICTS, OnCell.TAKES_BACK)]
    refusals = [(text, OnCell.BAD) for text, meaning in nameless if meaning is OnCell.DISAGREES]

    for text, meaning in named:
        other = draw.choice(whole).replace(REVIEWER, OTHER_REVIEWER).replace(PAPER, OTHER_PAPER)
        if REVIEWER not in text and meaning is not OnCell.OTHER:  # As in "Ava is good at GLUE but bad at SWAG".
            yield other.replace(OTHER_REVIEWER, REVIEWER, 1) + draw.choice(_JOINTS) + text, meaning
        elif draw.random() < 0.5:
            yield draw.choice(_JOINTS).join(draw.sample([text, other], 2)), meaning
        if meaning in (OnCell.SUGGESTS, OnCell.ASKS):
            last_word, verdict = draw.choice(last_words + refusals)
            yield text.rstrip(" ?.") + draw.choice((" , ", " . ", " ? ")) + last_word, verdict
        elif meaning in VERDICTS and draw.random() < 0.15:
            last_word, verdict = draw.choice(last_words)
            yield text + draw.choice(_CORRECTIONS) + last_word, verdict
        if draw.random() < 0.15:
            yield draw.choice((" , ", " . ")).join(draw.sample([text, draw.choice(small_talk)], 2)), meaning
