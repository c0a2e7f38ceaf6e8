"""The cells of a workbook's sheets, by python-calamine. It cannot see formulas, nor merged cells in an .ods file."""

import io
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum

from cpa.core.errors import FormatError
from cpa.files import limits
from cpa.files.sheets import Cells, as_typed
from cpa.files.text import read_bytes

UNCALCULATED = "#UNCALCULATED!"  # Stands for a formula with no stored value, as a spreadsheet's own errors do.
_MOST_DIGITS = 15  # That a spreadsheet keeps of a number.
_XLSX_INDEX, _ODS_CONTENT = "xl/workbook.xml", "content.xml"
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_DAMAGE = (CalamineError, BadZipFile, zlib.error, EOFError, KeyError, ValueError, SyntaxError, OSError)


class Merge(NamedTuple):
    column: int
    top: int
    bottom: int


@contextmanager
def _naming_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except PasswordError:
        raise FormatError(path, "has a password. Save a copy without one.") from None
    except _DAMAGE as error:
        if "Cell limit" in str(error):
            raise FormatError(
                path, "has a cell very far from the others. Find it with Ctrl+End, and delete it."
            ) from None
        raise FormatError(path, "is damaged, or is no workbook. Restore it from a copy, or save it again.") from None


def _text(value: object) -> str:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, float) and value.is_integer():
        return f"{value:.{_MOST_DIGITS}G}"
    return "" if value is None else as_typed(str(value))


def _ods_merges(data: bytes, name: str) -> Iterator[Merge]:
    content = ElementTree.fromstring(ZipFile(io.BytesIO(data)).read(_ODS_CONTENT))
    sheet = next(table for table in content.iter(f"{_ODS}table") if table.get(f"{_ODS}name") == name)
    top = 0
    for row in sheet.iter(f"{_ODS}table-row"):
        column = 0
        for cell in row:
            if height := cell.get(f"{_ODS}number-rows-spanned"):
                yield Merge(column, top, top + int(height) - 1)
            column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def fill_down(cells: Cells, merges: list[Merge]) -> None:
    """A row with nothing of its own stays empty, since it only makes the one above taller."""
    for column, top, bottom in merges:
        for row in range(top + 1, min(bottom + 1, len(cells))):
            if any(cells[row]) and column < len(cells[top]):
                _put(cells, row, column, cells[top][column])


def _uncalculated(data: bytes, name: str, values: Sequence[Sequence[object]]) -> Iterator[tuple[int, int]]:
    """The row and the column of each formula in an .xlsx sheet that no spreadsheet has worked out."""
    import openpyxl  # Commands that open no workbook start sooner without it.

    # A program that cannot calculate stores nothing or 0, and asks for a calculation when the file is opened.
    placeholders = (None, 0) if b'fullCalcOnLoad="1"' in ZipFile(io.BytesIO(data)).read(_XLSX_INDEX) else (None,)
    with warnings.catch_warnings(action="ignore"):  # Of styles and extensions, which hold no values.
        sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True)[name]
        sheet.reset_dimensions()  # Some programs state a wrong size.
        formulas = [(cell.row - 1, cell.column - 1) for row in sheet.rows for cell in row if cell.data_type == "f"]
    for row, column in formulas:
        stored = values[row][column] if row < len(values) and column < len(values[row]) else None
        if stored in placeholders and stored is not False:
            yield row, column


def _put(cells: Cells, row: int, column: int, text: str) -> None:
    """Also beyond the last cell that has a value."""
    cells += [[] for _ in range(row + 1 - len(cells))]
    cells[row] += [""] * (column + 1 - len(cells[row]))
    cells[row][column] = text


def _checked_parts(data: bytes, path: Path) -> list[str]:
    """The names of the files within it. An .xls file has none."""
    if not data.startswith(b"PK"):
        return []
    archive = ZipFile(io.BytesIO(data))
    if sum(part.file_size for part in archive.infolist()) > limits.CONFIG_BYTES:
        raise FormatError(path, f"unpacks to over {limits.CONFIG_BYTES >> 20} MB. Save its tables as CSV.")
    if archive.testzip():
        raise BadZipFile
    return archive.namelist()


class Workbook:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._data = read_bytes(path, limits.CONFIG_BYTES)
        with _naming_faults(path):
            self._parts = _checked_parts(self._data, path)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(self._data))
        sheets = self._book.sheets_metadata
        self.sheet_names = [sheet.name for sheet in sheets if sheet.typ == SheetTypeEnum.WorkSheet]

    def cells(self, name: str) -> tuple[Cells, list[Merge]]:
        is_ods = _ODS_CONTENT in self._parts
        with _naming_faults(self.path):
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=not is_ods)
            values = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
            if is_ods:
                merges = list(_ods_merges(self._data, name))
            else:
                merges = [Merge(column, top, bottom) for (top, column), (bottom, _) in sheet.merged_cell_ranges]
            uncalculated = list(_uncalculated(self._data, name, values)) if _XLSX_INDEX in self._parts else []
        cells = [list(map(_text, row)) for row in values]
        for row, column in uncalculated:
            _put(cells, row, column, UNCALCULATED)
        return cells, merges
