"""Tables of text, as CSV files or as the sheets of a workbook."""

import csv
import re
import unicodedata
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from zipfile import BadZipFile

from cpa.core.errors import CpaError, FormatError
from cpa.files import limits
from cpa.files.text import read_lines

Cells = list[list[str]]  # By row and column, as a spreadsheet shows them.

CSV_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
SPREADSHEET_SUFFIXES = (*WORKBOOK_SUFFIXES, ".xls", ".ods")  # With those that we do not read.
_DELIMITERS = ",;\t"
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def defused(value: object) -> object:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe marks it as text."""
    if not isinstance(value, str):
        return value
    is_signed_number = re.fullmatch(r"[+-][\d.]+", value)
    return f"'{value}" if _FORMULA.match(value) and not is_signed_number else value


def _text(value: object) -> str:
    """A cell's value as it was typed."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else unicodedata.normalize("NFC", str(value)).strip()
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def read_csv(path: Path) -> Cells:
    lines = read_lines(path, limits.CONFIG_BYTES)
    if lines[0].lower().startswith("sep="):  # A hint for Excel, which does not show it as a row.
        lines = lines[1:]
    delimiter = max(_DELIMITERS, key=lambda sign: sum(sign in line for line in lines))  # Every row has the right one.
    lines = [f"{line}\n" for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, done = [], 0
    try:
        for row in reader:
            if reader.line_num > done + 1:  # A cell with line breaks, or else a quote that swallows the next rows.
                list(csv.reader(lines[done : reader.line_num], reader.dialect, strict=True))
            rows.append(list(map(_text, row)))
            done = reader.line_num
    except csv.Error:
        problem = 'has a quote (") that is not closed. Close it, or save the file from a spreadsheet.'
        raise FormatError(path, problem, done + 1) from None
    return rows


def read_workbook(path: Path) -> dict[str, Cells]:
    """By the sheet's name."""
    import openpyxl  # Commands that open no workbook start sooner without it.

    try:
        # It warns of styles and extensions that it skips, which hold no values.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, True, data_only=True)) as book,
        ):
            sheets = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs state a wrong size.
                sheets[sheet.title] = [list(map(_text, row)) for row in sheet.iter_rows(values_only=True)]
            return sheets
    except (BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise FormatError(path, f"cannot be read as a workbook ({error}). Save it again as .xlsx.") from None


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to read UTF-8.
        csv.writer(file).writerows(map(defused, row) for row in rows)


def write_workbook(path: Path, sheets: Mapping[str, Iterable[Sequence[object]]]) -> None:
    import openpyxl
    from openpyxl.utils.exceptions import IllegalCharacterError

    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for number, row in enumerate(rows, 1):
            try:
                sheet.append(list(map(defused, row)))
            except IllegalCharacterError:
                raise CpaError(
                    f"Row {number} of {name} has a control character, which a workbook cannot hold. "
                    "Name a folder, to get CSV files."
                ) from None
    book.save(path)
