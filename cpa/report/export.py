"""An exhibit as a file. Each carries its corpus, size, seeds and runs, and users' text stays text."""

import html
import io
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from cpa.report.cells import as_numbers
from cpa.report.chrome import draw
from cpa.report.exhibit import Exhibit
from cpa.report.latex import figure_tex, table_tex
from cpa.report.matrix import MatrixFigure
from cpa.report.style import COLUMN_PIXELS, PAGE_PIXELS, TYPE_PIXELS, literal

TABLE_FORMATS, FIGURE_FORMATS = ("csv", "tex"), ("html", "svg", "pdf", "tex")
DRAWN_FORMATS = ("svg", "pdf")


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
    return csv_bytes(as_numbers(exhibit.table).assign(**origin))


def standalone(exhibit: Exhibit) -> go.Figure:
    """For a notebook: the figure with its title above and its source below, on white."""
    figure = go.Figure(exhibit.figure.to_dict())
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


def _print_type(value: Any) -> Any:
    """Every font at the one size, whatever the screen's was."""
    if isinstance(value, dict):
        return {
            key: own | {"size": TYPE_PIXELS} if key.endswith("font") else _print_type(own) for key, own in value.items()
        }
    return list(map(_print_type, value)) if isinstance(value, list) else value


def for_print(exhibit: Exhibit) -> go.Figure | MatrixFigure:
    """At a column's or the page's width, with no title and no ids."""
    if isinstance(exhibit.content, MatrixFigure):
        return exhibit.content
    content = _print_type(exhibit.figure.to_dict())
    layout, width = content["layout"], COLUMN_PIXELS if exhibit.is_narrow else PAGE_PIXELS
    margin = layout["margin"]
    # Margins were sized for the screen's larger type. A plan has none, and keeps its height for its nodes.
    scale = 0.8 if margin["l"] else 1
    layout |= {
        "width": width,
        "height": round(layout["height"] * scale),
        "font": {"size": TYPE_PIXELS, "color": "black"},
    }
    layout["margin"] = margin | {side: round(margin[side] * scale) for side in "lb"} | {"autoexpand": True}
    layout["legend"] = layout["legend"] | {"font": {"size": TYPE_PIXELS}, "tracegroupgap": 0}
    for axis in (own for name, own in layout.items() if name[1:5] == "axis"):
        axis["automargin"] = True
        if "title" in axis:
            axis["title"] = axis["title"] | {"font": {"size": TYPE_PIXELS}, "standoff": 6}
    return go.Figure(content, _validate=False).update_layout(
        template="plotly_white", font_family="Helvetica, Arial, sans-serif"
    )


def _provenance(exhibit: Exhibit) -> str:
    return f"{exhibit.caption} Runs: {' '.join(exhibit.run_ids) or 'none'}"


def _html(exhibit: Exhibit) -> bytes:
    page = (
        go.Figure(exhibit.figure.to_dict())
        .update_layout(template="plotly_white")
        .to_html(config={"displaylogo": False})
    )
    title, origin = html.escape(exhibit.title), html.escape(_provenance(exhibit))
    head = f'<title>{title}</title><meta name="description" content="{origin}">'
    start, _, end = page.replace("<head>", f"<head>{head}", 1).rpartition("</body>")
    return f'{start}<p style="font-family:sans-serif">{html.escape(exhibit.caption)}</p></body>{end}'.encode()


def _with_metadata(image: bytes, exhibit: Exhibit, kind: str) -> bytes:
    if kind == "svg":
        start, end = image.split(b">", 1)
        return b"%s><metadata>%s</metadata>%s" % (start, html.escape(_provenance(exhibit)).encode(), end)
    from pypdf import PdfWriter

    writer = PdfWriter(clone_from=io.BytesIO(image))
    writer.add_metadata({"/Title": exhibit.title, "/Subject": _provenance(exhibit), "/Creator": "MindCraft CPA"})
    writer.write(written := io.BytesIO())
    return written.getvalue()


def images(wanted: Sequence[tuple[Exhibit, str]]) -> list[bytes]:
    """SVG and PDF files, drawn by one Chrome."""
    drawn = draw([(for_print(exhibit), kind) for exhibit, kind in wanted]) if wanted else []
    return [_with_metadata(image, *own) for image, own in zip(drawn, wanted, strict=True)]


def formats_of(exhibit: Exhibit) -> tuple[str, ...]:
    return TABLE_FORMATS if exhibit.is_table else FIGURE_FORMATS


def exported(exhibit: Exhibit, kind: str, stem: str | None = None, folders: Sequence[str] = ()) -> bytes:
    """A figure's LaTeX is its float and caption, and names its PDF by `stem`."""
    if kind == "tex":
        return (
            table_tex(exhibit) if exhibit.is_table else figure_tex(exhibit, stem or exhibit.unique_name, folders)
        ).encode()
    return images([(exhibit, kind)])[0] if kind in DRAWN_FORMATS else {"csv": _csv, "html": _html}[kind](exhibit)
