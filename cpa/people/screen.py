"""One player's side of a game in progress, as cpa/web/play draws it. It is made from their observation alone."""

from collections.abc import Mapping, Sequence

from cpa.core.events import Utterance
from cpa.core.players import partner_of
from cpa.core.turns import Act, Observation
from cpa.people.moves import LONGEST_MESSAGE
from cpa.people.sittings import Sitting
from cpa.predictors import listener
from cpa.report.viewer.chat_data import messages_data
from cpa.report.viewer.picture_data import Json, picture_data
from cpa.report.viewer.pictures import Frame, Mark, Picture


def _readings(sitting: Sitting, observation: Observation, speaker: int) -> dict[int, Sequence[str]]:
    """Of that speaker's messages, by their turns."""
    view = observation.view
    places = [place for place, turn in enumerate(observation.turns) if turn.message]
    chat = [said for said in view.utterances if said.text]
    lines = listener.readings(sitting.environment, chat, view.plan, view.player) or ()
    return {place: read for place, said, read in zip(places, chat, lines, strict=False) if said.speaker == speaker}


def turns_data(sitting: Sitting, observation: Observation, speakers: Mapping[int, str], person: int) -> list[Json]:
    """A row a turn. On Play, the person's messages have how they read to the player whose `observation` this is."""
    texts = [turn.text if turn.act is Act.SAY else f"▸ {observation.described(turn)}" for turn in observation.turns]
    rows = [
        observation.view.plan.read(Utterance(place, turn.player, text))
        for place, (turn, text) in enumerate(zip(observation.turns, texts, strict=True))
    ]
    read: Mapping[int, Sequence[str]] = {} if sitting.study.is_hosted else _readings(sitting, observation, person)
    kinds = ["message" if turn.act is Act.SAY else "action" for turn in observation.turns]  # Text cannot pose as one.
    return [
        message | {"about": f"turn {place + 1} · {speakers[message['speaker']]} · {kinds[place]}"}
        for place, message in enumerate(messages_data(rows, sitting.environment, read))
    ]


def screen(sitting: Sitting, player: int) -> Json:
    """Nothing in it tells a person from an agent."""
    play, environment = sitting.play, sitting.environment
    observation = play.observe(player)
    marks = dict.fromkeys(observation.known_edges, Mark.KNOWN)
    marks |= dict.fromkeys(observation.proposal or observation.own_proposal or (), Mark.PROPOSED)
    form = play.form(observation)
    questions = [
        {"wording": wording, "choices": [[choice, environment.spoken(choice)] for choice in choices]}
        for wording, choices in sitting.questions(player)
    ]
    return {
        "game": sitting.id,
        "player": player,
        "turn": len(sitting.turns),
        "isAwaited": player in sitting.awaited,
        "task": observation.task,
        "rules": observation.instructions,
        "picture": picture_data(Picture(environment, play.draw(observation), (Frame(marks),), legend={})),
        "chat": turns_data(sitting, observation, {player: "you", partner_of(player): "your partner"}, player),
        "longest": LONGEST_MESSAGE,
        "shortcuts": list(dict.fromkeys(play.shortcuts(observation))),
        "form": {"verb": form.verb, "fields": list(form.fields.items()), "takesSeveral": form.takes_several},
        "questions": questions,
    }
