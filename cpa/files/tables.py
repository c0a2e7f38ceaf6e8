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
from cpa.files.workbooks import UNCALCULATED, Workbook, fill_down

_DELIMITERS = ",;\t|"
_HEADER_SEARCH_ROWS = 100
_KEY = "game"  # The column by which a line is known for a row.
_ERROR = re.compile(r"#(N/A|(NAME|NOM)\?|(ERROR|VALUE|WERT|REF|BEZUG|DIV/0|NUM|NULL|SPILL|CALC)!)|Err:\d{3}")
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+)?")
_SCIENTIFIC = re.compile(r"\d(?:[.,](\d+))?E\+(\d{1,3})", re.IGNORECASE)
_LONGEST_PLAIN = 10  # The power of ten up to which Excel writes a whole number out.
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

    def rounded(self, column: str) -> RowError:
        return self.fault(
            f"its {column}, {self.text(column)}, is a number that a spreadsheet has rounded. Go back to the original "
            "file, and open it with that column as text. If it is meant so, put a letter before it."
        )

    def looks_rounded(self, column: str) -> bool:
        """For an id, which would then be taken for its neighbours'."""
        number = _SCIENTIFIC.fullmatch(self.text(column))
        lacks_digits = number is not None and max(len(number[1] or ""), _LONGEST_PLAIN) < int(number[2])
        return lacks_digits or bool(_ROUNDED_AND_SAVED.fullmatch(self.name(column)))

    def is_error(self, column: str) -> bool:
        """Whether the cell holds a formula's failure in place of a value."""
        return self.text(column) == UNCALCULATED or bool(_ERROR.fullmatch(self.text(column)))

    def require_values(self, columns: Iterable[str]) -> None:
        for column in columns:
            text = self.text(column)
            if text == UNCALCULATED:
                remedy = "Recalculate it in a spreadsheet (in LibreOffice with Ctrl+Shift+F9), and save it."
                raise self.fault(f"its {column} is a formula with no stored value. {remedy}")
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
    return re.sub(r"[\s-]+", "_", str(text).strip().strip("\ufeff\"'").lower())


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
        read = [name for name in known if named.get(name)]  # With none, the row is blank or a note beside the table.
        headings = [name for name in read if column_name(named[name]) == name]  # Joined files repeat the header.
        if len(headings) < min(len(read), 2):
            rows.append(Row(sheet, number, named))
    return Table(header, rows)


def sheet_table(book: Workbook, name: str, known: Collection[str], prose: str = "") -> Table:
    """`known` has the columns that are read, and `prose` is the one that holds sentences."""
    cells, merges = book.cells(name)
    header = cells[_header_place(cells, known)] if cells else []
    spoken = [place for place, text in enumerate(header) if prose and column_name(text) == prose]
    # A merged cell holds for each of its rows, but a message is said once.
    fill_down(cells, [merge for merge in merges if merge.column not in spoken])
    return _table(readable(f"{book.path}, sheet {name}"), cells, known)


class _Record(NamedTuple):
    cells: list[str]
    line: str  # Its first, as it stands in the file.


def _at(cells: Sequence[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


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


def _shape(name: str) -> str:
    """The same for g1 and g12, since all of a game's rows may have been swallowed."""
    return re.sub(r"\d+", "0", name.strip())


def _require_no_swallowed_rows(table: Table, records: Sequence[_Record], delimiter: str) -> None:
    """A quote that opens one message and another that ends a later one make a cell of all the rows between."""
    names = list(map(column_name, records[table.header.number - 1].cells))
    key = names.index(_KEY) if _KEY in names else 0
    keys = {_shape(row.text(names[key])) for row in table.rows} - {""}
    for row in table.rows:
        for column, text in enumerate(records[row.number - 1].cells):
            lines = [line.split(delimiter) for line in text.split("\n")] if "\n" in text else []
            if any(len(parts) > max(column, key, 1) and _shape(parts[key]) in keys for parts in lines):
                raise row.fault(
                    'has a quote (") that runs on over lines which look like rows. If it is a part of the text, '
                    'write that as """hello"" there". If the lines are, save the table as a workbook.'
                )


def _require_no_split_cells(
    table: Table, records: Sequence[_Record], delimiter: str, known: Collection[str], prose: str
) -> None:
    """A delimiter within a cell moves the rest of the row on by one."""
    header = records[table.header.number - 1]
    names = list(map(column_name, header.cells))
    width = max(place for place, name in enumerate(names, 1) if name)
    usual_length = Counter(len(records[row.number - 1].cells) for row in table.rows).most_common(1)[0][0]

    def has_cut_text(cells: list[str], line: str) -> bool:
        after = names.index(prose) + 1
        following, name = _at(cells, after), _at(names, after)
        is_quoted = _at(line.split(delimiter), after - 1).lstrip().startswith('"')
        if not following or is_quoted:
            return False
        # Those who leave out blank cells at a row's end give a longer row for each value that we read.
        is_long = len(cells) > (max(usual_length, len(names)) if name in known else usual_length)
        is_spaced = f"{delimiter} {following}" in line and f"{delimiter} " not in header.line
        return not name or is_long or is_spaced

    for row in table.rows:
        cells, line = records[row.number - 1]
        has_cut_number = _at(cells, width).isdigit()
        if any(cells[len(names) :]) or has_cut_number or (prose in names and has_cut_text(cells, line)):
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
        _require_no_split_cells(table, records, delimiter, known, prose)
    return table
