"""A researcher's own model, through every door."""

import pickle
import shutil
import subprocess
import sys
import uuid
from dataclasses import replace

import pytest

import cpa as api
from cpa.core.errors import CpaError
from cpa.predictors import registry
from cpa.predictors.interface.sizes import SIZES
from cpa.predictors.shipped import control_names
from cpa.runs.store import LOG, StoredJob, stored_jobs
from tests.support import ROOT, SMALL

ON = ("--corpus", SMALL, "--json")


@pytest.fixture
def together(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copy(ROOT / "examples" / "together.py", tmp_path / "together.py")


def trained(cpa, *more, model="together.py:Together"):
    return cpa("train", "--task", "omk", "--model", model, *more, *ON)


def test_the_example_accepts_the_edges_that_enough_messages_name(cpa, together, small):
    run = trained(cpa, "--set", "least=2").json["run"]
    for view in cpa("predict", run, "--split", "all", *ON).json:
        game = small.game(view["game"])
        for edge in view["edges"]:
            ends = edge["ingredient"], edge["product"]
            assert edge["predicted"] == (sum(set(ends) <= set(said.materials) for said in game.messages) >= 2)
            assert edge["missing"] == (ends in game.missing_edges(view["player"]))


def test_reuse_finds_a_run_after_another_seed_or_a_move_but_not_after_an_option_or_an_edit(cpa, together, tmp_path):
    first = trained(cpa).json
    assert trained(cpa, "--reuse", "--set", "least=1", "--seed", 7).json["run"] == first["run"]
    assert trained(cpa, "--reuse", "--set", "least=2").json["run"] != first["run"]
    moved = shutil.copy(together, tmp_path / "moved.py")
    assert trained(cpa, "--reuse", model=f"{moved}:Together").json["run"] == first["run"]
    together.write_text(together.read_text().replace(">=", "< "))
    edited = trained(cpa, "--reuse").json
    assert edited["run"] != first["run"] and edited["test_f1"] != first["test_f1"]


def test_an_edit_of_a_helper_module_gives_a_new_run(cpa, together, tmp_path):
    together.write_text(
        "from helper_of_together import LEAST\n" + together.read_text().replace("self.options.least", "LEAST")
    )
    scores = set()
    for least in (1, 9):
        (tmp_path / "helper_of_together.py").write_text(f"LEAST = {least}\n")
        scores.add(trained(cpa).json["test_f1"])
    assert len(scores) == 2


def test_with_the_file_gone_its_runs_open_and_only_new_predictions_are_refused(cpa, together):
    row = trained(cpa).json
    together.unlink()
    assert cpa("runs", "--json").json[0]["test_f1"] == row["test_f1"] and cpa("predict", row["run"], *ON).json
    assert api.score_table(SMALL).query("model == 'Together'")["f1"].item() == row["test_f1"]
    refused = cpa("predict", row["run"], "--corpus", "simulated:games=5")
    assert refused.code == 2 and "is gone, has changed" in refused.err


def test_a_stored_run_does_not_run_code_that_was_never_named_here(cpa, together, home):
    run = trained(cpa).json["run"]
    shutil.rmtree(home / "models")
    assert "never named here" in cpa("predict", run, "--corpus", "simulated:games=5").err
    with registry.in_page(), pytest.raises(registry.NotNamed):
        registry.find("together.py:Together", "crafting")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("said = [", "said = 1 / 0 or [", "together.py:13: your model Together raised ZeroDivisionError"),
        ("tasks = (", "tasks = ((", "together.py:7: your model Together raised SyntaxError"),
        ("import cpa", "import cpa, nothing_so_named", "together.py:1: your model Together raised ModuleNotFoundError"),
        ("edge: float(", "edge: 7 + float(", "must be a number from 0 to 1"),
        ("edge: float(", "edge[0]: float(", "An edge is (ingredient, product)"),
        ('"omk", ', "", "Together does not do omk"),
        ("class Together(", "class Togethr(", "Did you mean 'Togethr'"),
    ],
)
def test_a_fault_in_the_users_code_is_reported_as_theirs(cpa, together, old, new, message):
    together.write_text(together.read_text().replace(old, new))
    outcome = trained(cpa)
    assert (outcome.code, outcome.out) == (2, "") and message in outcome.err and "Traceback" not in outcome.err
    assert "ZeroDivision" not in message or "Traceback" in stored_jobs()[0].text(LOG)


def test_what_a_model_prints_stays_out_of_the_json(cpa, together):
    together.write_text("print('loading')\n" + together.read_text().replace("said = [", "said = print('hello') or ["))
    assert trained(cpa).json["state"] == "finished"


