import hashlib
import io
import json
import re
import shutil
import zipfile

import pandas as pd
import pytest

import cpa as api
from cpa.environments.crafting.tables.writer import write_tables
from cpa.runs import queue
from cpa.runs.packing import without_paths
from cpa.runs.store import StoredJob, stored_jobs
from tests.lab_games import write_lab
from tests.matching_games import invented_line, write_lines
from tests.predictors.test_prompted import serving
from tests.support import ROOT, SMALL, train


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    return lambda: monkeypatch.setenv("CPA_HOME", str(tmp_path / "theirs"))


@pytest.mark.parametrize("with_games", [False, True])
def test_a_co_author_sees_the_same_wherever_the_corpus_lies(cpa, folder, tmp_path, elsewhere, with_games):
    run = train(folder, model="grounded", tom="status")
    api.predict(train(model="listener").id, folder)
    cpa("note", run.id[:6], "--name", "Ours", "--text", "for Table 2")
    before = api.score_table(folder).drop(columns="corpus")
    out = tmp_path / "b.zip"
    packed = cpa("pack", out, "--corpus", folder, *["--with-games"] * with_games, "--json").json
    assert packed["runs"] == 2
    assert any("mcc_" in name for name in zipfile.ZipFile(out).namelist()) == with_games
    elsewhere()
    moved = shutil.move(folder, tmp_path / "their copy")
    added = cpa("unpack", out, "--json").json
    assert (added["runs"], added["jobs"], bool(added["source"])) == (2, 1, with_games) and not queue.tickets()
    assert api.score_table(added["source"] or moved).drop(columns="corpus").equals(before)
    assert "Ours (grounded" in " ".join(before["predictor"]) and "for Table 2" in cpa("note", run.id).out
    cpa("note", run.id, "--name", "Mine")
    assert (
        cpa("unpack", out, "--json").json["already_here"] == 3 and cpa("note", run.id, "--json").json["name"] == "Mine"
    )


@pytest.mark.slow
def test_a_bundles_model_is_not_run(cpa, tmp_path, elsewhere):
    run = train(model=f"{ROOT / 'examples' / 'together.py'}:Together")
    api.pack(tmp_path / "b.zip", SMALL)
    elsewhere()
    api.unpack(tmp_path / "b.zip")
    assert cpa("predict", run.id, "--corpus", SMALL).code == 0
    assert "never named here" in cpa("predict", run.id, "--corpus", "simulated:games=4").err


def unzipped(path):
    """All that a bundle holds, with the text of its tables."""
    with zipfile.ZipFile(path) as bundle:
        files = {name: bundle.read(name) for name in bundle.namelist()}
    tables = {name: pd.read_parquet(io.BytesIO(data)).to_csv() for name, data in files.items() if "parquet" in name}
    return {name: data.decode(errors="replace") for name, data in files.items()} | tables


QUOTING = """
import os, cpa
class Quoting(cpa.Predictor):
    tasks = ("pmk",)
    class Options(cpa.Options):
        lexicon: str = ""
    def predict(self, view):
        self.summary["heard"] = [said.text for said in view.utterances] + [os.environ["PIN"]]
        return set()
"""


