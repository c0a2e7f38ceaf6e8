"""The best way to give each reviewer one paper. SciPy is loaded on first use, since that takes half a second."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

from cpa.core.events import Move
from cpa.core.tasks import Edge
from cpa.core.view import View
from cpa.environments.matching.vocabulary import PAPERS, PROPOSE, REVIEWERS, SIDE, Reviewers

TIE_BREAK = 0.01  # Eight of these add up to less than the smallest real difference, which is 1.
_FORBIDDEN = -1000


@dataclass(frozen=True)
class Proposal(Move):
    """Its `args` are the papers of these reviewers."""

    name: str = PROPOSE
    reviewers: Reviewers = REVIEWERS


def _solve(values: Mapping[Edge, float]) -> frozenset[Edge]:
    """`values` has every cell, row by row."""
    from scipy.optimize import linear_sum_assignment

    reviewers = [reviewer for reviewer, paper in values if paper == PAPERS[0]]
    table = [[values[reviewer, paper] for paper in PAPERS] for reviewer in reviewers]
    rows, columns = linear_sum_assignment(table, maximize=True)
    return frozenset((reviewers[row], PAPERS[column]) for row, column in zip(rows, columns, strict=True))


def best_total(values: Mapping[Edge, float]) -> float:
    return sum(values[cell] for cell in _solve(values))


def in_every_best(values: Mapping[Edge, int]) -> frozenset[Edge]:
    """The cells without which the best total cannot be reached. `values` has every cell, row by row."""
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    cells = list(values)
    table = np.reshape(list(values.values()), (SIDE, SIDE))
    rows, columns = linear_sum_assignment(table, maximize=True)
    best = table[rows, columns].sum()

    def is_needed(row: int, column: int) -> bool:
        without = table.copy()
        without[row, column] = _FORBIDDEN
        return bool(without[linear_sum_assignment(without, maximize=True)].sum() < best)

    chosen = zip(rows.tolist(), columns.tolist(), strict=True)
    return frozenset(cells[row * SIDE + column] for row, column in chosen if is_needed(row, column))


def best_assignment(values: Mapping[Edge, float], view: View) -> frozenset[Edge]:
    """Ties are broken at random, from a seed that the view gives.

    DialOp's games were filtered with a solver that breaks ties in a fixed order. A predictor that did the same
    would gain from that filter, and not from the task.
    """
    draw = random.Random(f"{view.game}/{view.player}")
    return _solve({cell: values[cell] + TIE_BREAK * draw.random() for cell in view.plan.grid})


def proposed_in_order(move: Move) -> list[Edge]:
    pairs = zip(cast(Proposal, move).reviewers, move.args, strict=True)
    return [(reviewer, paper) for reviewer, paper in pairs if paper]


def proposed(move: Move) -> frozenset[Edge]:
    return frozenset(proposed_in_order(move))
