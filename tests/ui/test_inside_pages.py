"""Looking inside a network on Probing, and steering it in What if."""

import pytest

from cpa.analysis.experiments.looking_inside import find_network, look_inside
from cpa.core.errors import CpaError
from cpa.runs import queue, store
from cpa.runs.store import StoredJob, stored_jobs
from cpa.runs.worker.execute import run_now
from tests.support import train
from tests.ui.driving import address_of, assert_sound, markup, press, sent_to, visit
from tests.ui.plain_words import assert_plain

pytestmark = pytest.mark.usefixtures("no_workers", "what_ifs_in_this_process")


def look(run, method, sites=()):
    network = find_network(run.id, None, None)
    return look_inside(network, method, "partner-knows", sites, lambda jobs: [run_now(job, "cpu") for job in jobs])


def work_off_the_queue():
    for ticket in queue.tickets():
        run_now(StoredJob(ticket.id).job(), "cpu")


def last_chances(panel):
    picture = panel["picture"]
    changes = (change for frame in picture["frames"] for change in frame["changes"])
    return {picture["edges"][place]["id"]: chance for place, _, chance in changes if chance is not None}


@pytest.mark.slow
def test_one_button_leads_to_both_answers_and_a_cell_to_a_painted_game(small):
    assert "Not yet run: our network, which has a site at each layer" in markup(visit("probing"))
    for seed in (1, 2):
        train(model="grounded", task="pmk", seed=seed)
    app = press(visit("probing"), "Look inside")
    assert "Still to finish: 4" in markup(app)
    work_off_the_queue()

    app = visit("probing?tables=1")
    assert_sound(app)
    assert_plain(app)
    for words in ("<b>Is it there?</b>", "<b>Is it used?</b>", "erasure proves nothing", "rightly (%)"):
        assert words in markup(app)
    assert len(sent_to(app, "chart")) == 2 and not sent_to(app, "viewer")

    app = visit("probing?site=layer 1")
    (scene,) = sent_to(app, "viewer")
    (panel,) = scene["panels"]
    game = small.game(app.selectbox(key="widget-game").value)
    assert panel["picture"]["paint"] == "the partner knows it"
    assert len(panel["picture"]["frames"]) == len(scene["moments"])
    assert set(last_chances(panel)) == {"-".join(edge) for edge in game.part(1).edges}
    assert not sent_to(press(app, "Close the game"), "viewer")


def test_a_failed_look_gives_its_cause(monkeypatch):
    def fail(*_):
        raise CpaError("Its states are odd. Mend them.")

    monkeypatch.setattr("cpa.runs.worker.inspecting.survey", fail)
    with pytest.raises(CpaError):
        look(train(model="grounded"), "probe")
    assert "1 of 2 failed: probes and erasure at its sites. Its states are odd. Mend them." in markup(visit("probing"))


@pytest.mark.slow
def test_steering_moves_an_edge_both_ways_and_can_be_undone():
    run = train(model="grounded", task="pmk", epochs=10)
    view = f"predictions?mode=what-if&task=pmk&left={run.id}"
    edges = last_chances(sent_to(visit(view), "viewer")[0]["panels"][0])
    edge = min(edges, key=lambda name: abs(edges[name] - 0.5))
    press(visit(view, steer=edge), "Look inside")
    work_off_the_queue()

    chances = {}
    for belief in ("knows", "lacks"):
        app = visit(view, steer=edge, belief=belief, site="layer 3")
        before, after = sent_to(app, "viewer")[0]["panels"]
        assert last_chances(before) == edges
        chances[belief] = last_chances(after)[edge]
    assert chances["knows"] < chances["lacks"]
    assert "Over 4 test games, steering at layer 3 moves it that way for" in markup(app)
    assert "steer" not in address_of(press(app, "Undo all"))


def test_a_predictor_without_sites_has_no_steering():
    run = train(model="listener", task="pmk")
    app = visit(f"predictions?mode=what-if&task=pmk&left={run.id}")
    assert not [box for box in app.selectbox if "Steer" in box.label]


def test_train_lists_a_look_and_leads_to_it_even_after_its_run_is_deleted():
    run = train(model="grounded")
    look(run, "erase", ["layer 0"])
    (entry,) = stored_jobs("jobs")
    assert "See what is inside" in markup(visit(f"train?run={entry.id}"))
    assert "<b>Is it used?</b>" in markup(visit("probing")) and "To do: 2 probes" in markup(visit("probing"))
    store.delete(run)
    for view in (f"train?run={entry.id}", "probing"):
        assert_sound(visit(view))
