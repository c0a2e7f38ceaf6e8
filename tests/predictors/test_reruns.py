"""Users' code is run anew in a fresh process, so no result is stale and no model reaches another."""

import importlib
import json
import logging
import os
import subprocess
import sys
import textwrap
from importlib import metadata

import pytest

import cpa as api
from cpa.files.workspace import child_environment
from cpa.plugins import process
from cpa.runs import queue
from cpa.runs.store import SOURCE, VERSIONS, StoredJob, stored_jobs
from cpa.runs.worker import pool
from cpa.runs.worker.execute import execute
from tests.support import SMALL, command, eventually, job_of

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


@pytest.mark.slow
def test_on_another_corpus_compare_and_tables_follow_the_latest_predictions_and_never_hide_a_fault(tmp_path):
    other, data = "simulated:games=30,seed=7", tmp_path / "chance.txt"
    model = write_model(tmp_path, "from pathlib import Path", f"float(Path({str(data)!r}).read_text())")

    def compared(name):
        return api.compare(name, "all-candidates", other, task="pmk")["difference"]

    data.write_text("1")
    first = trained(model)
    assert compared(first) == 0
    data.write_text("no number")
    with pytest.raises(api.CpaError, match="raised ValueError"):
        compared(first)
    data.write_text("0")
    assert compared(first) < 0
    data.write_text("1")
    api.predict(trained(model), other)  # On fewer games than the first run predicted on.
    assert compared("Mine") == 0


def test_a_passed_class_keeps_its_helper_as_python_imported_it(tmp_path, monkeypatch):
    model = write_model(tmp_path / "mine", "import stale_helper", "stale_helper.CHANCE")
    (helper := tmp_path / "mine" / "stale_helper.py").write_text("CHANCE = 0.25")
    monkeypatch.syspath_prepend(helper.parent)
    module = importlib.import_module("mine")
    try:
        helper.write_text("CHANCE = 0.875")
        run = trained(importlib.reload(module).Mine)
    finally:
        del sys.modules["mine"], sys.modules["stale_helper"]
    (kept,) = (StoredJob(run).path / SOURCE).rglob(helper.name)
    assert (chance_of(run), kept.read_text()) == (0.25, "CHANCE = 0.25")
    assert chance_of(trained(model, reuse=True)) == 0.875


@pytest.mark.slow
def test_in_a_study_a_subclass_of_a_shipped_model_scores_as_that_model_does(cpa, tmp_path):
    (tmp_path / "same.py").write_text("from cpa.predictors import Listener\nclass Same(Listener): ...")
    (tmp_path / "s.toml").write_text('task = ["omk", "pmk"]\nmodel = "same.py:Same"')
    rows = cpa("study", tmp_path / "s.toml", "--corpus", SMALL, "--workers", 1, "--json").json
    assert [StoredJob(row["run"]).training().spec.predictor.parent for row in rows] == ["listener"] * 2
    for row in rows:
        assert (
            StoredJob(row["run"])
            .table()
            .equals(StoredJob(api.train(SMALL, task=row["task"], model="listener")).table())
        )


def shown():
    """The runs of the model that tables show."""
    return api.score_table(SMALL).query("model == 'Mine'")["runs"].item().split()


