"""Reads a table of predictions from CSV as spreadsheets and pandas save it, from Parquet, or from JSON."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cpa.core.errors import FormatError
from cpa.files import limits
from cpa.files.text import read_json, read_lines

_HEADER = (
    "It needs a header with game and player, and then an edge's source and target, or a question's second or subject."
)


class Row(NamedTuple):
    place: str  # Such as "line 12".
    cells: dict[str, str]  # By lower-case column name.


def _name(column: object) -> str:
    return str(column).strip().strip("\"'").lower()


def _row(place: str, record: dict[Any, Any]) -> Row:
    return Row(place, {_name(key): "" if v is None or v != v else str(v).strip() for key, v in record.items()})


def frame_rows(table: pd.DataFrame) -> list[Row]:
    table = table.reset_index() if any(table.index.names) else table
    return [_row(f"row {number}", record) for number, record in enumerate(table.to_dict("records"), 1)]


def read_rows(path: Path) -> list[Row]:
    if not path.is_file():
        raise FormatError(path, "no such file. Name a CSV, Parquet or JSON file of predictions.")
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1":
        try:
            return frame_rows(pd.read_parquet(path))
        except (OSError, ValueError) as error:
            raise FormatError(path, f"is damaged Parquet ({error}). Save it again.") from None
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise FormatError(path, "is a workbook or an archive. Save the sheet as CSV.")
    lines = read_lines(path, limits.CONFIG_BYTES)
    is_json = path.suffix.lower() == ".json" or "".join(lines[:5]).lstrip().startswith(("[{", "[ {"))
    return list(_json_rows(path) if is_json else _csv_rows(path, lines))


def _json_rows(path: Path) -> Iterator[Row]:
    """`cpa predict`'s views, or one flat record a row."""
    data = read_json(path, limits.CONFIG_BYTES)
    if not isinstance(data, list) or not all(isinstance(view, dict) for view in data):
        raise FormatError(path, "must be a list of views, as `cpa predict --json` prints it.")
    for number, view in enumerate(data, 1):
        inner = view.pop("edges", view.pop("answers", [{}]))
        if not isinstance(inner, list) or not all(isinstance(record, dict) for record in inner):
            raise FormatError(path, f"item {number} must hold a list of objects, as `cpa predict --json` prints it.")
        yield from (_row(f"item {number}", view | record) for record in inner)


def _csv_rows(path: Path, lines: list[str]) -> Iterator[Row]:
    headers = (
        (first, delimiter, names)
        for first, line in enumerate(lines[:100])
        for delimiter in ",;\t|"
        if {"game", "player"} <= set(names := list(map(_name, line.split(delimiter))))
    )
    if (header := next(headers, None)) is None:
        raise FormatError(path, f"has no table of predictions. {_HEADER}")
    first, delimiter, _ = header
    reader = csv.reader((f"{line}\n" for line in lines[first:]), delimiter=delimiter, skipinitialspace=True)
    try:
        names = list(map(_name, next(reader)))
        if twice := [name for name in names if name and names.count(name) > 1]:
            raise FormatError(path, f"has the column {twice[0]!r} twice. Keep one.", first + 1)
        for cells in reader:
            if any(cell.strip() for cell in cells[len(names) :]):
                problem = (
                    f"has more cells than the header. Quote a cell that holds {delimiter!r}, as a decimal comma may."
                )
                raise FormatError(path, problem, first + reader.line_num)
            if any(cell.strip() for cell in cells) and list(map(_name, cells)) != names:
                yield _row(
                    f"line {first + reader.line_num}", dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
                )
    except csv.Error as error:
        raise FormatError(path, f"is not valid CSV ({error}). Save it again.", first + reader.line_num) from None
