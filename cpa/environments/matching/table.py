"""The cells that one player sees."""

from dataclasses import dataclass
from functools import cached_property

from cpa.core.events import Utterance
from cpa.core.tasks import Edge
from cpa.environments.matching.mentions import MatchingMessage
from cpa.environments.matching.vocabulary import PAPERS, REVIEWERS, SIDE, Reviewers, grid_of


@dataclass(frozen=True)
class Table:
    values: tuple[int | None, ...]  # Row by row, from 0 to 99. None where the player sees nothing.
    scale: float  # The player was shown int(value * scale), and never the value itself.
    reviewers: Reviewers = REVIEWERS

    @property
    def grid(self) -> tuple[Edge, ...]:
        """All cells, row by row."""
        return grid_of(self.reviewers)

    @cached_property
    def cells(self) -> dict[Edge, int]:
        """The value of each cell that the player sees, by (reviewer, paper)."""
        return {cell: value for cell, value in zip(self.grid, self.values, strict=True) if value is not None}

    @cached_property
    def highest(self) -> list[Edge]:
        """The cells that Knowledge asks about. Ties go by row, then by column."""
        return sorted(self.cells, key=lambda cell: -self.cells[cell])[:SIDE]

    @property
    def sources(self) -> tuple[str, ...]:
        return self.reviewers

    @property
    def targets(self) -> tuple[str, ...]:
        return PAPERS

    @cached_property
    def edges(self) -> frozenset[Edge]:
        return frozenset(self.cells)

    def unknown_edges(self) -> list[Edge]:
        return [cell for cell in self.grid if cell not in self.cells]

    def read(self, said: Utterance) -> MatchingMessage:
        return MatchingMessage(said.second, said.speaker, said.text, said.move, reviewers=self.reviewers)
