import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

import cpa as api
from cpa.runs.jobs import Inference
from cpa.runs.store import StoredJob
from cpa.runs.worker import pool
from cpa.runs.worker.execute import run_now
from tests.support import ROOT, SMALL, command

ON_MOVES = ("train", "--corpus", SMALL, "--modalities", "M", "--json")  # The text would need a download.
TRAIN = (*ON_MOVES, "--task", "omk", "--model", "graph", "--seed", 1, "--epochs", 2)


def test_simulate_games_and_show(cpa, tmp_path):
    assert cpa("simulate", tmp_path / "out", "--games", 3, "--seed", 5).code == 0
    games = cpa("games", "--corpus", tmp_path / "out", "--json").json
    assert sorted(game["split"] for game in games) == ["test", "training", "validation"]
    shown = cpa("show", games[0]["id"], "--corpus", tmp_path / "out", "--json").json
    assert shown["duration"] == games[0]["duration"] == shown["video"]["player1"]["frames"]
    assert "hidden from player" in cpa("show", games[0]["id"], "--corpus", tmp_path / "out").out


@pytest.mark.slow
def test_the_same_command_gives_the_same_predictions_in_another_workspace(cpa, tmp_path):
    here = cpa(*TRAIN).json
    there = json.loads(command(*TRAIN, env=os.environ | {"CPA_HOME": str(tmp_path / "there")}).communicate()[0])
    assert here["run"] == there["run"] and here["test_f1"] == there["test_f1"]
    assert StoredJob(here["run"]).table().equals(StoredJob(here["run"], tmp_path / "there").table())
    assert cpa(*TRAIN).json == here | {"stored": True}
    assert [(row["run"], row["state"]) for row in cpa("runs", "--json").json] == [(here["run"], "finished")]


def test_a_run_predicts_on_a_corpus_that_it_was_not_trained_on(cpa, folder):
    run = cpa(*TRAIN).json["run"]
    games = cpa("games", "--corpus", folder, "--json").json
    views = cpa("predict", run[:6], "--corpus", folder, "--json").json
    assert [(v["game"], v["player"]) for v in views] == [
        (g["id"], p) for g in games if g["split"] == "test" for p in (1, 2)
    ]
    assert list(views[0]["edges"][0]) == [
        "ingredient",
        "product",
        "probability",
        "predicted",
        "missing",
        "source",
        "target",
    ]
    assert {v["game"] for v in cpa("predict", run, "--corpus", folder, "--game", games[0]["id"], "--json").json} == {
        games[0]["id"]
    }


@pytest.mark.parametrize("task", ["knowledge", "intention"])
def test_tom_runs_and_controls_predict_answers(cpa, task):
    run = cpa(*ON_MOVES, "--task", task, "--epochs", 1).json["run"]
    for name in (run, "majority", "question-only"):
        answer = cpa("predict", name, "--corpus", SMALL, "--task", task, "--json").json[0]["answers"][0]
        assert list(answer) == ["second", "subject", "predicted", "probability", "answer"]
        assert (answer["subject"] is None) == (task == "intention")
        assert f"{task.title()} on 4 games" in cpa("predict", name, "--corpus", SMALL, "--task", task).out


def test_a_tom_run_on_games_without_questions_warns_and_answers_nothing(cpa, folder):
    for log in folder.rglob("web*"):
        log.write_text("")
    for model in ("graph", "baseline", "grounded"):
        run = cpa(*ON_MOVES, "--task", "intention", "--model", model, "--epochs", 1).json["run"]
        outcome = cpa("predict", run, "--corpus", folder, "--json")
        assert [view["answers"] for view in outcome.json] == [[], []] and "no pop-up questions" in outcome.err


