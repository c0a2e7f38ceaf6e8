"""Widgets whose value lives in the page's address, so that every view has a link that restores it.

The address holds what the user chose, and never a default, which may be another once more runs have finished.
Streamlit's own binding writes labels, and silently drops a value that it does not know.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn

import streamlit as st

from cpa.core.environment import Environment
from cpa.core.errors import CpaError, suggest
from cpa.core.tasks import Task
from cpa.environments.extensions.wording import Wording
from cpa.runs.store import is_job_id
from cpa.ui.text import notice, strong

_MISSING_RUN = "That run was deleted, has not finished, or belongs to another task, corpus or workspace."
_CARRIED = ("corpus", "game", "player")  # To the next page that is opened from the sidebar, which has no address.


@dataclass
class _Tab:
    """The browser's copy of the address lags behind a click, so it is read only when the user opens another."""

    page: str = ""
    values: dict[str, str] = field(default_factory=dict)
    sent: dict[str, str] = field(default_factory=dict)  # As the browser last got them.
    brought: set[str] = field(default_factory=set)  # The keys of a link that the page has not yet accepted.
    carried: dict[str, str] = field(default_factory=dict)
    passed_on: dict[str, str] = field(default_factory=dict)  # In this run.
    used: set[str] = field(default_factory=set)  # In this run.
    used_in_part: set[str] = field(default_factory=set)  # Those that only the page's fragment has used.
    is_opening: bool = True  # This run shows an address that the user brought, and follows no click on the page.
    is_redrawing: bool = False  # We asked for this run.
    openings: int = 0
    choices: int = 0
    looks: dict[str, object] = field(default_factory=dict)  # By widget. One that looks otherwise is a new one.
    refusals: list[CpaError] | None = None  # While a form is drawn.


def _tab() -> _Tab:
    tab: _Tab = st.session_state.setdefault("address", _Tab())
    return tab


class Incomplete(Exception):
    """Ends a page that cannot be shown. Its address is left as it is, to be mended."""


@contextmanager
def tracking(page: str) -> Iterator[None]:
    """Around one run of a page. Afterwards the values that it did not use leave the address."""
    tab, given = _tab(), st.query_params.to_dict()
    if page != tab.page or (given != tab.sent and not tab.is_redrawing):
        tab.values, tab.sent, tab.brought = dict(given or tab.carried), given, set(given)
        tab.is_opening = True
        tab.openings += 1
    tab.page, tab.used, tab.is_redrawing = page, set(), False
    with _sending():
        yield


@contextmanager
def part() -> Iterator[None]:
    """Around a page's fragment, within a run of the whole page."""
    tab = _tab()
    before = set(tab.used)
    try:
        yield
    finally:
        tab.used_in_part = tab.used - before


@contextmanager
def tracking_part() -> Iterator[None]:
    """Around a run of the fragment alone."""
    tab = _tab()
    tab.is_opening = False
    tab.used -= tab.used_in_part
    with _sending(), part():
        yield


@contextmanager
def _sending() -> Iterator[None]:
    tab = _tab()
    tab.passed_on = {}
    with suppress(Incomplete):
        yield
        if not tab.is_opening:  # A write before history.js has loaded would cost a press of Back.
            tab.values = {key: value for key, value in tab.values.items() if key in tab.used}
        carried = {key: value for key, value in tab.carried.items() if key not in tab.used} | tab.values | tab.passed_on
        tab.carried = {key: carried[key] for key in _CARRIED if key in carried}
        tab.is_opening, tab.brought = False, set()
    if not tab.values == tab.sent == st.query_params.to_dict():
        st.query_params.from_dict(tab.values)
        tab.sent = dict(tab.values)


def redraw() -> NoReturn:
    """Draws the whole page again, with what the user has chosen."""
    _tab().is_redrawing = True
    st.rerun()


def is_opening() -> bool:
    return _tab().is_opening


def openings() -> int:
    """How many addresses the user has brought to this tab."""
    return _tab().openings


def actions() -> int:
    """Grows whenever the user chooses something, or opens an address."""
    return _tab().openings + _tab().choices


def held() -> set[str]:
    """The keys that it has."""
    return set(_tab().values)


def keep_all() -> None:
    """Also the values that this run does not use."""
    _tab().used |= held()


def pass_on(key: str, value: str) -> None:
    """To the next page, although the address does not hold it."""
    _tab().passed_on[key] = value


def read(key: str) -> str | None:
    _tab().used.add(key)
    return _tab().values.get(key)


def write(key: str, value: str | None) -> None:
    tab = _tab()
    tab.used.add(key)
    tab.brought.discard(key)
    if value is None:
        tab.values.pop(key, None)
    else:
        tab.values[key] = value


def clear_on_change(name: str, choice: str, keys: Iterable[str]) -> None:
    """Clears `keys` when a click has changed the choice called `name`. An address that the user brought keeps them."""
    if choice != st.session_state.get(name) and not is_opening():
        for key in keys:
            write(key, None)
    st.session_state[name] = choice


def is_from_link(key: str) -> bool:
    """Whether the address holds a value that the user brought, and not one of ours that another choice outdated."""
    return key in _tab().brought


def refuse(key: str, remedy: str) -> NoReturn:
    """Says that the address holds a bad value, and shows nothing else in its place."""
    notice(f"The address asks for {key} {read(key)!r}, which is not available here. {remedy}", "error")
    st.button("Use the default", key=f"default-{key}", on_click=write, args=(key, None))
    raise Incomplete


