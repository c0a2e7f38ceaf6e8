"""Paired differences as a forest plot: a row a comparison, with its interval and verdict."""

from collections.abc import Mapping
from typing import Any

import plotly.graph_objects as go

from cpa.analysis.scores.contrast import MARGIN, Contrast
from cpa.report.figures.intervals import contrast_traces, margin_band
from cpa.report.figures.style import Trace, axes, figure, heading, literal, margins, one_legend, panel, span


def forest_figure(panels: Mapping[str, Mapping[str, Contrast]], axis: str, margin: float = MARGIN) -> go.Figure:
    names = list(dict.fromkeys(name for rows in panels.values() for name in rows))
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for number, (title, rows) in enumerate(panels.items(), 1):
        traces += [trace | axes(number) for trace in contrast_traces(rows, names.index, "x")]
        ticks = {
            "tickvals": list(range(len(names))),
            "ticktext": list(map(literal, names)),
            "showticklabels": number == 1,
        }
        across = {"domain": span(number - 1, len(panels), 0.04), "title": {"text": axis}, "zeroline": False}
        layout |= panel(
            number,
            across | ({"matches": "x"} if number > 1 else {}),
            {"range": [len(names) - 0.5, -0.5], "zeroline": False, **ticks},
        )
        layout["shapes"] += margin_band(number, margin, "x")
        layout["annotations"].append(heading(f"<b>{literal(title)}</b>", number))
    legend = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}
    left = 20 + 6 * max(map(len, names), default=0)
    return figure(
        one_legend(traces),
        125 + 24 * len(names),
        margin=margins(left=left, top=60),
        legend=legend,
        showlegend=True,
        **layout,
    )
