"""What a cell of a corpus's tables means: a name, a number of seconds, or a word for a blank."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from cpa.core.players import PLAYERS
from cpa.environments.crafting.tables.layout import ARGUMENTS, BOTH, CHAT, GAMES, PLANS, QUESTIONS, TABLES
from cpa.files import limits
from cpa.files.tables import Row

Tables = Mapping[str, Sequence[Row]]

_BLANK_WORDS = ("-", "na", "n/a", "nan", "none", "null")  # As R, pandas and people leave a cell blank.
_MAY_BE_BLANK = {table: columns.optional for table, columns in TABLES.items()} | {PLANS: ("hidden_from", "tool")}
_OF_SPEAKERS = {PLANS: "hidden_from", GAMES: "agent"}
_OF_SECONDS = ((CHAT, "second"), (QUESTIONS, "second"), (GAMES, "duration"))
_MAY_BE_THOUSANDS = re.compile(r"([1-9]|10)[.,]\d{3}")
_OF_MATERIALS = ("goal", *ARGUMENTS)


def required(row: Row, column: str) -> str:
    if not row.text(column):
        raise row.fault(f"has no {column}. Fill it in, or remove the row.")
    return row.name(column)


def seconds(row: Row, column: str) -> int | None:
    text = row.text(column)
    if text.casefold() in ("", *_BLANK_WORDS):
        return None
    try:
        number = math.floor(float(text.replace(",", ".")))
    except (ValueError, OverflowError):
        raise row.fault(f"{text[:60]!r} is no {column}. Give a number of seconds.") from None
    if abs(number) > limits.GAME_SECONDS:
        raise row.fault(
            f"its {column}, {number}, is over the limit of {limits.GAME_SECONDS}. Count seconds from the game's start."
        )
    return number


def require_clear_decimals(tables: Tables) -> None:
    """1,200 is a second with decimals only where another number of its column shows that the sign means that."""
    for (table, column), sign in product(_OF_SECONDS, ".,"):
        rows = [row for row in tables[table] if sign in row.text(column)]
        if rows and all(_MAY_BE_THOUSANDS.fullmatch(row.text(column)) for row in rows):
            raise rows[0].fault(
                f"its {column}, {rows[0].text(column)}, may have decimals or a thousands separator. "
                "Write it without the separator, or with two decimals."
            )


def _require_clear_blanks(rows: Sequence[Row], column: str, speakers: set[str]) -> None:
    """A column with no empty cell may have a word for a blank, which must then be nobody's name."""
    for row in rows if all(row.text(column) for row in rows) else ():
        word = row.text(column)
        if word.casefold() in _BLANK_WORDS and word in speakers:
            raise row.fault(f"its {column}, {word!r}, may be a blank or the speaker of that name. Rename the speaker.")


def _require_no_silent_speaker(tables: Tables) -> None:
    """Beside empty cells, a word for a blank may be the name of a game's second player, who said nothing."""
    speakers = defaultdict(set)
    for table, column in ((CHAT, "speaker"), (QUESTIONS, "speaker"), (PLANS, "hidden_from")):
        for row in tables[table]:
            word = row.text(column).casefold()
            if table != PLANS or word not in ("", BOTH, *_BLANK_WORDS):
                speakers[row.name("game")].add(word)
    has_empty_cells = not all(row.text("hidden_from") for row in tables[PLANS])
    for row in tables[PLANS] if has_empty_cells else ():
        word, named = row.text("hidden_from"), speakers[row.name("game")]
        if word.isalpha() and word.casefold() in set(_BLANK_WORDS) - named and len(named) < len(PLAYERS):
            raise row.fault(f"its hidden_from, {word!r}, may be a blank or a player. Empty it, or rename the player.")


def with_empty_blanks(tables: Tables) -> Tables:
    """Empties each cell that holds a word for a blank, unless a speaker or a material is called so."""
    speakers = {row.text("speaker") for row in (*tables[CHAT], *tables[QUESTIONS])}
    materials = {row.text(column) for row in tables[PLANS] for column in ("product", "ingredient")}
    _require_no_silent_speaker(tables)
    names = dict.fromkeys(_OF_MATERIALS, materials)
    for table, column in _OF_SPEAKERS.items():
        _require_clear_blanks(tables[table], column, speakers)
        has_empty_cells = not all(row.text(column) for row in tables[table])
        written = {row.text(column) for row in tables[table]} if has_empty_cells else set()
        names[column] = {name for name in written if name.casefold() in map(str.casefold, speakers)}

    def emptied(row: Row, columns: Sequence[str]) -> Row:
        words = [column for column in columns if row.text(column).casefold() in _BLANK_WORDS]
        blanks = {column: "" for column in words if row.text(column) not in names.get(column, ())}
        return replace(row, cells={**row.cells, **blanks}) if blanks else row

    return {table: [emptied(row, _MAY_BE_BLANK[table]) for row in rows] for table, rows in tables.items()}
