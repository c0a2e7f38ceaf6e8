"""Figures over time: a game's events, a predictor's F1 during it, and a run's learning curve."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from cpa.figures.style import (
    BLUE,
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
from cpa.game.game import Game
from cpa.game.questions import wording
from cpa.game.tasks import TOM_TASKS
from cpa.game.vocabulary import PLAYERS, STATES_RECIPE, spoken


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
        }
        for (name, curve), colour, dash in zip(curves.items(), (BLUE, PINK), ("solid", "dash"), strict=False)
    ]
    cursor = {
        "type": "line",
        "x0": now,
        "x1": now,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "line": {"color": GREY, "width": 1},
    }
    return figure(
        traces,
        240,
        shapes=[cursor],
        showlegend=True,
        **panel(1, _time_axis(duration), {"range": [-4, 104], "title": {"text": "F1"}}),
    )


def learning_figure(curve: Sequence[Mapping[str, float]], kept: int | None = None) -> go.Figure:
    lines = (
        ("loss", "training loss", BLUE, 1),
        ("validation_loss", "validation loss", ORANGE, 1),
        ("validation_f1", "validation F1", GREEN, 2),
    )
    epochs = [row["epoch"] for row in curve]
    traces = [
        {
            "x": epochs,
            "y": [row.get(key) for row in curve],
            "name": name,
            "mode": "lines+markers",
            "line": {"color": colour},
            **axes(number),
        }
        for key, name, colour, number in lines
    ]
    layout: dict[str, Any] = {}
    for number, title in ((1, "loss"), (2, "F1")):
        layout |= panel(
            number, {"domain": span(number - 1, 2, 0.1), "title": {"text": "epoch"}}, {"title": {"text": title}}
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
    return figure(traces, 280, **layout)