@pytest.mark.slow
def test_without_games_it_holds_no_chat_no_path_and_no_variable(cpa, folder, tmp_path, monkeypatch, encoder):
    monkeypatch.setenv("PIN", "4711-pin")
    (tmp_path / "quoting.py").write_text(QUOTING)
    study = tmp_path / "mine.toml"
    lexicons = [str(tmp_path / part / "words.txt") for part in "ab"]
    study.write_text(f'task = "pmk"\nmodel = "{tmp_path}/quoting.py:Quoting"\noptions = {{lexicon = {lexicons}}}')
    cpa("study", study, "--corpus", folder, "--workers", 1)
    train(folder, modalities="D", text_encoder=encoder, epochs=1)
    api.play("mimic", "mimic", folder)
    with serving(lambda request, count: "none") as (endpoint, _):
        prompted = api.train(folder, task="pmk", model="prompted", options={"endpoint": endpoint})
    before = api.score_table(folder)["f1"].tolist()

    said = cpa("pack", tmp_path / "b.zip", "--corpus", folder, "--dry-run").out
    assert "quoting.py" in said and "mine.toml" in said and not (tmp_path / "b.zip").exists()
    assert said.strip() in cpa("pack", tmp_path / "b.zip", "--corpus", folder).err
    files = unzipped(tmp_path / "b.zip")
    chat = {
        message.text for game in api.load_corpus(folder).games for message in game.utterances if len(message.text) > 20
    }
    private = (*chat, str(tmp_path.parent), str(ROOT), "4711-pin")
    assert chat and [(name, text) for name in files for text in private if text in files[name]] == []
    by_name = {name.rpartition("/")[2]: text for name, text in files.items()}
    assert by_name["quoting.py"] == QUOTING and '/quoting.py:Quoting"' in by_name["mine.toml"]
    assert "pandas" in by_name["versions.json"]

    api.pack(tmp_path / "games.zip", folder, with_games=True)
    assert f"runs/{prompted}/explanations.json" in unzipped(tmp_path / "games.zip")
    monkeypatch.setenv("CPA_HOME", str(tmp_path / "theirs"))
    api.unpack(tmp_path / "b.zip")
    assert api.score_table(folder)["f1"].tolist() == before
    assert api.score_table(folder).query("model == 'Quoting'")["swept"].unique().tolist() == [2]
    assert list((tmp_path / "theirs").rglob("quoting.py")) and not (tmp_path / "theirs" / "models").exists()


@pytest.mark.parametrize(
    ("given", "packed"),
    [
        ("/home/ada/a.txt,/home/ada/b c/b.txt", "#/a.txt,#/b.txt"),
        ("sqlite:////home/ada/db.sqlite", "sqlite:///#/db.sqlite"),
        ("# in /Users/ada/lab and in ~/secret/lab", "# in #/lab and in #/lab"),
        (r"C:\Users\ada\mine.py:Mine", "#/mine.py:Mine"),
        *((text, text) for text in (r"\band\b", "/yes/no/", "http://127.0.0.1:8000/v1/", "google/flan-t5", "./a/b")),
    ],
)
def test_a_path_loses_its_folders_and_any_other_text_stays(given, packed):
    assert re.sub("[0-9a-f]{4}/(?!v1)", "#/", without_paths(given)) == packed


def test_a_bundle_of_an_environment_that_is_not_installed_says_so(tmp_path, matching, elsewhere, monkeypatch):
    api.train(matching, task="omk", model="own-table")
    api.pack(tmp_path / "b.zip", matching)
    elsewhere()
    monkeypatch.setattr("cpa.runs.records.environments", dict)
    with pytest.raises(api.CpaError, match="since its environment, matching, is not installed: install it"):
        api.unpack(tmp_path / "b.zip")


def _workbook(tmp_path, folder, matching):
    import openpyxl

    write_tables(api.load_corpus(write_lab(tmp_path / "lab")), tmp_path / "lab.xlsx")
    book = openpyxl.load_workbook(tmp_path / "lab.xlsx")
    book.create_sheet("participants").append(["PRIVATE@example.com"])
    column = book["chat"].max_column + 1
    book["chat"].cell(1, column, "e-mail"), book["chat"].cell(2, column, "PRIVATE@example.com")
    book.save(tmp_path / "lab.xlsx")
    return tmp_path / "lab.xlsx"


def _archive_of_logs(tmp_path, folder, matching):
    (folder / "participants.txt").write_text("PRIVATE")
    log = next(folder.rglob("mcc*log"))
    log.write_text("PRIVATE logged in\n" + log.read_text())
    return shutil.make_archive(tmp_path / "logs", "zip", folder)


def _lines_with_further_keys(tmp_path, folder, matching):
    return write_lines(matching, [invented_line(number) | {"worker": "PRIVATE"} for number in range(1, 9)])


