"""Conditions of other machines, injected."""

import json
from pathlib import Path

import pytest

from cpa import workspace
from cpa.runs import queue
from cpa.runs.devices import Device, cpu_device
from cpa.worker import doctor, pool
from cpa.worker.doctor import Card
from tests.support import job_of

BROKEN = Device("cuda:0", "unusable", 0, fault="cuda:0 cannot be used (no kernel image).")


@pytest.mark.parametrize(
    ("card", "seen", "expected"),
    [
        (Card("V100", 580, 7.0), [BROKEN], "--torch-backend=cu126"),
        (Card("A100", 535, 8.0), [BROKEN], "--torch-backend=cu126"),
        (Card("RTX 4090", 581, 8.9), [], "--torch-backend=cu130"),
        (Card("A100", 470, 8.0), [BROKEN], "from 470 to 525"),
        (Card("K80", 470, 3.7), [BROKEN], "No build of torch"),
        (Card("A100", 580, 8.0), [Device("cuda:0", "A100", 2**36)], "Nothing is wrong"),
        (None, [], "--torch-backend=cpu"),
    ],
)
def test_the_doctor_names_the_remedy(cpa, monkeypatch, card, seen, expected):
    monkeypatch.setattr(doctor, "nvidia_cards", lambda: [card] if card else [])
    monkeypatch.setattr(doctor, "_has_cuda_wheels", lambda: True)
    monkeypatch.setattr(doctor.sys, "platform", "linux")
    monkeypatch.setattr(pool, "all_devices", lambda: [*seen, cpu_device()])
    assert expected in cpa("doctor").out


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
    first, second = queue.submit([job_of(seed=1), job_of(seed=2)], background=True)
    assert [ticket.id for ticket in queue.tickets()] == [first.id, second.id]
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", lambda path: pytest.fail(f"{path} was read again"))
        assert len(queue.tickets()) == 2
    queue.submit([job_of(seed=2)], device="cpu")
    assert [(ticket.id, ticket.device) for ticket in queue.tickets()] == [(second.id, "cpu"), (first.id, "auto")]
    queue.stop([second])
    assert [ticket.id for ticket in queue.tickets()] == [first.id]
