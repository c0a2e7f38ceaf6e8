import pytest

from cpa.core.edits import Edit
from cpa.core.tasks import Task
from cpa.evaluation.choices import sources
from cpa.evaluation.results import load_results
from cpa.experiments.what_if import ask, over_time, reliance
from tests.support import train


def test_the_warm_worker_replays_a_game_and_finds_what_an_edge_rests_on(small):
    train(model="grounded", tom="knowledge", epochs=30)
    model = sources(load_results(small), Task.OMK)[0]

    def tellings(view):
        moves = [(place, said.move) for place, said in enumerate(view.utterances)]
        return [(p, m) for p, m in moves if m.name == "Statement-Recipe" and m.args[0] in view.plan.hidden]

    view = next(view for game in small.games if len(tellings(view := game.view(1))) == 1)
    ((place, move),) = tellings(view)
    edge = next((part, move.args[0]) for part in move.args[1:] if part not in view.plan.unused)
    told, last = view.utterances[place].second, view.duration - 1

    history = over_time(model, view, told - 1)
    chance = {second: next(row.probability for row in rows if row[:2] == edge) for second, rows in history.items()}
    assert chance[told] > chance[told - 1] + 0.1
    stored = [row.probability for row in model.rows(view.game, 1)]
    assert [row.probability for row in history[last]] == pytest.approx(stored, abs=1e-3)

    drops = reliance(model, view, edge, last)
    assert max(drops, key=drops.get) == place
    plain, without_tom = ask(model, view, [Edit(), Edit(off=("knowledge",))])
    assert plain != without_tom
    assert small.game(view.game).view(1).utterances[place].move == move
