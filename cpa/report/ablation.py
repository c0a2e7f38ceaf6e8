"""Figures of ToM ablations and of the positive control."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from cpa.core.tasks import CPA_TASKS
from cpa.evaluation.statistics import VarianceComponents
from cpa.evaluation.verdict import MARGIN, Verdict
from cpa.experiments.ablation import INPUT_NAMES, Ablation, Family, measure_label, subset_label
from cpa.experiments.sensitivity import DialPoint
from cpa.report.cells import percent
from cpa.report.style import (
    BLUE,
    F1_FITTED,
    FAINT,
    GREEN,
    GREY,
    PINK,
    RED,
    Trace,
    axes,
    figure,
    heading,
    margins,
    model_colour,
    panel,
    span,
)

VERDICT_STYLES = {
    Verdict.HELPS: (GREEN, "triangle-up"),
    Verdict.HURTS: (RED, "triangle-down"),
    Verdict.EQUIVALENT: (BLUE, "square"),
    Verdict.SMALL: (PINK, "diamond"),
    Verdict.INCONCLUSIVE: (GREY, "circle"),
    Verdict.NO_EVIDENCE: (GREY, "x-thin-open"),
}


def error_bars(margins: Sequence[float], colour: str) -> dict[str, Any]:
    return {"type": "data", "array": list(margins), "color": colour, "thickness": 1.5, "width": 3}


def _band(number: int, margin: float) -> list[dict[str, Any]]:
    """The zero line, inside the band of differences too small to matter."""
    where = {
        "xref": f"{axes(number)['xaxis']} domain",
        "yref": axes(number)["yaxis"],
        "x0": 0,
        "x1": 1,
        "layer": "below",
    }
    return [
        {
            "type": "rect",
            "y0": -margin,
            "y1": margin,
            "fillcolor": "rgba(138,143,152,0.13)",
            "line": {"width": 0},
            **where,
        },
        {"type": "line", "y0": 0, "y1": 0, "line": {"color": GREY, "width": 1}, **where, "layer": "above"},
    ]


def _across(family: Family) -> list[float]:
    """The subsets, and then room for the names of the controls."""
    return [-0.5, 1.375 * len(family.subsets) - 0.5]


def _legible(controls: Mapping[str, float]) -> dict[str, float]:
    """The strongest control, and the others as far as their names stay apart. The tables have them all."""
    kept: dict[str, float] = {}
    for name, f1 in controls.items():
        if "(" not in name and all(abs(f1 - other) > 5 for other in kept.values()):
            kept[name] = f1
    return kept


def _scores(found: Ablation, controls: Mapping[str, float]) -> list[Trace]:
    colour, places = (
        model_colour(found.family.predictor),
        [found.family.subsets.index(subset) for subset in found.scores],
    )
    seeds = [
        (place, seed, f1)
        for place, t in zip(places, found.scores.values(), strict=True)
        for seed, f1 in t.mean(axis=1).items()
        if len(t) > 1
    ]
    means = [float(table.to_numpy().mean()) for table in found.scores.values()]
    spreads = [VarianceComponents.of(table) for table in found.scores.values()]
    return [
        {
            "x": [*_across(found.family), None] * len(controls),
            "y": [y for f1 in controls.values() for y in (f1, f1, None)],
            "mode": "lines",
            "line": {"color": GREY, "width": 1, "dash": "dot"},
            "hoverinfo": "skip",
        },
        {  # Apart from the lines: on a second draw, plotly drops some texts of a trace that has gaps.
            "x": [_across(found.family)[1]] * len(controls),
            "y": list(controls.values()),
            "mode": "markers+text",
            "marker": {"size": 3, "opacity": 0},  # It lifts the name off its line.
            "text": list(controls),
            "textposition": "top left",
            "textfont": {"size": 10},
            "cliponaxis": False,
            "hovertext": [f"{name}: {f1:.1f}" for name, f1 in controls.items()],
        },
        {
            "x": [place + 0.27 for place, _, _ in seeds],
            "y": [f1 for _, _, f1 in seeds],
            "name": "one seed",
            "marker": {"color": colour, "size": 5, "symbol": "circle-open"},
            "hovertext": [f"seed {seed}: {f1:.1f}" for _, seed, f1 in seeds],
        },
        {
            "x": places,
            "y": means,
            "name": "mean",
            "marker": {"color": colour, "size": 8},
            "error_y": error_bars([spread.margin() if spread else 0 for spread in spreads], colour),
            "hovertext": [
                f"{subset_label(s)}: {f1:.1f}<br>accepted: {percent(found.accepted[s])}"
                for s, f1 in zip(found.scores, means, strict=True)
            ],
        },
    ]


def _differences(found: Ablation) -> list[Trace]:
    traces = []
    for verdict, (colour, symbol) in VERDICT_STYLES.items():
        if own := {subset: c for subset, c in found.comparisons.items() if c.verdict is verdict}:
            reaches = [c.spread.margin() if c.spread and not c.identical else 0 for c in own.values()]
            traces.append(
                {
                    "x": [found.family.subsets.index(subset) for subset in own],
                    "y": [c.mean for c in own.values()],
                    "name": verdict.value,
                    "marker": {"color": colour, "size": 9, "symbol": symbol},
                    "error_y": error_bars(reaches, colour),
                    "hovertext": [f"{subset_label(s)}<br>{c.sentence.replace('; ', ';<br>')}" for s, c in own.items()],
                }
            )
    return traces


def _matrix(family: Family, columns: Sequence[Sequence[float]]) -> Trace:
    """The subsets under every column. One panel holds them all, since each panel costs the browser time."""
    colour, (low, high) = model_colour(family.predictor), _across(family)
    cells = [
        (left + (right - left) * (place - low) / (high - low), task, subset)
        for left, right in columns
        for place, subset in enumerate(family.subsets)
        for task in family.tom_tasks
    ]
    return {
        "x": [x for x, _, _ in cells],
        "y": [-family.tom_tasks.index(task) for _, task, _ in cells],
        "marker": {"size": 10, "color": [colour if task in subset else FAINT for _, task, subset in cells]},
        "hovertext": [subset_label(subset) for _, _, subset in cells],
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


def ablation_figure(
    ablations: Sequence[Ablation], controls: Sequence[Mapping[str, float]], margin: float = MARGIN
) -> go.Figure:
    """A column a measure: scores on top, paired differences from no ToM below, and the subsets as a dot matrix."""
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    columns = [span(column, len(ablations), 0.04) for column in range(len(ablations))]
    hidden = {"visible": False, "fixedrange": True}
    for column, (found, lines) in enumerate(zip(ablations, controls, strict=True)):
        top, first = 2 * column + 1, column == 0
        rows: tuple[tuple[list[Trace], dict[str, Any]], ...] = (
            (
                _scores(found, _legible(lines)),
                {"domain": [0.5, 0.95], "showgrid": False, "title": {"text": "test F1" * first}, **F1_FITTED},
            ),
            (
                _differences(found) or [{"x": [], "y": []}],
                {"domain": [0.15, 0.45], "zeroline": False, "title": {"text": "minus no ToM" * first}},
            ),
        )
        for number, (own, down) in enumerate(rows, top):
            traces += [trace | axes(number) for trace in own]
            scale = {} if first else {"matches": axes(number - top + 1)["yaxis"]}
            layout |= panel(number, hidden | {"domain": columns[column], "range": _across(found.family)}, down | scale)
        layout["annotations"].append(heading(f"<b>{measure_label(found.measure)}</b>", top))
        layout["shapes"] += _band(top + 1, margin)
    last = 2 * len(ablations) + 1
    traces.append(_matrix(ablations[0].family, columns) | axes(last))
    labels = [task.label for task in ablations[0].family.tom_tasks]
    names = {"tickvals": [-row for row in range(len(labels))], "ticktext": labels, "fixedrange": True}
    down = {"domain": [0, 0.12], "range": [0.5 - len(labels), 0.5], "showgrid": False, "zeroline": False, **names}
    layout |= panel(last, hidden | {"range": [0, 1]}, down)
    return figure(one_legend(traces), 560, margin=margins(left=70, bottom=5), **layout)


def sensitivity_figure(points: Sequence[DialPoint]) -> go.Figure:
    """A column a model and a row a task. A filled mark is the verdict "helps"."""
    models = list(dict.fromkeys(point.family.label for point in points))
    styles = dict(zip(INPUT_NAMES, ((BLUE, "solid"), (GREEN, "dash"), (PINK, "dot")), strict=True))
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for number, (task, model) in enumerate(((task, model) for task in CPA_TASKS for model in models), 1):
        row, column = divmod(number - 1, len(models))
        for shift, (kind, (colour, dash)) in enumerate(styles.items(), -1):
            own = [p for p in points if (p.task, p.family.label, p.family.tom_input) == (task, model, kind)]
            symbols = ["circle" if p.comparison.verdict is Verdict.HELPS else "circle-open" for p in own]
            traces.append(
                {
                    "x": [p.reveal + 0.015 * shift for p in own],
                    "y": [p.comparison.mean for p in own],
                    "name": INPUT_NAMES[kind],
                    "mode": "lines+markers",
                    "line": {"color": colour, "dash": dash, "width": 1.5},
                    "marker": {"size": 9, "symbol": symbols},
                    "error_y": error_bars(
                        [p.comparison.spread.margin() if p.comparison.spread else 0 for p in own], colour
                    ),
                    "hovertext": [
                        f"reveal {p.reveal:g}<br>{p.comparison.sentence.replace('; ', ';<br>')}" for p in own
                    ],
                    **axes(number),
                }
            )
        layout |= panel(
            number,
            {
                "domain": span(column, len(models), 0.06),
                "zeroline": False,
                "title": {"text": "reveal (the simulator's dial)" * row},
            },
            {
                "domain": [0.95 * edge for edge in span(1 - row, 2, 0.16)],
                "matches": "y" if number > 1 else None,
                "title": {"text": "gain in F1" * (not column)},
            },
        )
        layout["annotations"].append(heading(f"<b>{task.label}</b> · {model}", number))
        layout["shapes"] += _band(number, MARGIN)
    return figure(one_legend(traces), 560, **layout)
