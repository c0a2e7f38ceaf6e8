"""The one reader of users' tables. An ordinary file gives its rows, and an ambiguous one its place and the cause."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from cpa.core.errors import CpaError, readable
from cpa.files import limits
from cpa.files.sheets import Cells, as_typed
from cpa.files.text import read_lines
from cpa.files.workbooks import UNCALCULATED, Workbook

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_ROWS = 100
_ERROR = re.compile(r"#(N/A|(NAME|NOM)\?|(ERROR|VALUE|WERT|REF|BEZUG|DIV/0|NUM|NULL|SPILL|CALC)!)|Err:\d{3}")
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+)?")
_SCIENTIFIC = re.compile(r"\d(?:[.,](\d+))?E\+(\d{1,3})", re.IGNORECASE)
_ROUNDED_AND_SAVED = re.compile(r"\d{6}0{7,}")  # Excel shows six digits of so long a number, and saves those.

csv.field_size_limit(limits.CONFIG_BYTES)  # Its own limit would report a long cell as a broken file.


class RowError(CpaError):
    """A fault in one row, which need not spoil the others."""


@dataclass(frozen=True, eq=False)
class Row:
    sheet: str  # With its file.
    number: int  # As a spreadsheet shows it.
    cells: Mapping[str, str]  # By `column_name`.

    def fault(self, problem: str) -> RowError:
        return RowError(f"{self.sheet}, row {self.number}: {problem}")

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def name(self, column: str) -> str:
        """With single spaces. A whole number has one spelling: a spreadsheet makes 007 a 7, and pandas 7 a 7.0."""
        text = self.text(column)
        if _SCIENTIFIC.fullmatch(text):
            text = format(Decimal(text.replace(",", ".")), "f")
        return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else " ".join(text.split())

    def require_whole(self, column: str) -> None:
        """For an id, which would otherwise be taken for its neighbours'."""
        number = _SCIENTIFIC.fullmatch(self.text(column))
        lacks_digits = number is not None and len(number[1] or "") < int(number[2])
        if lacks_digits or _ROUNDED_AND_SAVED.fullmatch(self.name(column)):
            raise self.fault(
                f"its {column}, {self.text(column)}, is a number that a spreadsheet has rounded. "
                "Go back to the original file, and open it with that column as text."
            )

    def is_error(self, column: str) -> bool:
        """Whether the cell holds a formula's failure in place of a value."""
        return self.text(column) == UNCALCULATED or bool(_ERROR.fullmatch(self.text(column)))

    def require_values(self, columns: Iterable[str]) -> None:
        for column in columns:
            text = self.text(column)
            if text == UNCALCULATED:
                raise self.fault(
                    f"its {column} is a formula with no stored value. Open it in a spreadsheet, and save it."
                )
            if self.is_error(column):
                raise self.fault(
                    f"its {column} is the spreadsheet's error {text}. Mend the formula, or type the value."
                )
            if len(text) > limits.MESSAGE_CHARACTERS:
                raise self.fault(f"its {column} {limits.too_long(text)} Shorten it.")


class Table(NamedTuple):
    header: Row  # Its cells are the columns' names as they were typed.
    rows: list[Row]


def column_name(text: object) -> str:
    return re.sub(r"[\s-]+", "_", str(text).strip().strip("\"'").lower())


def _known_in(cells: Iterable[str], known: Collection[str]) -> int:
    return len({column_name(cell) for cell in cells}.intersection(known))


def _header_place(cells: Cells, known: Collection[str]) -> int:
    """The first row that names the most columns, since a title or a remark may stand above it."""
    filled = [place for place, row in enumerate(cells) if any(row)][:_HEADER_SEARCH_ROWS]
    return max(filled, key=lambda place: _known_in(cells[place], known), default=0)


def _table(sheet: str, cells: Cells, known: Collection[str]) -> Table:
    start = _header_place(cells, known)
    typed = cells[start] if cells else []
    names = list(map(column_name, typed))
    header = Row(sheet, start + 1, {name: text for name, text in zip(names, typed, strict=True) if name})
    if repeated := [name for name in known if names.count(name) > 1]:
        raise header.fault(f"has the column {repeated[0]!r} twice. Keep one.")
    rows = []
    for number, values in enumerate(cells[start + 1 :], start + 2):
        named = dict.fromkeys(header.cells, "") | {
            name: text for name, text in zip(names, values, strict=False) if name
        }
        is_blank = not any(named.get(name) for name in known)  # A note may stand beside the table.
        if not is_blank and named != header.cells:  # Files that were joined end to end repeat the header.
            rows.append(Row(sheet, number, named))
    return Table(header, rows)


