"""Text and JSON files in Unicode, with any line end or terminal colouring."""

import json
import re
import unicodedata
from collections.abc import Collection
from itertools import accumulate
from pathlib import Path
from typing import Any

from cpa.core.errors import FormatError, suggest
from cpa.files import limits

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise FormatError(path, f"is over the limit of {limit >> 20} MB. Check that it is the right file.")
        return path.read_bytes()
    except OSError as error:
        raise FormatError(path, f"cannot be read ({error.strerror}). Check its permissions.") from error


def read_lines(path: Path, limit: int = limits.TEXT_BYTES) -> list[str]:
    """The file's lines. The last is empty if the file ends with a line end."""
    return lines_in(read_bytes(path, limit), path)


def decoded(data: bytes) -> str:
    """UTF-8, unless its first bytes mark it as UTF-16 or UTF-32. Other encodings cannot be told apart."""
    return data.decode(json.detect_encoding(data))


def lines_in(data: bytes, path: Path) -> list[str]:
    try:
        text = decoded(data)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, errors="replace")
        problem = 'is not Unicode, or is damaged. Save the file as UTF-8: in Excel, as "CSV UTF-8" or as a workbook.'
        raise FormatError(path, problem, len(_lines(before))) from None
    return _lines(_COLOUR_CODE.sub("", unicodedata.normalize("NFC", text)))


def _lines(text: str) -> list[str]:
    # Not str.splitlines, which also splits at characters that chat may hold.
    return re.split(r"\r*\n|\r", text)


def _int_if_whole(text: str) -> float:
    """Some tools write 3 as 3.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


def read_json(path: Path, limit: int = limits.TEXT_BYTES) -> Any:
    return json_in("\n".join(read_lines(path, limit)), path)


def json_in(text: str, path: Path, first_line: int = 1) -> Any:
    brackets = re.findall(r"[\[\]{}]", _JSON_STRING.sub("", text))
    if max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0) > limits.JSON_DEPTH:
        raise FormatError(path, f"nests deeper than {limits.JSON_DEPTH} levels. Check that it is the right file.")
    try:
        return json.loads(text, parse_float=_int_if_whole)
    except ValueError as error:
        cause = getattr(error, "msg", "a number is too long")
        problem = f"is not valid JSON ({cause}); it may be cut off. Mend it or restore it from a copy."
        line = first_line - 1 + error.lineno if isinstance(error, json.JSONDecodeError) else None
        raise FormatError(path, problem, line) from None


def line_of(path: Path, needle: str) -> int | None:
    """The first line that holds `needle`, to point at a value whose place the JSON parser forgot."""
    lines = read_lines(path, limits.CONFIG_BYTES)
    return next((number for number, line in enumerate(lines, 1) if needle in line), None)


def known_name(value: object, names: Collection[str], kind: str, path: Path, line: int | None = None) -> str:
    """`value` as the vocabulary spells it: "gold block" is GOLD_BLOCK."""
    name = "_".join(str(value).upper().split())
    if name not in names:
        problem = f"{str(value)[:60]!r} is not a known {kind}. {suggest(name, names) or 'Correct the name.'}"
        raise FormatError(path, problem, line or line_of(path, str(value)))
    return name
