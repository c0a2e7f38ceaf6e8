"""The few things that Streamlit cannot ask of the browser."""

import time

import streamlit as st

from cpa.core.hashing import digest

_ONE_ENTRY = """<script>
if (!Object.hasOwn(history, "pushState")) {
    // A new page writes its first values before the browser has left the old one, whose address Back must find whole.
    let left = null;
    addEventListener("click", event => {
        left = event.target.closest?.("a[href]") ? location.href : null;
    }, true);
    history.pushState = (state, title, url) => {
        if (new URL(url, location).pathname === location.pathname) return history.replaceState(state, title, url);
        if (left) history.replaceState(history.state, "", left);
        left = null;
        History.prototype.pushState.call(history, state, title, url);
    };
}
</script>"""


def one_history_entry_a_page() -> None:
    """Streamlit adds an entry for every value written to the address, so Back would take a dozen presses."""
    st.html(_ONE_ENTRY, unsafe_allow_javascript=True)


def scroll_to(key: str) -> None:
    """Brings the widget with this key to the top of the window."""
    # The time makes it a new element, since the browser runs an unchanged one only once.
    script = f'document.querySelector(".st-key-{key}").scrollIntoView({{behavior: "smooth"}})'
    st.html(f"<script>{script} // {time.time()}</script>", unsafe_allow_javascript=True)


def scroll_chat_to_mark(marks: str) -> None:
    """Within the chat box alone. It runs again whenever `marks` changes."""
    script = """setTimeout(() => document.querySelectorAll(".cpa-chat").forEach(box => {
        const mark = box.querySelector(".marked");
        if (mark) box.scrollTop += mark.getBoundingClientRect().top - box.getBoundingClientRect().top - 60;
    }), 100)"""
    st.html(f"<script>{script} // {digest(marks)}</script>", unsafe_allow_javascript=True)
