from dataclasses import replace

import pytest

from cpa.analysis.asking.choices import sources
from cpa.analysis.asking.replay import moments, replay
from cpa.analysis.asking.what_if import ask, reliance
from cpa.analysis.scores.results import load_results
from cpa.core.edits import Edit
from cpa.core.events import Utterance
from cpa.core.tasks import Task
from tests.support import train


@pytest.mark.slow
def test_the_warm_worker_replays_a_game_and_finds_what_an_edge_rests_on(small):
    train(model="grounded", tom="knowledge", epochs=30)
    model = sources(load_results(small), Task.OMK)[0]

    def tellings(view):
        moves = [(place, said.move) for place, said in enumerate(view.utterances)]
        return [(p, m) for p, m in moves if m.name == "Statement-Recipe" and m.args[0] in view.plan.hidden]

    view = next(view for game in small.games if len(tellings(view := game.view(1))) == 1)
    ((place, move),) = tellings(view)
    edge = next((part, move.args[0]) for part in move.args[1:] if part not in view.plan.unused)

    history = replay(model, view.game, 1)
    told = [moment.place for moment in moments(small, view.game)].index(place)
    chance = [next(row.probability for row in rows if row.edge == edge) for rows in history]
    assert chance[told] > chance[told - 1] + 0.1
    (live,) = ask(model, view, [Edit()])
    assert [row.probability for row in history[-1]] == pytest.approx([row.probability for row in live], abs=1e-3)

    drops = reliance(model, view, edge, Edit())
    assert max(drops, key=drops.get) == place
    plain, without_tom = ask(model, view, [Edit(), Edit(off=("knowledge",))])
    assert plain != without_tom
    assert small.game(view.game).view(1).utterances[place].move == move


def test_a_changed_message_stays_before_an_answer_in_the_same_second(small):
    view = small.games[0].view(1)
    question, answer = (view.plan.read(Utterance(5, speaker, text)) for speaker, text in ((1, "how?"), (2, "so")))
    view = replace(view, utterances=(question, answer))
    edited = Edit(changed=((0, Utterance(5, 1, "why?")),)).apply(view)
    assert [said.text for said in edited.utterances] == ["why?", "so"]
