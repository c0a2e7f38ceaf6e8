"""A view with each edge marked by what became of it, in whichever way its environment draws views."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from cpa.core.drawing import Drawing
from cpa.core.environment import Environment
from cpa.core.game import Game, target_edges
from cpa.core.players import partner_of
from cpa.core.tasks import Edge, Task
from cpa.inside.concepts import Concept, PartnerKnows
from cpa.predictors.predictions import EdgeRow
from cpa.predictors.scoring import score_view


class Mark(StrEnum):
    """cpa/web/viewer/marks.js says how each looks."""

    KNOWN = "known"
    HIDDEN = "hidden"
    CANDIDATE = "candidate"
    WRONG = "wrongly added"
    MISSED = "missed"
    FOUND = "found"
    PLAYER_LACKS = "player lacks"
    PARTNER_LACKS = "partner lacks"
    PROPOSED = "proposed"
    HOLDS = "holds"


_LEGEND = {Mark.KNOWN: "known to the player", Mark.HIDDEN: "hidden from the player"}


@dataclass(frozen=True, eq=False)
class Frame:
    """The edges at one moment."""

    marks: Mapping[Edge, Mark]
    chances: Mapping[Edge, float] = field(default_factory=dict)
    scores: Mapping[str, float] | None = None  # As `score_view` gives them.


@dataclass(frozen=True, eq=False)
class Picture:
    environment: Environment
    drawing: Drawing
    frames: tuple[Frame, ...]  # One for each moment of a replay, or only the last.
    plan: frozenset[Edge] = frozenset()  # The whole plan, unless this is only what a player sees.
    legend: Mapping[Mark, str] = field(default_factory=_LEGEND.copy)  # Where a mark's name does not say enough.
    paint: str = ""  # If edges are coloured by their chances: what those are the chances of.

    def at(self, moment: int) -> "Picture":
        frame = self.frames[moment] if len(self.frames) > 1 else self.frames[0]
        return replace(self, frames=(frame,))


def edge_id(edge: Edge) -> str:
    return "-".join(edge)


def view_picture(environment: Environment, game: Game, player: int, overlay: Sequence[Edge] = ()) -> Picture:
    """A player's part, with any candidate edges over it."""
    marks = dict.fromkeys(game.view(player).plan.edges, Mark.KNOWN) | dict.fromkeys(overlay, Mark.CANDIDATE)
    return Picture(environment, environment.draw(game, player), (Frame(marks),), legend={})


def task_picture(environment: Environment, game: Game, player: int, *, as_seen: bool = True) -> Picture:
    """The whole plan, with what each player lacks. A matrix shades the cells that the player sees, if `as_seen`."""
    marks = dict.fromkeys(game.plan_edges, Mark.KNOWN)
    marks |= dict.fromkeys(target_edges(game, player, Task.OMK), Mark.PLAYER_LACKS)
    marks |= dict.fromkeys(target_edges(game, player, Task.PMK), Mark.PARTNER_LACKS)
    legend = {
        Mark.PLAYER_LACKS: f"player {player} lacks it",
        Mark.PARTNER_LACKS: f"player {partner_of(player)} lacks it",
    }
    drawing = environment.draw(game, player if as_seen else None)
    return Picture(environment, drawing, (Frame(marks),), game.plan_edges, legend)


def prediction_picture(
    environment: Environment, game: Game, player: int, task: Task, moments: Sequence[Sequence[EdgeRow]]
) -> Picture:
    """`moments` has a predictor's rows at each."""
    target = target_edges(game, player, task)
    unpredicted = dict.fromkeys(game.plan_edges, Mark.HIDDEN)
    unpredicted |= dict.fromkeys(game.view(player).plan.edges, Mark.KNOWN)
    unpredicted |= dict.fromkeys(target, Mark.MISSED)

    def frame(rows: Sequence[EdgeRow]) -> Frame:
        accepted = {row.edge: Mark.FOUND if row.edge in target else Mark.WRONG for row in rows if row.predicted}
        chances = {row.edge: row.probability for row in rows}
        return Frame(unpredicted | accepted, chances, score_view(rows, game, player, task))

    return Picture(environment, environment.draw(game, player), tuple(map(frame, moments)), game.plan_edges)


def reading_picture(
    environment: Environment, game: Game, player: int, concept: Concept, moments: Sequence[Sequence[EdgeRow]]
) -> Picture:
    """`moments` has what a probe reads from each edge. The truth is marked where it stays the same all game."""
    view = game.view(player)
    marks = dict.fromkeys(concept.edges(view), Mark.HIDDEN) | dict.fromkeys(view.plan.edges, Mark.KNOWN)
    if isinstance(concept, PartnerKnows):
        marks |= {edge: Mark.HOLDS for edge, holds in concept.labels(game, player).items() if holds}
    frames = tuple(Frame(marks, {row.edge: row.probability for row in rows}) for rows in moments)
    legend = _LEGEND | {Mark.HIDDEN: "a candidate", Mark.HOLDS: f"in truth {concept.holds}"}
    return Picture(environment, environment.draw(game, player), frames, legend=legend, paint=concept.holds)
