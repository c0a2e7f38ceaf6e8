"""Figures of ToM ablations and of the positive control."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import product
from math import ceil
from string import ascii_lowercase
from typing import Any

import plotly.graph_objects as go

from cpa.core.tasks import CPA_TASKS
from cpa.evaluation.contrast import MARGIN, Verdict
from cpa.experiments.ablation import Ablation, Family, measure_label, subset_label
from cpa.experiments.sensitivity import DialPoint
from cpa.report.cells import percent
from cpa.report.intervals import contrast_hover, contrast_traces, equivalence_bars, error_bars, margin_band
from cpa.report.style import (
    BLUE,
    F1_FITTED,
    FAINT,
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
from cpa.runs.spec import TOM_INPUT_NAMES

# In the order of TOM_INPUT_NAMES.
_INPUT_STYLES = ((BLUE, "solid"), (SKY, "dashdot"), (ORANGE, "longdash"), (GREEN, "dash"), (PINK, "dot"))
_WITH_LETTERS = 1.45  # A panel is this many times as wide as its subsets.
_LETTERS_ACROSS = 84  # Of headings, over all panels.
_NEAR_F1 = 2.5
_KEY_COLUMNS = 2
_KEY_GAP = "\u2003\u2003"


def _across(family: Family) -> list[float]:
    """The subsets, and then room for the letters of the controls."""
    return [-0.5, _WITH_LETTERS * len(family.subsets) - 0.5]


def _control_letters(controls: Sequence[Mapping[str, float]]) -> dict[str, str]:
    """One for each control, the same in every panel."""
    return dict(zip(dict.fromkeys(name for scores in controls for name in scores), ascii_lowercase, strict=False))


def _control_traces(family: Family, controls: Mapping[str, float], letters: Mapping[str, str]) -> list[Trace]:
    """Controls often tie, so each letter has a place of its own beside the subsets."""
    left, right = _across(family)
    after_subsets = len(family.subsets) - 0.5
    step = (right - after_subsets) / max(len(controls), 1)
    places = {name: after_subsets + (place + 0.6) * step for place, name in enumerate(controls)}
    # A line runs up to its letter, or to the letter of a control that it nearly ties with.
    ends = [min(places[name] for name in controls if abs(controls[name] - f1) < _NEAR_F1) for f1 in controls.values()]
    lines = {
        "x": [x for end in ends for x in (left, end - 0.6 * step, None)],
        "y": [y for f1 in controls.values() for y in (f1, f1, None)],
        "mode": "lines",
        "line": {"color": GREY, "width": 1, "dash": "dot"},
        "hoverinfo": "skip",
    }
    names = {  # Apart from the lines: on a second draw, plotly drops some texts of a trace that has gaps.
        "x": list(places.values()),
        "y": list(controls.values()),
        "mode": "text",
        "text": [letters[name] for name in controls],
        "textfont": {"size": 12},
        "cliponaxis": False,
        "hovertext": [f"{literal(name)}: {f1:.1f}" for name, f1 in controls.items()],
    }
    return [lines, names]


def _letters_key(letters: Mapping[str, str]) -> dict[str, Any]:
    """An annotation below the figure."""
    entries = [f"<b>{letter}</b> {literal(name)}" for name, letter in letters.items()]
    lines = [_KEY_GAP.join(entries[first : first + _KEY_COLUMNS]) for first in range(0, len(entries), _KEY_COLUMNS)]
    where = {"xref": "paper", "yref": "paper", "x": 0, "y": 0, "xanchor": "left", "yanchor": "top", "yshift": -8}
    return {"text": "<br>".join(lines), "showarrow": False, "align": "left", "font": {"size": 12}, **where}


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
    letters = _control_letters(controls)
    layout: dict[str, Any] = {"annotations": [_letters_key(letters)], "shapes": []}
    columns = [span(column, len(ablations), 0.05) for column in range(len(ablations))]
    hidden = {"visible": False, "fixedrange": True}
    for column, (ablation, control_scores) in enumerate(zip(ablations, controls, strict=True)):
        upper = 2 * column + 1
        lower = upper + 1
        scores_axis: dict[str, Any] = {"domain": [0.5, 0.95], "showgrid": False, **F1_FITTED}
        differences_axis: dict[str, Any] = {"domain": [0.15, 0.45], "zeroline": False}
        if column == 0:
            scores_axis["title"] = {"text": "test F1"}
            differences_axis["title"] = {"text": "gain over no ToM"}
        else:
            scores_axis["matches"] = axes(1)["yaxis"]
            differences_axis["matches"] = axes(2)["yaxis"]
        above = [*_control_traces(ablation.family, control_scores, letters), *_score_traces(ablation)]
        traces += [trace | axes(upper) for trace in above]
        traces += [trace | axes(lower) for trace in _difference_traces(ablation)]
        across = hidden | {"domain": columns[column], "range": _across(ablation.family)}
        layout |= panel(upper, across, scores_axis) | panel(lower, across, differences_axis)
        layout["annotations"].append(heading(f"<b>{measure_label(ablation.measure)}</b>", upper))
        layout["shapes"] += margin_band(lower, margin, "y")
    last = 2 * len(ablations) + 1
    traces.append(_matrix(ablations[0].family, columns) | axes(last))
    labels = [f"with {task.label}" for task in ablations[0].family.tom_tasks]
    names = {"tickvals": [-row for row in range(len(labels))], "ticktext": labels, "fixedrange": True}
    down = {"domain": [0, 0.12], "range": [0.5 - len(labels), 0.5], "showgrid": False, "zeroline": False, **names}
    layout |= panel(last, hidden | {"range": [0, 1]}, down)
    return figure(
        one_legend(traces), 600, margin=margins(left=100, bottom=14 + 16 * ceil(len(letters) / _KEY_COLUMNS)), **layout
    )


def _dial_traces(points: Sequence[DialPoint], kind: str) -> list[Trace]:
    place = list(TOM_INPUT_NAMES).index(kind)
    colour, dash = _INPUT_STYLES[place]
    gains = [point.contrast.difference for point in points]
    symbols = ["circle" if point.contrast.verdict is Verdict.HELPS else "circle-open" for point in points]
    across = [point.reveal + 0.015 * (place - 2) for point in points]  # Apart, so that no bar hides another.
    line = {
        "x": across,
        "y": gains,
        "name": TOM_INPUT_NAMES[kind],
        "mode": "lines+markers",
        "line": {"color": colour, "dash": dash, "width": 1.5},
        "marker": {"size": 9, "symbol": symbols},
        "error_y": error_bars(gains, [point.contrast.interval for point in points], colour),
        "hovertext": [contrast_hover(f"reveal {point.reveal:g}", point.contrast) for point in points],
    }
    return [equivalence_bars([point.contrast for point in points], across, "y", colour), line]


def sensitivity_figure(points: Sequence[DialPoint]) -> go.Figure:
    """A column a model and a row a task. A filled mark is the verdict "helps"."""
    models = list(dict.fromkeys(point.family.name.words for point in points))
    wrapped = {model: textwrap.wrap(model, _LETTERS_ACROSS // len(models)) for model in models}
    heading_lines = max(map(len, wrapped.values()))
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for number, (task, model) in enumerate(product(CPA_TASKS, models), 1):
        row, column = divmod(number - 1, len(models))
        in_panel = [point for point in points if (point.task, point.family.name.words) == (task, model)]
        for kind in TOM_INPUT_NAMES:
            of_kind = [point for point in in_panel if point.family.tom_input == kind]
            traces += [trace | axes(number) for trace in _dial_traces(of_kind, kind)]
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
        layout["shapes"] += margin_band(number, points[0].contrast.margin, "y")
    return figure(one_legend(traces), 560, **layout)
