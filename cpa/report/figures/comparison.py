"""Figures of one predictor or two: slices, calibration, precision against recall, learning curves, sweeps."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go

from cpa.analysis.mistakes.edges import calibration_error, precision_recall, reliability
from cpa.analysis.mistakes.slices import Slice
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.evaluation import Evaluation
from cpa.core.errors import counted
from cpa.report.figures.intervals import error_bars
from cpa.report.figures.style import (
    BLUE,
    F1_AXIS,
    F1_FITTED,
    GREY,
    ORANGE,
    Trace,
    axes,
    figure,
    literal,
    margins,
    one_legend,
    panel,
    span,
)


class _Style(NamedTuple):
    colour: str
    symbol: str
    dash: str
    fill: str


# Of A and B: they differ by more than colour.
_STYLES = (
    _Style(BLUE, "circle", "solid", "rgba(23,130,197,0.18)"),
    _Style(ORANGE, "diamond", "dash", "rgba(230,159,0,0.18)"),
)
_LEGEND = {"x": 0, "y": 1.02, "xanchor": "left", "yanchor": "bottom", "orientation": "v", "maxheight": 200}
_LEGEND_LETTERS = 38  # In a line, so that it fits a column of a paper.


def _titled(text: str, **axis: Any) -> dict[str, Any]:
    return {"title": {"text": text}, **axis}


def _in_legend(name: str) -> str:
    return "<br>".join(map(literal, textwrap.wrap(name, _LEGEND_LETTERS)))


def _figure(traces: list[Trace], height: int, left: int = 60, **layout: Any) -> go.Figure:
    names = {trace["name"] for trace in traces if "name" in trace}
    top = 16 + sum(20 + 16 * name.count("<br>") for name in names)
    return figure(
        one_legend(traces), height + top, legend=_LEGEND, showlegend=True, margin=margins(left=left, top=top), **layout
    )


def _score_axis(measure: str, evaluations: Iterable[Evaluation]) -> dict[str, Any]:
    """A user's metric may leave the range from 0 to 100."""
    is_within = all(0 <= evaluation.score <= 100 for evaluation in evaluations)
    return _titled(measure, **F1_FITTED) if is_within else _titled(measure)


def slices_figure(slices: Sequence[Slice], names: Sequence[str], measure: str) -> go.Figure:
    traces = []
    for side, (name, style) in enumerate(zip(names, _STYLES, strict=False)):
        evaluations = [part.evaluations[side] for part in slices]
        scores = [evaluation.score for evaluation in evaluations]
        shift = 0.17 * (2 * side + 1 - len(names))
        traces.append(
            {
                "x": scores,
                "y": [row + shift for row in range(len(slices))],
                "name": _in_legend(name),
                "marker": {"color": style.colour, "size": 8, "symbol": style.symbol},
                "error_x": error_bars(scores, [evaluation.interval for evaluation in evaluations], style.colour),
                "customdata": [[part.id] for part in slices],
                "hovertext": [f"{part.name}: {score:.1f}" for part, score in zip(slices, scores, strict=True)],
                "cliponaxis": False,
            }
        )
    ticks = [f"{part.name} ({part.count})" for part in slices]
    down = {
        "tickvals": list(range(len(slices))),
        "ticktext": ticks,
        "range": [len(slices) - 0.5, -0.5],
        "zeroline": False,
    }
    left = 20 + 6 * max(map(len, ticks), default=0)
    across = _score_axis(measure, (evaluation for part in slices for evaluation in part.evaluations))
    return _figure(traces, 60 + 22 * len(slices), left, **panel(1, across, down))


