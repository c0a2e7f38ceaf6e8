"""A stored run is returned only if it would come out the same, and no model reaches another."""

import json
import logging
import os
import sys
import textwrap

import numpy as np
import pytest
from safetensors.numpy import save_file

import cpa as api
from cpa.files.workspace import home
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
    "evaluated text": ("RATE = {}", "eval('RATE')"),
    "query": ("import pandas as pd; LEAST = {}", "len(pd.DataFrame(dict(x=[0, 1, 2, 3])).query('x < 4 * @LEAST')) / 4"),
    "module": ("import types; config = types.ModuleType('config'); config.RATE = {}", "vars(config)['RATE']"),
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


LEARNER = """
import cpa
{head}

class Mine(cpa.Predictor):
    tasks = ("pmk",)
    seeded = False
    {attribute}

    def fit(self, training, validation):
        {fit}

    def predict(self, view):
        return dict.fromkeys(view.plan.edges, {chance})
"""
FOLDS = ("1/3", "2/3", "3/3")


def learner(head="", attribute="", fit="pass", chance="0.5"):
    notebook = {"__name__": "__notebook__"}
    exec(LEARNER.format(head=head, attribute=attribute, fit=fit, chance=chance), notebook)
    return notebook["Mine"]


@pytest.mark.parametrize(
    ("where", "variable", "name"), [("attribute", "self.known", r"Mine\.known"), ("head", "known", "known")]
)
def test_what_one_fit_leaves_behind_is_not_scored_in_the_next_fold(where, variable, name):
    model = learner(
        **{where: "known = __import__('collections').defaultdict(int)"},
        fit=f"{variable}.update((example.view.game, 1) for example in training)",
        chance=f"{variable}[view.game]",
    )
    trained(model, fold="1/3")
    with (
        pytest.warns(UserWarning, match=f"starts from what an earlier fit left in {name}"),
        pytest.raises(api.CpaError, match=f"An earlier fit changed {name}, so Mine may remember"),
    ):
        trained(model, fold="3/3")


@pytest.mark.parametrize(
    "parts",
    [
        {
            "head": "from sklearn.dummy import DummyRegressor; MEAN = DummyRegressor()",
            "fit": "MEAN.fit([[0]], [sum(len(example.view.utterances) for example in training) / 10_000])",
            "chance": "MEAN.predict([[0]])",
        },
        {"head": "CACHE = {}", "chance": "CACHE.setdefault(view.game, 0.5)"},
        {"head": "import threading; LOCK = threading.Lock()", "chance": "float(LOCK.locked())"},
        {"head": "import numpy as np; RNG = np.random.default_rng(0)", "fit": "RNG.random()"},
        {"head": "SIZES = []", "fit": "SIZES.append(len(training))"},
        {"head": "import enum; Part = enum.Flag('Part', 'A B')", "fit": "Part.A | Part.B"},
        {"head": "import os", "fit": "os.environ.get('LOUD'); os.environ.update(TOUCHED=str(len(training)))"},
    ],
    ids=["refitted estimator", "cache", "unreadable", "generator", "log", "flag", "environment"],
)
def test_a_global_that_keeps_no_truth_leaves_the_folds_one_predictor(parts, monkeypatch):
    monkeypatch.setenv("TOUCHED", "")
    model = learner(**parts)
    runs = [trained(model, fold=fold) for fold in FOLDS]
    row = api.score_table(SMALL).query("model == 'Mine'").squeeze()
    assert (row["runs"].split(), row["games"]) == (runs, 20)
    elsewhere = api.predict(runs[0], "simulated:games=5,seed=8")
    assert set(elsewhere["probability"].dropna()) == {chance_of(runs[0])}


def write_text(path, chance):
    path.parent.mkdir(exist_ok=True)
    path.write_text(str(chance))


def write_weights(path, chance):
    path.parent.mkdir(exist_ok=True)
    save_file({"chance": np.array([chance])}, path)


# How the model reads its chance, the file that it takes it from, and how that is written.
READINGS = {
    "new file in a folder": ("sum(map(np.loadtxt, (HERE / 'words').glob('*.txt')))", "words/new.txt", write_text),
    "optional file": ("np.loadtxt(HERE / 'more.txt') if (HERE / 'more.txt').exists() else 0", "more.txt", write_text),
    "compiled reader": (
        "load_file(HERE / 'kept' / 'w.safetensors')['chance'] if (HERE / 'kept').exists() else 0",
        "kept/w.safetensors",
        write_weights,
    ),
    "opened for writing too": ("float(open(HERE / f'{1 + 1}', 'r+').read())", "2", write_text),
}


@pytest.mark.parametrize("kind", READINGS)
def test_other_ways_to_read_data_give_a_new_run_too(tmp_path, kind):
    reading, name, write = READINGS[kind]
    head = f"""
        import numpy as np
        from pathlib import Path
        from safetensors.numpy import load_file
        HERE = Path(__file__).parent
        CHANCE = {reading}
    """
    folder = tmp_path / "model"
    model = write_model(folder, head, "CHANCE")
    (folder / "words").mkdir()
    write_text(folder / "2", 0)
    write_weights(folder / "kept" / "w.safetensors", 0)
    first = trained(model)
    (folder / "notes.md").write_text("A file that the model does not read.")
    assert trained(model) == first
    write(folder / name, 0.75)
    assert (chance_of(first), chance_of(trained(model))) == (0, 0.75)


