"""A person's game in the viewer: their own part while it lasts, and afterwards what the agent thought."""

from collections.abc import Sequence
from dataclasses import replace

from cpa.core.events import Utterance
from cpa.core.play import Play
from cpa.core.players import partner_of
from cpa.core.tasks import THRESHOLD, Task
from cpa.core.turns import Act, Observation
from cpa.predictors.predictions import EdgeRow
from cpa.report.picture_data import Json
from cpa.report.pictures import Frame, Mark, Picture, prediction_picture, task_picture
from cpa.runs.sittings import NotedTurn, Sitting
from cpa.ui import address, chat, viewer
from cpa.ui.session import current
from cpa.ui.viewer import Panel, Visit

_NOT_UNDERSTOOD = "Your partner did not understand this."
_BELIEF_LEGEND = {
    Mark.FOUND: "you lacked it, and it thought so",
    Mark.MISSED: "you lacked it, and it did not think so",
    Mark.WRONG: "it wrongly thought that you lacked it",
    Mark.KNOWN: "known to the agent",
    Mark.HIDDEN: "hidden from the agent",
}


def _messages(sitting: Sitting, observation: Observation) -> list[Json]:
    """A row a turn. The person's messages have how they read to the player whose `observation` this is."""
    view = observation.view
    rows, spoken = [], {}
    for place, turn in enumerate(observation.turns):
        is_message = turn.act is Act.SAY
        text = turn.text if is_message else f"▸ {observation.described(turn)}"
        rows.append(view.plan.read(Utterance(place, turn.player, text)))
        if is_message:
            spoken[place] = rows[-1]
    claims = current().environment.claims(list(spoken.values()), view.plan, view.player) or ()
    read = dict(zip(spoken, claims, strict=False))
    own = {place: lines for place, lines in read.items() if lines and spoken[place].speaker == sitting.player}
    return [
        message | {"about": f"turn {place + 1} · {'you' if message['speaker'] == sitting.player else 'your partner'}"}
        for place, message in enumerate(chat.messages_data(rows, current().environment, own))
    ]


def _misunderstood(sitting: Sitting) -> dict[int, str]:
    return {place - 1: _NOT_UNDERSTOOD for place, noted in enumerate(sitting.turns) if not noted.understood}


def draw_live(sitting: Sitting, play: Play) -> None:
    """It is drawn from the person's observation, so nothing that is hidden from them reaches the browser."""
    observation = play.observe(sitting.player)
    marks = dict.fromkeys(observation.known_edges, Mark.KNOWN)
    marks |= dict.fromkeys(observation.proposal or (), Mark.PROPOSED)
    picture = Picture(current().environment, play.draw(observation), (Frame(marks),), legend={})
    panel = Panel("own", "Your part", picture)
    viewer.draw([panel], _messages(sitting, observation), notes=_misunderstood(sitting), is_live=True)


def _beliefs(turns: Sequence[NotedTurn], person: int) -> list[list[EdgeRow]]:
    """At the start and after each turn. What it believed as it acted was its belief from the person's turn on."""
    held: list[list[EdgeRow]] = [[]]
    for place, noted in enumerate(turns):
        acting = turns[place + 1] if noted.turn.player == person and place + 1 < len(turns) else noted
        rows = [EdgeRow(source, target, chance, chance >= THRESHOLD) for source, target, chance in acting.belief or ()]
        held.append(rows or held[-1])
    return held


def _moments(turns: Sequence[NotedTurn]) -> list[Json]:
    moments = [{"label": "the start", "kind": "edge", "about": "Nobody has had a turn yet.", "heard": 0}]
    moments += [{"label": f"turn {n}", "kind": "message", "about": "", "heard": n} for n in range(1, len(turns) + 1)]
    moments = [moment | {"address": {"message": str(moment["heard"])}} for moment in moments]
    end = {"label": "the end", "kind": "edge", "about": "The end of the game.", "heard": len(turns), "address": {}}
    return [*moments, end]


def draw_replay(sitting: Sitting, play: Play) -> None:
    environment = current().environment
    agents_side = partner_of(sitting.player)
    side = f"You were player {sitting.player}."
    if any(noted.belief for noted in sitting.turns):
        beliefs = _beliefs(sitting.turns, sitting.player)
        picture = prediction_picture(environment, play.game, agents_side, Task.PMK, [*beliefs, beliefs[-1]])
        picture = replace(picture, legend=_BELIEF_LEGEND)
        panel = Panel("belief", "What your partner thought that you lacked", picture, side)
    else:
        picture = task_picture(environment, play.game, sitting.player, as_seen=False)
        panel = Panel("whole", "The whole plan", picture, f"{side} This agent keeps no belief.")
    reasons = {place: f"Why: {noted.reason}" for place, noted in enumerate(sitting.turns) if noted.reason}
    moments = _moments(sitting.turns)
    asked = address.whole("message", len(sitting.turns))
    visit = Visit(
        f"{address.openings()}/{sitting.id}", play.game, len(moments) - 1 if asked is None else asked, moments
    )
    messages = _messages(sitting, play.observe(agents_side))
    viewer.draw([panel], messages, replayed=visit, notes=reasons | _misunderstood(sitting))