def in_python(script, folder):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        cwd=folder,
        env=child_environment(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.slow
@pytest.mark.parametrize("variable", ["MAX_TOKENS", "threshold"])
def test_a_changed_variable_gives_a_new_result_and_reuse_the_stored_one(tmp_path, monkeypatch, variable):
    model = write_model(tmp_path / "model", "import os", f"float(os.environ[{variable!r}])")
    runs = []
    for chance in (0.25, 0.75):
        monkeypatch.setenv(variable, str(chance))
        runs.append(trained(model))
        assert chance_of(runs[-1]) == chance and shown() == runs[-1:]
    assert trained(model, reuse=True) == runs[1]


def test_a_changed_file_in_the_corpus_folder_gives_a_new_result(cpa, folder, tmp_path):
    model = write_model(tmp_path / "model", f"CHANCE = float(open({str(folder / 'chance.txt')!r}).read())", "CHANCE")
    for chance in (0.25, 0.75):
        (folder / "chance.txt").write_text(str(chance))
        row = cpa("train", "--task", "pmk", "--model", model, "--corpus", folder, "--json").json
        assert (chance_of(row["run"]), row["stored"]) == (chance, False)
        elsewhere = api.predict(row["run"], "simulated:games=4,seed=8")
        assert set(elsewhere["probability"].dropna()) == {chance}


def test_reuse_takes_no_run_of_other_source_and_a_name_stands_for_the_latest_edit(tmp_path):
    (tmp_path / "far").mkdir()
    model = write_model(
        tmp_path / "model", f"import sys; sys.path.append({str(tmp_path / 'far')!r}); import far", "far.CHANCE"
    )
    for chance in (0.25, 0.75):
        (tmp_path / "far" / "far.py").write_text(f"CHANCE = {chance}")
        run = trained(model, reuse=True)
        assert chance_of(run) == chance
        score = StoredJob(run).status().summary["test_f1"]
        assert api.compare("Mine", "plan-rule", SMALL, task="pmk")["a_score"] == score
    with pytest.raises(api.CpaError, match="Give one of the two"):
        trained(model, reuse=True, force=True)


def test_a_run_keeps_its_source_and_its_libraries_versions(tmp_path):
    model = write_model(tmp_path / "model", "import helper, networkx", "helper.CHANCE")
    (tmp_path / "model" / "helper.py").write_text("CHANCE = 0.5")
    (tmp_path / "model" / "unused.py").write_text("KEY = 'secret'")
    entry = StoredJob(trained(model))
    kept = {file.name: file.read_text() for file in (entry.path / SOURCE).rglob("*.py")}
    assert kept == {name: (tmp_path / "model" / name).read_text() for name in ("mine.py", "helper.py")}
    versions = entry.content(VERSIONS)
    assert versions["python"] == sys.version.split()[0] and versions["networkx"] == metadata.version("networkx")
    assert "torch" not in versions


FITTED = """
import cpa

class Mine(cpa.Predictor):
    tasks = ("pmk",)
    seeded = False
    known = {}

    def fit(self, training, validation):
        self.known.update((example.view.game, 1.0) for example in training)

    def predict(self, view):
        return dict.fromkeys(view.plan.edges, self.known.get(view.game, 0.0))
"""


@pytest.mark.slow
def test_a_class_is_one_model_by_its_file_and_in_python_and_loads_once_it_is_imported(tmp_path):
    (tmp_path / "mine.py").write_text(FITTED)
    train = f"import cpa, mine; print(cpa.train({SMALL!r}, task='pmk', model=mine.Mine, fold='1/3'))"
    (first,) = in_python(train, tmp_path)
    with pytest.raises(api.CpaError, match="import it or name it"):
        api.load(first)
    assert in_python(f"import cpa, mine; print(type(cpa.load({first!r})) is mine.Mine)", tmp_path) == ["True"]
    assert trained(f"{tmp_path / 'mine.py'}:Mine", fold="1/3", reuse=True) == first
    second = trained(f"{tmp_path / 'mine.py'}:Mine", fold="2/3")
    assert shown() == [first, second]


@pytest.mark.slow
def test_a_class_that_was_imported_before_an_edit_is_not_taken_for_the_edited_file(tmp_path):
    model = write_model(tmp_path, "", "0.25")
    script = f"""
        import cpa, mine, pathlib
        file = pathlib.Path("mine.py")
        file.write_text(file.read_text().replace("0.25", "0.75"))
        print(cpa.train({SMALL!r}, task="pmk", model=mine.Mine))
    """
    (before,) = in_python(script, tmp_path)
    assert (chance_of(before), chance_of(trained(model, reuse=True))) == (0.25, 0.75)


@pytest.fixture(params=["forked", "started anew"])
def any_system(request, monkeypatch):
    if request.param == "started anew":
        monkeypatch.setattr(process, "CAN_FORK", False)
        monkeypatch.setattr(process, "_parent", process._Parent())


def cell(source, name="<cell>"):
    """Runs it as IPython does, which keeps a cell's text."""
    import linecache

    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), notebook := {"__name__": "__notebook__"})
    return notebook


@pytest.mark.slow
def test_what_a_fit_leaves_behind_reaches_neither_the_notebook_nor_the_next_fold(any_system):
    model = cell(FITTED)["Mine"]
    runs = [trained(model, fold=fold) for fold in ("1/3", "2/3")]
    assert not model.known and shown() == runs
    corpus = api.load_corpus(SMALL)
    tested = (
        StoredJob(runs[1])
        .table()
        .query("game in @test", local_dict={"test": [g.id for g in corpus.part("test", "2/3")]})
    )
    assert set(tested["probability"]) == {0}


@pytest.mark.slow
def test_a_notebooks_class_sees_its_globals_as_they_are_now(any_system):
    notebook = cell(MODEL.format(head="CHANCE = 0.25", chance="CHANCE") + "print('this is no part of it')")
    first = trained(notebook["Mine"])
    notebook["CHANCE"] = 0.75
    second = trained(notebook["Mine"])
    assert (chance_of(first), chance_of(second), shown()) == (0.25, 0.75, [second])
    (kept,) = (StoredJob(second).path / SOURCE).rglob("*.py")
    assert kept.read_text() == MODEL.format(head="CHANCE = 0.25", chance="CHANCE")


def test_classes_that_one_function_makes_are_other_models_and_each_run_keeps_its_own(small):
    def model_of(chance):
        class Mine(api.Predictor):
            tasks = ("pmk",)

            def predict(self, view):
                return dict.fromkeys(view.plan.edges, chance)

        return Mine

    runs = {chance: trained(model_of(chance), reuse=True) for chance in (0.25, 0.75)}
    for chance, run in runs.items():
        assert set(api.load(run).predict(small.games[0].view(1)).values()) == {chance} == {chance_of(run)}


