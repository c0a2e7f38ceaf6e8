"""Figures of ToM ablations and of the positive control."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import plotly.graph_objects as go

from cpa.core.tasks import CPA_TASKS
from cpa.evaluation.contrast import MARGIN, Verdict
from cpa.experiments.ablation import INPUT_NAMES, Ablation, Family, measure_label, subset_label
from cpa.experiments.sensitivity import DialPoint
from cpa.report.cells import percent
from cpa.report.intervals import contrast_hover, contrast_traces, error_bars, margin_band
from cpa.report.style import (
    BLUE,
    F1_FITTED,
    FAINT,
    GREEN,
    GREY,
    PINK,
    Trace,
    axes,
    figure,
    heading,
    margins,
    model_colour,
    one_legend,
    panel,
    span,
)

_INPUT_STYLES = ((BLUE, "solid"), (GREEN, "dash"), (PINK, "dot"))  # In the order of INPUT_NAMES.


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


def _control_traces(family: Family, controls: Mapping[str, float]) -> list[Trace]:
    lines = {
        "x": [*_across(family), None] * len(controls),
        "y": [y for f1 in controls.values() for y in (f1, f1, None)],
        "mode": "lines",
        "line": {"color": GREY, "width": 1, "dash": "dot"},
        "hoverinfo": "skip",
    }
    names = {  # Apart from the lines: on a second draw, plotly drops some texts of a trace that has gaps.
        "x": [_across(family)[1]] * len(controls),
        "y": list(controls.values()),
        "mode": "markers+text",
        "marker": {"size": 3, "opacity": 0},  # It lifts the name off its line.
        "text": list(controls),
        "textposition": "top left",
        "textfont": {"size": 10},
        "cliponaxis": False,
        "hovertext": [f"{name}: {f1:.1f}" for name, f1 in controls.items()],
    }
    return [lines, names]


def _score_traces(ablation: Ablation) -> list[Trace]:
    colour = model_colour(ablation.family.predictor)
    place_of = ablation.family.subsets.index
    evaluations = ablation.evaluations
    accepted = ablation.accepted
    seeds = [
        (place_of(subset), seed, f1)
        for subset, evaluation in evaluations.items()
        for seed, f1 in evaluation.by_seed.items()
        if len(evaluation.seeds) > 1
    ]
    scores = [evaluation.score for evaluation in evaluations.values()]
    of_seeds = {
        "x": [place + 0.27 for place, _, _ in seeds],
        "y": [f1 for _, _, f1 in seeds],
        "name": "one seed",
        "marker": {"color": colour, "size": 5, "symbol": "circle-open"},
        "hovertext": [f"seed {seed}: {f1:.1f}" for _, seed, f1 in seeds],
    }
    means = {
        "x": list(map(place_of, evaluations)),
        "y": scores,
        "name": "mean",
        "marker": {"color": colour, "size": 8},
        "error_y": error_bars(scores, [evaluation.interval for evaluation in evaluations.values()], colour),
        "hovertext": [
            f"{subset_label(subset)}: {evaluation.score:.1f}<br>accepted: {percent(accepted[subset])}"
            for subset, evaluation in evaluations.items()
        ],
    }
    return [of_seeds, means]


def _difference_traces(ablation: Ablation) -> list[Trace]:
    labels = list(map(subset_label, ablation.family.subsets))
    contrasts = {subset_label(subset): difference for subset, difference in ablation.contrasts.items()}
    return contrast_traces(contrasts, labels.index, "y") or [{"x": [], "y": []}]


def _matrix(family: Family, columns: Sequence[Sequence[float]]) -> Trace:
    """The subsets under every column. One panel holds them all, since each panel costs the browser time."""
    colour = model_colour(family.predictor)
    low, high = _across(family)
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


def ablation_figure(
    ablations: Sequence[Ablation], controls: Sequence[Mapping[str, float]], margin: float = MARGIN
) -> go.Figure:
    """A column a measure: scores on top, paired differences from no ToM below, and the subsets as a dot matrix."""
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    columns = [span(column, len(ablations), 0.04) for column in range(len(ablations))]
    hidden = {"visible": False, "fixedrange": True}
    for column, (ablation, control_scores) in enumerate(zip(ablations, controls, strict=True)):
        upper = 2 * column + 1
        lower = upper + 1
        scores_axis: dict[str, Any] = {"domain": [0.5, 0.95], "showgrid": False, **F1_FITTED}
        differences_axis: dict[str, Any] = {"domain": [0.15, 0.45], "zeroline": False}
        if column == 0:
            scores_axis["title"] = {"text": "test F1"}
            differences_axis["title"] = {"text": "minus no ToM"}
        else:
            scores_axis["matches"] = axes(1)["yaxis"]
            differences_axis["matches"] = axes(2)["yaxis"]
        above = [*_control_traces(ablation.family, _legible(control_scores)), *_score_traces(ablation)]
        traces += [trace | axes(upper) for trace in above]
        traces += [trace | axes(lower) for trace in _difference_traces(ablation)]
        across = hidden | {"domain": columns[column], "range": _across(ablation.family)}
        layout |= panel(upper, across, scores_axis) | panel(lower, across, differences_axis)
        layout["annotations"].append(heading(f"<b>{measure_label(ablation.measure)}</b>", upper))
        layout["shapes"] += margin_band(lower, margin, "y")
    last = 2 * len(ablations) + 1
    traces.append(_matrix(ablations[0].family, columns) | axes(last))
    labels = [task.label for task in ablations[0].family.tom_tasks]
    names = {"tickvals": [-row for row in range(len(labels))], "ticktext": labels, "fixedrange": True}
    down = {"domain": [0, 0.12], "range": [0.5 - len(labels), 0.5], "showgrid": False, "zeroline": False, **names}
    layout |= panel(last, hidden | {"range": [0, 1]}, down)
    return figure(one_legend(traces), 560, margin=margins(left=70, bottom=5), **layout)


def _dial_trace(points: Sequence[DialPoint], kind: str) -> Trace:
    place = list(INPUT_NAMES).index(kind)
    colour, dash = _INPUT_STYLES[place]
    gains = [point.contrast.difference for point in points]
    symbols = ["circle" if point.contrast.verdict is Verdict.HELPS else "circle-open" for point in points]
    return {
        "x": [point.reveal + 0.015 * (place - 1) for point in points],  # Apart, so that no bar hides another.
        "y": gains,
        "name": INPUT_NAMES[kind],
        "mode": "lines+markers",
        "line": {"color": colour, "dash": dash, "width": 1.5},
        "marker": {"size": 9, "symbol": symbols},
        "error_y": error_bars(gains, [point.contrast.interval for point in points], colour),
        "hovertext": [contrast_hover(f"reveal {point.reveal:g}", point.contrast) for point in points],
    }


def sensitivity_figure(points: Sequence[DialPoint]) -> go.Figure:
    """A column a model and a row a task. A filled mark is the verdict "helps"."""
    models = list(dict.fromkeys(point.family.label for point in points))
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for number, (task, model) in enumerate(product(CPA_TASKS, models), 1):
        row, column = divmod(number - 1, len(models))
        in_panel = [point for point in points if (point.task, point.family.label) == (task, model)]
        for kind in INPUT_NAMES:
            of_kind = [point for point in in_panel if point.family.tom_input == kind]
            traces.append(_dial_trace(of_kind, kind) | axes(number))
        across: dict[str, Any] = {"domain": span(column, len(models), 0.06), "zeroline": False}
        down: dict[str, Any] = {
            "domain": [0.95 * edge for edge in span(1 - row, 2, 0.16)],
            "matches": "y" if number > 1 else None,
        }
        if row == 1:
            across["title"] = {"text": "reveal (the simulator's dial)"}
        if column == 0:
            down["title"] = {"text": "gain in F1"}
        layout |= panel(number, across, down)
        layout["annotations"].append(heading(f"<b>{task.label}</b> · {model}", number))
        layout["shapes"] += margin_band(number, MARGIN, "y")
    return figure(one_legend(traces), 560, **layout)
