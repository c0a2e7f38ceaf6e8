"""A matching view as numbers."""

from functools import cache

from cpa.core.events import Message
from cpa.core.players import PLAYERS
from cpa.environments.extensions.features import Features, PlanGraph, one_hot
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import ACCEPT, CELL_COUNT, PAPERS, PROPOSE, REJECT, SIDE, UNSEEN_VALUE

_MOVES = (PROPOSE, ACCEPT, REJECT)
_BANDS = 5


def _centred(value: float) -> float:
    return (value - UNSEEN_VALUE) / UNSEEN_VALUE


@cache
def cell_features(value: int) -> list[float]:
    band = min(value * _BANDS // 100, _BANDS - 1)
    return [_centred(value), *one_hot(band, range(_BANDS))]


class MatchingFeatures(Features):
    edge_width = 1 + _BANDS
    move_width = len(PLAYERS) + len(_MOVES) + CELL_COUNT

    @property
    def node_width(self) -> int:
        return len(self.names) + 2

    def graph(self, part: Table) -> PlanGraph:
        """A cell is an edge each way, or reviewers would hear nothing of their papers.

        GATv2 uses an edge's features only to weigh its attention, so a node also has its best value and its degree.
        """
        nodes = {}
        names = (*part.reviewers, *PAPERS)
        for name in names:
            values = [value for cell, value in part.cells.items() if name in cell]
            nodes[name] = [*one_hot(name, names), _centred(max(values, default=UNSEEN_VALUE)), len(values) / SIDE]
        edges = {}
        for (reviewer, paper), value in part.cells.items():
            edges[reviewer, paper] = edges[paper, reviewer] = cell_features(value)
        return PlanGraph(nodes, edges)

    def move(self, said: Message) -> list[float]:
        assert said.move
        papers = said.move.args if said.move.name == PROPOSE else [None] * SIDE
        cells = [flag for paper in papers for flag in one_hot(paper, PAPERS)]
        return one_hot(said.speaker, PLAYERS) + one_hot(said.move.name, _MOVES) + cells