@pytest.mark.slow
def test_a_crash_of_the_users_code_fails_its_run_alone(any_system, tmp_path):
    with pytest.raises(api.CpaError, match="ended with code 9"):
        trained(write_model(tmp_path / "crashing", "import os", "os._exit(9)"))
    assert chance_of(trained(write_model(tmp_path / "sound", "", "0.5"))) == 0.5


@pytest.mark.slow
def test_the_users_code_ends_with_its_caller(tmp_path):
    import psutil

    mark = tmp_path / "pid"
    waiting = f"open({str(mark)!r}, 'w').write(str(os.getpid())) and time.sleep(600)"
    caller = command(
        "train", "--task", "pmk", "--model", write_model(tmp_path, "import os, time", waiting), "--corpus", SMALL
    )
    child = psutil.Process(int(eventually(lambda: mark.exists() and mark.read_text())))
    caller.kill()
    caller.communicate()
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


@pytest.fixture
def study(cpa, tmp_path, monkeypatch, no_workers):
    """Asks for a study of three folds, of which `done` are worked on before it is stopped."""
    (tmp_path / "chance.txt").write_text("0.25")
    write_model(tmp_path, f"CHANCE = float(open({str(tmp_path / 'chance.txt')!r}).read())", "CHANCE")
    (tmp_path / "mine.toml").write_text('task = "pmk"\nmodel = "mine.py:Mine"\nfolds = 3')

    def ask(*flags, done=3):
        def wait(entries, on_progress):
            for entry in entries[:done]:
                execute(entry)
            queue.stop(entries)

        monkeypatch.setattr(pool, "wait", wait)
        outcome = cpa("study", tmp_path / "mine.toml", "--corpus", SMALL, "--json", *flags)
        return [row["run"] for row in json.loads(outcome.out)]

    return ask


@pytest.mark.slow
def test_a_stopped_study_resumes_and_a_finished_one_is_run_anew(study, tmp_path):
    stopped = study(done=1)
    assert study() == stopped == shown() == study("--reuse")
    (tmp_path / "chance.txt").write_text("0.75")
    again = study()
    assert list(map(chance_of, again)) == [0.75] * 3 and shown() == again
    halfway = study(done=1)
    assert set(study("--force")).isdisjoint(halfway)
    assert (StoredJob(again[0]).path / SOURCE / "studies" / "mine.toml").read_text().endswith("folds = 3")


@pytest.mark.slow
def test_a_study_runs_with_its_own_variables_while_the_last_ones_workers_are_still_there(cpa, tmp_path, monkeypatch):
    write_model(tmp_path, "import os", "float(os.environ['threshold'])")
    (tmp_path / "mine.toml").write_text('task = "pmk"\nmodel = "mine.py:Mine"')
    for chance in (0.25, 0.75):
        monkeypatch.setenv("threshold", str(chance))
        (row,) = cpa("study", tmp_path / "mine.toml", "--corpus", SMALL, "--json").json
        assert chance_of(row["run"]) == chance


def test_users_code_whose_workers_are_gone_is_not_run_with_another_process_variables(tmp_path, monkeypatch, no_workers):
    (entry,) = pool.start([job_of(task="pmk", model=write_model(tmp_path, "", "0.5"))])
    monkeypatch.setattr(pool, "_ABANDONED_SECONDS", 0)
    pool.ensure_workers()
    assert entry.status().active
    monkeypatch.setenv("threshold", "other")
    pool.ensure_workers()
    assert entry.status().state == "stopped"


def test_a_study_in_which_a_run_failed_keeps_nothing_unless_it_is_told_to(study, tmp_path):
    (tmp_path / "chance.txt").write_text("7")
    failed = study()
    (tmp_path / "chance.txt").write_text("0.5")
    assert set(study()).isdisjoint(failed)


@pytest.mark.slow
def test_a_new_run_gets_new_tom_features(tmp_path, monkeypatch):
    source = """
        import os, numpy, cpa

        class Mine(cpa.Predictor):
            tom_inputs = ("features",)

            def tom_features(self, views):
                return [numpy.array(float(os.environ["CHANCE"])) for _ in views]

            def predict_batch(self, batch):
                if self.task.is_tom:
                    return [["NO"] * len(item.view.questions) for item in batch]
                return [dict.fromkeys(item.view.plan.edges, item.features["status"]) for item in batch]
    """
    (tmp_path / "mine.py").write_text(textwrap.dedent(source))
    for chance in (0.25, 0.75):
        monkeypatch.setenv("CHANCE", str(chance))
        assert chance_of(trained(f"{tmp_path / 'mine.py'}:Mine", tom="status")) == chance
    assert len(stored_jobs()) == 4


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


@pytest.mark.slow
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
