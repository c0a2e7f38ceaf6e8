"""An exhibit as a file. Each carries its corpus, size, seeds and runs, and users' text stays text."""

import html
import io
import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from cpa.files.sheets import defused
from cpa.report.exhibits.exhibit import Exhibit
from cpa.report.export.chrome import PrintedPicture, draw
from cpa.report.export.latex import figure_tex, table_tex
from cpa.report.figures.style import COLUMN_PIXELS, PAGE_PIXELS, TYPE_PIXELS, literal
from cpa.report.tables.cells import as_numbers
from cpa.report.viewer.pictures import Picture
from cpa.report.words.captions import sentences

TABLE_FORMATS = ("csv", "tex")
FIGURE_FORMATS = ("html", "svg", "pdf", "tex")
DRAWN_FORMATS = ("svg", "pdf")


def csv_bytes(table: pd.DataFrame) -> bytes:
    # The byte-order mark makes Excel read UTF-8.
    return table.map(defused).rename(columns=defused).to_csv(index=False, lineterminator="\n").encode("utf-8-sig")


def _csv(exhibit: Exhibit) -> bytes:
    origin = {"corpus": exhibit.corpus, "note": sentences(exhibit.remark, exhibit.background, exhibit.note)}
    if exhibit.setup:
        origin |= {
            "size": exhibit.setup.label,
            "seeds": " ".join(map(str, exhibit.seeds)),
            "runs": " ".join(exhibit.run_ids),
        }
    elif exhibit.matches:
        origin["matches"] = " ".join(exhibit.run_ids)
    return csv_bytes(as_numbers(exhibit.table).assign(**origin))


def _runs_line(exhibit: Exhibit) -> str:
    return f"Runs: {' '.join(exhibit.run_ids) or 'none'}"


def standalone(exhibit: Exhibit) -> go.Figure:
    """For a notebook: the figure with its title above and its source below, on white."""
    figure = go.Figure(exhibit.figure.to_dict())
    lines = textwrap.wrap(exhibit.source, 175) + textwrap.wrap(_runs_line(exhibit), 175)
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


def _with_print_fonts(value: Any) -> Any:
    """A copy of a figure's data in which every font has the size for print."""
    if isinstance(value, list):
        return [_with_print_fonts(item) for item in value]
    if not isinstance(value, dict):
        return value
    copy = {}
    for key, setting in value.items():
        if key.endswith("font"):
            copy[key] = setting | {"size": TYPE_PIXELS}
        else:
            copy[key] = _with_print_fonts(setting)
    return copy


def for_print(exhibit: Exhibit) -> go.Figure | PrintedPicture:
    """At a column's or the page's width, with no title and no ids."""
    width = COLUMN_PIXELS if exhibit.is_narrow else PAGE_PIXELS
    if isinstance(exhibit.content, Picture):
        return PrintedPicture(exhibit.content, width)
    content = _with_print_fonts(exhibit.figure.to_dict())
    layout = content["layout"]
    margin = layout["margin"]
    scale = 0.8  # Heights and margins were sized for the screen's larger type.
    layout |= {
        "width": width,
        "height": round(layout["height"] * scale),
        "font": {"size": TYPE_PIXELS, "color": "black"},
    }
    layout["margin"] = margin | {"l": round(margin["l"] * scale), "autoexpand": True}
    layout["legend"] = layout["legend"] | {"font": {"size": TYPE_PIXELS}, "tracegroupgap": 0}
    axes = [settings for name, settings in layout.items() if name.startswith(("xaxis", "yaxis"))]
    for axis in axes:
        axis["automargin"] = True
        if "title" in axis:
            axis["title"] = axis["title"] | {"font": {"size": TYPE_PIXELS}, "standoff": 6}
    return go.Figure(content, _validate=False).update_layout(
        template="plotly_white", font_family="Helvetica, Arial, sans-serif"
    )


def _provenance(exhibit: Exhibit) -> str:
    return sentences(exhibit.caption, exhibit.notes, _runs_line(exhibit))


def _html(exhibit: Exhibit) -> bytes:
    figure = go.Figure(exhibit.figure.to_dict()).update_layout(template="plotly_white")
    page = figure.to_html(config={"displaylogo": False})
    title = html.escape(exhibit.title)
    origin = html.escape(_provenance(exhibit))
    head = f'<title>{title}</title><meta name="description" content="{origin}">'
    start, _, end = page.replace("<head>", f"<head>{head}", 1).rpartition("</body>")
    texts = filter(None, [exhibit.caption, exhibit.notes])
    below = "".join(f'<p style="font-family:sans-serif">{html.escape(text)}</p>' for text in texts)
    return f"{start}{below}</body>{end}".encode()


def _with_metadata(image: bytes, exhibit: Exhibit, kind: str) -> bytes:
    if kind == "svg":
        start, end = image.split(b">", 1)
        return b"%s><metadata>%s</metadata>%s" % (start, html.escape(_provenance(exhibit)).encode(), end)
    from pypdf import PdfWriter

    writer = PdfWriter(clone_from=io.BytesIO(image))
    writer.add_metadata({"/Title": exhibit.title, "/Subject": _provenance(exhibit), "/Creator": "MindCraft CPA"})
    buffer = io.BytesIO()
    writer.write(buffer)
    return buffer.getvalue()


def images(wanted: Sequence[tuple[Exhibit, str]]) -> list[bytes]:
    """SVG and PDF files, drawn by one Chrome."""
    if not wanted:
        return []
    drawn = draw([(for_print(exhibit), kind) for exhibit, kind in wanted])
    return [_with_metadata(image, exhibit, kind) for image, (exhibit, kind) in zip(drawn, wanted, strict=True)]


def formats_of(exhibit: Exhibit) -> tuple[str, ...]:
    return TABLE_FORMATS if exhibit.is_table else FIGURE_FORMATS


def exported(exhibit: Exhibit, kind: str, stem: str | None = None, folders: Sequence[str] = ()) -> bytes:
    """A figure's LaTeX is its float and caption, and names its PDF by `stem`."""
    if kind in DRAWN_FORMATS:
        return images([(exhibit, kind)])[0]
    if kind == "tex" and exhibit.is_table:
        return table_tex(exhibit).encode()
    if kind == "tex":
        return figure_tex(exhibit, stem or exhibit.unique_name, folders).encode()
    writers = {"csv": _csv, "html": _html}
    return writers[kind](exhibit)
