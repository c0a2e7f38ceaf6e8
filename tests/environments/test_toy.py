"""An environment from another package reaches every door, with no edit to ours."""

import json

import pytest

import cpa as api
from cpa.environments import registry
from tests.support import ROOT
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


def test_it_reaches_compare_with_its_own_control(routes):
    api.train(routes, task="omk", model=TOGETHER)
    compared = api.compare("named-legs", "Together", routes, task="omk")
    # Together also accepts the reverse of both named legs, so one of its three edges is right.
    assert (compared["a_f1"], compared["b_f1"]) == (100, 50)
    page = visit("compare?a=named-legs&b=Together&part=slices", routes)
    assert_sound(page)
    assert "A is better" in markup(page)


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
    assert "routes, is not installed" in listed["reason"]
