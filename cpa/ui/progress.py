"""Progress of slow work within a page, with a button that ends it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from cpa.ui import address


def _stop() -> None:
    # The click itself interrupts the script. This keeps the next run from starting the same work.
    address.write("edge", None)
    if address.read("mode") == "time":
        address.write("mode", "end")


@contextmanager
def predicting(text: str, key: str) -> Iterator[Callable[[float], None]]:
    """A spinner, which gains a bar and Stop once the work reports a share done."""
    bar, button, is_shown = st.empty(), st.empty(), False

    def report(share: float) -> None:
        nonlocal is_shown
        bar.progress(share)
        if not is_shown:
            button.button("Stop", key=f"stop-{key}", on_click=_stop)
        is_shown = True

    with st.spinner(text):
        yield report
    bar.empty()
    button.empty()
