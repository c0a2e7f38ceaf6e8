"""Text and JSON files as people have them: any common encoding, line end or terminal colouring."""

import codecs
import json
import re
import unicodedata
from collections.abc import Collection
from itertools import accumulate
from pathlib import Path
from typing import Any

from cpa.core.errors import FormatError, suggest
from cpa.files import limits
from cpa.files.archive import DAMAGED_MEMBER

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


def read_lines(path: Path, limit: int = limits.TEXT_BYTES) -> list[str]:
    """The file's lines. The last is empty if the file ends with a line end."""
    try:
        if path.stat().st_size > limit:
            raise FormatError(path, f"is over the limit of {limit >> 20} MB. Check that it is the right file.")
        data = path.read_bytes()
    except OSError as error:
        raise FormatError(path, f"cannot be read ({error.strerror}). Check its permissions.") from error
    if data == DAMAGED_MEMBER:
        raise FormatError(path, "is damaged in its archive (its checksum is wrong). Fetch the archive again.")
    return lines_in(data, path)


def lines_in(data: bytes, path: Path) -> list[str]:
    # Not str.splitlines, which also splits at characters that chat may hold.
    return re.split(r"\r*\n|\r", _COLOUR_CODE.sub("", unicodedata.normalize("NFC", _decode(data, path))))


def _decode(data: bytes, path: Path) -> str:
    head = data[:200]
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        wide = "utf-16"
    elif head.count(0) > len(head) / 3:
        wide = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    else:
        return "".join(map(_decode_line, data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)))
    try:
        return data.decode(wide)
    except UnicodeDecodeError:
        raise FormatError(path, "is UTF-16 text that is cut off or damaged. Restore it from a copy.") from None


def _decode_line(line: bytes) -> str:
    # Line by line, since a UTF-8 log may hold chat from one Windows client.
    try:
        return line.decode("utf-8")
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="replace")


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
