"""The belief about one cell: whether the partner sees it and, if the player does not, what it is worth.

A cell's state is "the partner does not see it", which scores 0, or "the partner sees it, and it has this value".
That scores the sum of the cell's features, each times a weight for seeing, one for the value, and one for a top value.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from cpa.core.players import partner_of
from cpa.core.view import View
from cpa.environments.matching.game import MatchingGame
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import UNSEEN_VALUE
from cpa.predictors.listener.logit import Case, Logit
from cpa.predictors.listener.matching.evidence import Sign, signs

BAND = 10  # Values are told apart in bands of this width.
_BAND_VALUES = np.arange(0, 100, BAND) + (BAND - 1) / 2
PRIOR = ("it is a cell that you see", "it is a cell that you do not see")
FEATURES = (*(sign.value for sign in Sign), *PRIOR)
_ASPECTS = ("sees it", "value", "top value")  # The names of `Weights`' fields in a run's summary.


class Weights(NamedTuple):
    """The three weights of one feature."""

    sees: float = 0
    value: float = 0
    top_value: float = 0


# Wordings that a corpus may hold too seldom to fit start from what they mean. All other weights start from 0.
_STARTING_WEIGHTS: dict[str, Weights] = {
    Sign.GREAT: Weights(sees=1, value=1),
    Sign.GOOD: Weights(sees=1, value=1),
    Sign.MIDDLING: Weights(sees=1, top_value=-1),
    Sign.BAD: Weights(sees=1, value=-2),
    Sign.BLANK: Weights(sees=-2),
    Sign.SAME: Weights(sees=2),
}


def cell_model(starting: Mapping[str, Weights] = _STARTING_WEIGHTS) -> Logit:
    expected = {}
    for feature in FEATURES:
        weights = starting.get(feature, Weights())
        for aspect, weight in zip(_ASPECTS, weights, strict=True):
            expected[f"{feature}: {aspect}"] = weight
    return Logit(expected)


def aspects(values: np.ndarray) -> np.ndarray:
    """The `_ASPECTS` of states in which the partner sees these values. The last two have mean 0 over 0 to 99."""
    centred = (values - UNSEEN_VALUE) / UNSEEN_VALUE
    top_value = 2 * np.maximum(centred, 0) ** 2 - 1 / 3
    return np.stack([np.ones_like(centred), centred, top_value], axis=-1)


@dataclass(frozen=True, eq=False)
class Cells:
    """All that a view tells about each cell. Every array has a row a cell."""

    is_seen: np.ndarray  # By the player.
    values: np.ndarray  # 50 where the player does not see it.
    features: np.ndarray

    @staticmethod
    def of(view: View[Table], answers: Sequence[str] = (), *, models_partner: bool = True) -> "Cells":
        """Unless it `models_partner`, nothing tells which of the player's own cells the partner sees."""
        is_seen = np.array([cell in view.plan.cells for cell in view.plan.grid])
        evidence = signs(view, answers)
        if not models_partner:
            evidence[is_seen] = 0
        values = np.array([view.plan.cells.get(cell, UNSEEN_VALUE) for cell in view.plan.grid], float)
        return Cells(is_seen, values, np.column_stack([evidence, is_seen, ~is_seen]))

    def cases(self, game: MatchingGame, player: int) -> list[Case]:
        """For fitting: each cell's states, with the true one marked."""
        cases = []
        for place, cell in enumerate(game.values):
            values = self.values[place : place + 1] if self.is_seen[place] else _BAND_VALUES
            # State 0 is that the partner does not see the cell. Then comes a state for each value that they may see.
            state_aspects = np.vstack([np.zeros(len(_ASPECTS)), aspects(values)])
            states = np.kron(self.features[place], state_aspects)
            true_state = 0
            if game.sees(partner_of(player), cell):
                nearest_value = int(abs(values - game.values[cell]).argmin())
                true_state = 1 + nearest_value
            cases.append(Case(states, np.arange(len(states)) == true_state))
        return cases


@dataclass(frozen=True, eq=False)
class CellBelief:
    cells: Cells
    model: Logit

    @cached_property
    def _weights(self) -> np.ndarray:
        return self.model.weights.reshape(len(FEATURES), len(_ASPECTS))

    @cached_property
    def states(self) -> np.ndarray:
        """For a cell that the player does not see: the chance that nobody does, and then that of each band."""
        band_scores = self.cells.features @ self._weights @ aspects(_BAND_VALUES).T
        scores = np.pad(band_scores, ((0, 0), (1, 0)))  # The first state scores 0.
        return np.asarray(special.softmax(scores, axis=1))

    @cached_property
    def partner_sees(self) -> np.ndarray:
        """For each cell, the chance that the partner sees it."""
        log_odds = (self.cells.features @ self._weights * aspects(self.cells.values)).sum(1)
        if_player_sees = special.expit(log_odds)
        if_player_does_not = 1 - self.states[:, 0]
        return np.where(self.cells.is_seen, if_player_sees, if_player_does_not)

    @cached_property
    def expected_values(self) -> np.ndarray:
        expected_if_unseen = self.states @ [UNSEEN_VALUE, *_BAND_VALUES]
        return np.where(self.cells.is_seen, self.cells.values, expected_if_unseen)

    def effects(self, place: int, value: float) -> np.ndarray:
        """What each feature adds to the log odds that the partner sees this value in this cell."""
        return np.asarray(self.cells.features[place] * (self._weights @ aspects(np.array(value))))
