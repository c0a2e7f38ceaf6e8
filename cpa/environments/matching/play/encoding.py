"""Matching as arrays and numbered choices. Cells go row by row."""

from collections.abc import Sequence

import numpy as np

from cpa.core.encoding import Encoding
from cpa.core.play import Play
from cpa.core.tasks import Edge
from cpa.core.turns import Act
from cpa.environments.matching.grades import TYPICAL_VALUES
from cpa.environments.matching.play import wording
from cpa.environments.matching.play.observation import MatchingObservation
from cpa.environments.matching.vocabulary import CELL_COUNT, SIDE

_PLAIN_CHOICES = (Act.PASS, Act.ACCEPT, Act.REJECT)  # Then come two blocks, each with a choice for every cell.
TELL, PICK = range(2)
_GRIDS = 7
_HIGHEST_VALUE = 100


def _cells(choices: Sequence[int], observation: MatchingObservation) -> list[Edge]:
    return [observation.view.plan.grid[(choice - len(_PLAIN_CHOICES)) % CELL_COUNT] for choice in choices]


class MatchingEncoding(Encoding):
    choices = len(_PLAIN_CHOICES) + 2 * CELL_COUNT
    features = _GRIDS * CELL_COUNT + 1
    deadline_terminates = True

    def array(self, observation: MatchingObservation, pending: Sequence[int]) -> np.ndarray:
        view = observation.view
        grid = view.plan.grid
        heard, told = {}, set()
        for said in (said for said in view.utterances if said.text):  # Each is one verdict in the fixed words.
            cell = (said.names[0], said.names[1])
            if said.speaker == view.player:
                told.add(cell)
            else:
                heard[cell] = next(n for n in TYPICAL_VALUES.values() if wording.statement(cell, n) == said.text)
        valued = [[values.get(cell, 0) / _HIGHEST_VALUE for cell in grid] for values in (view.plan.cells, heard)]
        marked = (view.plan.cells, heard, told, observation.proposal or (), set(_cells(pending, observation)))
        grids = np.ravel([*valued, *([cell in cells for cell in grid] for cells in marked)])
        turns_left = observation.turns_left / (observation.turns_left + len(observation.turns))
        return np.append(grids, turns_left)

    def mask(self, observation: MatchingObservation, pending: Sequence[int]) -> np.ndarray:
        """A proposal is picked reviewer by reviewer."""
        table = observation.view.plan
        may_answer = not pending and observation.proposal is not None
        taken = {paper for _, paper in _cells(pending, observation)}
        tells = [not pending and cell in table.cells for cell in table.grid]
        picks = [reviewer == table.reviewers[len(pending)] and paper not in taken for reviewer, paper in table.grid]
        return np.array([not pending, may_answer, may_answer, *tells, *picks])

    def action(self, observation: MatchingObservation, chosen: Sequence[int]) -> str | None:
        last = chosen[-1]
        if last < len(_PLAIN_CHOICES):
            return _PLAIN_CHOICES[last]
        table, cells = observation.view.plan, _cells(chosen, observation)
        if (last - len(_PLAIN_CHOICES)) // CELL_COUNT == TELL:
            return f"say {wording.statement(cells[-1], table.cells[cells[-1]])}"
        return wording.proposing(cells, table) if len(chosen) == SIDE else None

    def reward(self, play: Play) -> float:
        return play.scores()["quality"] / 100 if play.is_over else 0.0
