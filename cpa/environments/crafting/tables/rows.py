"""Finds a corpus's tables, and reads their rows."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from cpa.core.errors import CpaError, FormatError, readable
from cpa.environments.crafting.tables.layout import CHAT, PLANS, REQUIRED_TABLES, TABLES
from cpa.files import limits
from cpa.files.sheets import CSV_SUFFIXES, WORKBOOK_SUFFIXES
from cpa.files.tables import Row, Table, column_name, csv_table, sheet_table
from cpa.files.text import read_lines
from cpa.files.workbooks import Workbook

_DEPTHS = ("*", "*/*", "*/*/*")  # An archive may hold a folder.
_NEAR_MISS = 0.8
_SYNONYMS = {"time": "second", "timestamp": "second", "message": "text", "player": "speaker", "aliases": "names"}


def _table_files(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.iterdir()) if file.suffix.lower() in CSV_SUFFIXES and _is_shown(file)]


def _is_shown(file: Path) -> bool:
    """Not the copy that macOS or an open Excel leaves beside it."""
    return file.is_file() and not file.name.startswith((".", "~$"))


def _with_plans(files: Iterable[Path], damaged: list[Path]) -> list[Path]:
    """Those that hold the table of plans. Workbooks that cannot be opened go into `damaged`."""
    found = []
    for file in files:
        suffix = file.suffix.lower()
        if suffix not in (*CSV_SUFFIXES, *WORKBOOK_SUFFIXES) or not _is_shown(file):
            continue
        try:
            names = [file.stem] if suffix in CSV_SUFFIXES else Workbook(file).sheet_names
        except FormatError:
            damaged.append(file)
            continue
        if PLANS in map(column_name, names):
            found.append(file)
    return found


def find_files(path: Path) -> list[Path]:
    """One workbook, or the CSV files of one folder. Empty if `path` has no tables."""
    if path.is_file():
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            return [path]
        is_table = path.suffix.lower() in CSV_SUFFIXES and path.stem.lower() in TABLES
        return _table_files(path.parent) if is_table else []
    damaged: list[Path] = []
    for depth in _DEPTHS:
        found = _with_plans(sorted(path.glob(depth)), damaged)
        if len(found) > 1:
            raise FormatError(path, f"holds {found[0]} and {found[1]}. Open one of the two.")
        if found:
            return find_files(found[0])
    # With the chat alone or a damaged workbook, the reader can say what is wrong.
    files = _table_files(path) if path.is_dir() else []
    return files if any(file.stem.lower() == CHAT for file in files) else damaged[:1]


def _near_misses(given: Iterable[str], known: Iterable[str]) -> list[tuple[str, str]]:
    """Each name that is not read, with the absent one that it may stand for."""
    absent = set(known) - set(given)
    unread = set(given) - set(known)
    nearest = {name: get_close_matches(_SYNONYMS.get(name, name), absent, 1, _NEAR_MISS) for name in sorted(unread)}
    return [(name, near) for name, matches in nearest.items() for near in matches]


def _checked_rows(name: str, table: Table, warnings: list[str]) -> list[Row]:
    header, columns = table.header, TABLES[name]
    if not header.cells and name in REQUIRED_TABLES:
        raise CpaError(f"{header.sheet}: is empty. It needs a header with {', '.join(columns.required)}.")
    near_misses = _near_misses(header.cells, columns.all)
    if header.cells and (absent := [column for column in columns.required if column not in header.cells]):
        typos = [f"Rename {given!r}." for given, near in near_misses if near == absent[0]]
        remedy = typos[0] if typos else f"The header must name {', '.join(columns.required)}."
        raise header.fault(f"has no column {absent[0]!r}. {remedy}")
    for given, near in near_misses:
        warnings.append(str(header.fault(f"the column {given!r} is not read. If it is {near!r}, rename it.")))
    return table.rows


def read_tables(files: list[Path], warnings: list[str]) -> dict[str, list[Row]]:
    """The rows of every table. An optional one that is absent has none."""
    book = Workbook(files[0]) if files[0].suffix.lower() in WORKBOOK_SUFFIXES else None
    home = files[0] if book else files[0].parent
    titles = book.sheet_names if book else [file.stem for file in files]
    names = list(map(column_name, titles))
    for table in TABLES:
        if table in REQUIRED_TABLES and table not in names:
            columns = ", ".join(TABLES[table].required)
            raise FormatError(home, f"has no table {table}. Add a sheet {table} or a file {table}.csv, with {columns}.")
        if names.count(table) > 1:
            raise FormatError(home, f"has the table {table} twice. Keep one.")
    for name, near in _near_misses(names, TABLES):
        warnings.append(readable(f"{home}: the table {name!r} is not read. If it is {near!r}, rename it."))

    def read(name: str) -> Table:
        place, known = names.index(name), TABLES[name].all
        if book:
            return sheet_table(book, titles[place], known, prose="text")
        return csv_table(files[place], read_lines(files[place], limits.CONFIG_BYTES), known, prose="text")

    return {name: _checked_rows(name, read(name), warnings) if name in names else [] for name in TABLES}
