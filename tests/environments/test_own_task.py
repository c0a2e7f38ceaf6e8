"""An environment in one file, with a ToM task of its own."""

import json
import os
import runpy
import shutil
import sys
from pathlib import Path

import pytest

import cpa as api
from cpa.core.errors import CpaError
from cpa.environments import registry
from cpa.inside.concepts import concepts_of
from cpa.predictors import shipped
from tests.support import ROOT, command
from tests.ui.driving import assert_sound, markup, visit

TRIPS = "made-up.trips"


def forget_environments():
    registry.readers.cache_clear()
    shipped.shipped.cache_clear()


@pytest.fixture
def trips(tmp_path, monkeypatch, no_workers):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    monkeypatch.setenv(registry.VARIABLE, "trips.py:TripFile")
    file = shutil.copy(ROOT / "examples" / "trips.py", tmp_path)
    runpy.run_path(file, run_name="__main__")
    forget_environments()
    yield Path(file)
    sys.modules.pop("trips", None)
    forget_environments()


@pytest.mark.slow
def test_its_task_is_trained_feeds_pmk_and_reaches_the_pages(trips, encoder):
    fields = {"model": "grounded", "text_encoder": encoder, "epochs": 1, "train_games": 8}
    api.train(TRIPS, task="pmk", tom="preference", **fields)
    scores = api.scores(TRIPS)
    assert set(zip(scores["task"], scores["tom"], strict=True)) == {("preference", "none"), ("pmk", "preference")}
    answers = api.predict("majority", TRIPS, task="preference")
    assert set(answers["predicted"]) == {"BUS"} and set(answers["answer"]) == {"BUS", "TRAIN"}
    for page in ("games", "train", "compare?task=preference", "ablations?tab=modalities"):
        assert_sound(shown := visit(page, TRIPS))
    assert "Preference" in markup(shown)
    assert os.environ[registry.VARIABLE] == f"{trips}:TripFile"


def test_its_task_is_refused_in_another_environment(trips):
    with pytest.raises(CpaError, match="crafting games have no Preference task"):
        api.train(task="preference", model="listener")


def test_installing_it_leaves_a_users_model_the_same(trips, monkeypatch):
    from cpa.predictors import Grounded
    from cpa.predictors.registry import find

    class Mine(Grounded):
        pass

    with_it = find(Mine, "crafting")
    monkeypatch.delenv(registry.VARIABLE)
    forget_environments()
    without_it = find(Mine, "crafting")
    assert with_it.tasks != without_it.tasks and with_it.version == without_it.version


@pytest.mark.parametrize(
    ("written", "slip", "message"),
    [
        ('"preference"', '"My task"', "names the ToM task 'My task'"),
        ('    name = "trips"', '    name = "trips"\n    view_slices = None', "view_slices is never read.*Slicing"),
        ("class TripFile", "class Other", "no subclass of Reader called 'TripFile'"),
        ('record["route"]', 'record["rout"]', r"trips\.py:\d+: your environment TripFile raised KeyError"),
        ("Utterance(place, *said)", "Utterance(place, said[0] - 1, said[1])", "game trip0: it has a speaker 0"),
        ("ShownLegs(self.plan_edges - ", "ShownLegs(set(self.plan_edges) - ", "part cannot be hashed"),
        ("sources = targets = TOWNS", "sources, targets = TOWNS[1:], TOWNS", "Birch runs from one of `targets`"),
        ("- 1, leg, (", "- 1, leg[:1], (", "lacks its two subjects"),
        ("[player - 1], 0)", "[player - 1], 1)", r"have the places \[1\]"),
        ("self.prefers[player - 1],", "self.prefers[player - 1].lower(),", "'train' is no answer to preference"),
    ],
)
def test_a_slip_in_it_is_named(trips, written, slip, message):
    trips.write_text(trips.read_text().replace(written, slip))
    with pytest.raises(CpaError, match=message):
        api.load_corpus(TRIPS)


def test_a_model_in_its_own_file_can_be_named(trips):
    model = "class Nothing(cpa.Predictor):\n    def predict(self, view):\n        return set()\n\n\n"
    trips.write_text(trips.read_text().replace("def made_up(", f"{model}def made_up("))
    words = ("train", "--corpus", TRIPS, "--task", "omk", "--model", "trips.py:Nothing", "--json")
    output, errors = command(*words).communicate()
    assert output, errors
    assert json.loads(output)["test_f1"] == 0


def test_pages_speak_of_its_own_questions(trips):
    assert concepts_of(api.load_corpus(TRIPS))["preference"].holds == "the partner answers TRAIN"
    games = markup(visit("games", TRIPS))
    assert "Bus or train?" in games and "??" not in games
    assert not visit("ablations?tab=partner", TRIPS).main.button


@pytest.mark.parametrize(("named", "message"), [("trips.py", "as file.py:Class"), ("trip.py:TripFile", "no file")])
def test_a_slip_in_naming_it_is_named(trips, monkeypatch, named, message):
    monkeypatch.setenv(registry.VARIABLE, named)
    with pytest.raises(CpaError, match=message):
        api.load_corpus(TRIPS)
