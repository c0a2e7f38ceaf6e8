"""Figures of scores by predictor, of probes, and of the correlation between ToM and CPA."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from cpa.analysis.experiments.correlation import CorrelationPanel
from cpa.analysis.scores.contrast import ALPHA
from cpa.core.environment import Environment
from cpa.core.metrics import mean_score
from cpa.core.tasks import CPA_TASKS, Task
from cpa.report.figures.style import (
    BLUE,
    F1_AXIS,
    F1_PADDED,
    GREY,
    PINK,
    RED,
    Trace,
    axes,
    figure,
    heading,
    literal,
    margins,
    panel,
    span,
)
from cpa.report.words.verdicts import p_text

LEARNT_NOTHING_MARK = "†"


@dataclass(frozen=True)
class Bar:
    seeds: Sequence[float]  # The F1 of each.
    colour: str
    learnt_nothing: bool = False


def _score_text(f1: float, bar: Bar) -> str:
    return f"{f1:.1f}{LEARNT_NOTHING_MARK if bar.learnt_nothing else ''}"


def bars_figure(panels: Mapping[str, Mapping[str, Bar]]) -> go.Figure:
    """A panel a task: a bar for each mean, with every seed's point. Controls are grey, and come last."""
    colours = {name: bar.colour for bars in panels.values() for name, bar in bars.items()}
    names = sorted(colours, key=lambda name: colours[name] == GREY)
    ticks = [textwrap.wrap(name, 56, max_lines=2, placeholder=" …") for name in names]
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    for number, (title, bars) in enumerate(panels.items(), 1):
        means = {name: mean_score(bar.seeds) for name, bar in bars.items()}
        seeds = [(names.index(name), f1) for name, bar in bars.items() if len(bar.seeds) > 1 for f1 in bar.seeds]
        farthest = max((max(bar.seeds) for bar in bars.values()), default=0)
        traces += [
            {
                "type": "bar",
                "orientation": "h",
                "x": list(means.values()),
                "y": [names.index(name) for name in means],
                "width": 0.7,
                "marker": {"color": [colours[name] for name in means], "opacity": 0.55},
                "hovertext": [f"{literal(name)}: {f1:.1f}" for name, f1 in means.items()],
                "hoverinfo": "text",
                **axes(number),
            },
            {
                "x": [f1 for _, f1 in seeds],
                "y": [row for row, _ in seeds],
                "mode": "markers",
                "marker": {"size": 5, "color": [colours[names[row]] for row, _ in seeds]},
                "hovertext": [f"{f1:.1f}" for _, f1 in seeds],
                "hoverinfo": "text",
                **axes(number),
            },
            {
                # Beside a seed's dot, the mean would be read as that seed's score. So there the means form a column.
                "x": [2 + (farthest if seeds else f1) for f1 in means.values()],
                "y": [names.index(name) for name in means],
                "mode": "text",
                "text": [_score_text(f1, bars[name]) for name, f1 in means.items()],
                "textposition": "middle right",
                "hoverinfo": "skip",
                "cliponaxis": False,
                **axes(number),
            },
        ]
        rows = {
            "tickvals": list(range(len(names))),
            "ticktext": ["<br>".join(map(literal, lines)) for lines in ticks],
            "showticklabels": number == 1,
        }
        layout |= panel(
            number,
            {"domain": span(number - 1, len(panels), 0.09), **F1_AXIS, "title": {"text": "test F1"}},
            {"range": [len(names) - 0.5, -0.5], "showgrid": False, "zeroline": False, **rows},
        )
        layout["annotations"].append(heading(f"<b>{title}</b>", number))
    return figure(
        traces,
        85 + (23 if all(len(lines) == 1 for lines in ticks) else 30) * len(names),
        showlegend=False,
        margin=margins(left=20 + 6 * max((len(line) for lines in ticks for line in lines), default=0), right=40),
        **layout,
    )


