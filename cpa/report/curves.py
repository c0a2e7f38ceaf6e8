"""Figures over time: a game's events, a predictor's F1 during it, and a run's learning curve."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import plotly.graph_objects as go

from cpa.core.environment import Environment
from cpa.core.events import Message, Utterance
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

# Of a learning curve.
_LOSS_PANEL = 1
_F1_PANEL = 2


def _time_axis(duration: int, environment: Environment) -> dict[str, object]:
    if not environment.has_clock:
        return {"dtick": duration // 12 + 1, "title": {"text": "message"}}
    tick_seconds = 30 * (duration // 360 + 1)  # A multiple of 30 that gives at most 12 ticks.
    ticks = list(range(0, duration + 1, tick_seconds))
    return {"tickvals": ticks, "ticktext": list(map(environment.when, ticks)), "title": {"text": "game time"}}


def _messages_trace(game: Game, player: int, environment: Environment) -> Trace:
    chat = [message for message in game.utterances if message.speaker == player]
    starred = [message.move is not None and message.move.name == environment.key_move for message in chat]

    def hover(message: Utterance) -> str:
        move = message.move.name if message.move else "no move"
        return f"{environment.when(message.second)} {literal(message.text)}<br>{move}"

    return {
        "x": [message.second for message in chat],
        "y": [f"player {player}"] * len(chat),
        "marker": {
            "color": PLAYER_COLOURS[player],
            "size": [15 if is_starred else 9 for is_starred in starred],
            "symbol": ["star" if is_starred else "circle" for is_starred in starred],
        },
        "hovertext": [hover(message) for message in chat],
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
    traces = [_messages_trace(game, player, environment) for player in PLAYERS]
    traces.append(_questions_trace(game, environment))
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


class _Jump(NamedTuple):
    """A change in an edge's probability, with the message that is taken to have caused it."""

    size: float
    second: int
    chance: float  # After the change.
    message: Message


def _jumps(chances: Mapping[int, float], view: View, notable: float) -> list[_Jump]:
    jumps = []
    for (start, before), (end, after) in pairwise(chances.items()):
        size = abs(after - before)
        chat = [message for message in view.utterances if start < view.step(message.second) <= end]
        if chat and size >= notable:
            cause = next((message for message in chat if message.names), chat[-1])
            jumps.append(_Jump(size, end, after, cause))
    return jumps


def _quote(jump: _Jump, rank: int, duration: int) -> dict[str, Any]:
    """An annotation that leans towards the middle of the figure. Each rank has its height, to keep quotes apart."""
    is_early = jump.second < duration / 2
    distance = 22 + 16 * rank
    return {
        "x": jump.second,
        "y": jump.chance,
        "text": literal(textwrap.shorten(jump.message.text, 44, placeholder=" …")),
        "ax": 12 if is_early else -12,
        "xanchor": "left" if is_early else "right",
        "ay": distance if jump.chance > 0.5 else -distance,
        "arrowcolor": GREY,
        "arrowwidth": 1,
        "font": {"size": 11},
    }


def edge_over_time_figure(
    chances: Mapping[int, float], view: View, now: int, notable: float, environment: Environment
) -> go.Figure:
    """An edge's probability, with the messages at which it jumped. The three largest jumps are quoted."""
    jumps = _jumps(chances, view, notable)

    def hover(jump: _Jump) -> str:
        message = jump.message
        when = environment.when(message.second)
        return f"{when} player {message.speaker}: {literal(message.text)}<br>then {jump.chance:.2f}"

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
            "x": [jump.second for jump in jumps],
            "y": [jump.chance for jump in jumps],
            "mode": "markers",
            "marker": {"size": 10, "color": [PLAYER_COLOURS[jump.message.speaker] for jump in jumps]},
            "hovertext": [hover(jump) for jump in jumps],
            "hoverinfo": "text",
            "cliponaxis": False,
        },
    ]
    largest = sorted(jumps, key=lambda jump: -jump.size)[:3]
    quotes = [_quote(jump, rank, view.duration) for rank, jump in enumerate(largest)]
    y_axis = {"range": [-0.04, 1.04], "tickvals": [0, 0.5, 1], "title": {"text": "probability"}}
    layout = panel(1, _time_axis(view.duration, environment), y_axis)
    return figure(
        traces, 240, shapes=[_cursor(now)], annotations=quotes, showlegend=False, margin=margins(top=10), **layout
    )


def _kept_epoch_marks(epoch: int) -> dict[str, Any]:
    """The layout of a labelled line at this epoch, in both panels."""
    shapes = []
    annotations = []
    for number in (_LOSS_PANEL, _F1_PANEL):
        panel_axes = axes(number)
        in_panel = {"xref": panel_axes["xaxis"], "yref": f"{panel_axes['yaxis']} domain"}
        dotted = {"color": GREY, "width": 1, "dash": "dot"}
        shapes.append({"type": "line", "x0": epoch, "x1": epoch, "y0": 0, "y1": 1, "line": dotted} | in_panel)
        annotations.append({"text": " kept", "x": epoch, "y": 1, "xanchor": "left", "showarrow": False} | in_panel)
    return {"shapes": shapes, "annotations": annotations}


def learning_figure(
    curve: Sequence[Mapping[str, float]], kept: int | None = None, zoom: tuple[float, float] | None = None
) -> go.Figure:
    lines = (
        ("loss", "training loss", BLUE, _LOSS_PANEL),
        ("validation_loss", "validation loss", ORANGE, _LOSS_PANEL),
        ("validation_f1", "validation F1", GREEN, _F1_PANEL),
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
    y_axes = {_LOSS_PANEL: {"title": {"text": "loss"}}, _F1_PANEL: {"title": {"text": "F1"}} | F1_FITTED}
    layout: dict[str, Any] = {}
    for number, y_axis in y_axes.items():
        x_axis = {"domain": span(number - 1, 2, 0.1), "title": {"text": "epoch"}, "range": zoom}
        layout |= panel(number, x_axis, y_axis)
    if kept:
        layout |= _kept_epoch_marks(kept)
    return figure(traces, 280, dragmode="select", selectdirection="h", **layout)