def sheet_table(book: Workbook, name: str, known: Collection[str]) -> Table:
    """`known` has the columns that are read."""
    return _table(readable(f"{book.path}, sheet {name}"), book.cells(name), known)


class _Record(NamedTuple):
    cells: list[str]
    line: str  # Its first, as it stands in the file.


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _delimiter(lines: Sequence[str], known: Collection[str]) -> str:
    """That of the header."""
    start = [line for line in lines if line.strip()][:_HEADER_SEARCH_ROWS]
    return max(_DELIMITERS, key=lambda sign: max((_known_in(_split(line, sign), known) for line in start), default=0))


def _records(sheet: str, lines: Sequence[str], delimiter: str) -> Iterator[_Record]:
    ended = [f"{line}\n" for line in lines]
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True)
    done = 0
    for number, cells in enumerate(reader, 1):
        try:
            if reader.line_num > done + 1:  # Padding beside a quote is allowed only where it cannot swallow rows.
                list(csv.reader(ended[done : reader.line_num], reader.dialect, strict=True))
        except csv.Error:
            problem = 'has a quote (") that is not closed. Close it, or save the file from a spreadsheet.'
            raise Row(sheet, number, {}).fault(problem) from None
        yield _Record(list(map(as_typed, cells)), lines[done])
        done = reader.line_num


def csv_cells(path: Path, known: Collection[str]) -> Cells:
    """All of them, with nothing refused that a CSV file may hold. This is for the files that we write ourselves."""
    lines = read_lines(path, limits.CONFIG_BYTES)
    return [record.cells for record in _records(readable(str(path)), lines, _delimiter(lines, known))]


def _require_no_swallowed_rows(table: Table, records: Sequence[_Record], delimiter: str) -> None:
    """A quote that opens one message and another that ends a later one make a cell of all the rows between."""
    values = {(place, text) for record in records for place, text in enumerate(record.cells) if text}
    for row in table.rows:
        for column, text in enumerate(records[row.number - 1].cells):
            lines = [list(map(str.strip, line.split(delimiter))) for line in text.split("\n")] if "\n" in text else []
            for parts in (parts for parts in lines if len(parts) > max(column, 1)):
                if any(place != column and (place, part) in values for place, part in enumerate(parts)):
                    raise row.fault(
                        'has a quote (") that runs on over lines which look like rows. '
                        'Write such a text as """hello"" there", or save the table as a workbook.'
                    )


def _require_no_split_cells(table: Table, records: Sequence[_Record], delimiter: str, prose: str) -> None:
    """A delimiter within a cell moves the rest of the row on by one."""
    names = list(map(column_name, records[table.header.number - 1].cells))
    width = max(place for place, name in enumerate(names, 1) if name)
    lengths = Counter(len(records[row.number - 1].cells) for row in table.rows)
    usual_length = max(len(names), lengths.most_common(1)[0][0])
    after = names.index(prose) + 1 if prose in names else width
    for row in table.rows:
        cells, line = records[row.number - 1]
        is_nameless = after >= width or not names[after]
        is_spaced_as_prose = f"{delimiter}{row.text(prose)}{delimiter} " in f"{delimiter}{line}"
        runs_on = any(cells[after : after + 1]) and (is_nameless or len(cells) > usual_length or is_spaced_as_prose)
        if runs_on or any(cells[width : width + 1]) or any(cells[len(names) :]):
            raise row.fault(
                f"has more cells than the header names, or a text that is cut at {delimiter!r}. Put quotes around "
                "a text or a number that holds that sign. If the cell is a note, give its column a name."
            )


def csv_table(path: Path, lines: Sequence[str], known: Collection[str], prose: str = "") -> Table:
    """`known` has the columns that are read, and `prose` is the one that holds sentences."""
    if lines[0].lower().startswith("sep="):  # A hint for Excel, which does not show it as a row.
        lines = lines[1:]
    sheet, delimiter = readable(str(path)), _delimiter(lines, known)
    records = list(_records(sheet, lines, delimiter))
    table = _table(sheet, [record.cells for record in records], known)
    if table.rows:
        _require_no_swallowed_rows(table, records, delimiter)
        _require_no_split_cells(table, records, delimiter, prose)
    return table
