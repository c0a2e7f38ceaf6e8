"""An exhibit as a file. Each names its corpus, size, seeds and runs, and users' text stays text."""

import html
import re
import textwrap
from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from cpa.analysis.cells import as_numbers
from cpa.figures.chrome import draw
from cpa.figures.exhibits import Exhibit
from cpa.figures.style import literal

TABLE_FORMATS, FIGURE_FORMATS = ("csv", "tex"), ("html", "svg", "pdf")
_WIDTH = 1000
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"},
    **{"±": r"$\pm$", "–": "--", "·": r"$\cdot$", "\n": " ", "\r": " "},
}


def _defused(value: object) -> object:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe marks it as text."""
    formula = isinstance(value, str) and re.match(r"\s*[=+\-@]", value) and not re.fullmatch(r"[+-][\d.]+", value)
    return f"'{value}" if formula else value


def csv_bytes(table: pd.DataFrame) -> bytes:
    # The byte-order mark makes Excel read UTF-8.
    return table.map(_defused).to_csv(index=False, lineterminator="\n").encode("utf-8-sig")


def _csv(exhibit: Exhibit) -> bytes:
    origin = {"corpus": exhibit.corpus, "note": f"{exhibit.remark} {exhibit.note}".strip()}
    if exhibit.setup:
        origin |= {
            "size": exhibit.setup.label,
            "seeds": " ".join(map(str, exhibit.seeds)),
            "runs": " ".join(exhibit.run_ids),
        }
    return csv_bytes(as_numbers(exhibit.content).assign(**origin))


def _escaped(value: object) -> str:
    def one(character: str) -> str:
        # pdfLaTeX knows the accented Latin letters, and stops at any other; those are written as code points.
        known = character.isascii() or (0xC0 <= ord(character) <= 0xFF and character not in "ÐÞðþ")
        return _LATEX.get(
            character, character if known and character.isprintable() else f"{{[}}U+{ord(character):04X}{{]}}"
        )

    return re.sub("-(?=-)", "-{}", "".join(map(one, str(value))))


def _latex(exhibit: Exhibit) -> bytes:
    """Needs the booktabs package alone. A long table is cut into floats that each fit a page."""
    table, lines = exhibit.content, []
    lines += [f"% {line}" for line in textwrap.wrap(f"Runs: {' '.join(exhibit.run_ids) or 'none'}", 100)]
    heads = " & ".join(r"\shortstack[r]{" + re.sub(r"[:,] ", r"\\\\", _escaped(name)) + "}" for name in table.columns)
    for first in range(0, len(table), 42):
        lines += [
            r"\begin{table}[htbp]",
            r"\centering" + (r"\scriptsize\setlength{\tabcolsep}{3pt}" if len(table.columns) > 5 else r"\small"),
            rf"\caption{{{_escaped(exhibit.title)}{' (continued)' if first else ''}. {_escaped(exhibit.source)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(table.columns) - 1)}}}",
            *(r"\toprule", heads + r" \\", r"\midrule"),
            *(
                " & ".join(map(_escaped, row)) + r" \\"
                for row in table.iloc[first : first + 42].itertuples(index=False)
            ),
            *(r"\bottomrule", r"\end{tabular}", r"\end{table}", ""),
        ]
    return "\n".join(lines).encode()


def standalone(exhibit: Exhibit) -> go.Figure:
    """The figure with its title above and its source below, on white."""
    figure = go.Figure(exhibit.content.to_dict())
    lines = textwrap.wrap(exhibit.source, 175) + textwrap.wrap(f"Runs: {' '.join(exhibit.run_ids) or 'none'}", 175)
    footer = 70 + 12 * len(lines)
    figure.update_layout(
        template="plotly_white",
        title={"text": literal(exhibit.title), "x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 14}},
        height=figure.layout.height + footer + 40,
        margin={"t": 100, "b": footer},
    )
    where = {"xref": "paper", "yref": "paper", "x": 1, "y": 0, "xanchor": "right", "yanchor": "top", "yshift": -55}
    figure.add_annotation(
        text="<br>".join(map(literal, lines)), showarrow=False, align="right", font={"size": 9}, **where
    )
    return figure


def _html(exhibit: Exhibit) -> bytes:
    page = standalone(exhibit).to_html(include_plotlyjs=True, config={"displaylogo": False})
    return page.replace("<head>", f"<head><title>{html.escape(exhibit.title)}</title>", 1).encode()


def images(wanted: Sequence[tuple[Exhibit, str]]) -> list[bytes]:
    return draw([(standalone(exhibit).update_layout(width=_WIDTH), kind) for exhibit, kind in wanted])


def formats_of(exhibit: Exhibit) -> tuple[str, ...]:
    return TABLE_FORMATS if isinstance(exhibit.content, pd.DataFrame) else FIGURE_FORMATS


def exported(exhibit: Exhibit, kind: str) -> bytes:
    writers = {"csv": _csv, "tex": _latex, "html": _html}
    return writers[kind](exhibit) if kind in writers else images([(exhibit, kind)])[0]
