"""The names of the game, in the order of the table's rows and columns. A game may have other reviewers than these."""

from functools import cache
from itertools import product

from cpa.core.tasks import Edge

Reviewers = tuple[str, ...]

REVIEWERS = (
    *("Ava Li", "Daniel Nguyen", "Sofia Patel", "Andrei Petrov"),
    *("Morgan Reed", "Joseph Santos", "Ethan Smith", "Noah Wilson"),
)
PAPERS = ("BLEU", "Electra", "GloVe", "GLUE", "LLaMA", "RoBERTa", "QuAC", "SWAG")
SIDE = len(REVIEWERS)
CELL_COUNT = SIDE * SIDE
UNSEEN_VALUE = 50  # What a cell is worth if neither player sees it.
LINE_BREAK = " / "  # Between the lines of one message.
LEAST_SCALE, MOST_SCALE = 1, 10

NO, YES = ANSWERS = ("NO", "YES")
PROPOSE, ACCEPT, REJECT = "proposes", "accepts", "rejects"  # A proposal's arguments are each reviewer's paper.


@cache
def grid_of(reviewers: Reviewers) -> tuple[Edge, ...]:
    """All cells, row by row."""
    return tuple(product(reviewers, PAPERS))
