"""An environment from another package reaches every door, with no edit to ours."""

import json
import os
import shutil

import pytest

import cpa as api
from cpa.environments import registry
from cpa.runs.store import SOURCE, StoredJob
from tests.support import ROOT, SMALL, command, train
from tests.toy import made_up_routes
from tests.ui.driving import assert_sound, markup, visit

TOGETHER = f"{ROOT / 'examples' / 'together.py'}:Together"


@pytest.fixture
def routes(tmp_path, monkeypatch, no_workers):
    (info := tmp_path / "routes-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: routes\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[cpa.environments]\nroutes = tests.toy:RouteFile\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry.readers.cache_clear()
    (path := tmp_path / "trip.routes").write_text(json.dumps(made_up_routes(40)))
    yield path
    registry.readers.cache_clear()


@pytest.mark.slow
def test_it_reaches_compare_with_its_own_control(routes):
    api.train(routes, task="omk", model=TOGETHER)
    compared = api.compare("named-legs", "Together", routes, task="omk")
    # Together also accepts the reverse of both named legs, so one of its three edges is right.
    assert (compared["a_f1"], compared["b_f1"]) == (100, 50)
    page = visit("compare?a=named-legs&b=Together&part=slices", routes)
    assert_sound(page)
    assert "A is better" in markup(page)


@pytest.mark.slow
def test_an_edit_of_its_source_makes_another_corpus(tmp_path):
    (info := tmp_path / "routes-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: routes\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[cpa.environments]\nroutes = routes_plugin:RouteFile\n")
    plugin = shutil.copy(ROOT / "tests" / "toy.py", tmp_path / "routes_plugin.py")
    (games := tmp_path / "trip.routes").write_text(json.dumps(made_up_routes(10)))
    (study := tmp_path / "s.toml").write_text(f'task = "omk"\nmodel = ["named-legs", "{TOGETHER}"]')

    def run(*words):
        variables = os.environ | {"PYTHONPATH": str(tmp_path)}
        out, err = command(*words, "--corpus", games, "--json", env=variables).communicate()
        return json.loads(out) if out else err

    compare = "compare", "named-legs", "Together", "--task", "omk"
    rows = run("study", study, "--workers", 1)
    assert [row["test_f1"] for row in rows] == [100, 50] and run(*compare)["b_f1"] == 50
    assert list((StoredJob(rows[0]["run"]).path / SOURCE).rglob("routes_plugin.py"))
    plugin.write_text(plugin.read_text().replace("if town in self.text", "if town is None     "))
    assert "is no finished OMK predictor" in run(*compare)
    # The worker of the first study is still there, with the old source loaded.
    assert [row["test_f1"] for row in run("study", study, "--workers", 1, "--reuse")] == [0, 0]
    assert (run(*compare)["a_f1"], run(*compare)["b_f1"]) == (0, 0)


def test_a_rule_that_was_trained_as_a_run_is_listed_once(routes):
    api.train(routes, task="omk", model="named-legs")
    assert len(api.score_table(routes).query("model == 'named-legs' and task == 'omk'")) == 1


def test_its_games_travel_in_a_bundle(routes, tmp_path, monkeypatch):
    api.train(routes, task="omk", model=TOGETHER)
    api.pack(tmp_path / "b.zip", routes, with_games=True)
    routes.unlink()
    monkeypatch.setenv("CPA_HOME", str(tmp_path / "theirs"))
    assert api.scores(api.unpack(tmp_path / "b.zip")["source"])["test_f1"].item() == 50


@pytest.mark.slow
def test_the_papers_model_trains_on_it_and_a_model_of_another_environment_is_refused(routes, encoder):
    run = api.train(routes, task="pmk", model="graph", epochs=1, text_encoder=encoder)
    assert set(api.predict(run, routes)) == {
        "game",
        "player",
        "source",
        "target",
        "probability",
        "predicted",
        "missing",
        "seen",
    }
    with pytest.raises(api.CpaError, match="listener does not work on routes games"):
        api.train(routes, task="omk", model="listener")


@pytest.mark.slow
@pytest.mark.parametrize("task", ["omk", "pmk"])
def test_our_network_learns_it_with_no_code_for_it(routes, encoder, task):
    api.train(routes, task=task, text_encoder=encoder)
    (scores,) = api.scores(routes).itertuples()
    assert scores.model == "grounded" and scores.test_f1 > 90


@pytest.mark.parametrize(
    "page",
    ["overview", "games", "train", "predictions", "predictions?mode=what-if", "ablations", "probing", "correlation"],
)
def test_every_page_opens_on_it(routes, page):
    assert_sound(visit(page, routes))


def test_its_runs_are_left_alone_where_it_is_not_installed(routes, cpa, monkeypatch, home):
    run = api.train(routes, task="omk", model="named-legs")
    (routes.parent / "routes-1.dist-info" / "entry_points.txt").unlink()
    registry.readers.cache_clear()
    (home / "runs" / run / "job.json").touch()
    (listed,) = cpa("runs", "--json").json
    assert listed["state"] == "finished" and "routes, is not installed" in listed["reason"]
    assert_sound(visit(f"train?run={run}"))
    train(model="listener")
    assert cpa("pack", home / "runs.zip", "--corpus", SMALL, "--json").json["runs"] == 1
