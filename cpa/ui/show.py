"""Figures and tables on a page."""

import html
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any
from urllib.parse import urlencode

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from cpa.core.names import Name
from cpa.report.exhibits.exhibit import Exhibit
from cpa.report.export.chrome import find_chrome
from cpa.report.export.formats import DRAWN_FORMATS, exported, formats_of
from cpa.ui import web
from cpa.ui.text import caption, explained, strong
from cpa.ui.theme import themed

_FORMAT_NAMES = {"csv": "CSV", "tex": "LaTeX", "html": "HTML", "svg": "SVG", "pdf": "PDF"}


def chart(figure: go.Figure, key: str, subject: str, on_click: Callable[[str], None] | None = None) -> None:
    """It keeps its zoom while its `subject` stays. `on_click` gets the clicked point's custom data."""
    _mount(themed(figure), subject, figure.layout.height, key, on_click)


def _mount(figure: str, subject: str, height: int, key: str, on_click: Callable[[str], None] | None) -> None:
    def clicked() -> None:
        if on_click and st.session_state[key].clicked:
            on_click(st.session_state[key].clicked)

    data = {"figure": figure, "subject": subject, "height": height, "clickable": bool(on_click)}
    web.component("chart/main.js")(key=key, data=data, height=height, on_clicked_change=clicked)


@lru_cache(maxsize=64)
def _themed(shown: Exhibit) -> str:
    return themed(shown.figure)


@dataclass(frozen=True)
class Link:
    """A cell that opens a page."""

    text: str
    page: str
    query: Mapping[str, object]


def _cell(cell: object) -> str:
    if isinstance(cell, Link):
        return f'<td><a href="{cell.page}?{html.escape(urlencode(cell.query))}">{html.escape(cell.text)}</a></td>'
    if isinstance(cell, Name):
        return f'<td class="name">{html.escape(cell.words)}</td>'
    return f"<td>{html.escape(str(cell))}</td>"


def table(frame: pd.DataFrame, *, height: int | None = None, wrap: bool = False) -> None:
    """Plain HTML: it draws faster than a data grid, and its text can be selected and searched."""
    heads = "".join(f"<th>{explained(str(head))}</th>" for head in frame.columns)
    rows = ["".join(map(_cell, cells)) for cells in frame.to_numpy().tolist()]
    body = "".join(f"<tr>{row}</tr>" for row in (heads, *rows))
    limit = f' style="max-height:{height}px"' if height else ""
    st.html(f'<div class="cpa-table{"" if wrap else " tight"}"{limit}><table>{body}</table></div>')


@st.cache_resource(ttl=60, show_spinner=False)
def _has_chrome() -> bool:
    return find_chrome() is not None


def exhibit(
    shown: Exhibit,
    on_click: Callable[[str], None] | None = None,
    *,
    titled: bool = True,
    on_screen: go.Figure | None = None,
    key: str = "",
) -> None:
    """With its source, and buttons that export it. `on_screen` is its figure with a selection, which no export has.

    Exhibits that take turns in one place share a `key`, so that the browser can keep their drawings.
    """
    if shown.is_empty and not shown.says_nothing:
        return
    if titled:
        strong(shown.title)
    if isinstance(shown.content, pd.DataFrame):
        table(shown.content, height=620 if len(shown.content) > 30 else None)
    elif on_screen:
        chart(on_screen, f"chart-{key or shown.name}", shown.unique_name, on_click)
    else:
        _mount(_themed(shown), shown.unique_name, shown.figure.layout.height, f"chart-{key or shown.name}", on_click)
    with st.container(horizontal=True, wrap=False):
        caption(shown.caption.removeprefix(f"{shown.title}. " if titled else ""), shown.notes)
        with st.popover("Export", type="tertiary", icon=":material/download:"):  # Closed, it costs a click no time.
            downloads(shown, key or shown.name)


def downloads(shown: Exhibit, key: str, kinds: Sequence[str] = ()) -> None:
    for kind in kinds or formats_of(shown):
        blocked = kind in DRAWN_FORMATS and not _has_chrome()
        hint = "Needs Chrome or Chromium on the server's machine." if blocked else None
        name = "Caption" if kind == "tex" and not shown.is_table else _FORMAT_NAMES[kind]
        download(
            name,
            partial(exported, shown, kind),
            f"{shown.unique_name}.{kind}",
            f"{key}-{kind}",
            disabled=blocked,
            help=hint,
        )


def download(label: str, content: Callable[[], bytes], file_name: str, key: str, **options: Any) -> None:
    """The file is made only when it is asked for."""
    st.download_button(
        label,
        content,
        file_name,
        key=f"download-{key}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
        **options,
    )
