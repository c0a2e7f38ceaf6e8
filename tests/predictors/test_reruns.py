"""A stored run is returned only if it would come out the same, and no model reaches another."""

import json
import logging
import os
import sys
import textwrap

import pytest

import cpa as api
from cpa.runs.store import StoredJob
from tests.support import SMALL, command

MODEL = """
import cpa
{head}

class Mine(cpa.Predictor):
    tasks = ("pmk",)

    def predict(self, view):
        return dict.fromkeys(view.plan.edges, {chance})
"""


def write_model(folder, head, chance):
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(MODEL.format(head=textwrap.dedent(head), chance=chance))
    return f"{folder / 'mine.py'}:Mine"


def trained(model, **fields):
    return api.train(SMALL, task="pmk", model=model, **fields)


def chance_of(run):
    (chance,) = set(StoredJob(run).table()["probability"])
    return chance


def test_two_models_each_get_their_own_helper(tmp_path, small):
    runs = {}
    for chance in (0.25, 0.75):
        model = write_model(tmp_path / str(chance), "import helper", "helper.CHANCE")
        (tmp_path / str(chance) / "helper.py").write_text(f"CHANCE = {chance}")
        runs[chance] = trained(model)
    loaded = {chance: api.load(run) for chance, run in runs.items()}
    for chance, run in runs.items():
        assert chance_of(run) == chance
        assert set(loaded[chance].predict(small.games[0].view(1)).values()) == {chance}
    assert "helper" not in sys.modules


def test_what_a_model_does_to_its_process_reaches_neither_the_next_model_nor_the_caller(tmp_path):
    meddling = "import math, os\nmath.tau = 0.25\nos.environ['MEDDLED'] = '1'\nos.chdir('/')"
    assert chance_of(trained(write_model(tmp_path / "first", meddling, "math.tau"))) == 0.25
    watching = "float(math.tau > 6 and 'MEDDLED' not in os.environ)"
    assert chance_of(trained(write_model(tmp_path / "second", "import math, os", watching))) == 1
    assert "MEDDLED" not in os.environ


class Forgetful(api.Predictor):
    tasks = ("pmk",)

    def predict(self, view):
        view.plan.recipes.clear()
        return set()


class CountsRecipes(api.Predictor):
    tasks = ("pmk",)

    def predict(self, view):
        return dict.fromkeys(view.plan.edges, 2 * len(view.plan.recipes) / len(view.plan.edges))


def test_a_notebooks_model_that_changes_its_view_changes_no_other_models(small):
    api.train(small, task="pmk", model=Forgetful)
    assert chance_of(api.train(small, task="pmk", model=CountsRecipes)) == 1


NOTEBOOK_GLOBALS = {
    "array": ("import numpy as np; WEIGHTS = np.zeros(5000); WEIGHTS[2500] = {}", "WEIGHTS.sum()"),
    "regex": ("import re; WORD = re.compile('{}')", "float(WORD.pattern)"),
    "partial": ("from functools import partial; least = partial(min, {})", "least(1)"),
    "estimator": (
        "from sklearn.dummy import DummyRegressor; FITTED = DummyRegressor().fit([[0]], [{}])",
        "FITTED.predict([[0]])",
    ),
    "function's global": ("RATE = {}; rate = lambda: RATE", "rate()"),
    "data frame": ("import pandas as pd; TABLE = pd.DataFrame([[{}]])", "TABLE.iloc[0, 0]"),
    "tensor": ("import torch; WEIGHT = torch.tensor({})", "WEIGHT"),
}


@pytest.mark.parametrize("kind", NOTEBOOK_GLOBALS)
def test_a_change_in_what_a_notebooks_class_uses_gives_a_new_run(kind):
    cell, chance = NOTEBOOK_GLOBALS[kind]
    notebook = {"__name__": "__notebook__"}
    exec(MODEL.format(head=cell.format(0.25), chance=chance), notebook)
    first = trained(notebook["Mine"])
    assert trained(notebook["Mine"]) == first
    exec(cell.format(0.75), notebook)
    assert (chance_of(first), chance_of(trained(notebook["Mine"]))) == (0.25, 0.75)


def test_a_class_that_cannot_be_read_whole_is_always_run_again():
    notebook = {"__name__": "__notebook__"}
    exec(MODEL.format(head="import threading; LOCK = threading.Lock()", chance="float(LOCK.locked())"), notebook)
    first = trained(notebook["Mine"])
    notebook["LOCK"].acquire()
    assert (chance_of(first), chance_of(trained(notebook["Mine"]))) == (0, 1)


@pytest.mark.parametrize(
    "reading",
    [
        "float(Path(__file__).with_name('chance.txt').read_text())",
        "np.loadtxt(next(Path(__file__).parent.glob('*.txt')))",
    ],
)
def test_an_edited_data_file_gives_a_new_run_and_the_table_follows_it(tmp_path, reading):
    model = write_model(
        tmp_path / "model", f"import numpy as np\nfrom pathlib import Path\nCHANCE = {reading}", "CHANCE"
    )
    runs = []
    for chance in (0.25, 0.875, 0.25):
        (tmp_path / "model" / "chance.txt").write_text(str(chance))
        runs.append(trained(model))
        assert chance_of(runs[-1]) == chance
        assert api.score_table(SMALL).query("model == 'Mine'")["runs"].item() == runs[-1]
    assert runs[2] == runs[0]
    with pytest.raises(api.CpaError, match=r"chance\.txt has changed since"):
        api.predict(runs[1], "simulated:games=5")


def test_a_stored_run_is_announced_and_force_makes_a_new_one(cpa, caplog):
    line = ("train", "--task", "pmk", "--model", "plan-rule", "--corpus", SMALL, "--json")
    first, again, forced = cpa(*line), cpa(*line), cpa(*line, "--force")
    assert [outcome.json["stored"] for outcome in (first, again, forced)] == [False, True, False]
    assert "--force" in again.err and first.json["run"] == again.json["run"] != forced.json["run"]
    with caplog.at_level(logging.WARNING, "cpa"):
        assert trained("plan-rule") == forced.json["run"]
    assert "force=True" in caplog.text
    assert trained("plan-rule", force=True) not in (first.json["run"], forced.json["run"])
    assert StoredJob(first.json["run"]).status().finished


def test_a_model_may_spawn_processes_and_their_output_stays_out_of_the_json(tmp_path):
    head = """
        import functools, multiprocessing, os

        def half(number):
            print("from a spawned child", flush=True)
            return number / 2

        @functools.cache
        def chance():
            os.system("echo from a shell")
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                return pool.apply(half, [0.5])
    """
    model = write_model(tmp_path / "model", head, "chance()")
    out, err = command("train", "--task", "pmk", "--model", model, "--corpus", SMALL, "--json").communicate()
    assert chance_of(json.loads(out)["run"]) == 0.25
    assert "from a spawned child" in err and "from a shell" in err
