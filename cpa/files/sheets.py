"""Cells as a spreadsheet shows them, and writing them as CSV files or as a workbook."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cpa.core.errors import CpaError

Cells = list[list[str]]  # By row and column.

CSV_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def defused(value: object) -> object:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe marks it as text."""
    if not isinstance(value, str):
        return value
    is_signed_number = re.fullmatch(r"[+-][\d.]+", value)
    return f"'{value}" if _FORMULA.match(value) and not is_signed_number else value


def as_typed(text: str) -> str:
    """Without its padding, and without the apostrophe that `defused` adds."""
    text = unicodedata.normalize("NFC", text).strip()
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to read UTF-8.
        csv.writer(file).writerows(map(defused, row) for row in rows)


def write_workbook(path: Path, sheets: Mapping[str, Iterable[Sequence[object]]]) -> None:
    import openpyxl  # Commands that write no workbook start sooner without it.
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