@pytest.mark.parametrize("write", [_workbook, _archive_of_logs, _lines_with_further_keys])
def test_with_games_it_holds_only_what_was_read(tmp_path, folder, matching, elsewhere, write):
    source = write(tmp_path, folder, matching)
    run = train(api.load_corpus(source), model="listener")
    score = run.status().summary["test_f1"]
    api.pack(tmp_path / "b.zip", source, with_games=True)
    files = unzipped(tmp_path / "b.zip")
    assert not [name for name in files if name.endswith((".xlsx", ".zip"))]
    assert not [name for name in files if "PRIVATE" in files[name] or str(tmp_path) in files[name]]
    elsewhere()
    assert api.scores(api.unpack(tmp_path / "b.zip")["source"])["test_f1"].item() == score


def test_a_bundle_of_format_1_opens_whole_and_its_runs_keep_their_ids(cpa):
    """Never regenerate this file."""
    corpus, examples = "simulated:games=10", ROOT / "examples"
    assert api.unpack(ROOT / "tests" / "stored" / "bundle-1.zip")["runs"] == 4
    scores = api.score_table(corpus).drop_duplicates("runs").set_index("runs")["f1"]
    assert scores[["d4bdcf439b0be8e7", "585c6629fbb484df"]].tolist() == [75, 60]
    assert StoredJob("d4bdcf439b0be8e7").needs() == ["2be12d14000371b7"]
    assert not any(api.predict(run, corpus).empty for run in ("d4bdcf439b0be8e7", "2be12d14000371b7"))
    assert api.train(corpus, task="omk", model=f"{examples / 'together.py'}:Together", reuse=True) == "585c6629fbb484df"
    assert not api.predict("585c6629fbb484df", "simulated:games=4,seed=8").empty
    played = api.play(f"{examples / 'asker.py'}:Asker", "belief", corpus, games=2, reuse=True)
    stored = StoredJob("match-5dabbb3e9b0bd0b7")
    assert stored.status().summary["actions"] == played["actions"] == 14
    assert played["match"] != stored.id  # That one was played by version 1 of `belief`.


def signed(files, name, content):
    manifest = json.loads(files["bundle.json"])
    manifest["files"][name] = hashlib.sha256(content).hexdigest()
    return files | {name: content, "bundle.json": json.dumps(manifest)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda files, run: files | {f"{run}/job.json": b"other"}, "wrong checksum"),
        (lambda files, run: {name: content for name, content in files.items() if "parquet" not in name}, "is missing"),
        (lambda files, run: signed(files, "games/../../outside", b""), "does not belong"),
        (lambda files, run: signed(files, "models/x.json", b""), "does not belong"),
        (lambda files, run: signed(files, f"{run}/predictions.parquet", b""), "is damaged or missing"),
        (lambda files, run: signed(files, f"{run}/source/../../../models/x.py", b""), "does not belong"),
        (lambda files, run: signed(files, f"{run}/source/run.sh", b""), "does not belong"),
        (lambda files, run: files | {"bundle.json": '{"format": 9}'}, "Upgrade"),
        (lambda files, run: {"a.txt": b""}, "is no bundle"),
    ],
)
def test_a_damaged_bundle_adds_nothing(cpa, tmp_path, elsewhere, change, message):
    run = f"runs/{train(model='listener').id}"
    api.pack(tmp_path / "b.zip", SMALL)
    with zipfile.ZipFile(tmp_path / "b.zip") as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name, content in change({name: good.read(name) for name in good.namelist()}, run).items():
            bad.writestr(name, content)
    elsewhere()
    outcome = cpa("unpack", tmp_path / "bad.zip")
    assert (
        outcome.code == 2 and message in outcome.err and not stored_jobs() and not list((tmp_path / "theirs").iterdir())
    )


def test_a_finished_run_takes_the_place_of_a_stopped_copy(tmp_path, elsewhere):
    job = train(model="listener").job()
    api.pack(tmp_path / "b.zip", SMALL)
    elsewhere()
    (entry,) = queue.submit([job])
    queue.stop([entry])
    entry.annotate(name="Mine")
    assert api.unpack(tmp_path / "b.zip")["runs"] == 1
    assert entry.status().finished and entry.notes()["name"] == "Mine" and not entry.table().empty
