"""Figures over time: a game's events, a predictor's F1 during it, and a run's learning curve."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import plotly.graph_objects as go

from cpa.core.environment import Environment
from cpa.core.game import Game
from cpa.core.players import PLAYERS
from cpa.core.view import View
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
    figure,
    literal,
    margins,
    panel,
    span,
)


def _time_axis(duration: int, environment: Environment) -> dict[str, object]:
    if not environment.has_clock:
        return {"dtick": duration // 12 + 1, "title": {"text": "message"}}
    ticks = list(range(0, duration + 1, 30 * (duration // 360 + 1)))
    return {"tickvals": ticks, "ticktext": list(map(environment.when, ticks)), "title": {"text": "game time"}}


def _messages_trace(game: Game, player: int, environment: Environment) -> Trace:
    chat = [said for said in game.utterances if said.speaker == player]
    starred = [said.move is not None and said.move.name == environment.key_move for said in chat]
    return {
        "x": [said.second for said in chat],
        "y": [f"player {player}"] * len(chat),
        "marker": {
            "color": PLAYER_COLOURS[player],
            "size": [15 if is_starred else 9 for is_starred in starred],
            "symbol": ["star" if is_starred else "circle" for is_starred in starred],
        },
        "hovertext": [
            f"{environment.when(said.second)} {literal(said.text)}<br>{said.move.name if said.move else 'no move'}"
            for said in chat
        ],
    }


def _questions_trace(game: Game, environment: Environment) -> Trace:
    """A mark for each moment at which a player answered."""
    rounds: dict[tuple[int, int], list[str]] = {}
    for task in environment.tom_tasks:
        for given in game.answers(task):
            line = f"{given.player}: {given.wording}? {environment.spoken(given.answer)}"
            rounds.setdefault((given.second, given.player), []).append(literal(line))
    return {
        "x": [second for second, _ in rounds],
        "y": ["questions"] * len(rounds),
        "marker": {"color": PINK, "size": 11, "symbol": "diamond"},
        "hovertext": ["<br>".join(lines) for lines in rounds.values()],
    }


def timeline_figure(game: Game, environment: Environment) -> go.Figure:
    traces = [*(_messages_trace(game, player, environment) for player in PLAYERS), _questions_trace(game, environment)]
    return figure(
        [trace | {"mode": "markers", "hoverinfo": "text"} for trace in traces],
        170,
        showlegend=False,
        margin=margins(left=70, top=5),
        **panel(1, _time_axis(game.duration, environment), {"autorange": "reversed", "fixedrange": True}),
    )


def f1_over_time_figure(
    curves: Mapping[str, Mapping[int, float]], duration: int, now: int, environment: Environment
) -> go.Figure:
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
        **panel(1, _time_axis(duration, environment), F1_AXIS | {"title": {"text": "F1"}}),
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


def edge_over_time_figure(
    chances: Mapping[int, float], view: View, now: int, notable: float, environment: Environment
) -> go.Figure:
    """An edge's probability, with the messages at which it moved. The three largest moves are quoted."""
    moves = []
    for (start, before), (end, after) in pairwise(chances.items()):
        chat = [said for said in view.utterances if start < view.step(said.second) <= end]
        if chat and abs(after - before) >= notable:
            moves.append((abs(after - before), end, after, next((said for said in chat if said.names), chat[-1])))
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
                f"{environment.when(u.second)} player {u.speaker}: {literal(u.text)}<br>then {p:.2f}"
                for _, _, p, u in moves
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
    layout = panel(1, _time_axis(view.duration, environment), down)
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
