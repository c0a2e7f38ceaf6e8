"""Finds a corpus's tables, and reads them as rows that know their place."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from cpa.core.errors import CpaError, FormatError, readable
from cpa.environments.crafting.tables.layout import CHAT, PLANS, REQUIRED_TABLES, TABLES
from cpa.files.sheets import CSV_SUFFIXES, SPREADSHEET_SUFFIXES, WORKBOOK_SUFFIXES, Cells, read_csv, read_workbook

_DEPTHS = ("*", "*/*", "*/*/*")  # An archive may hold a folder.
_NO_VALUE = ("", "-", "na", "n/a", "nan", "none", "null")  # As R, pandas and people leave a cell blank.
_NEAR_MISS = 0.8
_SYNONYMS = {"time": "second", "timestamp": "second", "message": "text", "player": "speaker", "aliases": "names"}


class RowError(CpaError):
    """A row that spoils its game, and no other."""


@dataclass(frozen=True, eq=False)
class Row:
    sheet: str  # With its file.
    number: int  # As a spreadsheet shows it.
    cells: Mapping[str, str]

    def fault(self, problem: str) -> RowError:
        return RowError(f"{self.sheet}, row {self.number}: {problem}")

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def required(self, column: str) -> str:
        if not self.text(column):
            raise self.fault(f"has no {column}. Fill it in, or remove the row.")
        return _as_name(self.text(column))

    def optional(self, column: str) -> str:
        return "" if self.text(column).lower() in _NO_VALUE else _as_name(self.text(column))

    def seconds(self, column: str) -> int | None:
        if not self.optional(column):
            return None
        try:
            return math.floor(float(self.text(column).replace(",", ".")))
        except (ValueError, OverflowError):
            raise self.fault(f"{self.text(column)[:60]!r} is no {column}. Give a number of seconds.") from None


def _as_name(text: str) -> str:
    """With single spaces. A whole number has one spelling: a spreadsheet turns 007 into 7, and pandas 7 into 7.0."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", text)
    return number[1] if number else " ".join(text.split())


def _table_files(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.iterdir()) if file.suffix.lower() in CSV_SUFFIXES and _is_shown(file)]


def _is_shown(file: Path) -> bool:
    """Not the copy that macOS or an open Excel leaves beside it."""
    return file.is_file() and not file.name.startswith((".", "~$"))


def _holds_plans(file: Path) -> bool:
    if file.suffix.lower() in CSV_SUFFIXES:
        return file.stem.lower() == PLANS and file.is_file()
    with suppress(FormatError):
        if file.suffix.lower() in WORKBOOK_SUFFIXES and _is_shown(file):
            return PLANS in map(_plain, read_workbook(file))
    return False


def find_files(path: Path) -> list[Path]:
    """One workbook, or the CSV files of one folder. Empty if `path` has no tables."""
    if path.is_file():
        if path.suffix.lower() in SPREADSHEET_SUFFIXES:
            return [path]
        is_table = path.suffix.lower() in CSV_SUFFIXES and path.stem.lower() in TABLES
        return _table_files(path.parent) if is_table else []
    for depth in _DEPTHS:
        found = list(filter(_holds_plans, sorted(path.glob(depth))))
        if len(found) > 1:
            raise FormatError(path, f"holds {found[0]} and {found[1]}. Open one of the two.")
        if found:
            return find_files(found[0])
    # With the chat alone, the reader can say which table is missing.
    files = _table_files(path) if path.is_dir() else []
    return files if any(file.stem.lower() == CHAT for file in files) else []


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _near_misses(given: Iterable[str], known: Iterable[str]) -> list[tuple[str, str]]:
    """Each name that is not read, with the absent one that it may stand for."""
    absent = set(known) - set(given)
    unread = set(given) - set(known)
    nearest = {name: get_close_matches(_SYNONYMS.get(name, name), absent, 1, _NEAR_MISS) for name in sorted(unread)}
    return [(name, near) for name, matches in nearest.items() for near in matches]


def _rows(table: str, sheet: str, cells: Cells, warnings: list[str]) -> list[Row]:
    numbered = [(number, row) for number, row in enumerate(cells, 1) if any(row)]
    if not numbered and table in REQUIRED_TABLES:
        raise CpaError(f"{sheet}: is empty. It needs a header with {', '.join(TABLES[table].required)}.")
    if not numbered:
        return []
    # A title or a remark may stand above the header.
    headers = (place for place, (_, row) in enumerate(numbered) if TABLES[table].required[0] in map(_plain, row))
    numbered = numbered[next(headers, 0) :]
    header_number, header = numbered[0]
    names = list(map(_plain, header))
    columns = TABLES[table]
    place = Row(sheet, header_number, {})
    if absent := [name for name in columns.required if name not in names]:
        typos = [f"Rename {name!r}." for name, near in _near_misses(names, columns.all) if near == absent[0]]
        remedy = typos[0] if typos else f"The header must name {', '.join(columns.required)}."
        raise place.fault(f"has no column {absent[0]!r}. {remedy}")
    if repeated := [name for name in columns.all if names.count(name) > 1]:
        raise place.fault(f"has the column {repeated[0]!r} twice. Keep one.")
    for name, near in _near_misses(names, columns.all):
        warnings.append(str(place.fault(f"the column {name!r} is not read. If it is {near!r}, rename it.")))

    rows = []
    for number, values in numbered[1:]:
        row = Row(sheet, number, dict(zip(names, values, strict=False)))
        if any(values[len(names) :]):
            raise row.fault("has more cells than the header. In a CSV file, quote a text that holds a comma.")
        if values != header:  # Files that were joined end to end repeat it.
            rows.append(row)
    return rows


def read_tables(files: list[Path], warnings: list[str]) -> dict[str, list[Row]]:
    """The rows of every table. An optional one that is absent has none."""
    first = files[0]
    if first.suffix.lower() not in (*CSV_SUFFIXES, *WORKBOOK_SUFFIXES):
        raise FormatError(first, "is a kind of workbook that we do not read. Save it as .xlsx.")
    if first.suffix.lower() in WORKBOOK_SUFFIXES:
        home = first
        sheets = [(_plain(name), f"{first}, sheet {name}", cells) for name, cells in read_workbook(first).items()]
    else:
        home = first.parent
        sheets = [(_plain(f.stem), str(f), read_csv(f) if _plain(f.stem) in TABLES else []) for f in files]

    names = [name for name, _, _ in sheets]
    for table in TABLES:
        if table in REQUIRED_TABLES and table not in names:
            columns = ", ".join(TABLES[table].required)
            raise FormatError(home, f"has no table {table}. Add a sheet {table} or a file {table}.csv, with {columns}.")
        if names.count(table) > 1:
            raise FormatError(home, f"has the table {table} twice. Keep one.")
    for name, near in _near_misses(names, TABLES):
        warnings.append(readable(f"{home}: the table {name!r} is not read. If it is {near!r}, rename it."))
    tables = {name: _rows(name, readable(sheet), cells, warnings) for name, sheet, cells in sheets if name in TABLES}
    return {table: tables.get(table, []) for table in TABLES}
