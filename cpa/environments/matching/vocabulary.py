"""The fixed names of the game, in the order of the table's rows and columns."""

from itertools import product

REVIEWERS = (
    *("Ava Li", "Daniel Nguyen", "Sofia Patel", "Andrei Petrov"),
    *("Morgan Reed", "Joseph Santos", "Ethan Smith", "Noah Wilson"),
)
PAPERS = ("BLEU", "Electra", "GloVe", "GLUE", "LLaMA", "RoBERTa", "QuAC", "SWAG")
SIDE = len(REVIEWERS)
CELLS = tuple(product(REVIEWERS, PAPERS))  # Row by row.
UNSEEN_VALUE = 50  # What a cell is worth if neither player sees it.
LINE_BREAK = " / "  # Between the lines of one message.
LEAST_SCALE, MOST_SCALE = 1, 10

NO, YES = ANSWERS = ("NO", "YES")
PROPOSE, ACCEPT, REJECT = "proposes", "accepts", "rejects"  # A proposal's arguments are each reviewer's paper.