def test_a_broken_game_is_reported_beside_clean_json(cpa, folder):
    (plan := min(folder.rglob("plan*"))).write_text("{")
    outcome = cpa("games", "--corpus", folder, "--json")
    assert len(outcome.json) == 4 and f"{plan}:1: is not valid JSON" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("games --corpus {tmp}", "holds no MindCraft games"),
        ("games --corpus {tmp}/nowhere", "no such folder"),
        ("games --corpus mindcraft", "cpa download"),
        ("games --corpus simulated:gmes=3", "not a simulator option"),
        ("show sim001", "There is no game 'sim001'"),
        ("simulate {tmp}/out --games 0", "Choose 1 to"),
        ("train --task omk --device cuda:99", "no such GPU"),
        ("train --task omk --device tpu", "not a device"),
        ("train --task omk --corpus simulated:games=2", "no validation games"),
        ("predict copy", "needs a task"),
        ("predict copy-else-plan --task pmk", "not a control for pmk"),
        ("predict plan-rul --task omk", "Did you mean 'plan-rule'"),
        ("study startr", "Did you mean 'starter'"),
    ],
)
def test_a_fault_that_the_user_can_mend_exits_2(cpa, tmp_path, arguments, message):
    outcome = cpa(*(word.format(tmp=tmp_path) for word in arguments.split()), "--json")
    assert (outcome.code, outcome.out) == (2, "") and message in outcome.err


@pytest.mark.skipif(len(pool.devices()) > 1, reason="this machine has a GPU")
def test_cuda_without_a_gpu_has_no_traceback():
    process = command("train", "--task", "omk", "--device", "cuda")
    errors = process.communicate()[1]
    assert process.returncode == 2 and "--device auto or cpu" in errors and "Traceback" not in errors


def test_the_python_api(small):
    run = api.train(small, task="pmk", model="grounded", modalities="M", epochs=2)
    assert api.scores(SMALL)["run"].tolist() == [run]
    assert set(api.predict(run, SMALL)["game"]) <= {game.id for game in small.part("test")}
    tables = api.result_tables(small, epochs=2)
    assert "grounded · M · 2 epochs" in tables["cpa"]["predictor"].tolist() and SMALL in tables["cpa"].attrs["source"]
    assert run in api.result_figures(small, epochs=2)["cpa-figure"].to_json()
    with pytest.raises(api.CpaError, match="Did you mean 'seed'"):
        api.train(small, task="omk", seeds=3)


def test_a_command_starts_without_the_libraries_that_take_a_second_to_load():
    check = "import sys, cpa.cli; assert not {'pandas', 'scipy.stats', 'sklearn', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], cwd=ROOT, check=True)


def test_nothing_that_a_page_imports_loads_torch():
    imports = [line for page in (ROOT / "pages").glob("*.py") for line in page.read_text("utf-8").splitlines()]
    modules = {line.split()[1] for line in imports if line.startswith("from cpa")}
    check = f"import sys, app, {', '.join(modules)}; assert not {{'torch', 'transformers'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], cwd=ROOT, check=True)


@pytest.mark.parametrize(
    ("layout", "run"), sorted((path.parts[-3], path.name) for path in (ROOT / "tests" / "stored").glob("*/runs/*"))
)
def test_runs_stored_in_every_format_open_whole(cpa, home, layout, run):
    """These files must never be regenerated: they stand for what users have kept."""
    shutil.copytree(ROOT / "tests" / "stored" / layout, home)
    (row,) = [row for row in cpa("runs", "--json").json if row["run"] == run]
    entry = StoredJob(run)
    assert row["state"] == "finished" and entry.job().id == run
    assert bool(entry.curve()) == (row["model"] != "listener")
    assert api.predict(run, row["corpus"], split="all")["probability"].equals(entry.table()["probability"])
    if versions := {"listener": (1, 3), "grounded": (2, 3)}.get(row["model"]):  # The stored one, and today's.
        refused = cpa("predict", run, "--corpus", "simulated:games=4,seed=8")
        assert refused.code == 2 and f"version {versions[0]}" in refused.err
        successor = cpa(*shlex.split(refused.err.partition("successor: cpa")[2]), "--json").json
        assert (successor["version"], successor["task"], successor["corpus"]) == (
            versions[1],
            row["task"],
            row["corpus"],
        )
        return
    again = run_now(Inference(entry.training().corpus, run), "cpu").table()
    stored = entry.table()
    stored = stored[stored["game"].isin(again["game"])]
    assert again["probability"].tolist() == pytest.approx(stored["probability"].tolist(), abs=1e-3)


def test_predicting_on_games_that_a_run_has_seen_warns(cpa):
    run = cpa(*TRAIN).json["run"]
    assert "trained or validated on" not in cpa("predict", run, "--corpus", SMALL).err
    assert "trained or validated on" in cpa("predict", run, "--corpus", "simulated:games=30,seed=2").err
