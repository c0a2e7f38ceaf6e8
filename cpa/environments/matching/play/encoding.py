"""Matching as arrays and numbered choices. Cells go row by row."""

from collections.abc import Sequence

import numpy as np

from cpa.core.encoding import Encoding
from cpa.core.play import Play
from cpa.core.tasks import Edge
from cpa.core.turns import Act
from cpa.environments.matching.claims import read_claims
from cpa.environments.matching.grades import TYPICAL_VALUES
from cpa.environments.matching.play import wording
from cpa.environments.matching.play.observation import MatchingObservation
from cpa.environments.matching.vocabulary import CELLS, REVIEWERS, SIDE

_PLAIN_CHOICES = (Act.PASS, Act.ACCEPT, Act.REJECT)  # Then come two blocks, each with a choice for every cell.
TELL, PICK = range(2)
_GRIDS = 7
_HIGHEST_VALUE = 100


def _cell(choice: int) -> Edge:
    return CELLS[(choice - len(_PLAIN_CHOICES)) % len(CELLS)]


class MatchingEncoding(Encoding):
    choices = len(_PLAIN_CHOICES) + 2 * len(CELLS)
    features = _GRIDS * len(CELLS)

    def array(self, observation: MatchingObservation, pending: Sequence[int]) -> np.ndarray:
        view = observation.view
        claims = read_claims(view.utterances)
        heard = {
            claim.cell: TYPICAL_VALUES[claim.grade]
            for claim in claims
            if claim.speaker != view.player and claim.grade in TYPICAL_VALUES
        }
        told = {claim.cell for claim in claims if claim.speaker == view.player}
        valued = [[values.get(cell, 0) / _HIGHEST_VALUE for cell in CELLS] for values in (view.plan.cells, heard)]
        marked = (view.plan.cells, heard, told, observation.proposal or (), set(map(_cell, pending)))
        return np.ravel([*valued, *([cell in cells for cell in CELLS] for cells in marked)])

    def mask(self, observation: MatchingObservation, pending: Sequence[int]) -> np.ndarray:
        """A proposal is picked reviewer by reviewer."""
        may_answer = not pending and observation.proposal is not None
        taken = {paper for _, paper in map(_cell, pending)}
        tells = [not pending and cell in observation.view.plan.cells for cell in CELLS]
        picks = [reviewer == REVIEWERS[len(pending)] and paper not in taken for reviewer, paper in CELLS]
        return np.array([not pending, may_answer, may_answer, *tells, *picks])

    def action(self, observation: MatchingObservation, chosen: Sequence[int]) -> str | None:
        last = chosen[-1]
        if last < len(_PLAIN_CHOICES):
            return _PLAIN_CHOICES[last]
        if (last - len(_PLAIN_CHOICES)) // len(CELLS) == TELL:
            return f"say {wording.statement(_cell(last), observation.view.plan.cells[_cell(last)])}"
        return wording.proposing(map(_cell, chosen)) if len(chosen) == SIDE else None

    def reward(self, play: Play) -> float:
        return play.scores()["quality"] / 100 if play.is_over else 0.0