@contextmanager
def form() -> Iterator[None]:
    """Around fields that belong together. A refused value ends the page only once all of them are drawn."""
    tab = _tab()
    refusals = tab.refusals = []
    try:
        yield
    finally:
        tab.refusals = None
    if refusals:
        raise refusals[0]


def reject(error: CpaError) -> None:
    """Refuses what the user typed."""
    refusals = _tab().refusals
    if refusals is None:
        raise error
    refusals.append(error)


def _bound(
    widget: Callable[..., Any], label: str, key: str, shown: Any, to_text: Callable[[Any], str | None], **options: Any
) -> None:
    tab, name = _tab(), f"widget-{key}"
    looks = widget.__name__, label, [option for option in options.values() if not callable(option)]

    def note_choice() -> None:
        tab.choices += 1
        write(key, to_text(st.session_state[name]))

    # A value that is sent to the browser overwrites whatever the user has chosen or typed there meanwhile.
    if tab.is_opening or tab.looks.get(name) != looks or st.session_state.get(name, ...) != shown:
        st.session_state[name] = shown
    tab.looks[name] = looks
    widget(label, key=name, on_change=note_choice, **options)


def one_of(key: str, options: Collection[str], *, default: str | None = None) -> str:
    """The address's value, with no widget."""
    value = read(key)
    if value is not None and value in options:
        return value
    if is_from_link(key):
        # Don't suggest a similar id: run ids are random.
        refuse(key, _MISSING_RUN if is_job_id(value or "") else suggest(value, options))
    write(key, None)
    return default if default is not None and default in options else next(iter(options))


def choose(
    label: str,
    key: str,
    options: Mapping[str, str] | Sequence[str],
    *,
    default: str | None = None,
    buttons: bool = False,
    named: bool = False,
    **widget_options: Any,
) -> str:
    """One of `options` (ids, or ids to labels). A single one gets no control, and is shown as text if `named`.

    Users keep addresses, so a label may be reworded but an id never.
    """
    options = options if isinstance(options, Mapping) else {name: name for name in options}
    chosen = one_of(key, options, default=default)
    if len(options) == 1:
        if named:
            strong(options[chosen])
        return chosen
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
    return Task(choose(label, key, {str(task): task.label for task in tasks}, **choose_options))


def several(label: str, key: str, options: Mapping[str, str], default: Sequence[str] = ()) -> list[str]:
    """Any of `options`, joined by commas in the address."""
    given = read(key)
    chosen = list(default) if given is None else [name for name in given.split(",") if name != "none"]
    if not set(chosen) <= options.keys():
        if is_from_link(key):
            refuse(key, f"Choose from: {', '.join(options)}.")
        write(key, None)
        chosen = list(default)
    shown = {"options": list(options), "format_func": options.__getitem__, "selection_mode": "multi"}
    _bound(st.pills, label, key, chosen, lambda names: ",".join(names) or "none", **shown)
    return chosen


def text(
    label: str, key: str, *, widget: Callable[..., Any] = st.text_input, default: str = "", **widget_options: Any
) -> str:
    value = read(key) or default
    _bound(widget, label, key, value, lambda typed: None if typed.strip() in ("", default) else typed, **widget_options)
    return value.strip()


def _parsed(key: str, kind: type, least: Any, most: Any, default: Any, *, keeps_ours: bool = False) -> Any:
    """A value out of range gives way to the default, unless it was typed here and `keeps_ours`."""
    given = read(key)
    try:
        value = kind(given) if given else default
    except ValueError:
        value = least - 1
    if value is not None and not least <= value <= most:
        if is_from_link(key):
            refuse(key, f"It must be a number from {least} to {most}.")
        if not keeps_ours:
            write(key, None)
            return default
    return value


def whole(key: str, most: int) -> int | None:
    """A count that no widget shows."""
    value: int | None = _parsed(key, int, 0, most, None)
    return value


def number(
    widget: Callable[..., Any], label: str, key: str, least: Any, most: Any, default: Any, **widget_options: Any
) -> Any:
    """A slider or number field. Its type is that of `least`. With None as `default`, it may be left empty."""
    is_typed = widget is st.number_input
    value = _parsed(key, type(least), least, most, default, keeps_ours=is_typed)
    if is_typed:
        # With bounds of its own, a field shows a number that it has refused while the page goes on with the last one.
        widget_options.setdefault("step", type(least)(1))  # It tells the field whether its numbers are whole.
        widget_options |= {"value": None} if default is None else {}
    else:
        widget_options |= {"min_value": least, "max_value": most}
    _bound(widget, label, key, value, lambda new: new if new is None else str(new), **widget_options)
    if value is not None and not least <= value <= most:
        reject(CpaError(f"{label} is {value}. Give a number from {least:,} to {most:,}."))
        return default
    return value


def game_time(key: str, last: int, default: int, environment: Environment) -> int:
    """A slider that shows time as the chat does. The address holds seconds, or the message's number."""
    second: int = _parsed(key, int, 0, max(last, 1), default)
    label = "Game time" if environment.has_clock else "Up to"
    when = Wording.of(environment).when
    _bound(st.select_slider, label, key, second, str, options=range(max(last, 1) + 1), format_func=when)
    return second


def switch(label: str, key: str, **widget_options: Any) -> bool:
    if read(key) not in (None, "0", "1") and is_from_link(key):
        refuse(key, "It must be 0 or 1.")
    on = read(key) == "1"
    _bound(st.toggle, label, key, on, lambda value: "1" if value else None, **widget_options)
    return on
