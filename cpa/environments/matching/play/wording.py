"""How our agents and the numbered choices word their actions."""

from collections.abc import Iterable

from cpa.core.tasks import Edge
from cpa.environments.matching.grades import grade_of_value
from cpa.environments.matching.table import Table
from cpa.environments.matching.vocabulary import REVIEWERS


def short(name: str) -> str:
    """The usual reviewers' first names all differ."""
    return name.split()[0] if name in REVIEWERS else name


def pair(cell: Edge) -> str:
    reviewer, paper = cell
    return f"{short(reviewer)} {paper}"


def pairs(cells: Iterable[Edge], table: Table) -> str:
    return ", ".join(map(pair, sorted(cells, key=table.grid.index)))


def proposing(cells: Iterable[Edge], table: Table) -> str:
    return f"propose {pairs(cells, table)}"


def question(paper: str) -> str:
    return f"Who is good for {paper}?"


def statement(cell: Edge, value: int | None) -> str:
    """A verdict and no number, since people could not compare their numbers either."""
    reviewer, paper = cell
    verdict = "blank" if value is None else grade_of_value(value)
    return f"{short(reviewer)} is {verdict} for {paper}."
