"""Widgets whose value lives in the page's address, so that every view has a link that restores it.

Streamlit's own binding writes labels into the address, and silently drops a value that it does not know.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import streamlit as st

from cpa.errors import suggest
from cpa.game.tasks import Task
from cpa.ui.text import notice

_MISSING_RUN = "That run was deleted, has not finished, or belongs to another task, corpus or workspace."


def _memory() -> dict[str, str]:
    """What this session last put in the address. It carries a choice from page to page."""
    memory: dict[str, str] = st.session_state.setdefault("address", {})
    return memory


def read(key: str) -> str | None:
    return st.query_params.get(key, _memory().get(key))


def write(key: str, value: str | None) -> None:
    if value is None:
        _memory().pop(key, None)
        if key in st.query_params:
            del st.query_params[key]
        return
    _memory()[key] = value
    if st.query_params.get(key) != value:
        st.query_params[key] = value


def is_from_link(key: str) -> bool:
    """Whether the address holds a value that the user brought, and not one of ours that another choice outdated."""
    return key in st.query_params and st.query_params[key] != _memory().get(key)


def refuse(key: str, remedy: str) -> None:
    """Says that the address holds a bad value, and shows nothing else in its place."""
    notice(f"The address asks for {key} {st.query_params[key]!r}, which is not available here. {remedy}", "error")
    st.button("Use the default", key=f"default-{key}", on_click=write, args=(key, None))
    st.stop()


def _bound(
    widget: Callable[..., Any], label: str, key: str, value: Any, to_text: Callable[[Any], str], **options: Any
) -> None:
    def changed() -> None:
        if (new := st.session_state[f"widget-{key}"]) is not None:
            write(key, to_text(new))

    st.session_state[f"widget-{key}"] = value
    widget(label, key=f"widget-{key}", on_change=changed, **options)


def choose(
    label: str,
    key: str,
    options: Mapping[str, str] | Sequence[str],
    *,
    default: str | None = None,
    buttons: bool = False,
    pin_default: bool = True,
    **widget_options: Any,
) -> str:
    """One of `options` (ids, or ids to labels). Without `pin_default`, a default stays out of the address.

    Users keep addresses, so a label may be reworded but an id never.
    """
    options = options if isinstance(options, Mapping) else {name: name for name in options}
    value = read(key)
    if value not in options and is_from_link(key):
        is_run = re.fullmatch("[0-9a-f]{16}", value or "")  # One id is no likelier for looking like another.
        refuse(key, _MISSING_RUN if is_run else suggest(value, options))
    chosen = value if value is not None and value in options else default if default in options else None
    chosen = chosen or next(iter(options))
    write(key, chosen if pin_default or value in options else None)
    # Labels are the widget's options, since Streamlit tells options apart by label and ours can change.
    labels = _distinct(options)
    ids = {text: name for name, text in labels.items()}
    widget: Any = st.segmented_control if buttons else st.selectbox
    _bound(widget, label, key, labels[chosen], lambda text: ids.get(text, chosen), options=list(ids), **widget_options)
    return chosen


def _distinct(options: Mapping[str, str]) -> dict[str, str]:
    texts = list(options.values())
    repeated = len(set(texts)) < len(texts)
    return {name: f"{text} ({name})" if repeated and texts.count(text) > 1 else text for name, text in options.items()}


def task(label: str, key: str, tasks: Iterable[Task], **choose_options: Any) -> Task:
    return Task(choose(label, key, {task.value: task.label for task in tasks}, **choose_options))


def number(
    widget: Callable[..., Any], label: str, key: str, least: Any, most: Any, default: Any, **widget_options: Any
) -> Any:
    """A slider or number field. Its type is that of `default`."""
    try:
        value = type(default)(read(key) or default)
    except ValueError:
        value = None
    if value is None or not least <= value <= most:
        if is_from_link(key):
            refuse(key, f"It must be a number from {least} to {most}.")
        value = default
    write(key, None if value == default else str(value))
    _bound(widget, label, key, value, str, min_value=least, max_value=most, **widget_options)
    return value


def switch(label: str, key: str, **widget_options: Any) -> bool:
    if read(key) not in (None, "0", "1") and is_from_link(key):
        refuse(key, "It must be 0 or 1.")
    on = read(key) == "1"
    write(key, "1" if on else None)
    _bound(st.toggle, label, key, on, lambda value: str(int(value)), **widget_options)
    return on
