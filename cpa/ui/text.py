"""Shows users' text as text. Most of Streamlit's elements would read it as Markdown."""

import html

import streamlit as st

from cpa.core.errors import readable

INK = "49, 51, 63"  # Figures write in it, and the style sheet swaps it for the theme's colour.
_TINTS = {"info": "86,180,233", "warning": "230,159,0", "error": "213,94,0", "success": "0,158,115"}


def notice(text: str, kind: str = "info") -> None:
    style = f"background:rgba({_TINTS[kind]},0.14);border-left:3px solid rgb({_TINTS[kind]})"
    st.html(
        f'<div class="cpa-notice" role="{"alert" if kind == "error" else "status"}" style="{style}">'
        f"{html.escape(readable(text))}</div>"
    )


def small(text: str) -> None:
    st.html(f'<div class="cpa-small">{html.escape(readable(text))}</div>')


def strong(text: str) -> None:
    st.html(f'<div class="cpa-strong">{html.escape(readable(text))}</div>')


def answer(*sentences: str) -> None:
    paragraphs = "".join(f"<p>{html.escape(sentence)}</p>" for sentence in sentences if sentence)
    st.html(f'<div class="cpa-answer">{paragraphs}</div>')


STYLE = """<style>
[data-testid="stHeader"], [data-testid="stToolbar"], [data-testid="stToolbar"] div { pointer-events: none; }
[data-testid="stHeader"] { background: none; }
[data-testid="stHeader"] button { pointer-events: auto; }
[data-testid="stMainBlockContainer"] { padding: 2rem 2.5rem 4rem; max-width: 1500px; }
[data-testid="stMainBlockContainer"] h1 { font-size: 1.9rem; padding: 0.2rem 0 0.9rem; }
[data-testid="stMainBlockContainer"] h3 { font-size: 1.25rem; padding: 0.6rem 0 0.3rem; }
[data-testid="stElementContainer"]:has(> div > script) { display: none; }
/* plotly draws a figure twice if its width is fractional. */
[data-testid="stFullScreenFrame"] { width: round(down, 100%, 1px); }
[class*="st-key-drawn-plan-"] { container-type: inline-size; }
[class*="st-key-drawn-plan-"] .textpoint text { fill-opacity: 1 !important; }
@container (max-width: 320px) { .scatterlayer .trace:nth-last-child(2) .textpoint { display: none; } }
[data-testid="stSelectboxVirtualDropdown"] { min-width: min(34rem, 90vw); }
.heatmap-label text, .main-svg text[style*="fill: rgb(INK)"] { fill: currentColor !important; }
.cpa-notice { padding: 0.6rem 0.9rem; border-radius: 0.3rem; white-space: pre-wrap; overflow-wrap: anywhere; }
.cpa-answer { font-size: 1.1rem; padding: 0.7rem 1rem 1px; border-radius: 5px; background: rgba(86,180,233,0.14); }
.cpa-answer p { margin: 0 0 0.6rem; font-size: inherit; }
.cpa-small { font-size: 0.85rem; opacity: 0.72; overflow-wrap: anywhere; }
.cpa-strong { font-weight: 600; overflow-wrap: anywhere; }
.cpa-table { overflow: auto; font-size: 0.87rem; container-type: inline-size; }
.cpa-table table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
.cpa-table th, .cpa-table td { padding: 0.28rem 0.55rem; text-align: left; border-bottom: 1px solid #8a8f9833; }
.cpa-table th { font-weight: 600; vertical-align: bottom; border-bottom-color: #8a8f9899; }
@container (max-width: 330px) { .cpa-table th, .cpa-table td { padding: 0.28rem 0.12rem; font-size: 0.66rem; } }
.cpa-table a { color: #1782C5; }
.cpa-table.tight td { white-space: nowrap; }
.cpa-chat { overflow-y: auto; font-size: 0.87rem; padding-right: 0.3rem; }
.cpa-said { border-left: 3px solid; padding: 0.1rem 0.5rem; margin-bottom: 0.3rem; overflow-wrap: anywhere; }
.cpa-said span { white-space: pre-wrap; }
.cpa-said mark { color: inherit; font-weight: 600; border-radius: 0.2rem; padding: 0 0.1rem; border-bottom: 2px solid; }
.cpa-said small { display: block; opacity: 0.7; font-size: 0.75rem; }
.cpa-said em { display: block; font-size: 0.78rem; opacity: 0.85; padding-left: 1.1em; text-indent: -1.1em; }
.cpa-said em::before { content: "↳ "; font-style: normal; }
.cpa-said.later { opacity: 0.35; }
.cpa-said.removed span { text-decoration: line-through; }
.cpa-said.marked { background: rgba(86,180,233,0.2); }
</style>""".replace("INK", INK)
