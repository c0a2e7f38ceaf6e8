"""A view with each edge marked by what became of it, in whichever way its environment draws views."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from cpa.core.drawing import Drawing
from cpa.core.environment import Environment
from cpa.core.game import Game, target_edges
from cpa.core.tasks import Edge, Task
from cpa.predictors.predictions import EdgeRow
from cpa.report.style import GREEN, GREY, ORANGE, PINK, SKY


class Mark(StrEnum):
    """The values are the legend's words."""

    KNOWN = "known"
    HIDDEN = "hidden"
    CANDIDATE = "candidate"
    WRONG = "wrongly added"
    MISSED = "missed"
    FOUND = "found"
    I_LACK = "I lack (OMK)"
    PARTNER_LACKS = "partner lacks (PMK)"


# The same in a plan and in a matrix. Each adds dashes and a width, so that no two marks differ by colour alone.
MARK_COLOURS = {
    Mark.KNOWN: GREY,
    Mark.HIDDEN: GREY,
    Mark.CANDIDATE: SKY,
    Mark.WRONG: PINK,
    Mark.MISSED: ORANGE,
    Mark.FOUND: GREEN,
    Mark.I_LACK: SKY,
    Mark.PARTNER_LACKS: PINK,
}


@dataclass(frozen=True, eq=False)
class Picture:
    environment: Environment
    drawing: Drawing
    marks: Mapping[Edge, Mark]
    plan: frozenset[Edge] = frozenset()  # The whole plan, unless this is only what a player sees.
    chances: Mapping[Edge, float] = field(default_factory=dict)
    chosen: Edge | None = None


def edge_id(edge: Edge) -> str:
    return "-".join(edge)


def view_picture(environment: Environment, game: Game, player: int | None, overlay: Sequence[Edge] = ()) -> Picture:
    """A player's part, with any candidate edges over it; or the whole plan."""
    known = game.plan_edges if player is None else game.view(player).plan.edges
    marks = dict.fromkeys(known, Mark.KNOWN) | dict.fromkeys(overlay, Mark.CANDIDATE)
    whole_plan = frozenset() if player else game.plan_edges
    return Picture(environment, environment.draw(game, player), marks, whole_plan)


def task_picture(environment: Environment, game: Game, player: int) -> Picture:
    """What the two tasks ask for."""
    marks = dict.fromkeys(game.plan_edges, Mark.KNOWN)
    marks |= dict.fromkeys(target_edges(game, player, Task.OMK), Mark.I_LACK)
    marks |= dict.fromkeys(target_edges(game, player, Task.PMK), Mark.PARTNER_LACKS)
    return Picture(environment, environment.draw(game, player), marks, game.plan_edges)


def prediction_picture(
    environment: Environment, game: Game, player: int, task: Task, rows: Sequence[EdgeRow]
) -> Picture:
    target = target_edges(game, player, task)
    marks = dict.fromkeys(game.plan_edges, Mark.HIDDEN)
    marks |= dict.fromkeys(game.view(player).plan.edges, Mark.KNOWN)
    marks |= dict.fromkeys(target, Mark.MISSED)
    marks |= {row.edge: Mark.FOUND if row.edge in target else Mark.WRONG for row in rows if row.predicted}
    chances = {row.edge: row.probability for row in rows}
    return Picture(environment, environment.draw(game, player), marks, game.plan_edges, chances)