def _line(name: str, side: int, x: pd.Series, y: pd.Series, hover: list[str]) -> Trace:
    colour, symbol, dash, _ = _STYLES[side]
    style = {"line": {"color": colour, "dash": dash}, "marker": {"size": 6, "symbol": symbol}, "cliponaxis": False}
    return {
        "x": x.tolist(),
        "y": y.tolist(),
        "name": _in_legend(name),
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
    for side, (judged, name) in enumerate(zip(rows, names, strict=True)):
        bins = reliability(judged)
        hover = [
            f"{count} at {chance:.2f}: {true:.0%} came true" for chance, true, count in bins.itertuples(index=False)
        ]
        traces.append(
            _line(f"{name} (error {calibration_error(judged):.3f})", side, bins["probability"], bins["true"], hover)
        )
    unit = {"range": [0, 1], "tickvals": [0, 0.25, 0.5, 0.75, 1]}
    return _figure(traces, 300, **panel(1, _titled("probability", **unit), _titled("share that came true", **unit)))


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
    return _figure(traces, 300, **panel(1, _titled("recall", **F1_AXIS), _titled("precision", **F1_AXIS)))


def curves_figure(conditions: Sequence[Condition], names: Sequence[str]) -> go.Figure:
    """Each is drawn as far as half its runs went."""
    traces: list[Trace] = []
    layout: dict[str, Any] = {}
    for number, measure in enumerate(("validation_f1", "validation_loss"), 1):
        for side, (condition, name) in enumerate(zip(conditions, names, strict=True)):
            rows = pd.DataFrame([row for run in condition.runs for row in run.curve()])
            if measure in rows:
                curve = rows.groupby("epoch")[measure].agg(["mean", "std", "count"]).fillna(0)
                curve = curve[2 * curve["count"] >= len(condition.runs)]
                edge = pd.concat([curve["mean"] + curve["std"], (curve["mean"] - curve["std"])[::-1]])
                band = {"x": edge.index.tolist(), "y": edge.tolist(), "fill": "toself", "fillcolor": _STYLES[side].fill}
                hover = [
                    f"epoch {epoch}: {mean:.3g} over {counted(count, 'run')}"
                    for epoch, mean, _, count in curve.itertuples()
                ]
                line = _line(name, side, curve.index.to_series(), curve["mean"], hover) | {"mode": "lines"}
                traces += [band | {"mode": "none", "hoverinfo": "skip"} | axes(number), line | axes(number)]
        down = _titled("validation F1", **F1_FITTED) if number == 1 else _titled("validation loss")
        layout |= panel(number, _titled("epoch", domain=span(number - 1, 2, 0.12)), down)
    return _figure(traces, 260, **layout)


def _sort_key(value: Any) -> tuple[bool, Any]:
    """Numbers in their order, and then other values as text."""
    return (False, value) if isinstance(value, int | float) else (True, str(value))


def sweep_figure(sweep: Sequence[Condition]) -> go.Figure:
    """A panel for each option that varies. A point is one setting."""
    values = {
        name: [setting.spec.resolved_options[name] for setting in sweep] for name in sweep[0].spec.resolved_options
    }
    varied = [name for name in values if len(set(values[name])) > 1]
    scores = [setting.f1 for setting in sweep]
    intervals = [setting.evaluation.interval for setting in sweep]
    test: Trace = {"y": scores, "name": "test", "error_y": error_bars(scores, intervals, BLUE)}
    validation: Trace = {"y": [setting.validation_f1 for setting in sweep], "name": "validation"}
    hover = [literal(setting.name.words) for setting in sweep]
    traces: list[Trace] = []
    layout: dict[str, Any] = {}
    for number, name in enumerate(varied, 1):
        order = sorted(set(values[name]), key=_sort_key)
        for shift, trace, style in zip((0.06, -0.06), (test, validation), _STYLES, strict=True):
            marks = {
                "x": [order.index(value) + shift for value in values[name]],
                "marker": {"color": style.colour, "size": 8, "symbol": style.symbol},
                "hovertext": hover,
            }
            traces.append(trace | marks | axes(number))
        ticks = {
            "tickvals": list(range(len(order))),
            "ticktext": [literal(str(value)[:16]) for value in order],
            "range": [-0.5, len(order) - 0.5],
        }
        across = _titled(name, domain=span(number - 1, len(varied), 0.08), zeroline=False, **ticks)
        layout |= panel(number, across, _titled("F1", **F1_FITTED) if number == 1 else F1_FITTED | {"matches": "y"})
    return _figure(traces, 260, **layout)


def training_games_figure(curves: Mapping[str, Mapping[int, Evaluation]], measure: str) -> go.Figure:
    """For each predictor, its score by the number of games that it was trained on. An empty curve keeps its colour."""
    traces = []
    for side, (name, curve) in enumerate(curves.items()):
        if curve:
            scores = [evaluation.score for evaluation in curve.values()]
            intervals = [evaluation.interval for evaluation in curve.values()]
            hover = [f"{counted(games, 'game')}: {score:.1f}" for games, score in zip(curve, scores, strict=True)]
            line = _line(name, side, pd.Series(list(curve)), pd.Series(scores), hover)
            bars = error_bars(scores, intervals, _STYLES[side].colour)
            if side == 0 and sum(map(bool, curves.values())) > 1:  # The other's bars are drawn over these.
                bars |= {"color": _STYLES[side].fill, "thickness": 11, "width": 0}
            traces.append(line | {"error_y": bars})
    sizes = sorted({games for curve in curves.values() for games in curve})
    across = _titled("training games", type="log", tickvals=sizes, ticktext=list(map(str, sizes)))
    down = _score_axis(f"test {measure}", (evaluation for curve in curves.values() for evaluation in curve.values()))
    return _figure(traces, 280, **panel(1, across, down))
