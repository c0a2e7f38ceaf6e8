"""Reads a table of predictions from CSV as spreadsheets and pandas save it, Parquet, JSON or JSON Lines."""

import csv
import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cpa.core.errors import FormatError
from cpa.files import limits
from cpa.files.text import json_in, lines_in, read_lines

_HEADER = (
    "It needs a header with game and player, and then an edge's source and target, or a question's second or subject."
)
_PARQUET_START = b"PAR1"
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # Of .xlsx and other zip files, and of .xls.
_GZIP_START = b"\x1f\x8b"
_OTHER_COMPRESSIONS = (b"BZh", b"\xfd7zX", b"\x28\xb5\x2f\xfd")  # bzip2, xz and Zstandard.
_DELIMITERS = ",;\t|"
_HEADER_SEARCH_LINES = 100


class Row(NamedTuple):
    place: str  # Such as "line 12".
    cells: dict[str, str]  # By lower-case column name.


def _name(column: object) -> str:
    return str(column).strip().strip("\"'").lower()


def _cell_text(value: Any) -> str:
    is_missing = pd.api.types.is_scalar(value) and pd.isna(value)
    return "" if is_missing else str(value).strip()


def _row(place: str, record: dict[Any, Any]) -> Row:
    return Row(place, {_name(column): _cell_text(value) for column, value in record.items()})


def frame_rows(table: pd.DataFrame) -> list[Row]:
    if any(table.index.names):  # A named index holds columns, such as game and player.
        table = table.reset_index()
    return [_row(f"row {number}", record) for number, record in enumerate(table.to_dict("records"), 1)]


def read_rows(path: Path) -> list[Row]:
    if not path.is_file():
        raise FormatError(path, "no such file. Name a CSV, Parquet or JSON file of predictions.")
    with path.open("rb") as file:
        start = file.read(4)
    if start == _PARQUET_START:
        try:
            table = pd.read_parquet(path)
        except (OSError, ValueError) as error:
            raise FormatError(path, f"is damaged Parquet ({error}). Save it again.") from None
        return frame_rows(table)
    if start.startswith(_OTHER_COMPRESSIONS):
        raise FormatError(path, "is compressed, and only gzip is read. Unpack it first.")
    if start in _WORKBOOK_STARTS:
        raise FormatError(path, "is a workbook or an archive. Save the sheet as CSV.")
    lines = _gzip_lines(path) if start.startswith(_GZIP_START) else read_lines(path, limits.CONFIG_BYTES)
    first, second, *_ = [*(line.strip() for line in lines if line.strip()), "", ""]
    if first.startswith("{") and first.endswith("}") and second.startswith("{"):
        records = [json_in(line, path, number) for number, line in enumerate(lines, 1) if line.strip()]
        return list(_json_rows(path, records))
    if path.suffix.lower() == ".json" or f"{first}{second}".startswith(("[{", "[ {")):
        return list(_json_rows(path, json_in("\n".join(lines), path)))
    return list(_csv_rows(path, lines))


def _gzip_lines(path: Path) -> list[str]:
    try:
        with gzip.open(path) as file:
            data = file.read(limits.CONFIG_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise FormatError(path, f"is a damaged gzip file ({error}). Save it again.") from None
    if len(data) > limits.CONFIG_BYTES:
        raise FormatError(
            path, f"unpacks to more than {limits.CONFIG_BYTES >> 20} MB. Check that it is the right file."
        )
    if data.startswith((_PARQUET_START, *_WORKBOOK_STARTS)):
        raise FormatError(path, "is a compressed Parquet file or workbook. Unpack it first.")
    return lines_in(data, path)


def _json_rows(path: Path, data: Any) -> Iterator[Row]:
    """`cpa predict`'s views, or one flat record a row."""
    if not isinstance(data, list) or not all(isinstance(view, dict) for view in data):
        raise FormatError(path, "must be a list of views, as `cpa predict --json` prints it.")
    for number, view in enumerate(data, 1):
        answers = view.pop("answers", [{}])  # A flat record has neither list, and gives one row.
        records = view.pop("edges", answers)
        if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
            raise FormatError(path, f"item {number} must hold a list of objects, as `cpa predict --json` prints it.")
        yield from (_row(f"item {number}", view | record) for record in records)


def _find_header(path: Path, lines: list[str]) -> tuple[int, str]:
    """The number of lines before the header, and its delimiter."""
    for skipped, line in enumerate(lines[:_HEADER_SEARCH_LINES]):
        for delimiter in _DELIMITERS:
            names = {_name(cell) for cell in line.split(delimiter)}
            if {"game", "player"} <= names:
                return skipped, delimiter
    raise FormatError(path, f"has no table of predictions. {_HEADER}")


def _csv_rows(path: Path, lines: list[str]) -> Iterator[Row]:
    skipped, delimiter = _find_header(path, lines)
    reader = csv.reader((f"{line}\n" for line in lines[skipped:]), delimiter=delimiter, skipinitialspace=True)
    try:
        names = list(map(_name, next(reader)))
        if repeated := [name for name in names if name and names.count(name) > 1]:
            raise FormatError(path, f"has the column {repeated[0]!r} twice. Keep one.", skipped + 1)
        for cells in reader:
            line_number = skipped + reader.line_num
            if any(cell.strip() for cell in cells[len(names) :]):
                problem = (
                    f"has more cells than the header. Quote a cell that holds {delimiter!r}, as a decimal comma may."
                )
                raise FormatError(path, problem, line_number)
            is_blank = not any(cell.strip() for cell in cells)
            repeats_header = list(map(_name, cells)) == names  # As in files that were joined end to end.
            if is_blank or repeats_header:
                continue
            record = dict.fromkeys(names, "")  # A short line leaves the last cells empty.
            record.update(zip(names, cells, strict=False))
            yield _row(f"line {line_number}", record)
    except csv.Error as error:
        raise FormatError(path, f"is not valid CSV ({error}). Save it again.", skipped + reader.line_num) from None