@pytest.mark.slow
def test_a_study_sweeps_an_option_in_workers_and_tables_take_the_best_on_validation(cpa, together, tmp_path):
    (tmp_path / "s.toml").write_text(
        '[[grid]]\ntask = ["omk", "status"]\nmodel = "together.py:Together"\n'
        "seed = [1, 2]\n[grid.options]\nleast = [9, 1, 2]"
    )
    outcome = cpa("study", "s.toml", "--workers", 1, *ON)
    assert len(outcome.json) == 3 and "Together does not do status" in outcome.err
    best = max(outcome.json, key=lambda row: row["validation_f1"])
    row = api.score_table(SMALL).query("model == 'Together'").iloc[0]
    assert (row["runs"], row["f1"], row["swept"]) == (best["run"], best["test_f1"], 3)
    assert "best of 3 on validation" in row["predictor"] and row["low"] < row["f1"] < row["high"]


def test_a_module_and_an_entry_point(cpa, together, tmp_path, monkeypatch):
    (site := tmp_path / "site" / "mine-1.dist-info").mkdir(parents=True)
    shutil.move(together, site.parent / "installed_together.py")
    (site / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (site / "entry_points.txt").write_text("[cpa.models]\ntogether = installed_together:Together\n")
    monkeypatch.syspath_prepend(site.parent)
    monkeypatch.setattr(registry, "installed", registry.installed.__wrapped__)
    run = trained(cpa, model="together").json["run"]
    assert trained(cpa, "--reuse", model="installed_together:Together").json["run"] == run


NOTEBOOK = """
import cpa
SHARE = 0.5
class Rate(cpa.Predictor):
    tasks = ("pmk",)
    def fit(self, training, validation):
        self.rate = sum(len(e.truth.missing) for e in training) / sum(len(e.view.plan.edges) for e in training)
    def predict(self, view):
        return dict.fromkeys(view.plan.edges, self.rate * SHARE)
"""


def test_a_class_from_a_notebook_is_refitted_to_predict_elsewhere():
    exec(NOTEBOOK, cell := {"__name__": "__notebook__"})
    run = api.train(SMALL, task="pmk", model=cell["Rate"])
    elsewhere = api.predict(run, "simulated:games=5,seed=9", split="all")
    assert set(elsewhere["probability"]) == set(StoredJob(run).table()["probability"])
    row = api.score_table("simulated:games=5,seed=9").query("kind == 'trained elsewhere'").iloc[0]
    assert row["predictor"].endswith(f"trained on {SMALL}") and row["games"] == 1


def test_a_model_gets_only_the_modalities_of_its_run_and_no_later_message(tmp_path):
    class Spy(api.Predictor):
        def predict(self, view):
            (tmp_path / f"{uuid.uuid4().hex}.view").write_bytes(pickle.dumps(view))
            return ["NO"] * len(view.questions)

    api.train(SMALL, task="status", model=Spy, modalities="D")
    seen = [pickle.loads(path.read_bytes()) for path in tmp_path.glob("*.view")]
    assert any(said.text for view in seen for said in view.utterances)
    assert not any(said.move or view.video for view in seen for said in view.utterances)
    assert all(said.second <= view.questions[-1].second for view in seen for said in view.utterances)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        "examples/together.py:Together",
        "examples/counter.py:Counter",
        *control_names("crafting"),
        "grounded",
        "listener",
    ],
)
def test_ours_keep_the_contract(model, monkeypatch, encoder):
    monkeypatch.chdir(ROOT)
    monkeypatch.setitem(SIZES, "compact", replace(SIZES["compact"], text_encoder=encoder))
    assert api.check_predictor(model) is None


def test_the_contract_catches_each_breach():
    import random

    class Unseeded(api.Predictor):
        tasks = ("pmk",)

        def predict(self, view):
            return {edge: random.random() for edge in sorted(view.plan.edges)}

    class Peeking(api.Predictor):
        tasks = ("status",)

        def predict_batch(self, batch):
            return [[{"YES": item.view.duration / 9999}] * len(item.view.questions) for item in batch]

    class Forgetful(api.Predictor):
        tasks, chance = ("pmk",), 0.0

        def fit(self, training, validation):
            self.chance = 1.0

        def predict(self, view):
            return dict.fromkeys(view.plan.edges, self.chance)

        def state(self):
            return {}

        def load_state(self, state):
            pass

    for cls, message in (
        (Unseeded, "seeded = True"),
        (Peeking, "after its question"),
        (Forgetful, "leaves something out"),
    ):
        with pytest.raises(CpaError, match=message):
            api.check_predictor(cls)


def test_the_examples_run_outside_the_checkout_against_a_wheel(tmp_path, installed):
    python, work = installed("wheel"), shutil.copytree(ROOT / "examples", tmp_path / "work")
    for model, more in (("together.py:Together", "least=2"), ("counter.py:Counter", "rate=0.05")):
        line = [python, "-m", "cpa", "train", "--task", "omk", "--model", model, "--set", more, "--corpus", SMALL]
        done = subprocess.run(line, cwd=work, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    curve = stored_jobs()[-1].curve()
    assert python != sys.executable and curve[-1]["loss"] < curve[0]["loss"] / 1.5
