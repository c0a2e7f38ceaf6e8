"""Figures of one predictor or two: slices, calibration, precision against recall, learning curves and sweeps."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from cpa.evaluation.conditions import Condition
from cpa.evaluation.edges import calibration_error, precision_recall, reliability
from cpa.evaluation.slices import Slice
from cpa.report.ablation import error_bars, one_legend
from cpa.report.style import BLUE, F1_AXIS, F1_FITTED, GREY, ORANGE, Trace, axes, figure, literal, margins, panel, span

# Of A and B: they differ by more than colour.
_STYLES = ((BLUE, "circle", "solid", "rgba(23,130,197,0.18)"), (ORANGE, "diamond", "dash", "rgba(230,159,0,0.18)"))
_LEGEND = {"x": 0, "y": 1.02, "xanchor": "left", "yanchor": "bottom", "orientation": "v", "maxheight": 80}


def _titled(text: str, **axis: Any) -> dict[str, Any]:
    return {"title": {"text": text}, **axis}


def _figure(traces: list[Trace], height: int, sides: int, left: int = 60, **layout: Any) -> go.Figure:
    top = 16 + 20 * sides
    return figure(
        one_legend(traces), height + top, legend=_LEGEND, showlegend=True, margin=margins(left=left, top=top), **layout
    )


def _reach(score: Sequence[float], ends: Sequence[tuple[float, float] | None], colour: str) -> dict[str, Any]:
    spans = [own or (value, value) for value, own in zip(score, ends, strict=True)]
    above, below = ([abs(own[side] - value) for value, own in zip(score, spans, strict=True)] for side in (1, 0))
    return error_bars(above, colour) | {"arrayminus": below, "symmetric": False}


def slices_figure(found: Sequence[Slice], names: Sequence[str], measure: str) -> go.Figure:
    traces = [
        {
            "x": (scores := [own.scores[side] for own in found]),
            "y": [row + 0.17 * (2 * side + 1 - len(names)) for row in range(len(found))],
            "name": literal(name),
            "marker": {"color": colour, "size": 8, "symbol": symbol},
            "unselected": {"marker": {"opacity": 1}},
            "error_x": _reach(scores, [own.intervals[side] for own in found], colour),
            "customdata": [[own.id] for own in found],
            "hovertext": [f"{own.name}: {own.scores[side]:.1f}" for own in found],
            "cliponaxis": False,
        }
        for side, (name, (colour, symbol, _, _)) in enumerate(zip(names, _STYLES, strict=False))
    ]
    ticks = [f"{own.name} ({own.count})" for own in found]
    down = {
        "tickvals": list(range(len(found))),
        "ticktext": ticks,
        "range": [len(found) - 0.5, -0.5],
        "zeroline": False,
    }
    left = 20 + 6 * max(map(len, ticks), default=0)
    return _figure(traces, 60 + 25 * len(found), len(names), left, **panel(1, _titled(measure, **F1_FITTED), down))


def _line(name: str, side: int, x: pd.Series, y: pd.Series, hover: list[str]) -> Trace:
    colour, symbol, dash, _ = _STYLES[side]
    style = {"line": {"color": colour, "dash": dash}, "marker": {"size": 6, "symbol": symbol}, "cliponaxis": False}
    return {
        "x": x.tolist(),
        "y": y.tolist(),
        "name": literal(name),
        "mode": "lines+markers",
        "hovertext": hover,
        **style,
    }


def reliability_figure(rows: Sequence[pd.DataFrame], names: Sequence[str]) -> go.Figure:
    traces: list[Trace] = [
        {
            "x": [0, 1],
            "y": [0, 1],
            "mode": "lines",
            "line": {"color": GREY, "width": 1, "dash": "dot"},
            "hoverinfo": "skip",
        }
    ]
    for side, (own, name) in enumerate(zip(rows, names, strict=True)):
        bins = reliability(own)
        hover = [
            f"{count} at {chance:.2f}: {true:.0%} came true" for chance, true, count in bins.itertuples(index=False)
        ]
        traces.append(
            _line(f"{name} (error {calibration_error(own):.3f})", side, bins["probability"], bins["true"], hover)
        )
    unit = {"range": [0, 1], "tickvals": [0, 0.25, 0.5, 0.75, 1]}
    return _figure(
        traces, 300, len(names), **panel(1, _titled("probability", **unit), _titled("share that came true", **unit))
    )


def precision_recall_figure(rows: Sequence[pd.DataFrame], names: Sequence[str]) -> go.Figure:
    traces = []
    for side, (curve, name) in enumerate(zip(map(precision_recall, rows), names, strict=True)):
        hover = [
            f"from {threshold:.2f}: precision {p:.1f}, recall {r:.1f}"
            for threshold, p, r in curve.itertuples(index=False)
        ]
        traces.append(
            _line(name, side, curve["recall"], curve["precision"], hover)
            | ({"mode": "lines"} if len(curve) > 12 else {})
        )
    return _figure(traces, 300, len(names), **panel(1, _titled("recall", **F1_AXIS), _titled("precision", **F1_AXIS)))


def curves_figure(conditions: Sequence[Condition], names: Sequence[str]) -> go.Figure:
    """Each is drawn as far as half its runs went."""
    traces: list[Trace] = []
    layout: dict[str, Any] = {}
    for number, measure in enumerate(("validation_f1", "validation_loss"), 1):
        for side, (condition, name) in enumerate(zip(conditions, names, strict=True)):
            rows = pd.DataFrame([row for run in condition.runs for row in run.entry.curve()])
            if measure in rows:
                curve = rows.groupby("epoch")[measure].agg(["mean", "std", "count"]).fillna(0)
                curve = curve[2 * curve["count"] >= len(condition.runs)]
                edge = pd.concat([curve["mean"] + curve["std"], (curve["mean"] - curve["std"])[::-1]])
                band = {"x": edge.index.tolist(), "y": edge.tolist(), "fill": "toself", "fillcolor": _STYLES[side][3]}
                hover = [f"epoch {epoch}: {mean:.3g} over {count} runs" for epoch, mean, _, count in curve.itertuples()]
                line = _line(name, side, curve.index.to_series(), curve["mean"], hover) | {"mode": "lines"}
                traces += [band | {"mode": "none", "hoverinfo": "skip"} | axes(number), line | axes(number)]
        down = _titled("validation F1", **F1_FITTED) if number == 1 else _titled("validation loss")
        layout |= panel(number, _titled("epoch", domain=span(number - 1, 2, 0.12)), down)
    return _figure(traces, 260, len(names), **layout)


def sweep_figure(sweep: Sequence[Condition]) -> go.Figure:
    """A panel for each option that varies. A point is one setting."""
    values: Mapping[str, list[Any]] = {
        name: [own.spec.resolved_options[name] for own in sweep] for name in sweep[0].spec.resolved_options
    }
    varied = {name: own for name, own in values.items() if len(set(own)) > 1}
    traces: list[Trace] = []
    layout: dict[str, Any] = {}
    for number, (name, own) in enumerate(varied.items(), 1):
        order = sorted(
            set(own), key=lambda value: (0, value, "") if isinstance(value, int | float) else (1, 0, str(value))
        )
        scores, hover = [setting.f1 for setting in sweep], [literal(setting.label) for setting in sweep]
        test: Trace = {
            "y": scores,
            "name": "test",
            "error_y": _reach(scores, [setting.interval for setting in sweep], BLUE),
        }
        validation: Trace = {"y": [setting.validation_f1 for setting in sweep], "name": "validation"}
        for shift, trace, (colour, symbol, _, _) in zip((0.06, -0.06), (test, validation), _STYLES, strict=True):
            marks = {
                "x": [order.index(value) + shift for value in own],
                "marker": {"color": colour, "size": 8, "symbol": symbol},
            }
            traces.append(trace | marks | {"hovertext": hover} | axes(number))
        ticks = {
            "tickvals": list(range(len(order))),
            "ticktext": [literal(str(value)[:16]) for value in order],
            "range": [-0.5, len(order) - 0.5],
        }
        down = _titled("F1" * (number == 1), **F1_FITTED) | ({"matches": "y"} if number > 1 else {})
        layout |= panel(
            number, _titled(name, domain=span(number - 1, len(varied), 0.08), zeroline=False, **ticks), down
        )
    return _figure(traces, 260, 2, **layout)
