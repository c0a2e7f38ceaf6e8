"""Brings an import's columns to the names and words that we read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain

from cpa.core.environment import Environment
from cpa.core.errors import CpaError
from cpa.core.tasks import Task
from cpa.files.tables import Row, column_name

_YES = ("true", "1", "yes", "y", "t", "wahr", "vrai", "verdadero", "x", "✓", "✔")
_NO = ("false", "0", "no", "n", "f", "falsch", "faux", "falso")
_OTHER_NAMES = {
    "predicted": ("prediction", "predictions", "pred", "y_pred", "accepted"),
    "probability": ("probabilities", "prob", "proba", "y_prob"),
}
_MAY_MEAN = {"probability": ("score", "confidence", "p"), "predicted": ("decision", "label", "guess", "output")}
_COLUMNS = ("game", "player", "source", "target", "second", "subject", "task", "seen", "missing", "answer")


def end_columns(environment: Environment) -> list[str]:
    return list(map(column_name, environment.end_names))


def read_columns(environment: Environment) -> list[str]:
    return list(dict.fromkeys([*_COLUMNS, *_OTHER_NAMES, *chain(*_OTHER_NAMES.values()), *end_columns(environment)]))


def yes_or_no(text: str) -> bool | None:
    word = re.sub(r"[.,]0+$", "", text.lower())
    return True if word in _YES else False if word in _NO else None


def _meant_as(name: str, rows: Sequence[Row], task: Task) -> str:
    """Our name for a column. One called `prediction` may hold decisions or probabilities."""
    ours = next((ours for ours, others in _OTHER_NAMES.items() if name in others), name)
    if ours != "predicted" or ours == name or task.is_tom:
        return ours
    texts = {row.text(name) for row in rows} - {""}
    return ours if all(yes_or_no(text) is not None for text in texts) else "probability"


def _renamed(rows: Sequence[Row], task: Task) -> list[Row]:
    renaming = {name: name for row in rows for name in row.cells}
    for name in list(renaming):
        if (ours := _meant_as(name, rows, task)) not in renaming.values():
            renaming[name] = ours
    return [replace(row, cells={renaming[name]: text for name, text in row.cells.items()}) for row in rows]


def _with_blanks_as_no(rows: list[Row]) -> list[Row]:
    """Where a column marks only the accepted edges."""
    marks = {row.text("predicted") for row in rows} - {""}
    if not marks or not all(map(yes_or_no, marks)):
        return rows
    return [replace(row, cells={**row.cells, "predicted": row.text("predicted") or "no"}) for row in rows]


def _require(rows: Sequence[Row], task: Task, environment: Environment) -> None:
    needed: list[tuple[str, ...]] = [("game",), ("player",)]
    if task.is_tom:
        needed += [("second",) if environment.has_clock else ("subject",), ("predicted",)]
    else:
        source_name, target_name = end_columns(environment)
        needed += [(source_name, "source"), (target_name, "target"), ("predicted", "probability")]
    for names in needed:
        if not all(set(names) & row.cells.keys() for row in rows):
            have = ", ".join(filter(None, rows[0].cells))
            raise CpaError(
                f"it has no column {' or '.join(dict.fromkeys(names))}, which {task} needs. Its columns are: {have}."
            )


def _unread(names: set[str]) -> list[str]:
    """Warns of columns that may have been meant as one that is absent."""
    warnings = []
    for ours in sorted(_MAY_MEAN.keys() - names):
        near = [
            *get_close_matches(ours, sorted(names), cutoff=0.7),
            *(name for name in _MAY_MEAN[ours] if name in names),
        ]
        warnings += [f"Its column {name} is not read. Rename it if it is meant as {ours}." for name in near]
    return warnings


def tidied(rows: Sequence[Row], task: Task, environment: Environment) -> tuple[list[Row], list[str]]:
    """The rows, and warnings."""
    if not rows:
        raise CpaError("it has no rows. Check that it is the right file.")
    tidy = _renamed(rows, task)
    _require(tidy, task, environment)
    warnings = _unread({name for row in tidy for name in row.cells})
    return tidy if task.is_tom else _with_blanks_as_no(tidy), warnings
