"""After each fault: finished runs are whole, nothing stays running, the reason shows, and a retry is undisturbed."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cpa.core.errors import CpaError
from cpa.predictors.graph.model import Graph
from cpa.runs import queue, store
from cpa.runs.store import DONE, JOB, LOG, PREDICTIONS, SCORES, WEIGHTS, State, StoredJob
from cpa.runs.worker import pool
from cpa.runs.worker.execute import execute, run_now
from tests.support import SMALL, command, eventually, job_of, train

LONG = {"task": "status", "model": "baseline", "modalities": "M", "epochs": 9}


@pytest.fixture
def undisturbed(tmp_path, monkeypatch):
    def predictions(job):
        with monkeypatch.context() as patch:
            patch.setenv("CPA_HOME", str(tmp_path / "elsewhere"))
            return run_now(job, "cpu").table()

    return predictions


@pytest.fixture
def bystander():
    """A finished run, which must come through the test untouched."""
    entry = train(seed=99)
    before = entry.table()
    yield entry
    assert entry.status().finished and entry.table().equals(before)
    assert State.RUNNING not in {status.state for _, status in store.statuses()}


def assert_failed(entry, reason):
    status = entry.status()
    assert status.state is State.FAILED and reason in status.reason, status


@pytest.mark.slow
def test_a_worker_killed_mid_epoch(bystander, workers, undisturbed):
    (entry,) = pool.start([job := job_of(**LONG)], device="cpu")
    eventually(entry.curve)
    for worker in workers():
        worker.kill()
    eventually(lambda: not entry.status().active)
    assert_failed(entry, "killed")
    pool.wait(pool.start([job], device="cpu"), poll=0.1)
    assert entry.table().equals(undisturbed(job))


@pytest.mark.slow
def test_a_worker_killed_mid_write(bystander, undisturbed):
    entry = StoredJob.create(job := job_of())
    dies = (
        "import os, sys, pathlib; from cpa.runs.worker.execute import execute; from cpa.runs.store import StoredJob\n"
        "pathlib.Path.write_bytes = lambda path, data: (path.write_text('PAR1'), os._exit(9))\n"
        "execute(StoredJob(sys.argv[1]), 'cpu')"
    )
    assert subprocess.run([sys.executable, "-c", dies, entry.id], check=False).returncode == 9
    assert_failed(entry, "killed")
    assert not (entry.path / PREDICTIONS).exists()
    assert run_now(job, "cpu").table().equals(undisturbed(job))
    assert not list(entry.path.glob(".*"))


@pytest.mark.slow
def test_the_same_run_from_two_tabs_and_the_command_line_trains_once(bystander, undisturbed):
    job = job_of(**LONG)
    line = command("train", "--corpus", SMALL, *(f"--{name}={value}" for name, value in LONG.items()), "--json")
    tabs = [*pool.start([job], device="cpu", workers=2), *pool.start([job], device="cpu", workers=2)]
    eventually(tabs[0].curve)
    began = (tabs[0].path / store.STARTED).stat().st_mtime_ns
    pool.wait([*tabs, *pool.start([job], device="cpu")], poll=0.1)
    assert json.loads(line.communicate()[0])["run"] == job.id
    assert (tabs[0].path / store.STARTED).stat().st_mtime_ns == began
    assert tabs[0].table().equals(undisturbed(job))


@pytest.mark.parametrize("name", [WEIGHTS, SCORES, DONE])
def test_a_full_disk(bystander, undisturbed, monkeypatch, name):
    rename = Path.replace

    def full(path, target):
        if target.name == name:
            raise OSError(errno.ENOSPC, "No space left on device", str(target))
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full)
        with pytest.raises(CpaError, match=f"{name}: No space left on device"):
            train()
    assert_failed(entry := StoredJob(job_of().id), "free disk space")
    assert not (entry.path / WEIGHTS).exists()
    assert train().table().equals(undisturbed(job_of()))


@pytest.mark.parametrize("name", [WEIGHTS, PREDICTIONS, SCORES, DONE, JOB])
def test_a_corrupt_file_of_a_finished_run(bystander, cpa, name):
    entry = train()
    before, path = entry.table(), entry.path / name
    path.write_bytes(path.read_bytes()[::-1])
    assert_failed(entry, f"{name} is damaged")
    assert {row["state"] for row in cpa("runs", "--json").json} == {"finished", "failed"}
    assert cpa("predict", entry.id, "--corpus", SMALL).code == 2
    assert train().table().equals(before)


def test_damage_that_keeps_a_files_size_and_time_is_caught_when_it_is_read():
    path = (entry := train()).path / WEIGHTS
    stat = path.stat()
    path.write_bytes(path.read_bytes()[::-1])
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    with pytest.raises(CpaError, match="damaged"):
        entry.file(WEIGHTS)
    assert_failed(entry, "damaged")


def test_a_loss_that_becomes_nan(bystander, undisturbed, monkeypatch):
    loss = Graph.loss
    with monkeypatch.context() as patch:
        patch.setattr(Graph, "loss", lambda *args: loss(*args) * float("nan"))
        with pytest.raises(CpaError, match="the loss became nan"):
            train()
    assert train().table().equals(undisturbed(job_of()))


def test_a_bug_keeps_its_traceback_in_the_log(monkeypatch):
    monkeypatch.setattr(Graph, "loss", lambda *args: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train()
    assert_failed(entry := StoredJob(job_of().id), "A bug")
    assert "Traceback" in entry.text(LOG)


def test_a_corpus_edited_after_training(bystander, folder, cpa, undisturbed):
    trained, waiting = train(folder), StoredJob.create(job := job_of(folder, seed=2))
    log = min(folder.rglob("mcc*"))
    original = log.read_text()
    log.write_text(original.replace("> ", "> edited ", 1))
    execute(waiting, "cpu")
    assert_failed(waiting, "the corpus has changed")
    assert trained.status().finished and job_of(folder).id != trained.id
    assert "has changed since run" in cpa("predict", trained.id, "--corpus", folder).err
    log.write_text(original)
    assert run_now(job, "cpu").table().equals(undisturbed(job))


@pytest.mark.slow
def test_stopping_retrying_and_deleting(bystander):
    job = job_of(tom="status", model="baseline", epochs=400)
    feeder, entry = pool.start([job], device="cpu", workers=1)
    eventually(feeder.curve)
    with pytest.raises(CpaError, match="Stop it first"):
        store.delete(feeder)
    queue.stop([feeder])
    pool.wait([feeder, entry], poll=0.1)
    assert (feeder.status().state, entry.status().state) == (State.STOPPED, State.STOPPED)
    assert feeder.id in entry.status().reason
    pool.wait(pool.start([job], device="cpu"), poll=0.1)
    assert entry.status().finished
    assert [other.id for other in store.dependents(feeder.id)] == [entry.id]
    store.delete(feeder)
    assert not feeder.path.exists() and entry.status().finished


@pytest.mark.slow
def test_a_study_goes_on_past_a_failed_run_and_resumes(cpa, tmp_path, encoder):
    study = tmp_path / "study.toml"
    study.write_text('task = "omk"\nmodalities = ["D", "M"]\ntom = "status"\nepochs = 1')
    arguments = "study", study, "--corpus", SMALL, "--text-encoder", tmp_path / "a" / "model", "--json", "--workers", 1
    outcome = cpa(*arguments)
    rows = json.loads(outcome.out)
    assert outcome.code == 2 and [row["state"] for row in rows] == ["failed", "failed", "finished", "finished"]
    assert all("text encoder" in row["reason"] for row in rows[:2])
    assert [row["seconds"] for row in json.loads(cpa(*arguments).out)[2:]] == [row["seconds"] for row in rows[2:]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("torch", "reason"),
    [("raise ImportError('a broken build')", "a broken build"), ("import os; os._exit(139)", "torch killed it")],
)
def test_a_worker_that_cannot_load_torch_fails_its_jobs_and_a_retry_keeps_the_device(
    tmp_path, monkeypatch, torch, reason
):
    (tmp_path / "torch.py").write_text(torch)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        pool.wait(started := pool.start([job_of()], device="cpu", workers=1), poll=0.1)
    assert_failed(started[0], reason)
    pool.retry(started)
    assert (queue.last_ticket(started[0]).device, queue.last_ticket(started[0]).workers) == ("cpu", 1)
    pool.wait(started, poll=0.1)
    assert started[0].status().finished


@pytest.mark.slow
def test_a_script_in_the_users_folder_does_not_replace_a_library(tmp_path, monkeypatch, workers):
    (tmp_path / "statistics.py").write_text("raise SystemExit('the user script ran')")
    monkeypatch.chdir(tmp_path)
    (entry,) = pool.start([job_of()], device="cpu")
    eventually(lambda: not entry.status().active)
    assert entry.status().finished