def confusion_figure(answers: pd.DataFrame, task: Task, environment: Environment) -> go.Figure:
    """`answers` has the columns `answer` and `predicted`. Each row of the matrix is shaded by its own total."""
    pairs = Counter(zip(answers["answer"].tolist(), answers["predicted"].tolist(), strict=True))
    classes = [name for name in environment.answers[task] if any(name in pair for pair in pairs)]
    counts = [[pairs[answer, guess] for guess in classes] for answer in classes]
    names = [environment.spoken(name) for name in classes]
    heatmap = {
        "type": "heatmap",
        "x": names,
        "y": names,
        "z": [[count / max(sum(row), 1) for count in row] for row in counts],
        "text": [[count or "" for count in row] for row in counts],
        "texttemplate": "%{text}",
        "hovertemplate": "answered %{y}, probe said %{x}: %{text}<extra></extra>",
        "colorscale": [[0, "rgba(58,154,212,0.06)"], [1, "rgba(58,154,212,0.75)"]],
        "zmin": 0,
        "zmax": 1,
        "xgap": 1,
        "ygap": 1,
        "showscale": False,
    }
    layout = panel(
        1,
        {"title": {"text": "the probe's answer"}, "showgrid": False, "tickangle": -45 if len(names) > 5 else 0},
        {"title": {"text": "the partner's answer"}, "autorange": "reversed", "showgrid": False},
    )
    return figure(
        [heatmap],
        230 + 18 * len(names),
        margin=margins(left=130, bottom=120 if len(names) > 5 else 50, top=5),
        **layout,
    )


def point_id(correlation: CorrelationPanel, game: str) -> str:
    return f"{correlation.cpa_task}/{correlation.tom_task}/{game}"


def correlation_figure(
    panels: Sequence[CorrelationPanel], tom_tasks: Sequence[Task], chosen: str | None = None
) -> go.Figure:
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    reach = 1.15 * max([1.0, *(abs(gain) for correlation in panels for gain in correlation.points["gain"])])
    for number, correlation in enumerate(panels, 1):
        points = correlation.points
        fit = correlation.fit
        row = CPA_TASKS.index(correlation.cpa_task)
        ids = [point_id(correlation, game) for game in points.index]
        ringed = points[points["ringed"]]
        ends = [points["tom_f1"].min(), points["tom_f1"].max()]
        of_panel: list[Trace] = [
            {
                "x": ringed["tom_f1"].tolist(),
                "y": ringed["gain"].tolist(),
                "mode": "markers",
                "hoverinfo": "skip",
                "marker": {"symbol": "circle-open", "size": 18, "color": RED},
            },
            {
                "x": points["tom_f1"].tolist(),
                "y": points["gain"].tolist(),
                "mode": "markers",
                "marker": {
                    "size": [14 if name == chosen else 8 for name in ids],
                    "color": [PINK if name == chosen else BLUE for name in ids],
                    "opacity": 0.75,
                },
                "customdata": [[name] for name in ids],
                "hovertext": [
                    f"{literal(game)}<br>ToM F1 {x:.0f}, gain {y:+.0f}" for game, x, y, _ in points.itertuples()
                ],
                "hoverinfo": "text",
            },
        ]
        summary = "r is undefined"
        if fit.p is not None and fit.slope is not None and fit.intercept is not None:
            summary = f"r = {fit.r:z.2f}, {p_text(fit.p)}"
            if fit.p < ALPHA and correlation.rests_on_one_game:
                summary = f"r = {fit.r:z.2f} rests on one game"
            line = {"color": RED, "dash": "dot", "width": 1.5}
            of_panel.insert(
                0,
                {
                    "x": ends,
                    "y": [fit.intercept + fit.slope * x for x in ends],
                    "mode": "lines",
                    "line": line,
                    "hoverinfo": "skip",
                },
            )
        traces += [trace | axes(number) | {"cliponaxis": False} for trace in of_panel]
        layout |= panel(
            number,
            {
                "domain": span(tom_tasks.index(correlation.tom_task), len(tom_tasks), 0.07),
                **F1_PADDED,
                "zeroline": False,
                "title": {"text": f"{correlation.tom_task.label} F1"},
            },
            {
                "domain": span(1 - row, 2, 0.2),
                "range": [-reach, reach],
                "title": {
                    "text": f"{correlation.cpa_task.label} gain in F1" if correlation.tom_task is tom_tasks[0] else ""
                },
            },
        )
        layout["annotations"].append(heading(summary, number, size=12))
    return figure(traces, 500, showlegend=False, margin=margins(top=30), **layout)
