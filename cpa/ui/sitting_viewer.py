"""The replay of a game that people played, with what an agent among them thought."""

from collections.abc import Sequence

from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import THRESHOLD, Edge
from cpa.people.screen import turns_data
from cpa.people.sittings import Chances, NotedTurn, Sitting
from cpa.report.viewer.picture_data import Json
from cpa.report.viewer.pictures import Frame, Mark, Picture, task_picture
from cpa.ui import address, viewer
from cpa.ui.viewer import Panel, Visit

_NOT_UNDERSTOOD = "Your partner did not understand this."
_BELIEF_LEGEND = {
    Mark.FOUND: "lacked, as it thought",
    Mark.MISSED: "lacked, though it did not think so",
    Mark.WRONG: "not lacked, though it thought so",
    Mark.KNOWN: "known to the agent",
    Mark.HIDDEN: "hidden from the agent",
}


def misunderstood(sitting: Sitting) -> dict[int, str]:
    return {place - 1: _NOT_UNDERSTOOD for place, noted in enumerate(sitting.turns) if not noted.understood}


def _beliefs(turns: Sequence[NotedTurn], agents_side: int) -> list[Chances]:
    """At the start and after each turn. What it believed as it acted was its belief from the person's turn on."""
    first = next(noted for noted in turns if noted.belief)
    held = [first.first_belief or first.belief or []]
    for place, noted in enumerate(turns):
        acting = turns[place + 1] if noted.turn.player != agents_side and place + 1 < len(turns) else noted
        held.append(acting.belief or held[-1])
    return held


def _belief_panel(sitting: Sitting, agents_side: int) -> Panel:
    game, person = sitting.play.game, partner_of(agents_side)
    known = game.part(agents_side).edges
    lacked = game.missing_edges(person) if sitting.believes_of_plan else known - game.part(person).edges
    unmarked = dict.fromkeys(game.plan_edges, Mark.HIDDEN) | dict.fromkeys(known, Mark.KNOWN)

    def frame(belief: Chances) -> Frame:
        chances: dict[Edge, float] = {(source, target): chance for source, target, chance in belief}
        thought = {edge: Mark.FOUND if edge in lacked else Mark.WRONG for edge in chances if chances[edge] >= THRESHOLD}
        return Frame(unmarked | dict.fromkeys(lacked, Mark.MISSED) | thought, chances)

    frames = list(map(frame, _beliefs(sitting.turns, agents_side)))
    drawing = sitting.environment.draw(game, agents_side)
    picture = Picture(sitting.environment, drawing, (*frames, frames[-1]), legend=_BELIEF_LEGEND)
    title = f"What the agent thought that the person lacked{' of the best plan' * sitting.believes_of_plan}"
    return Panel("belief", title, picture, f"The person was player {person}.")


def _moments(turns: Sequence[NotedTurn]) -> list[Json]:
    moments = [{"label": "the start", "kind": "edge", "about": "Nobody has had a turn yet.", "heard": 0}]
    moments += [{"label": f"turn {n}", "kind": "message", "about": "", "heard": n} for n in range(1, len(turns) + 1)]
    moments = [moment | {"address": {"message": str(moment["heard"])}} for moment in moments]
    end = {"label": "the end", "kind": "edge", "about": "The end of the game.", "heard": len(turns), "address": {}}
    return [*moments, end]


def draw_replay(sitting: Sitting) -> None:
    side = sitting.agents_side
    if side and any(noted.belief for noted in sitting.turns):
        panel = _belief_panel(sitting, side)
    else:
        picture = task_picture(sitting.environment, sitting.play.game, PLAYERS[0], as_seen=False)
        panel = Panel("whole", "The whole plan", picture, "This agent keeps no belief." if side else "")
    reasons = {place: f"Why: {noted.reason}" for place, noted in enumerate(sitting.turns) if noted.reason}
    moments = _moments(sitting.turns)
    asked = address.whole("message", len(sitting.turns))
    start = len(moments) - 1 if asked is None else asked
    visit = Visit(f"{address.openings()}/{sitting.id}", sitting.play.game, start, moments)
    reader = side or PLAYERS[0]
    speakers = {player: "the agent" if player == side else f"player {player}" for player in PLAYERS}
    messages = turns_data(sitting, sitting.play.observe(reader), speakers, partner_of(reader))
    viewer.draw([panel], messages, replayed=visit, notes=reasons | misunderstood(sitting))
