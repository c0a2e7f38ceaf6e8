"""Shows users' text as text. Most of Streamlit's elements would read it as Markdown."""

import html
import re
import string
from collections.abc import Sequence

import streamlit as st

from cpa.core import glossary
from cpa.core.errors import readable

INK = "49, 51, 63"  # Figures write in it, and the style sheet swaps it for the theme's colour.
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
    """A problem of a corpus with its file's name alone, so that the cause is in sight."""
    return re.sub(rf"{re.escape(root)}(?:[/\\][^/\\:]+)*?[/\\]([^/\\:]+)(?=:)", r"\1", problem)


def explained(text: str) -> str:
    """As HTML, with a tooltip on each word of the glossary."""
    parts = _TERM.split(text)  # Every second one is a term.
    return "".join(_with_tip(part) if place % 2 else html.escape(part) for place, part in enumerate(parts))


def _with_tip(term: str) -> str:
    return f'<abbr title="{html.escape(glossary.tip(term))}">{html.escape(term)}</abbr>'


class Opening:
    """The top of a page: its question, its answer once that is known, and the words that it uses."""

    def __init__(self, title: str, question: str, terms: Sequence[str] = (), note: str = "") -> None:
        """The `note` follows the terms."""
        st.html(f'<div class="cpa-head"><h1>{html.escape(title)}</h1><p>{explained(question)}</p></div>')
        self._place = st.container()
        self._terms = terms
        self._note = note

    def answer(self, *sentences: str, points: Sequence[str] = (), terms: Sequence[str] | None = None) -> None:
        """`points` follow as a list, and `terms` replace the page's usual ones."""
        text = html.escape(readable(" ".join(filter(None, sentences))))
        if points:
            items = "".join(f"<li>{html.escape(readable(point))}</li>" for point in points)
            text = f"<b>{text}</b><ul>{items}</ul>"
        box = f'<div class="cpa-answer">{text}</div>' if text else ""
        if markup := box + _terms_html(self._terms if terms is None else terms, self._note):
            self._place.html(markup)


def terms(*names: str) -> None:
    """Spells out words of the glossary."""
    st.html(_terms_html(names))


def _terms_html(names: Sequence[str], note: str = "") -> str:
    entries = [f"<b>{_with_tip(term)}</b>: {html.escape(glossary.TERMS[term].gist)}." for term in names]
    text = " ".join([*entries, html.escape(note)]).strip()
    return f'<div class="cpa-terms">{text}</div>' if text else ""


STYLE = """<style>
[data-testid="stHeader"], [data-testid="stToolbar"], [data-testid="stToolbar"] div { pointer-events: none; }
[data-testid="stHeader"] { background: none; }
[data-testid="stHeader"] button { pointer-events: auto; }
[data-testid="stMainBlockContainer"] { padding: 0.8rem 2.5rem 4rem; max-width: 1500px; }
[data-testid="stMainBlockContainer"] > [data-testid="stVerticalBlock"] { gap: 0.7rem; }
[data-testid="stMainBlockContainer"] h1 { font-size: 1.9rem; font-weight: 700; margin: 0; padding: 0; }
[data-testid="stMainBlockContainer"] h3 { font-size: 1.25rem; font-weight: 600; margin: 0.6rem 0 0; padding: 0; }
[data-testid="stElementContainer"]:has(> div > script) { display: none; }
[data-testid="stSelectboxVirtualDropdown"] { min-width: min(34rem, 90vw); }
.heatmap-label text, .main-svg text[style*="fill: rgb(INK)"] { fill: currentColor !important; }
.cpa-notice { padding: 0.6rem 0.9rem; border-radius: 0.3rem; white-space: pre-wrap; overflow-wrap: anywhere; }
.cpa-head { display: flex; flex-wrap: wrap; align-items: baseline; column-gap: 1rem; }
.cpa-head p { margin: 0; font-size: 1.15rem; }
.cpa-answer { line-height: 1.45; padding: 0.5rem 0.9rem; border-radius: 5px; background: rgba(86,180,233,0.14); }
.cpa-answer { overflow-wrap: anywhere; }
.cpa-answer ul { margin: 0; padding-left: 1.2rem; }
.cpa-terms { margin-top: 0.4rem; font-size: 0.85rem; opacity: 0.78; }
abbr[title] { text-decoration: underline dotted rgba(138,143,152,0.8); text-underline-offset: 0.2em; cursor: help; }
.cpa-small { font-size: 0.85rem; opacity: 0.72; overflow-wrap: anywhere; }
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
