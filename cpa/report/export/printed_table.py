"""A table as a paper prints it: in groups of rows, with its best scores marked."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from cpa.core.names import Name
from cpa.report.exhibits.exhibit import Exhibit
from cpa.report.tables.cells import Cell

_SCORE_HEAD = "F1"  # For a column that has the name of its stack and no more.


class Entry(NamedTuple):
    text: str
    is_best: bool = False
    is_text: bool = True


Groups = dict[str, list[dict[str, Entry]]]  # By heading, the rows. A row has its entries by their column's head.


@dataclass(frozen=True)
class PrintedTable:
    heads: list[str]
    groups: dict[str, list[list[Entry]]]  # By heading, which may be empty.
    is_text: list[bool]

    @property
    def has_best(self) -> bool:
        return any(entry.is_best for rows in self.groups.values() for row in rows for entry in row)


def _printed_score(cell: object) -> float | None:
    if isinstance(cell, Cell) and cell.is_score:
        return round(cell.numbers[""] or 0, 1)
    return None


def _is_best(exhibit: Exhibit) -> pd.DataFrame:
    """For each cell, whether it has the best score of its column, or row. A score with no rival is not the best."""
    scores = exhibit.table.map(_printed_score).astype(float)
    along = 1 if exhibit.best_by_row else 0
    has_rivals = scores.count(axis=along) > 1
    best = scores.max(axis=along).where(has_rivals)
    return scores.eq(best, axis=1 - along)


def _rows(exhibit: Exhibit) -> list[dict[str, Entry]]:
    pairs = zip(exhibit.table.to_dict("records"), _is_best(exhibit).to_dict("records"), strict=True)
    return [
        {str(head): Entry(str(cell), best[head], isinstance(cell, str | Name)) for head, cell in cells.items()}
        for cells, best in pairs
    ]


def _grouped(rows: list[dict[str, Entry]], by: tuple[str, ...]) -> Groups:
    groups: Groups = {}
    for row in rows:
        heading = " · ".join(row[head].text for head in by)
        groups.setdefault(heading, []).append({head: entry for head, entry in row.items() if head not in by})
    return groups


def _stacked(rows: list[dict[str, Entry]], stacks: tuple[str, ...]) -> Groups:
    """The columns of each stack become a group of rows, under heads without the stack's name."""
    groups: Groups = {}
    for stack in stacks:
        for row in rows:
            (first_head, name), *others = row.items()
            own = {
                head.removeprefix(stack).lstrip(": ") or _SCORE_HEAD: entry
                for head, entry in others
                if head.startswith(stack)
            }
            if any(entry.text for entry in own.values()):
                groups.setdefault(stack, []).append({first_head: name} | own)
    return groups


def printed(exhibit: Exhibit) -> PrintedTable:
    """Columns with no entry are left out."""
    rows = _rows(exhibit)
    groups = _stacked(rows, exhibit.stacks) if exhibit.stacks else _grouped(rows, exhibit.grouped_by)
    entries = [(head, entry) for of_group in groups.values() for row in of_group for head, entry in row.items()]
    filled = {head for head, entry in entries if entry.text}
    heads = [head for head in dict.fromkeys(head for head, _ in entries) if head in filled]
    with_numbers = {head for head, entry in entries if not entry.is_text}
    return PrintedTable(
        heads,
        {name: [[row.get(head, Entry("")) for head in heads] for row in of_group] for name, of_group in groups.items()},
        [head not in with_numbers for head in heads],
    )
