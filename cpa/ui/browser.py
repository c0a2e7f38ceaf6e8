"""The few things that Streamlit cannot ask of the browser."""

import time

import streamlit as st

from cpa.ui.web import text_of


def one_history_entry_a_page() -> None:
    st.html(f"<script>{text_of('history.js')}</script>", unsafe_allow_javascript=True)


def scroll_to(key: str) -> None:
    """Brings the widget with this key to the top of the window."""
    # The time makes it a new element, since the browser runs an unchanged one only once.
    script = f'document.querySelector(".st-key-{key}").scrollIntoView({{behavior: "smooth"}})'
    st.html(f"<script>{script} // {time.time()}</script>", unsafe_allow_javascript=True)
