"""Faults that a user can mend. Anything else is a bug and keeps its traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path


class CpaError(Exception):
    """Its message gives the cause and the remedy."""


class FormatError(CpaError):
    """A file that cannot be read as what it should be."""

    def __init__(self, path: Path, problem: str, line: int | None = None) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")


def suggest(name: object, valid: Iterable[str]) -> str:
    """The remedy for a misspelt name: the nearest valid one, and all of them if they are few."""
    names = list(valid)
    is_number = str(name).isdigit()  # One number is no misspelling of another.
    nearest = [] if is_number else get_close_matches(str(name), names, n=1, cutoff=0.5)
    hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return (hint + (f"Choose from: {', '.join(names)}." if 0 < len(names) <= 16 else "")).strip()


def readable(name: str) -> str:
    """A file's name as text, even if the locale could not decode it."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def counted(number: int, noun: str) -> str:
    """The number and its noun, in the plural unless there is one."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(names: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
