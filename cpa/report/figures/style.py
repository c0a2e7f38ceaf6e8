"""What all figures share. Colours are Okabe and Ito's, with the blue lightened for dark backgrounds."""

import html
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from cpa.predictors.interface.declaration import Declaration

BLUE, SKY, GREEN, GREY = "#1782C5", "#56B4E9", "#009E73", "#8A8F98"
ORANGE, RED, PINK = "#E69F00", "#D55E00", "#CC79A7"
F1_AXIS: dict[str, Any] = {"range": [0, 100], "tickvals": [0, 25, 50, 75, 100]}
# A mark at 0 or 100 must lie inside its axis, or it could not be clicked.
F1_PADDED: dict[str, Any] = F1_AXIS | {"range": [-5, 105]}
F1_FITTED: dict[str, Any] = {"autorangeoptions": {"clipmin": -2, "clipmax": 102}}  # Fits the data.
# In pixels, of 0.75 points: a column and the text of a two-column A4 page with 2.5 cm margins, and type of 7.5 points.
COLUMN_PIXELS, PAGE_PIXELS, TYPE_PIXELS = 294, 602, 10
_MODEL_COLOURS = {"listener": RED, "grounded": GREEN, "graph": BLUE, "baseline": ORANGE}


def model_colour(predictor: Declaration) -> str:
    if predictor.kind == "model":
        return _MODEL_COLOURS.get(predictor.name, PINK)
    return {"control": GREY, "imported": SKY}.get(predictor.kind, PINK)


def literal(text: str) -> str:
    """Users' text, such that plotly shows it as it is."""
    return html.escape(text, quote=False).replace("$", "&#36;")


Trace = dict[str, Any]


def margins(left: int = 60, bottom: int = 50, top: int = 30, right: int = 15) -> dict[str, Any]:
    """Fixed, since plotly draws a figure several times over to fit automatic ones."""
    return {"l": left, "r": right, "t": top, "b": bottom, "autoexpand": False}


def figure(traces: list[Trace], height: int, **layout: Any) -> go.Figure:
    """Traces are plain dicts and go unchecked: plotly's checks cost more than the rest of a click."""
    base = {
        "height": height,
        "margin": margins(),
        "legend": {"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom"},
        "hovermode": "closest",
    }
    return go.Figure(
        {"data": [{"type": "scatter", **trace} for trace in traces], "layout": base | layout}, _validate=False
    )


def span(place: int, count: int, gap: float) -> list[float]:
    """The share of the figure that the `place`th of `count` panels takes."""
    width = (1 - gap * (count - 1)) / count
    return [place * (width + gap), min(place * (width + gap) + width, 1.0)]


def axes(number: int) -> Trace:
    """Puts a trace in a panel, counting from 1."""
    suffix = "" if number == 1 else number
    return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}


def panel(number: int, x: dict[str, Any], y: dict[str, Any]) -> dict[str, Any]:
    """The layout of a panel's two axes."""
    suffix = "" if number == 1 else number
    return {
        f"xaxis{suffix}": {"anchor": f"y{suffix}", "automargin": False, "ticklabelstandoff": 3, **x},
        f"yaxis{suffix}": {"anchor": f"x{suffix}", "automargin": False, "ticklabelstandoff": 6, **y},
    }


def heading(text: str, number: int, size: int = 14) -> dict[str, Any]:
    """An annotation above a panel."""
    refs = {f"{name[0]}ref": f"{axis} domain" for name, axis in axes(number).items()}
    return {
        "text": text,
        "x": 0,
        "y": 1,
        "xanchor": "left",
        "yanchor": "bottom",
        "align": "left",
        "showarrow": False,
        "font": {"size": size},
        **refs,
    }


def one_legend(traces: Sequence[Trace]) -> list[Trace]:
    """Each name once in the legend, where it switches all its traces."""
    names = [trace.get("name") for trace in traces]
    return [
        {
            "mode": "markers",
            "hoverinfo": "text",
            "legendgroup": name,
            "showlegend": bool(name) and name not in names[:place],
        }
        | trace
        for place, (trace, name) in enumerate(zip(traces, names, strict=True))
    ]
