"""Paired differences as a forest plot: a row a comparison, with its interval and verdict."""

from collections.abc import Mapping
from typing import Any

import plotly.graph_objects as go

from cpa.evaluation.verdict import MARGIN, Comparison
from cpa.report.ablation import VERDICT_STYLES, error_bars, one_legend
from cpa.report.style import GREY, Trace, axes, figure, heading, literal, margins, panel, span


def forest_figure(panels: Mapping[str, Mapping[str, Comparison]], axis: str, margin: float = MARGIN) -> go.Figure:
    names = list(dict.fromkeys(name for rows in panels.values() for name in rows))
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for number, (title, rows) in enumerate(panels.items(), 1):
        for verdict, (colour, symbol) in VERDICT_STYLES.items():
            if own := {name: comparison for name, comparison in rows.items() if comparison.verdict is verdict}:
                traces.append(
                    {
                        "x": [c.mean for c in own.values()],
                        "y": [names.index(name) for name in own],
                        "name": verdict.value,
                        "marker": {"color": colour, "size": 9, "symbol": symbol},
                        "error_x": error_bars([c.spread.margin() if c.spread else 0 for c in own.values()], colour),
                        "customdata": [[name] for name in own],
                        "hovertext": [
                            f"{literal(name)}<br>{c.sentence.replace('; ', ';<br>')}" for name, c in own.items()
                        ],
                        **axes(number),
                    }
                )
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
        x, y = axes(number).values()
        where = {"xref": x, "yref": f"{y} domain", "y0": 0, "y1": 1, "layer": "below"}
        band = {
            "type": "rect",
            "x0": -margin,
            "x1": margin,
            "fillcolor": "rgba(138,143,152,0.13)",
            "line": {"width": 0},
        }
        layout["shapes"] += [
            band | where,
            {"type": "line", "x0": 0, "x1": 0, "line": {"color": GREY, "width": 1}} | where,
        ]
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
