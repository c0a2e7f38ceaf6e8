"""Conditions of other machines, injected."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from cpa.devices import available, doctor
from cpa.devices.doctor import Card
from cpa.devices.machine import Device, cpu_device
from cpa.files import workspace
from cpa.runs import queue
from tests.support import job_of

BROKEN = Device("cuda:0", "unusable", 0, fault="cuda:0 cannot be used (no kernel image).")


@pytest.mark.parametrize(
    ("cards", "build", "seen", "expected"),
    [
        ([Card("V100", 580, 7.0)], "cu130", [BROKEN], "--torch-backend=cu126"),
        ([Card("A100", 580, 8.0), Card("V100", 580, 7.0)], "cu130", [BROKEN], "--torch-backend=cu126"),
        ([Card("A100", 535, 8.0)], "cu130", [BROKEN], "--torch-backend=cu126"),
        ([Card("RTX 4090", 581, 8.9)], "cpu", [], "--torch-backend=cu130"),
        ([Card("RTX 5090", 581, 12.0)], "cu126", [BROKEN], "--torch-backend=cu130"),
        ([Card("RTX 5090", 570, 12.0)], "cu130", [BROKEN], "from 570 to 580"),
        ([Card("A100", 470)], "cu130", [BROKEN], "from 470 to 525"),
        ([Card("K80", 525, 3.7)], "cu130", [BROKEN], "No build of torch"),
        ([Card("A100", 580, 8.0)], "cu126", [], "CUDA_VISIBLE_DEVICES"),
        ([Card("A100", 580, 8.0)], "cu130", [Device("cuda:0", "A100", 2**36)], "Nothing is wrong"),
        ([], "cu130", [], "--torch-backend=cpu"),
        ([], "cpu", [], "Nothing is wrong"),
    ],
)
def test_the_doctor_names_the_remedy(cpa, monkeypatch, cards, build, seen, expected):
    monkeypatch.setattr(doctor, "nvidia_cards", lambda: cards)
    monkeypatch.setattr(doctor, "_installed_build", lambda: build)
    monkeypatch.setattr(doctor.sys, "platform", "linux")
    monkeypatch.setattr(available, "all_devices", lambda: [*seen, cpu_device()])
    assert expected in cpa("doctor").out


def test_the_doctor_reads_the_build_as_torch_states_it():
    assert doctor._installed_build() == (f"cu{torch.version.cuda.replace('.', '')}" if torch.version.cuda else "cpu")


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('echo "NVIDIA A100, 535.104.05, 8.0"', [Card("NVIDIA A100", 535, 8.0)]),
        ('case "$1" in *compute_cap) exit 2;; esac; echo "Tesla V100, 470.82"', [Card("Tesla V100", 470)]),
        ("exit 9", []),
    ],
)
def test_cards_are_listed_by_old_drivers_too(tmp_path, monkeypatch, script, expected):
    (tool := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert doctor.nvidia_cards.__wrapped__() == expected


@pytest.mark.parametrize(
    ("cpu", "memory", "expected"),
    [("250000 100000", "4096", ("3 cores", 4096)), ("max 100000", "max", ("64 cores", 2**40))],
)
def test_a_containers_limits_count_and_not_its_hosts_size(tmp_path, monkeypatch, cpu, memory, expected):
    (tmp_path / "cpu.max").write_text(f"{cpu}\n")
    (tmp_path / "memory.max").write_text(f"{memory}\n")
    monkeypatch.setattr("cpa.devices.machine._CGROUP", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda process: range(64), raising=False)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=2**40))
    assert (cpu_device().description, cpu_device().memory) == expected


@pytest.mark.parametrize("method", ["replace", "unlink"])
def test_a_file_that_windows_holds_open_is_waited_for(monkeypatch, tmp_path, method):
    real, refusals = getattr(Path, method), [32, 5]

    def in_use(path, *arguments, **named):
        if refusals and (method == "replace" or path.name == "ticket"):
            error = PermissionError("in use")
            error.winerror = refusals.pop()
            raise error
        return real(path, *arguments, **named)

    monkeypatch.setattr(Path, method, in_use)
    workspace.write_json(path := tmp_path / "ticket", 1)
    assert json.loads(path.read_text()) == 1
    workspace.remove(path)
    assert not path.exists() and not refusals


def test_tickets_are_read_once_yet_never_stale(monkeypatch):
    first, second = queue.submit([job_of(seed=1), job_of(seed=2)], priority=queue.Priority.STUDY)
    assert [ticket.id for ticket in queue.tickets()] == [first.id, second.id]
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", lambda path: pytest.fail(f"{path} was read again"))
        assert len(queue.tickets()) == 2
    queue.submit([job_of(seed=2)], device="cpu")
    assert [(ticket.id, ticket.device) for ticket in queue.tickets()] == [(second.id, "cpu"), (first.id, "auto")]
    queue.stop([second])
    assert [ticket.id for ticket in queue.tickets()] == [first.id]
