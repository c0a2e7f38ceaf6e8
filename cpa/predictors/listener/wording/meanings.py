"""What the classifier tells apart. The values head the sections of its training sentences."""

from enum import StrEnum

from cpa.predictors.listener.wording.spelling import FIRST_SYMBOL

# What stands for a name. In matching, a sentence is read once for each cell, whose two names have marks of their own.
MARKS = {mark: chr(FIRST_SYMBOL + place) for place, mark in enumerate(("<m>", "<R>", "<P>", "<r>", "<p>"))}
MATERIAL, REVIEWER, PAPER, OTHER_REVIEWER, OTHER_PAPER = MARKS.values()


class OnRecipe(StrEnum):
    """A clause in crafting."""

    TELLS = "tells"
    DENIES = "denies"
    GUESSES = "guesses"
    ASKS = "asks"
    LACKS = "lacks"
    KNOWS = "knows"
    NEEDS = "needs"  # This and the next two may be about a block, and not its recipe.
    HAS = "has"
    ASKS_IF_ABLE = "asks if able"
    ASKS_IF_KNOWN = "asks if known"
    ASKS_IF_LACKED = "asks if lacked"
    YES = "yes"
    NO = "no"
    TAKES_BACK = "takes back"
    OTHER = "other"


class OnCell(StrEnum):
    """What a sentence in matching says of one cell."""

    GREAT = "great"
    GOOD = "good"
    MIDDLING = "middling"
    BAD = "bad"
    BLANK = "blank"
    SAME = "same"
    SUGGESTS = "suggests"
    ASKS = "asks"
    ASKS_IF_BAD = "asks if bad"
    ASKS_IF_SEEN = "asks if seen"
    AGREES = "agrees"
    DISAGREES = "disagrees"
    TAKES_BACK = "takes back"
    OTHER = "other"


VERDICTS = (OnCell.GREAT, OnCell.GOOD, OnCell.MIDDLING, OnCell.BAD, OnCell.BLANK)
# Meanings of one group move a belief the same way, so a doubt between them is no reason to say nothing.
ALIKE: dict[type[StrEnum], tuple[tuple[StrEnum, ...], ...]] = {
    OnRecipe: (
        (OnRecipe.TELLS, OnRecipe.GUESSES, OnRecipe.YES),
        (OnRecipe.DENIES, OnRecipe.NO, OnRecipe.TAKES_BACK),
        (OnRecipe.LACKS, OnRecipe.ASKS, OnRecipe.NEEDS, OnRecipe.NO, OnRecipe.ASKS_IF_KNOWN),
        (OnRecipe.TELLS, OnRecipe.NEEDS),  # As "we need lime" may be either.
        (OnRecipe.KNOWS, OnRecipe.HAS, OnRecipe.YES),
        (OnRecipe.ASKS_IF_ABLE, OnRecipe.ASKS_IF_KNOWN, OnRecipe.ASKS_IF_LACKED),
        (OnRecipe.OTHER,),
    ),
    OnCell: (
        (OnCell.GREAT, OnCell.GOOD, OnCell.SUGGESTS, OnCell.AGREES, OnCell.SAME, OnCell.ASKS),
        (OnCell.BAD, OnCell.MIDDLING, OnCell.DISAGREES, OnCell.TAKES_BACK),
        (OnCell.MIDDLING, OnCell.GOOD, OnCell.SUGGESTS, OnCell.AGREES),
        (OnCell.ASKS, OnCell.ASKS_IF_BAD, OnCell.ASKS_IF_SEEN),
        (OnCell.BLANK,),
        (OnCell.OTHER,),
    ),
}