def test_data_in_the_workspace_and_environment_variables_count(tmp_path, monkeypatch):
    data = home() / "chance.txt"
    head = f"import os\nCHANCE = float(open({str(data)!r}).read()) + float(os.getenv('BONUS', 0))"
    model = write_model(tmp_path / "model", head, "CHANCE")
    chances = []
    for chance, bonus in ((0.25, "0"), (0.5, "0"), (0.5, "0.25")):
        write_text(data, chance)
        monkeypatch.setenv("BONUS", bonus)
        chances.append(chance_of(trained(model)))
    assert chances == [0.25, 0.5, 0.75]


def test_a_file_that_a_notebooks_class_names_counts(tmp_path):
    path = tmp_path / "w.safetensors"
    model = learner(
        f"from safetensors.numpy import load_file; PATH = {str(path)!r}", chance="load_file(PATH)['chance']"
    )
    for chance in (0.25, 0.75):
        write_weights(path, chance)
        assert chance_of(trained(model)) == chance


def test_a_loop_variable_named_like_an_attribute_is_no_part_of_the_class():
    model = learner(attribute="seeded = True", chance="self.seed / 10")
    for seed in (1, 2, 3):
        model.fit.__globals__["seed"] = seed
        trained(model, seed=seed)
    assert api.score_table(SMALL).query("model == 'Mine'")["seeds"].item() == 3


# What a model does in `fit` besides learning.
SIDE_WORK = {
    "checkpoint": "path = HERE / f'best{self.seed}'; save_file({'t': np.array([time.time()])}, path); open(path)",
    "temporary folder": "tempfile.TemporaryDirectory().cleanup()",
    "numbered logs": "(HERE / 'logs' / str(len(os.listdir(HERE / 'logs')))).mkdir()",
    "job's id": "print(os.environ.get('SLURM_JOB_ID'))",
    "lexicon": "(HERE / 'lexicon.txt').read_text()",
}
SCRIPT = """
OUT = "results.csv"

def main():
    Path(OUT).write_text("")

if __name__ == "__main__":
    main()
"""


@pytest.mark.parametrize("kind", SIDE_WORK)
def test_a_models_own_output_and_surroundings_part_no_folds_and_repeat_no_run(tmp_path, monkeypatch, kind):
    head = """
        import os, tempfile, time
        import numpy as np
        from pathlib import Path
        from safetensors.numpy import save_file
        HERE = Path(__file__).parent
    """
    folder = tmp_path / "model"
    (folder / "logs").mkdir(parents=True)
    (folder / "lexicon.txt").write_text("wool")
    source = LEARNER.format(head=textwrap.dedent(head), attribute="", fit=SIDE_WORK[kind], chance=0.5)
    (folder / "mine.py").write_text(source + SCRIPT)
    model = f"{folder / 'mine.py'}:Mine"
    monkeypatch.chdir(folder)
    runs = []
    for fold in FOLDS[:2]:
        if kind == "job's id":
            monkeypatch.setenv("SLURM_JOB_ID", fold)
        runs.append(trained(model, fold=fold))
        (folder / "results.csv").write_text(fold)
    monkeypatch.chdir(tmp_path)
    assert trained(model, fold=FOLDS[0]) == runs[0]
    assert api.score_table(SMALL).query("model == 'Mine'")["runs"].item().split() == runs


READS_CHANCE = "from pathlib import Path\nCHANCE = float(Path(__file__).with_name('chance.txt').read_text())"


def test_copies_of_a_model_beside_other_data_have_their_own_runs(tmp_path):
    models = {chance: write_model(tmp_path / str(chance), READS_CHANCE, "CHANCE") for chance in (0.25, 0.75)}
    for chance in models:
        write_text(tmp_path / str(chance) / "chance.txt", chance)
    for chance in (0.25, 0.75, 0.25):
        assert chance_of(trained(models[chance])) == chance
    compared = api.compare(*map(trained, models.values()), SMALL, task="pmk")
    assert "A and B are one model, but chance.txt was not the same for both." in compared["cautions"]


def test_a_sweep_leaves_out_the_settings_from_before_a_data_edit(tmp_path):
    model = write_model(tmp_path / "model", READS_CHANCE, "CHANCE")
    with (tmp_path / "model" / "mine.py").open("a") as file:
        file.write("\n    class Options(cpa.Options):\n        depth: int = 1\n")
    for chance, depth in ((0.75, 2), (0.25, 1)):
        write_text(tmp_path / "model" / "chance.txt", chance)
        last = trained(model, options={"depth": depth})
    row = api.score_table(SMALL).query("model == 'Mine'").squeeze()
    assert row["runs"] == last and "1 setting from before chance.txt was changed" in row["cautions"]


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
