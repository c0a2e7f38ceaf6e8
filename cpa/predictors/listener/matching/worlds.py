"""From the belief about each cell to a belief about the plan: whole tables are drawn, and each is solved."""

import zlib
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from cpa.core.tasks import Task
from cpa.core.view import View
from cpa.environments.matching.assignment import TIE_BREAK
from cpa.environments.matching.vocabulary import CELL_COUNT, SIDE, UNSEEN_VALUE
from cpa.predictors.listener.matching.cells import BAND, CellBelief

WORLDS = 2000


def _best_cells(tables: np.ndarray) -> np.ndarray:
    """For each table, whether each cell is in its best assignment."""
    squares = tables.reshape(-1, SIDE, SIDE)
    papers = np.array([linear_sum_assignment(square, maximize=True)[1] for square in squares])  # table, reviewer
    is_assigned = np.asarray(papers[..., None] == np.arange(SIDE))  # table, reviewer, paper
    return is_assigned.reshape(tables.shape)


@dataclass(frozen=True, eq=False)
class Worlds:
    """Every array has a row a world and a column a cell."""

    in_plan: np.ndarray
    partner_sees: np.ndarray
    player_sees: np.ndarray

    @staticmethod
    def drawn(belief: CellBelief, view: View, count: int = WORLDS) -> "Worlds":
        cells = belief.cells
        # The same draws for every edit of a view, so that a what-if differs by its edit and not by chance.
        rng = np.random.default_rng(zlib.crc32(f"{view.game}/{view.player}".encode()))

        # Each cell gets the same evenly spaced quantiles in an order of its own, which steadies the marginals.
        evenly_spaced = (np.arange(count)[:, None] + 0.5) / count
        quantiles = rng.permuted(np.tile(evenly_spaced, CELL_COUNT), axis=0)

        # A quantile picks the cell's state: the lowest mean that the partner does not see it, the others a band.
        partner_sees = quantiles > 1 - belief.partner_sees
        band_limits = belief.states.cumsum(1)[:, 1:-1]
        bands = (quantiles[..., None] > band_limits).sum(2)
        partners_values = BAND * bands + rng.integers(BAND, size=bands.shape)

        unseen_values = np.where(partner_sees, partners_values, UNSEEN_VALUE)
        tables = np.where(cells.is_seen, cells.values, unseen_values)
        tables = tables + TIE_BREAK * rng.random(tables.shape)  # `best_assignment` says why ties go at random.
        return Worlds(_best_cells(tables), partner_sees, cells.is_seen[None])

    def targets(self, task: Task) -> np.ndarray:
        """In each world, the cells that the task asks for."""
        if task is Task.OMK:
            return np.asarray(self.in_plan & self.partner_sees & ~self.player_sees)
        return np.asarray(self.in_plan & self.player_sees & ~self.partner_sees)


def best_set(targets: np.ndarray) -> np.ndarray:
    """The places of the likeliest cells, as many as give the best mean F1 over the worlds' targets."""
    likeliest = np.argsort(-targets.mean(0), kind="stable")[:SIDE]
    # Column k is for predicting the k likeliest cells, from none up to all of them.
    hits = np.pad(targets[:, likeliest].cumsum(1), ((0, 0), (1, 0)))
    target_and_predicted = targets.sum(1, keepdims=True) + np.arange(SIDE + 1)
    f1 = np.where(target_and_predicted, 2 * hits / np.maximum(target_and_predicted, 1), 1)  # Both empty is perfect.
    best_count = f1.mean(0).argmax()
    return likeliest[:best_count]
