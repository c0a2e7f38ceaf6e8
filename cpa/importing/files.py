"""Reads a table of predictions from a CSV file, a workbook, Parquet, JSON or JSON Lines."""

import gzip
import io
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from cpa.core.errors import FormatError, listed, readable
from cpa.files import limits
from cpa.files.sheets import WORKBOOK_SUFFIXES
from cpa.files.tables import Row, Table, column_name, csv_table, sheet_table
from cpa.files.text import json_in, lines_in, read_bytes
from cpa.files.workbooks import Workbook

_PARQUET_START = b"PAR1"
_GZIP_START = b"\x1f\x8b"
_OTHER_COMPRESSIONS = (b"PK\x03\x04", b"BZh", b"\xfd7zX", b"\x28\xb5\x2f\xfd")  # zip, bzip2, xz and Zstandard.


def _cell_text(value: Any) -> str:
    is_missing = pd.api.types.is_scalar(value) and pd.isna(value)
    return "" if is_missing else str(value).strip()


def _row(source: str, number: int, record: dict[Any, Any]) -> Row:
    return Row(source, number, {column_name(column): _cell_text(value) for column, value in record.items()})


def frame_rows(table: pd.DataFrame, source: str) -> list[Row]:
    if any(table.index.names):  # A named index holds columns, such as game and player.
        table = table.reset_index()
    return [_row(source, number, record) for number, record in enumerate(table.to_dict("records"), 1)]


def _of_predictions(path: Path, tables: list[Table], known: Collection[str]) -> list[Row]:
    found = [table for table in tables if {"game", "player"} <= table.header.cells.keys()]
    # A sheet of scores by game and player lacks the two further columns that predictions have.
    found = [table for table in found if len(table.header.cells.keys() & set(known)) > 3] or found[:1]
    if len(found) > 1:
        sheets = listed([table.header.sheet.removeprefix(f"{path}, ") for table in found])
        raise FormatError(path, f"has predictions in {sheets}. Save each sheet as a file of its own.")
    if not found:
        raise FormatError(
            path,
            "has no table of predictions. It needs a header with game and player, and then an edge's source and "
            "target, or a question's second or subject.",
        )
    return found[0].rows


def read_rows(path: Path, known: Collection[str]) -> list[Row]:
    """`known` has the columns that are read."""
    if not path.is_file():
        raise FormatError(path, "no such file. Name a CSV file, a workbook, or a Parquet or JSON file of predictions.")
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        book = Workbook(path)
        return _of_predictions(path, [sheet_table(book, name, known) for name in book.sheet_names], known)
    data = read_bytes(path, limits.CONFIG_BYTES)
    data = _unzipped(path) if data.startswith(_GZIP_START) else data
    if data.startswith(_PARQUET_START):
        try:
            return frame_rows(pd.read_parquet(io.BytesIO(data)), readable(str(path)))
        except (OSError, ValueError) as error:
            raise FormatError(path, f"is damaged Parquet ({error}). Save it again.") from None
    if data.startswith(_OTHER_COMPRESSIONS):
        raise FormatError(path, "is compressed, and only gzip is read. Unpack it, or name a workbook .xlsx.")
    lines = lines_in(data, path)
    first, second, *_ = [*(line.strip() for line in lines if line.strip()), "", ""]
    if first.startswith("{") and first.endswith("}") and second.startswith("{"):
        records = [json_in(line, path, number) for number, line in enumerate(lines, 1) if line.strip()]
        return list(_json_rows(path, records))
    if path.suffix.lower() == ".json" or f"{first}{second}".startswith(("[{", "[ {")):
        return list(_json_rows(path, json_in("\n".join(lines), path)))
    return _of_predictions(path, [csv_table(path, lines, known)], known)


def _unzipped(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            data = file.read(limits.CONFIG_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise FormatError(path, f"is a damaged gzip file ({error}). Save it again.") from None
    if len(data) > limits.CONFIG_BYTES:
        raise FormatError(
            path, f"unpacks to more than {limits.CONFIG_BYTES >> 20} MB. Check that it is the right file."
        )
    return data


def _json_rows(path: Path, data: Any) -> Iterator[Row]:
    """`cpa predict`'s views, or one flat record a row. All rows of a view have its number."""
    if not isinstance(data, list) or not all(isinstance(view, dict) for view in data):
        raise FormatError(path, "must be a list of views, as `cpa predict --json` prints it.")
    for number, view in enumerate(data, 1):
        answers = view.pop("answers", [{}])  # A flat record has neither list, and gives one row.
        records = view.pop("edges", answers)
        if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
            raise FormatError(path, f"item {number} must hold a list of objects, as `cpa predict --json` prints it.")
        yield from (_row(readable(str(path)), number, view | record) for record in records)
