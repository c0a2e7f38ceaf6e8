"""A table's cells keep their numbers. They become text only where they are shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from cpa.analysis.scores.evaluation import Evaluation
from cpa.analysis.scores.spread import is_seedless
from cpa.analysis.scores.statistics import PairedTest
from cpa.core.errors import counted
from cpa.core.metrics import mean_score
from cpa.core.names import Name
from cpa.report.words.verdicts import p_text, signed


@dataclass(frozen=True, eq=False)
class Cell:
    text: str
    numbers: Mapping[str, float | None]  # By what each adds to the column's name.
    is_score: bool = False  # It competes for bold type.

    def __str__(self) -> str:
        return self.text


def number(value: float | None, form: str = "z.1f", absent: str = "", *, is_score: bool = False) -> Cell:
    return Cell(absent if value is None else format(value, form), {"": value}, is_score)


def gain(points: float | None, decimals: int = 1) -> Cell:
    return Cell("" if points is None else signed(points, decimals), {"": points})


def mean_sd(by_seed: pd.Series, most_seeds: int = 0) -> Cell:
    """A cell with fewer seeds than the table's `most_seeds` says so."""
    mean = mean_score(by_seed)
    seeds = len(by_seed)
    if is_seedless(by_seed):
        return Cell(f"{mean:.1f}", {"": mean}, True)
    text = f"{mean:.1f} ± {by_seed.std():.1f}" if seeds > 1 else f"{mean:.1f}"
    if seeds == 1 or seeds < most_seeds:
        text += f" ({counted(seeds, 'seed')})"
    return Cell(text, {"": mean, " sd": by_seed.std(), " seeds": seeds}, True)


def percent(share: float) -> Cell:
    """A share of accepted candidates, which is undefined where there are none."""
    return Cell("no candidates" if pd.isna(share) else f"{share:.0f}%", {"": share})


def bounds(
    interval: tuple[float, float] | None, absent: str = "", *, form: str | None = None, decimals: int = 1
) -> Cell:
    """With signs, unless there is a `form`."""
    low, high = interval or (None, None)
    ends = [format(end, form) if form else signed(end, decimals) for end in interval or ()]
    return Cell(f"[{', '.join(ends)}]" if interval else absent, {" low": low, " high": high})


def p_value(p: float | None, absent: str = "") -> Cell:
    return Cell(absent if p is None else p_text(p), {"": p})


def t_test(test: PairedTest) -> Cell:
    text = test.note if test.p is None else f"t({test.pairs - 1}) = {test.t:z.2f}, {p_text(test.p)}"
    return Cell(text, {" t": test.t, " df": test.pairs - 1 if test.pairs else None, " p": test.p})


def _with_labels(table: pd.DataFrame) -> pd.DataFrame:
    """For programs, which look rows and columns up by the names that they have always had."""

    def label(cell: object) -> object:
        return cell.label if isinstance(cell, Name) else cell

    return table.map(label).rename(columns=label)


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    return _with_labels(table).map(lambda cell: str(cell) if isinstance(cell, Cell) else cell)


def as_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """A column of cells becomes a column for each of their numbers."""
    columns = {}
    for name, cells in _with_labels(table).items():
        suffixes = dict.fromkeys(suffix for cell in cells if isinstance(cell, Cell) for suffix in cell.numbers)
        for suffix in suffixes:
            columns[f"{name}{suffix}"] = [
                cell.numbers.get(suffix) if isinstance(cell, Cell) else None for cell in cells
            ]
        if not suffixes:
            columns[str(name)] = cells.tolist()
    return pd.DataFrame(columns)


Head = str | Name
Cells = dict[Head, dict[Head, Cell | str]]  # By row, then by column.


def grid(cells: Cells, first_column: str, columns: Sequence[Head] = ()) -> pd.DataFrame:
    names = list(columns or dict.fromkeys(name for row in cells.values() for name in row))
    rows = [[label, *(row.get(name, "") for name in names)] for label, row in cells.items()]
    return pd.DataFrame(rows, columns=[first_column, *names])


def score_cell(evaluation: Evaluation) -> Cell:
    """It does not compete for bold type, which goes to the highest."""
    return number(evaluation.score, f".{evaluation.scale.decimals}f")


def interval_cell(evaluation: Evaluation) -> Cell:
    return bounds(evaluation.interval, form=f".{evaluation.scale.decimals}f")
