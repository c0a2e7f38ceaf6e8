"""Brings an import's columns to the names and words that we read."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from cpa.core.environment import Environment
from cpa.core.errors import CpaError
from cpa.core.tasks import Task
from cpa.runs.importing.files import Row

_TICKS = ("x", "✓", "✔")
_YES = ("true", "1", "yes", "y", "t", "wahr", "vrai", "verdadero", *_TICKS)
_NO = ("false", "0", "no", "n", "f", "falsch", "faux", "falso")
_OTHER_NAMES = {
    "predicted": ("prediction", "predictions", "pred", "y_pred", "accepted"),
    "probability": ("probabilities", "prob", "proba", "y_prob"),
}
_MAY_MEAN = {"probability": ("score", "confidence", "p"), "predicted": ("decision", "label", "guess", "output")}


def yes_or_no(text: str) -> bool | None:
    word = re.sub(r"[.,]0+$", "", text.lower())
    return True if word in _YES else False if word in _NO else None


def _renamed(rows: Sequence[Row], names: set[str]) -> list[Row]:
    renaming = {}
    for ours, others in _OTHER_NAMES.items():
        given = [other for other in others if other in names]
        if given and ours not in names:
            renaming[given[0]] = ours
    return [Row(place, {renaming.get(name, name): text for name, text in cells.items()}) for place, cells in rows]


def _with_blanks_as_no(rows: list[Row]) -> list[Row]:
    """Where a column marks only the accepted edges. Beside a probability, a blank may leave the decision to that."""
    marks = {cells.get("predicted", "").lower() for _, cells in rows} - {""}
    has_probabilities = any(cells.get("probability") for _, cells in rows)
    if not marks or not all(mark in _TICKS if has_probabilities else yes_or_no(mark) for mark in marks):
        return rows
    return [Row(place, cells | {"predicted": cells.get("predicted") or "no"}) for place, cells in rows]


def _require(rows: Sequence[Row], task: Task, environment: Environment) -> None:
    needed: list[tuple[str, ...]] = [("game",), ("player",)]
    if task.is_tom:
        needed += [("second",) if environment.has_clock else ("subject",), ("predicted",)]
    else:
        source_name, target_name = environment.end_names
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
    tidy = _renamed(rows, {name for row in rows for name in row.cells})
    _require(tidy, task, environment)
    warnings = _unread({name for row in tidy for name in row.cells})
    return tidy if task.is_tom else _with_blanks_as_no(tidy), warnings
