"""Parts of a page that a click redraws alone. The browser takes longer over the sidebar than we do over the page."""

from collections.abc import Callable

import streamlit as st

from cpa.environments.simulated import SIMULATED
from cpa.predictors import registry
from cpa.ui import address
from cpa.ui.faults import reporting_faults
from cpa.ui.session import begin, current, latest_jobs

_WHOLE = "wants whole reruns"


def _redraw(draw: Callable[[], None]) -> None:
    """What the shell does around a whole page, less the sidebar."""
    before = current()
    if (address.read("corpus") or SIMULATED) != before.asked_corpus:
        address.redraw()
    with address.tracking_part(), registry.in_page(), reporting_faults():
        begin(before.asked_corpus, *latest_jobs())
        draw()
    if bool(current().active) != bool(before.active):  # The sidebar's progress must come or go.
        address.redraw()


def draw_alone(draw: Callable[[], None]) -> None:
    """Draws a page's one such part."""
    st.session_state["is alone"] = not st.session_state.pop(_WHOLE, False)
    if not st.session_state["is alone"]:
        with st.container():
            draw()
        return
    is_first = True
    ending: Exception | None = None

    def run() -> None:
        nonlocal is_first, ending
        if not is_first:
            _redraw(draw)
            return
        is_first = False
        try:
            with address.part(), reporting_faults():
                draw()
        except address.Incomplete as ended:
            ending = ended  # Streamlit would show it as a fault if it left the fragment.

    st.fragment(run)()
    if ending:
        raise ending


def allow_interruption() -> None:
    """Starts the page anew for slow work, since a click within a fragment would wait for that work to end."""
    if st.session_state.get("is alone"):
        st.session_state[_WHOLE] = True
        address.redraw()
