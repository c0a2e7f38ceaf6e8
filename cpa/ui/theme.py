"""How figures look on a page, in the light theme and the dark one."""

from typing import Any

import plotly.graph_objects as go
from plotly.io.json import to_json_plotly

from cpa.report.figures.style import GREY
from cpa.ui.text import INK

_CLEAR, _GRID, _FADED = "rgba(0,0,0,0)", "rgba(138,143,152,0.18)", f"rgba({INK}, 0.7)"
_LAYOUT = {
    "font": {"family": '"Source Sans", sans-serif', "size": 12, "color": _FADED},
    "paper_bgcolor": _CLEAR,
    "plot_bgcolor": _CLEAR,
    "margin": {"pad": 8},
    "legend": {"valign": "top", "font": {"color": f"rgb({INK})"}},
    "hoverlabel": {"bgcolor": "#262730", "bordercolor": GREY, "font": {"color": "white", "size": 12}},
    "modebar": {"bgcolor": _CLEAR, "color": GREY, "activecolor": GREY},
}
_AXIS = {
    "gridcolor": _GRID,
    "zerolinecolor": _GRID,
    "automargin": True,
    "title": {"font": {"size": 14}, "standoff": 20},
}
_MARKED = {"marker": {"line": {"width": 0}}}  # Or markers of several sizes get a white outline.
_AXES = {"xaxis": _AXIS | {"showgrid": False, "zeroline": False}, "yaxis": _AXIS}


def _merged(default: Any, override: Any) -> Any:
    if not (isinstance(default, dict) and isinstance(override, dict)):
        return override
    return default | {name: _merged(default.get(name), value) for name, value in override.items()}


def themed(figure: go.Figure) -> str:
    """As JSON."""
    content = figure.to_dict()
    content["layout"].pop("template", None)
    axes = {name: _AXES[name[:5]] for name in (*_AXES, *content["layout"]) if name[:5] in _AXES}
    traces = [_merged(_MARKED, trace) if "marker" in trace else trace for trace in content["data"]]
    layout = _merged(_LAYOUT | axes, content["layout"])
    return str(to_json_plotly({"data": traces, "layout": layout}))
