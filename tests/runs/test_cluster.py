"""Studies on a real Ray cluster, bound to loopback."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from bench.server import free_port
from cpa.runs import queue
from cpa.runs.store import TURNS, StoredJob
from cpa.runs.worker import pool
from cpa.runs.worker.execute import run_now
from tests.support import SMALL, eventually, job_of

pytest.importorskip("ray")
# The first keeps Ray from swapping 127.0.0.1 for the machine's outward address.
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@pytest.fixture(scope="module")
def cluster():
    """Its two cards are only declared."""
    port = free_port()
    # Not under tmp_path: Ray's socket paths must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, pytest.MonkeyPatch.context() as patch:
        for name, value in (
            LOOPBACK_ONLY | {"RAY_TMPDIR": scratch, "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        ).items():
            patch.setenv(name, value)
        flags = f"--node-ip-address=127.0.0.1 --port={port} --num-cpus=2 --num-gpus=2 --object-store-memory=80000000"
        flags += " --include-dashboard=false --disable-usage-stats --no-monitor --block"
        line = [sys.executable, "-u", str(Path(__file__).with_name("ray_head.py")), "start", "--head", *flags.split()]
        with (log := Path(scratch) / "head.log").open("w") as output:
            head = psutil.Popen(line, stdout=output, stderr=subprocess.STDOUT, cwd=scratch)
        try:
            eventually(lambda: "Ray runtime started" in log.read_text() or head.poll() is not None)
            assert head.poll() is None, log.read_text()
            yield f"127.0.0.1:{port}", head
        finally:
            with suppress(psutil.Error):
                for process in (*head.children(recursive=True), head):
                    with suppress(psutil.Error):
                        process.kill()


@pytest.mark.slow
def test_results_on_ray_equal_the_local_ones(cluster, cpa, tmp_path, monkeypatch):
    (study := tmp_path / "study.toml").write_text('task = ["omk", "pmk"]\nmodalities = "M"\ntom = "status"\nepochs = 2')
    rows = cpa("study", study, "--corpus", SMALL, "--ray", cluster[0], "--device", "cpu", "--json").json
    remote = {StoredJob(row["run"]).job(): StoredJob(row["run"]).table() for row in rows}
    monkeypatch.setenv("CPA_HOME", str(tmp_path / "local"))
    assert len(remote) == 3 and all(run_now(job, "cpu").table().equals(table) for job, table in remote.items())


@pytest.mark.slow
def test_a_match_on_ray_equals_the_local_one(cluster, cpa):
    words = "play", "belief", "misspeaks", "--corpus", SMALL, "--device", "cpu", "--json"
    remote = StoredJob(cpa(*words, "--ray", cluster[0]).json["match"]).content(TURNS)
    assert StoredJob(cpa(*words, "--force").json["match"]).content(TURNS) == remote


@pytest.mark.slow
def test_a_task_gets_the_key_and_the_hubs_variables(cluster, cpa, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    monkeypatch.setenv("HF_TOKEN", "hf-secret")
    (tmp_path / "mine.py").write_text(
        "import os, cpa\nclass Mine(cpa.Agent):\n  def act(self, observation):\n"
        "    return f\"say {os.getenv('OPENAI_API_KEY')} {os.getenv('HF_TOKEN')}\""
    )
    words = "play", f"{tmp_path / 'mine.py'}:Mine", "silent", "--corpus", SMALL, "--games", 1, "--device", "cpu"
    (turns,) = StoredJob(cpa(*words, "--ray", cluster[0], "--json").json["match"]).content(TURNS).values()
    assert turns[0][2] == "sk-secret hf-secret"


@pytest.mark.slow
def test_a_run_is_retried_when_its_ray_worker_dies(cluster):
    address, head = cluster
    (entry,) = pool.start([job_of(task="status", model="baseline", epochs=9)], ray=address, device="cpu")
    eventually(entry.curve)
    busy = [process for process in head.children(recursive=True) if "ray::_task" in " ".join(process.cmdline())]
    assert busy and not entry.status().finished
    for process in busy:
        process.kill()
    pool.wait([entry], poll=0.1)
    assert entry.status().finished


@pytest.mark.slow
def test_a_node_that_cannot_see_the_workspace_is_named(cluster, tmp_path):
    check = "import ray, sys, pathlib; from cpa.runs.worker.cluster import check_nodes\n"
    check += "ray.init(sys.argv[1]); check_nodes(pathlib.Path(sys.argv[2]))"
    done = subprocess.run(
        [sys.executable, "-c", check, cluster[0], tmp_path / "unseen"], capture_output=True, text=True
    )
    assert f"Ray node 127.0.0.1 cannot see the workspace {os.environ['CPA_HOME']}" in done.stderr


@pytest.mark.slow
def test_a_gpu_task_gets_a_new_process_that_sees_one_card(cluster):
    check = "import json, os, ray, sys; from cpa.runs.worker.cluster import _remote; ray.init(sys.argv[1])\n"
    check += "task = _remote(lambda: (os.getpid(), os.environ['CUDA_VISIBLE_DEVICES']), True).options(num_gpus=0.25)\n"
    check += "print(json.dumps([ray.get(task.remote()) for _ in range(2)]))"
    done = subprocess.run([sys.executable, "-c", check, cluster[0]], capture_output=True, text=True, check=True)
    processes, cards = zip(*json.loads(done.stdout.splitlines()[-1]), strict=True)
    assert len(set(processes)) == 2 and set(cards) <= {"0", "1"}


def test_an_unreachable_cluster_is_refused_before_anything_is_queued(cpa, home):
    outcome = cpa("study", "starter", "--corpus", SMALL, "--ray", f"127.0.0.1:{free_port()}")
    assert outcome.code == 2 and "ray start --head" in outcome.err and not home.exists()


def test_gpu_shares_are_declared_by_size():
    from cpa.runs.worker.cluster import resources

    queue.submit([job_of(), job_of(size="paper")])
    queue.submit([job_of(seed=2)], device="cpu")
    assert [resources(ticket, True)["num_gpus"] for ticket in queue.tickets()] == [0.25, 1, 0]
    assert resources(queue.tickets()[0], False) == {"num_cpus": 1, "num_gpus": 0}
