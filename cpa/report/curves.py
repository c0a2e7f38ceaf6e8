"""Figures over time: a game's events, a predictor's F1 during it, and a run's learning curve."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import plotly.graph_objects as go

from cpa.core.game import Game, View
from cpa.core.tasks import TOM_TASKS
from cpa.environments.crafting.questions import wording
from cpa.environments.crafting.vocabulary import PLAYERS, STATES_RECIPE, spoken
from cpa.report.style import (
    BLUE,
    F1_AXIS,
    F1_FITTED,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    PLAYER_COLOURS,
    Trace,
    axes,
    clock,
    figure,
    literal,
    margins,
    panel,
    span,
)


def _time_axis(duration: int) -> dict[str, object]:
    ticks = list(range(0, duration + 1, 30 * (duration // 360 + 1)))
    return {"tickvals": ticks, "ticktext": [clock(tick) for tick in ticks], "title": {"text": "game time"}}


def timeline_figure(game: Game) -> go.Figure:
    traces: list[Trace] = []
    for player in PLAYERS:
        chat = [said for said in game.utterances if said.speaker == player]
        recipes = [said.move is not None and said.move.name == STATES_RECIPE for said in chat]
        traces.append(
            {
                "x": [said.second for said in chat],
                "y": [f"player {player}"] * len(chat),
                "marker": {
                    "color": PLAYER_COLOURS[player],
                    "size": [15 if r else 9 for r in recipes],
                    "symbol": ["star" if r else "circle" for r in recipes],
                },
                "hovertext": [
                    f"{clock(u.second)} {literal(u.text)}<br>{u.move.name if u.move else 'no move'}" for u in chat
                ],
            }
        )
    rounds = [
        "<br>".join(
            f"{own.player}: {wording(task, own.record.forms[task.slot], own.subjects)}? "
            f"{spoken(own.record.answers[task.slot])}"
            for task in TOM_TASKS
        )
        for own in game.submissions
    ]
    marker = {"color": PINK, "size": 11, "symbol": "diamond"}
    traces.append(
        {
            "x": [own.record.second for own in game.submissions],
            "y": ["questions"] * len(rounds),
            "marker": marker,
            "hovertext": rounds,
        }
    )
    return figure(
        [trace | {"mode": "markers", "hoverinfo": "text"} for trace in traces],
        170,
        showlegend=False,
        margin=margins(left=70, top=5),
        **panel(1, _time_axis(game.duration), {"autorange": "reversed", "fixedrange": True}),
    )


def f1_over_time_figure(curves: Mapping[str, Mapping[int, float]], duration: int, now: int) -> go.Figure:
    traces: list[Trace] = [
        {
            "x": list(curve),
            "y": list(curve.values()),
            "name": literal(name),
            "mode": "lines",
            "line": {"shape": "hv", "color": colour, "dash": dash},
            "cliponaxis": False,
        }
        for (name, curve), colour, dash in zip(curves.items(), (BLUE, PINK), ("solid", "dash"), strict=False)
    ]
    return figure(
        traces,
        240,
        shapes=[_cursor(now)],
        showlegend=True,
        **panel(1, _time_axis(duration), F1_AXIS | {"title": {"text": "F1"}}),
    )


def _cursor(second: int) -> dict[str, Any]:
    return {
        "type": "line",
        "x0": second,
        "x1": second,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "line": {"color": GREY, "width": 1},
    }


def edge_over_time_figure(chances: Mapping[int, float], view: View, now: int, notable: float) -> go.Figure:
    """An edge's probability, with the messages at which it moved. The three largest moves are quoted."""
    moves = []
    for (start, before), (end, after) in pairwise(chances.items()):
        chat = [said for said in view.utterances if start < view.step(said.second) <= end]
        if chat and abs(after - before) >= notable:
            moves.append((abs(after - before), end, after, next((said for said in chat if said.materials), chat[-1])))
    traces: list[Trace] = [
        {
            "x": list(chances),
            "y": list(chances.values()),
            "mode": "lines",
            "line": {"shape": "hv", "color": BLUE},
            "hoverinfo": "skip",
            "cliponaxis": False,
        },
        {
            "x": [second for _, second, _, _ in moves],
            "y": [chance for _, _, chance, _ in moves],
            "mode": "markers",
            "marker": {"size": 10, "color": [PLAYER_COLOURS[said.speaker] for *_, said in moves]},
            "hovertext": [
                f"{clock(u.second)} player {u.speaker}: {literal(u.text)}<br>then {p:.2f}" for _, _, p, u in moves
            ],
            "hoverinfo": "text",
            "cliponaxis": False,
        },
    ]
    quotes = [
        {
            **{"x": second, "y": chance, "text": literal(textwrap.shorten(said.text, 44, placeholder=" …"))},
            **{
                "ax": 12 if second < view.duration / 2 else -12,
                "xanchor": "left" if second < view.duration / 2 else "right",
            },
            **{
                "ay": (22 + 16 * rank) * (1 if chance > 0.5 else -1),
                "arrowcolor": GREY,
                "arrowwidth": 1,
                "font": {"size": 11},
            },
        }
        for rank, (_, second, chance, said) in enumerate(sorted(moves, key=lambda move: -move[0])[:3])
    ]
    down = {"range": [-0.04, 1.04], "tickvals": [0, 0.5, 1], "title": {"text": "probability"}}
    layout = panel(1, _time_axis(view.duration), down)
    return figure(
        traces, 240, shapes=[_cursor(now)], annotations=quotes, showlegend=False, margin=margins(top=10), **layout
    )


def learning_figure(
    curve: Sequence[Mapping[str, float]], kept: int | None = None, zoom: tuple[float, float] | None = None
) -> go.Figure:
    lines = (
        ("loss", "training loss", BLUE, 1),
        ("validation_loss", "validation loss", ORANGE, 1),
        ("validation_f1", "validation F1", GREEN, 2),
    )
    if zoom:  # With one epoch beyond each end, so that the other axis fits what is in sight.
        curve = [row for row in curve if zoom[0] - 1 <= row["epoch"] <= zoom[1] + 1]
    epochs = [row["epoch"] for row in curve]
    traces = [
        {
            "x": epochs,
            "y": [row.get(key) for row in curve],
            "name": name,
            "mode": "lines+markers",
            "line": {"color": colour},
            "unselected": {"marker": {"opacity": 1}},
            **axes(number),
        }
        for key, name, colour, number in lines
    ]
    layout: dict[str, Any] = {}
    for number, title in ((1, "loss"), (2, "F1")):
        layout |= panel(
            number,
            {"domain": span(number - 1, 2, 0.1), "title": {"text": "epoch"}, "range": zoom},
            {"title": {"text": title}} | (F1_FITTED if number == 2 else {}),
        )
    for number in (1, 2) if kept else ():
        x, y = axes(number).values()
        place = {"xref": x, "yref": f"{y} domain"}
        line = {
            "type": "line",
            "x0": kept,
            "x1": kept,
            "y0": 0,
            "y1": 1,
            "line": {"color": GREY, "width": 1, "dash": "dot"},
        }
        layout.setdefault("shapes", []).append(line | place)
        layout.setdefault("annotations", []).append(
            {"text": " kept", "x": kept, "y": 1, "xanchor": "left", "showarrow": False} | place
        )
    return figure(traces, 280, dragmode="select", selectdirection="h", **layout)
