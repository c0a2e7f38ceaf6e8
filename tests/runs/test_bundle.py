import hashlib
import json
import shutil
import zipfile

import pytest

import cpa as api
from cpa.runs import queue
from cpa.runs.store import stored_jobs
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


def test_a_bundles_model_is_not_run(cpa, tmp_path, elsewhere):
    run = train(model=f"{ROOT / 'examples' / 'together.py'}:Together")
    api.pack(tmp_path / "b.zip", SMALL)
    elsewhere()
    api.unpack(tmp_path / "b.zip")
    assert cpa("predict", run.id, "--corpus", SMALL).code == 0
    assert "never named here" in cpa("predict", run.id, "--corpus", "simulated:games=4").err


def signed(files, name, content):
    manifest = json.loads(files["bundle.json"])
    manifest["files"][name] = hashlib.sha256(content).hexdigest()
    return files | {name: content, "bundle.json": json.dumps(manifest)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda files, run: files | {f"{run}/log.txt": b"other"}, "wrong checksum"),
        (lambda files, run: {name: content for name, content in files.items() if "parquet" not in name}, "is missing"),
        (lambda files, run: signed(files, "games/../../outside", b""), "does not belong"),
        (lambda files, run: signed(files, "models/x.json", b""), "does not belong"),
        (lambda files, run: signed(files, f"{run}/predictions.parquet", b""), "is damaged or missing"),
        (
            lambda files, run: signed(files, f"{run}/job.json", files[f"{run}/job.json"].replace(b'"omk"', b'"pmk"')),
            "is not the run",
        ),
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
