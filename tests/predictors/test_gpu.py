"""On a real CUDA device. `test_devices` injects the same conditions where there is none."""

import pytest
import torch

from cpa.core.errors import CpaError
from cpa.core.game import views_of
from cpa.devices import doctor
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.neural import loop
from cpa.predictors.neural.loop import Stepper
from cpa.predictors.neural.pretrained import load_pretrained
from cpa.runs.worker import pool
from cpa.runs.worker.execute import run_now
from cpa.runs.worker.inference import load_predictor
from cpa.runs.worker.inspecting import subject_of
from tests.predictors.test_devices import KINDS, prepared
from tests.support import NETWORKS, job_of, predict

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")]


@pytest.mark.parametrize(("model", "task"), KINDS)
def test_a_gpu_predicts_as_the_cpu_does(model, task, encoder):
    def chances(device):
        built, _, inputs = prepared(model, task, encoder, device)
        return [row.probability for rows in predict(built, inputs) for row in rows]

    assert chances("cuda") == pytest.approx(chances("cpu"), abs=5e-3)


@pytest.mark.parametrize("half", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("model", NETWORKS)
def test_a_gpu_learns_as_the_cpu_does(model, half, monkeypatch, tmp_path):
    def losses(device):
        monkeypatch.setenv("CPA_HOME", str(tmp_path / device))
        job = job_of(model=model, task="status", epochs=10, options={"dropout": 0, "rate": 3e-3, "patience": 10})
        return [row["loss"] for row in run_now(job, device).curve()]

    full = losses("cpu")
    monkeypatch.setattr(loop, "half_precision", lambda device: half)
    assert losses("cuda") == pytest.approx(full, rel=0.05) and full[-1] < 0.9 * full[0]


@pytest.mark.parametrize("model", ["grounded", "graph"])
def test_a_gpu_edits_a_site_as_the_cpu_does(model, encoder):
    def chances(device):
        built, _, inputs = prepared(model, "pmk", encoder, device)
        visible = [built.inputs_for(item.view) for item in inputs]
        site = "layer 1" if model == "grounded" else "pair"
        edited = subject_of(built).edited(visible, site, lambda states: -states, lambda view: view.plan.edges)
        return [row.probability for rows in edited for row in rows]

    assert chances("cuda") == pytest.approx(chances("cpu"), abs=5e-3)


@pytest.mark.parametrize("model", NETWORKS)
def test_weights_trained_on_a_gpu_load_on_the_cpu(model, small):
    run = run_now(job_of(model=model, modalities="V+M"), "cuda")
    rows = predict(load_predictor(run.id, "cpu"), [Inputs(view) for view in views_of(small.games)])
    assert [row.probability for view_rows in rows for row in view_rows] == pytest.approx(
        run.table()["probability"].tolist(), abs=5e-3
    )


def test_a_full_card_halves_the_batch_then_gives_advice(monkeypatch):
    model, batch, _ = prepared(device="cuda")
    forward, room, whole_card = model.forward, 1, torch.cuda.get_device_properties(0).total_memory

    def hungry(encoded):
        torch.empty(2 * whole_card * (len(encoded) > room), dtype=torch.uint8, device="cuda")
        return forward(encoded)

    monkeypatch.setattr(model, "forward", hungry)
    step = Stepper(model)
    assert step(batch) > 0 and step.at_once == 1
    room = 0
    with pytest.raises(CpaError, match="ran out of memory"):
        step(batch)


def test_loading_an_encoder_leaves_the_cards_random_numbers_alone(encoder):
    torch.manual_seed(5)
    torch.rand(1, device="cuda")
    before = torch.cuda.get_rng_state()
    load_pretrained(encoder, "text encoder", "")
    assert torch.equal(torch.cuda.get_rng_state(), before)


def test_workers_use_the_card_and_the_doctor_reads_it_as_torch_does():
    pool.wait(runs := pool.start([job_of(seed=seed) for seed in (1, 2)]))
    assert all(run.status().summary["device"].startswith("cuda") for run in runs)
    capabilities = {torch.cuda.get_device_capability(index) for index in range(torch.cuda.device_count())}
    assert {float(f"{major}.{minor}") for major, minor in capabilities} <= {c.capability for c in doctor.nvidia_cards()}
    assert doctor.findings() == []
