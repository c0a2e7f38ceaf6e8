"""Figures, tables and chat on a page."""

import html
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlencode

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from cpa.core.environment import Environment
from cpa.core.events import Message
from cpa.report.chrome import find_chrome
from cpa.report.exhibit import Exhibit
from cpa.report.export import DRAWN_FORMATS, exported, formats_of
from cpa.report.matrix import MatrixFigure, matrix_module
from cpa.report.style import PLAYER_COLOURS
from cpa.ui import browser
from cpa.ui.readings import NOT_UNDERSTOOD
from cpa.ui.session import current
from cpa.ui.text import small, strong
from cpa.ui.theme import themed

_FORMAT_NAMES = {"csv": "CSV", "tex": "LaTeX", "html": "HTML", "svg": "SVG", "pdf": "PDF"}


def chart(figure: go.Figure, key: str, on_click: Callable[[str], None] | None = None, *, toolbar: bool = False) -> None:
    """`on_click` gets the clicked point's custom data. A changed figure forgets its selection, so it must save it."""

    def clicked() -> None:
        points = [point for point in st.session_state[key].selection.points if point.get("customdata")]
        if points and on_click:
            on_click(points[0]["customdata"][0])

    config = {"displayModeBar": "hover" if toolbar else False, "displaylogo": False}
    st.plotly_chart(
        themed(figure, clickable=bool(on_click)),
        theme=None,
        key=key,
        config=config,
        on_select=clicked if on_click else "ignore",
        selection_mode="points",
    )


def plan(figure: go.Figure | MatrixFigure, key: str, on_click: Callable[[str], None] | None = None) -> None:
    """A drawn view. In a narrow column the style sheet hides a graph's edge labels, which the hover still gives."""
    with st.container(key=f"drawn-plan-{key}"):
        if isinstance(figure, MatrixFigure):
            _matrix(figure, key, on_click)
        else:
            chart(figure, key, on_click)


def _matrix(figure: MatrixFigure, key: str, on_click: Callable[[str], None] | None) -> None:
    def clicked() -> None:
        if on_click is None:
            return
        if edge := st.session_state[key].clicked:
            on_click(edge)

    component = st.components.v2.component("cpa_matrix", js=matrix_module(), isolate_styles=False)
    component(data={"matrix": figure.data, "clickable": bool(on_click)}, key=key, on_clicked_change=clicked)


@dataclass(frozen=True)
class Link:
    """A cell that opens a page."""

    text: str
    page: str
    query: Mapping[str, object]


def _cell(cell: object) -> str:
    if isinstance(cell, Link):
        return f'<a href="{cell.page}?{html.escape(urlencode(cell.query))}">{html.escape(cell.text)}</a>'
    return html.escape(str(cell))


def table(frame: pd.DataFrame, *, height: int | None = None, wrap: bool = False) -> None:
    """Plain HTML: it draws faster than a data grid, and its text can be selected and searched."""

    def row(tag: str, cells: Sequence[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{_cell(cell)}</{tag}>' for cell in cells)}</tr>"

    body = row("th", list(frame.columns)) + "".join(row("td", cells) for cells in frame.to_numpy().tolist())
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
) -> None:
    """With its source, and buttons that export it. `on_screen` is its figure with a selection, which no export has."""
    if shown.is_empty and not shown.says_nothing:
        return
    if titled:
        strong(shown.title)
    if isinstance(shown.content, pd.DataFrame):
        table(shown.content, height=620 if len(shown.content) > 30 else None)
    else:
        chart(on_screen or shown.figure, f"chart-{shown.name}", on_click, toolbar=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        small(f"{shown.key} {shown.source}")
        downloads(shown, shown.name)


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


def _marked_text(said: Message, environment: Environment) -> str:
    """The words that were read as a name are marked in its colour."""
    parts, done = [], 0
    for name, start, end in said.mentions:
        rgb = ",".join(map(str, environment.colour(name)))
        style = f"background:rgba({rgb},0.18);border-color:rgb({rgb})"
        title = html.escape(f"read as {environment.spoken(name)}")
        parts.append(html.escape(said.text[done:start]))
        parts.append(f'<mark style="{style}" title="{title}">{html.escape(said.text[start:end])}</mark>')
        done = end
    return "".join([*parts, html.escape(said.text[done:])])


def chat(
    utterances: Sequence[Message],
    *,
    height: int = 420,
    until: int | None = None,
    marks: Mapping[int, str] | None = None,
    removed: Collection[int] = (),
    labelled: bool = True,
    readings: Mapping[int, Sequence[str]] | None = None,
) -> None:
    """`marks`, `removed` and `readings` go by a message's place. Messages after `until` are dimmed."""
    environment, lines = current().environment, []
    for place, said in sorted(enumerate(utterances), key=lambda item: item[1].second):
        mark = (marks or {}).get(place)
        states = {
            "later": place in removed or (until is not None and said.second > until),
            "removed": place in removed,
            "marked": mark,
        }
        when = environment.when(said.second)
        if not said.text and not environment.has_clock:
            when = f"after {when}"
        about = html.escape(f"{when} · player {said.speaker}")
        if labelled and said.move:
            about += html.escape(f" · {environment.move_text(said.move)}")
        read = (readings or {}).get(place)
        if said.text and read is not None and not read:
            if said.names or mark:
                read = [NOT_UNDERSTOOD]
            else:  # Most such messages are small talk, which needs no line of its own.
                about += " · no claim"
        read_as = "".join(f'<em title="How listener reads it">{html.escape(line)}</em>' for line in read or ())
        lines.append(
            f'<div class="cpa-said {" ".join(name for name, on in states.items() if on)}" '
            f'style="border-color:{PLAYER_COLOURS[said.speaker]}"><span>{_marked_text(said, environment)}</span>'
            f"{read_as}<small>{about}{f'<br><b>{html.escape(mark)}</b>' if mark else ''}</small></div>"
        )
    st.html(f'<div class="cpa-chat" style="max-height:{height}px">{"".join(lines) or "Nobody wrote anything."}</div>')
    if marks:
        browser.scroll_chat_to_mark(str(marks))
