"""A run's learning curve."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from cpa.report.figures.style import BLUE, F1_FITTED, GREEN, GREY, ORANGE, axes, figure, panel, span

_LOSS_PANEL = 1
_F1_PANEL = 2


def _kept_epoch_marks(epoch: int) -> dict[str, Any]:
    """The layout of a labelled line at this epoch, in both panels."""
    shapes = []
    annotations = []
    for number in (_LOSS_PANEL, _F1_PANEL):
        panel_axes = axes(number)
        in_panel = {"xref": panel_axes["xaxis"], "yref": f"{panel_axes['yaxis']} domain"}
        dotted = {"color": GREY, "width": 1, "dash": "dot"}
        shapes.append({"type": "line", "x0": epoch, "x1": epoch, "y0": 0, "y1": 1, "line": dotted} | in_panel)
        annotations.append({"text": " kept", "x": epoch, "y": 1, "xanchor": "left", "showarrow": False} | in_panel)
    return {"shapes": shapes, "annotations": annotations}


def learning_figure(curve: Sequence[Mapping[str, float]], kept: int | None = None) -> go.Figure:
    lines = (
        ("loss", "training loss", BLUE, _LOSS_PANEL),
        ("validation_loss", "validation loss", ORANGE, _LOSS_PANEL),
        ("validation_f1", "validation F1", GREEN, _F1_PANEL),
    )
    epochs = [row["epoch"] for row in curve]
    traces = [
        {
            "x": epochs,
            "y": [row.get(key) for row in curve],
            "name": name,
            "mode": "lines+markers",
            "line": {"color": colour},
            **axes(number),
        }
        for key, name, colour, number in lines
    ]
    y_axes = {_LOSS_PANEL: {"title": {"text": "loss"}}, _F1_PANEL: {"title": {"text": "F1"}} | F1_FITTED}
    layout: dict[str, Any] = {}
    for number, y_axis in y_axes.items():
        x_axis = {"domain": span(number - 1, 2, 0.1), "title": {"text": "epoch"}}
        layout |= panel(number, x_axis, y_axis)
    if kept:
        layout |= _kept_epoch_marks(kept)
    return figure(traces, 280, **layout)
