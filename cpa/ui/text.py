"""Shows users' text as text. Most of Streamlit's elements would read it as Markdown."""

import html
import re
import string
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from cpa.core.errors import readable
from cpa.report.words import glossary

INK = "49, 51, 63"  # Figures write in it, and the style sheet swaps it for the theme's colour.
# For controls whose choices say what they are, which leaves more of a laptop's screen for the figure.
UNLABELLED: dict[str, Any] = {"label_visibility": "collapsed"}
_TINTS = {"info": "86,180,233", "warning": "230,159,0", "error": "213,94,0", "success": "0,158,115"}
_TERM = re.compile(rf"\b({'|'.join(map(re.escape, sorted(glossary.TERMS, key=len, reverse=True)))})\b")


def notice(text: str, kind: str = "info") -> None:
    style = f"background:rgba({_TINTS[kind]},0.14);border-left:3px solid rgb({_TINTS[kind]})"
    st.html(
        f'<div class="cpa-notice" role="{"alert" if kind == "error" else "status"}" style="{style}">'
        f"{html.escape(readable(text))}</div>"
    )


def paragraph(text: str) -> None:
    st.html(f"<div>{html.escape(readable(text))}</div>")


def small(text: str) -> None:
    st.html(f'<div class="cpa-small">{html.escape(readable(text))}</div>')


def caption(text: str, notes: str) -> None:
    """`notes` are folded away."""
    more = f"<details><summary>Notes</summary>{html.escape(readable(notes))}</details>" if notes else ""
    st.html(f'<div class="cpa-small">{html.escape(readable(text))}{more}</div>')


def heading(text: str) -> None:
    """Streamlit's own goes through Markdown, which slows each click."""
    st.html(f"<h3>{html.escape(text)}</h3>")


def strong(text: str) -> None:
    st.html(f'<div class="cpa-strong">{html.escape(readable(text))}</div>')


def answered(question: str, *sentences: str) -> None:
    """For a page that asks several questions."""
    text = html.escape(readable(" ".join(filter(None, sentences))))
    st.html(f'<div class="cpa-answer"><b>{html.escape(question)}</b> {text}</div>')


def literal_label(text: str) -> str:
    """For a button, which reads Markdown."""
    return re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", text)


def without_folders(problem: str, root: str) -> str:
    """Shortens each path at or within `root` to its last part, so that the cause is in sight."""
    folders = (
        rf"{re.escape(str(Path(root).parent))}[/\\](?:{re.escape(Path(root).name)}[/\\](?:[^/\\:,\n]+(?<! )[/\\])*)?"
    )
    return re.sub(folders, "", problem) if Path(root).is_absolute() else problem


def explained(text: str) -> str:
    """As HTML, with a tooltip on each word of the glossary."""
    parts = _TERM.split(text)  # Every second one is a term.
    return "".join(_with_tip(part) if place % 2 else html.escape(part) for place, part in enumerate(parts))


def _with_tip(term: str) -> str:
    return f'<abbr title="{html.escape(glossary.tip(term))}">{html.escape(term)}</abbr>'


class Opening:
    """The top of a page: its question, and its answer once that is known."""

    def __init__(self, title: str, question: str) -> None:
        st.html(f'<div class="cpa-head"><h1>{html.escape(title)}</h1><p>{explained(question)}</p></div>')
        self._place = st.container()

    def answer(self, *sentences: str, points: Sequence[str] = ()) -> None:
        """`points` follow as a list."""
        text = html.escape(readable(" ".join(filter(None, sentences))))
        if points:
            items = "".join(f"<li>{html.escape(readable(point))}</li>" for point in points)
            text = f"<b>{text}</b><ul>{items}</ul>"
        if text:
            self._place.html(f'<div class="cpa-answer">{text}</div>')


def terms(*names: str, note: str = "", after: Mapping[str, str] | None = None) -> None:
    """Spells out words of the glossary, `after` a line on each of some other names. It goes below a page's figure."""
    lines = [f"<b>{html.escape(name)}</b>. {html.escape(line)}<br>" for name, line in (after or {}).items()]
    entries = [
        f"<b>{_with_tip(term)}</b>: {html.escape(glossary.TERMS[term].gist)}."
        for term in names
        if term in glossary.TERMS
    ]
    st.html(f'<div class="cpa-terms">{" ".join([*lines, *entries, html.escape(note)])}</div>')


STYLE = """<style>
[data-testid="stHeader"], [data-testid="stToolbar"], [data-testid="stToolbar"] div { pointer-events: none; }
[data-testid="stHeader"] { background: none; }
[data-testid="stHeader"] button { pointer-events: auto; }
[data-testid="stMainBlockContainer"] { padding: 0.6rem 2rem 4rem; max-width: 1500px; }
[data-testid="stMainBlockContainer"] [data-testid="stVerticalBlock"] { gap: 0.6rem; }
[data-testid="stLayoutWrapper"]:has(> [data-testid="stVerticalBlock"]:empty) { display: none; }
[data-testid="stSidebarHeader"] { height: 2rem; margin: 0; }
[data-testid="stSidebarUserContent"] [data-testid="stVerticalBlock"] { gap: 0.6rem; }
[data-testid="stMainBlockContainer"] h1 { font-size: 1.9rem; font-weight: 700; margin: 0; padding: 0; }
[data-testid="stMainBlockContainer"] h3 { font-size: 1.25rem; font-weight: 600; margin: 0.6rem 0 0; padding: 0; }
[data-testid="stElementContainer"]:has(> div > script) { display: none; }
[data-testid="stSelectboxVirtualDropdown"] { min-width: min(34rem, 90vw); }
.heatmap-label text, .main-svg text[style*="fill: rgb(INK)"] { fill: currentColor !important; }
.cpa-notice { padding: 0.45rem 0.9rem; border-radius: 0.3rem; white-space: pre-wrap; overflow-wrap: anywhere; }
.cpa-head { display: flex; flex-wrap: wrap; align-items: baseline; column-gap: 1rem; }
.cpa-head p { margin: 0; font-size: 1.15rem; }
.cpa-answer { line-height: 1.45; padding: 0.5rem 0.9rem; border-radius: 5px; background: rgba(86,180,233,0.14); }
.cpa-answer { overflow-wrap: anywhere; }
.cpa-answer ul { margin: 0; padding-left: 1.2rem; }
.cpa-terms { font-size: 0.85rem; opacity: 0.78; }
abbr[title] { text-decoration: underline dotted rgba(138,143,152,0.8); text-underline-offset: 0.2em; cursor: help; }
.cpa-small { font-size: 0.85rem; opacity: 0.72; overflow-wrap: anywhere; white-space: pre-line; }
.cpa-small summary { cursor: pointer; }
.st-key-next-steps { border-top: 1px solid #8a8f9844; padding-top: 0.6rem; }
.cpa-strong { font-weight: 600; overflow-wrap: anywhere; }
.cpa-table { overflow: auto; font-size: 0.87rem; container-type: inline-size; }
.cpa-table table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
.cpa-table th, .cpa-table td { padding: 0.28rem 0.55rem; text-align: left; border-bottom: 1px solid #8a8f9833; }
.cpa-table th { font-weight: 600; vertical-align: bottom; border-bottom-color: #8a8f9899; }
@container (max-width: 330px) { .cpa-table th, .cpa-table td { padding: 0.28rem 0.12rem; font-size: 0.66rem; } }
.cpa-table a { color: #1782C5; }
.cpa-table.tight td { white-space: nowrap; }
.cpa-table.tight td.name { min-width: 11rem; white-space: normal; }
</style>""".replace("INK", INK)
