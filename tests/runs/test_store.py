"""The store and the API in ordinary conditions."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
import torch

import cpa as api
from cpa.core.errors import CpaError
from cpa.files.workspace import child_environment
from cpa.report.export.chrome import find_chrome
from cpa.runs import queue, store
from cpa.runs.jobs import Inference
from cpa.runs.store import JOB, STARTED, State, StoredJob
from cpa.runs.worker import pool
from cpa.runs.worker.execute import run_now
from tests.support import SMALL, command, eventually, job_of, train


def test_a_killed_run_does_not_make_a_read_only_workspace_unreadable(cpa, monkeypatch):
    train(model="listener"), (StoredJob.create(job_of()).path / STARTED).touch()

    def refuse(*args, **options):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("filelock.FileLock._acquire", refuse)
    assert sorted(row["state"] for row in cpa("runs", "--json").json) == ["failed", "finished"]


def test_a_run_of_a_newer_format_is_left_as_it_is():
    path = train(model="listener").path / JOB
    path.write_text(newer := json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(CpaError, match="upgrade mindcraft-cpa"):
        train(model="listener")
    assert path.read_text() == newer


def test_deleting_a_run_that_is_a_link_removes_the_link_alone(tmp_path):
    run = train(model="listener")
    run.path.symlink_to(shutil.move(run.path, tmp_path / "kept"))
    store.delete(run)
    assert not store.stored_jobs() and (tmp_path / "kept" / "done.json").exists()


def test_a_text_encoder_that_moves_keeps_its_runs(encoder, tmp_path, home):
    home.mkdir()
    run = train(modalities="D", text_encoder=str(first := shutil.copytree(encoder, tmp_path / "first")), epochs=1)
    moved = shutil.move(first, tmp_path / "moved")
    assert job_of(modalities="D", text_encoder=str(moved), epochs=1).id == run.id
    other = job_of("simulated:games=5,seed=8").corpus
    assert run_now(Inference(other, run.id), "cpu").status().finished


def test_ctrl_c_while_queueing_withdraws_this_studys_runs_and_no_others(cpa, tmp_path, monkeypatch):
    (study := tmp_path / "s.toml").write_text(
        'task = "omk"\nmodel = "graph"\nmodalities = "M"\nepochs = 2\nseed = [1, 2, 3, 4]'
    )
    (shared,) = queue.submit([job_of(seed=1)], asker="another study")
    create = StoredJob.create

    def interrupted(job):
        if job.spec.seed == 4:
            raise KeyboardInterrupt
        return create(job)

    monkeypatch.setattr(StoredJob, "create", interrupted)
    monkeypatch.setattr(pool, "ensure_worker", lambda *args: None)
    assert cpa("study", study, "--corpus", SMALL).code == 130
    assert [ticket.id for ticket in queue.tickets()] == [shared.id]
    queue.withdraw([shared.id], "another study")
    assert shared.status().state is State.STOPPED


@pytest.mark.slow
@pytest.mark.skipif(not find_chrome(), reason="no Chrome")
def test_ctrl_c_just_after_chrome_starts_ends_the_report_and_blames_nothing(tmp_path):
    process = command("report", tmp_path / "out", "--corpus", "simulated:games=3", start_new_session=True)
    children = eventually(lambda: len(found := psutil.Process(process.pid).children(recursive=True)) > 1 and found)
    os.killpg(process.pid, signal.SIGINT)
    assert "Chrom" not in process.communicate(timeout=60)[1] and process.returncode == 130
    eventually(lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children))


def test_training_neither_changes_nor_depends_on_the_callers_state(tmp_path, monkeypatch):
    def state():
        return (
            random.getstate(),
            np.random.get_state()[1].tolist(),
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
            dict(os.environ),
        )

    plain = api.predict(api.train(SMALL, task="omk", modalities="M", epochs=1), SMALL)
    monkeypatch.setenv("CPA_HOME", str(tmp_path / "other"))
    torch.set_num_threads(2), torch.manual_seed(5), random.seed(5)
    before = state()
    with torch.inference_mode():
        run = api.train(SMALL, task="omk", modalities="M", epochs=1)
        assert not torch.is_grad_enabled()
    assert state() == before and api.predict(run, SMALL).equals(plain)


@pytest.mark.parametrize(
    "call",
    [
        lambda: api.predict("copy", SMALL, task="omk", game=["a"]),
        lambda: api.predict(None),
        lambda: api.predict("copy", SMALL, task="omk", split="tset"),
        lambda: api.train(["simulated"], task="omk"),
        lambda: api.train(SMALL, task="omk", device=0),
        lambda: api.train(SMALL, task=["omk"]),
        lambda: api.train(SMALL, task="omk", model=len),
        lambda: api.train(SMALL, task="omk", options=[1]),
        lambda: api.result_tables(SMALL, folds=[5]),
        lambda: api.load_corpus(None),
    ],
)
def test_bad_arguments_raise_our_error(call):
    with pytest.raises(CpaError):
        call()


def test_a_run_with_a_stray_folder_is_retried_and_keeps_it():
    job = job_of(model="listener")
    stray = StoredJob.create(job).path / ".ipynb_checkpoints" / "log-checkpoint.txt"
    stray.parent.mkdir()
    stray.write_text("mine")
    assert run_now(job, "cpu").status().finished and stray.read_text() == "mine"


def test_a_relative_workspace_stays_where_it_was_when_the_folder_changes(tmp_path):
    script = "import os, cpa; os.chdir('..'); from cpa.files.workspace import home; print(home())"
    environment = child_environment() | {"CPA_HOME": "ws"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True)
    assert printed.strip() == str(tmp_path / "ws")
