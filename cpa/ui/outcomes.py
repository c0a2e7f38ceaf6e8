"""What came of a press. It stays on the page, however often that is drawn, until the user does something else."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import streamlit as st

from cpa.core.errors import CpaError
from cpa.ui import address
from cpa.ui.faults import in_page_words
from cpa.ui.text import notice

TOP = "top"  # The place above every page, for what the sidebar has no room for.


class _Note(NamedTuple):
    text: str
    kind: str
    action: int


def _notes(place: str) -> list[_Note]:
    notes: list[_Note] = st.session_state.setdefault(f"outcomes at {place}", [])
    return notes


def tell(place: str, text: str, kind: str = "success") -> None:
    _notes(place).append(_Note(text, kind, address.actions()))


def forget(place: str) -> None:
    _notes(place).clear()


@contextmanager
def attempt(place: str) -> Iterator[None]:
    """Around what a press does. A fault that the user can mend is told at this place."""
    forget(place)
    try:
        yield
    except (CpaError, OSError) as error:
        tell(place, in_page_words(error), "error")


def show(place: str) -> None:
    for note in _notes(place):
        if note.action == address.actions():
            notice(note.text, note.kind)
