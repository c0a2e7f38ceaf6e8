"""How our agents and the numbered choices word their actions."""

from collections.abc import Iterable

from cpa.core.tasks import Edge
from cpa.environments.matching.grades import grade_of_value
from cpa.environments.matching.vocabulary import CELLS


def short(name: str) -> str:
    return name.split()[0]


def pairs(cells: Iterable[Edge]) -> str:
    return ", ".join(f"{short(reviewer)} {paper}" for reviewer, paper in sorted(cells, key=CELLS.index))


def proposing(cells: Iterable[Edge]) -> str:
    return f"propose {pairs(cells)}"


def question(paper: str) -> str:
    return f"Who is good for {paper}?"


def statement(cell: Edge, value: int | None) -> str:
    """A verdict and no number, since people could not compare their numbers either."""
    reviewer, paper = cell
    verdict = "blank" if value is None else grade_of_value(value)
    return f"{short(reviewer)} is {verdict} for {paper}."
