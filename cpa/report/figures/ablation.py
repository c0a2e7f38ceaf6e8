"""Figures of ToM ablations and of the positive control."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import plotly.graph_objects as go

from cpa.analysis.experiments.ablation import Ablation, measure_label, subset_label
from cpa.analysis.experiments.sensitivity import Dial
from cpa.analysis.scores.contrast import MARGIN, Contrast, Verdict
from cpa.core.tasks import CPA_TASKS
from cpa.report.figures.intervals import contrast_hover, contrast_traces, equivalence_bars, error_bars, margin_band
from cpa.report.figures.style import (
    BLUE,
    F1_FITTED,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    SKY,
    Trace,
    axes,
    figure,
    heading,
    literal,
    margins,
    model_colour,
    one_legend,
    panel,
    span,
)
from cpa.report.tables.cells import percent
from cpa.runs.naming import TOM_INPUT_NAMES

# In the order of TOM_INPUT_NAMES.
_INPUT_STYLES = ((BLUE, "solid"), (SKY, "dashdot"), (ORANGE, "longdash"), (GREEN, "dash"), (PINK, "dot"))
_LETTERS_ACROSS = 84  # Of headings, over all panels.
_PLOT_PIXELS, _MOST_ROW_PIXELS = 370, 40
_LEGEND_ROWS = 5


def _score_traces(ablation: Ablation) -> list[Trace]:
    colour = model_colour(ablation.family.predictor)
    row_of = ablation.family.subsets.index
    evaluations = ablation.evaluations
    accepted = ablation.accepted
    seeds = [
        (row_of(subset), seed, f1)
        for subset, evaluation in evaluations.items()
        for seed, f1 in evaluation.by_seed.items()
        if len(evaluation.seeds) > 1
    ]
    scores = [evaluation.score for evaluation in evaluations.values()]
    of_seeds = {
        "x": [f1 for _, _, f1 in seeds],
        "y": [row + 0.3 for row, _, _ in seeds],
        "name": "one seed",
        "marker": {"color": colour, "size": 4, "opacity": 0.5},
        "hovertext": [f"seed {seed}: {f1:.1f}" for _, seed, f1 in seeds],
    }
    means = {
        "x": scores,
        "y": list(map(row_of, evaluations)),
        "name": "mean",
        "marker": {"color": colour, "size": 8},
        "error_x": error_bars(scores, [evaluation.interval for evaluation in evaluations.values()], colour),
        "hovertext": [
            f"{subset_label(subset)}: {evaluation.score:.1f}<br>accepted: {percent(accepted[subset])}"
            for subset, evaluation in evaluations.items()
        ],
    }
    return [means, of_seeds]


def _rules_trace(rules: Mapping[str, float], rows: Sequence[str]) -> Trace:
    return {
        "x": list(rules.values()),
        "y": list(map(rows.index, rules)),
        "marker": {"color": GREY, "size": 8, "symbol": "diamond"},
        "hovertext": [f"{literal(name)}: {f1:.1f}" for name, f1 in rules.items()],
    }


def _gain_traces(ablation: Ablation) -> list[Trace]:
    labels = list(map(subset_label, ablation.family.subsets))
    contrasts = {subset_label(subset): difference for subset, difference in ablation.contrasts.items()}
    return contrast_traces(contrasts, labels.index, "x") or [{"x": [], "y": []}]


def ablation_figure(
    ablations: Sequence[Ablation], rules: Sequence[Mapping[str, float]], margin: float = MARGIN
) -> go.Figure:
    """A row for each choice of ToM inputs, and then for each rule. Scores are on the left, and gains on the right."""
    subsets = list(map(subset_label, ablations[0].family.subsets))
    rows = [*subsets, *dict.fromkeys(name for scores in rules for name in scores)]
    height = max(len(rows), len(subsets) + _LEGEND_ROWS)
    tasks = len(ablations)
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for scores, (ablation, of_rules) in enumerate(zip(ablations, rules, strict=True), 1):
        gains = scores + tasks
        task = measure_label(ablation.measure)
        traces += [trace | axes(scores) for trace in (_rules_trace(of_rules, rows), *_score_traces(ablation))]
        traces += [trace | axes(gains) for trace in _gain_traces(ablation)]
        down = {"tickvals": list(range(len(rows))), "zeroline": False, "fixedrange": True, "showticklabels": False}
        named = {"ticktext": list(map(literal, rows)), "showticklabels": scores == 1}
        layout |= panel(
            scores,
            {"domain": span(scores - 1, 2 * tasks, 0.04), "title": {"text": "test F1", "standoff": 11}, **F1_FITTED},
            down | named | {"range": [height - 0.5, -0.5]},
        )
        # The gains have only the upper rows, which leaves room for the legend below them.
        across = {"domain": span(gains - 1, 2 * tasks, 0.04), "title": {"text": "gain over no ToM", "standoff": 11}}
        layout |= panel(
            gains,
            across | {"zeroline": False} | ({"matches": axes(tasks + 1)["xaxis"]} if scores > 1 else {}),
            down | {"range": [len(subsets) - 0.5, -0.5], "domain": [1 - len(subsets) / height, 1]},
        )
        layout["annotations"] += [heading(f"<b>{task}</b>", scores), heading(f"<b>{task} gain</b>", gains)]
        layout["shapes"] += margin_band(gains, margin, "x")
    legend = {"orientation": "v", "x": 1, "xanchor": "right", "y": 0, "yanchor": "bottom", "tracegroupgap": 0}
    edges = margins(left=20 + round(5.3 * max(map(len, rows))), top=24, bottom=48)
    return figure(
        one_legend(traces), 72 + min(_PLOT_PIXELS, _MOST_ROW_PIXELS * height), margin=edges, legend=legend, **layout
    )


def _dial_traces(by_reveal: Mapping[float, Contrast], kind: str) -> list[Trace]:
    place = list(TOM_INPUT_NAMES).index(kind)
    colour, dash = _INPUT_STYLES[place]
    contrasts = list(by_reveal.values())
    gains = [gain.difference for gain in contrasts]
    symbols = ["circle" if gain.verdict is Verdict.HELPS else "circle-open" for gain in contrasts]
    across = [reveal + 0.015 * (place - 2) for reveal in by_reveal]  # Apart, so that no bar hides another.
    line = {
        "x": across,
        "y": gains,
        "name": TOM_INPUT_NAMES[kind],
        "mode": "lines+markers",
        "line": {"color": colour, "dash": dash, "width": 1.5},
        "marker": {"size": 9, "symbol": symbols},
        "error_y": error_bars(gains, [gain.interval for gain in contrasts], colour),
        "hovertext": [contrast_hover(f"reveal {reveal:g}", gain) for reveal, gain in by_reveal.items()],
    }
    return [equivalence_bars(contrasts, across, "y", colour), line]


def sensitivity_figure(dial: Dial) -> go.Figure:
    """A column a model and a row a task. A filled mark is the verdict "helps"."""
    curves = {(family.name.words, task, family.tom_input): gains for (family, task), gains in dial.items()}
    models = list(dict.fromkeys(model for model, _, _ in curves))
    wrapped = {model: textwrap.wrap(model, _LETTERS_ACROSS // len(models)) for model in models}
    heading_lines = max(map(len, wrapped.values()))
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for number, (task, model) in enumerate(product(CPA_TASKS, models), 1):
        row, column = divmod(number - 1, len(models))
        for kind in TOM_INPUT_NAMES:
            traces += [trace | axes(number) for trace in _dial_traces(curves.get((model, task, kind), {}), kind)]
        across: dict[str, Any] = {"domain": span(column, len(models), 0.06), "zeroline": False}
        down: dict[str, Any] = {
            "domain": [(0.97 - 0.04 * heading_lines) * edge for edge in span(1 - row, 2, 0.1)],
            "matches": "y" if number > 1 else None,
        }
        if row == 1:
            across["title"] = {"text": "the reveal dial"}
        if column == 0:
            down["title"] = {"text": f"{task.label} gain in F1"}
        layout |= panel(number, across, down)
        if row == 0:
            layout["annotations"].append(heading("<br>".join(map(literal, wrapped[model])), number))
        layout["shapes"] += margin_band(number, MARGIN, "y")
    return figure(one_legend(traces), 500, **layout)
