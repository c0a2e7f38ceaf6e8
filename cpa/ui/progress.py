"""Progress of slow work within a page, with a button that ends it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from cpa.ui import address
from cpa.ui.fragments import allow_interruption


def stops() -> int:
    """How often this tab has stopped such work."""
    return int(st.session_state.get("stops", 0))


def _stop() -> None:
    # The click itself interrupts the script. This keeps the next run from starting the same work.
    st.session_state["stops"] = stops() + 1
    for key in ("edge", "second", "message", "mode"):
        address.write(key, None)


@contextmanager
def predicting(text: str, key: str) -> Iterator[Callable[[float], None]]:
    """A spinner, which gains a bar and Stop once the work reports a share done."""
    bar, button, is_shown = st.empty(), st.empty(), False

    def report(share: float) -> None:
        nonlocal is_shown
        allow_interruption()
        bar.progress(share)
        if not is_shown:
            button.button("Stop", key=f"stop-{key}", on_click=_stop)
        is_shown = True

    with st.spinner(text):
        yield report
    bar.empty()
    button.empty()
