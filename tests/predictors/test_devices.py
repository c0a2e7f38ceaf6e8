from contextlib import nullcontext
from itertools import product

import pytest
import torch

from cpa.core.errors import CpaError
from cpa.core.game import views_of
from cpa.core.tasks import Task
from cpa.devices import cards as devices
from cpa.devices.machine import Device, cpu_device
from cpa.environments.crafting.simulator import simulate
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.neural import loop
from cpa.predictors.neural.loop import Stepper
from cpa.predictors.seeding import borrowed_process
from cpa.runs.jobs import Inference
from cpa.runs.spec_parsing import make_spec
from cpa.runs.store import StoredJob
from cpa.runs.worker import pool
from cpa.runs.worker.execute import run_now
from cpa.runs.worker.inference import untrained
from tests.support import NETWORKS, encoded_examples, job_of, predict

CPU = "cpu"
FEW = simulate(2, 11)
KINDS = list(product(NETWORKS, ["omk", "pmk", "status", "intention"]))


def prepared(model="graph", task="omk", encoder=None, device=CPU):
    fields = {"model": model, "task": task, "modalities": "D+V+M" if encoder else "M", "text_encoder": encoder}
    built = untrained(
        make_spec(fields | {"tom": "status", "tom_input": "labels"}, simulate(5), drop_inapplicable=True), device
    )
    inputs = [Inputs(view, labels={Task.STATUS: ["YES"] * len(view.questions)}) for view in views_of(FEW.games)]
    return built, encoded_examples(built, FEW, inputs), inputs


class Placement(torch.overrides.TorchFunctionMode):
    """Pretends that the weights are on a card. A tensor is there if it was moved or made there, or computed from
    one that is; an operation that mixes both kinds fails, as it would on a GPU."""

    def __init__(self, model):
        super().__init__()
        self.there = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        leaves = torch.utils._pytree.tree_leaves((args, kwargs))
        tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
        on_card = any(id(tensor) in self.there for tensor in tensors)
        strays = [tensor for tensor in tensors if id(tensor) not in self.there and tensor.dim()]
        assert not (on_card and strays), f"{name} mixes devices"
        assert not (on_card and name == "numpy"), "numpy() of a tensor on the card"
        result = function(*args, **kwargs)
        if name in ("to", "cpu"):
            result = result.clone()
        if name != "cpu" and (on_card or any(isinstance(leaf, torch.device) for leaf in leaves)):
            self.there |= {id(leaf): leaf for leaf in torch.utils._pytree.tree_leaves(result)}
        return result


@pytest.mark.parametrize(("model", "task"), KINDS)
def test_no_tensor_is_left_on_the_wrong_device(model, task, encoder, monkeypatch):
    from cpa.predictors.graph.transformer import _sinusoids

    built, batch, inputs = prepared(model, task, encoder)
    encoded = [example.encoded for example in batch]
    _sinusoids.cache_clear()
    with Placement(built), torch.no_grad():
        output = built(encoded)
        assert built.loss(encoded, output, [example.truth for example in batch]).isfinite()
        assert len(built.decode(encoded, output)) == len(batch)
        if built.task.is_tom:
            assert len(built.features([item.view for item in inputs])) == len(batch)
            assert len(built.probe_states(inputs, built.task)) == sum(len(item.view.questions) for item in inputs)


def test_the_pretend_card_does_catch_a_stray_tensor():
    layer = torch.nn.Linear(2, 2)
    with Placement(layer), pytest.raises(AssertionError, match="mixes devices"):
        layer(torch.ones(2))


@pytest.mark.slow
@pytest.mark.parametrize(("model", "task"), KINDS)
def test_a_step_in_mixed_precision_is_close_to_a_full_one(model, task, encoder, monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # Its LSTM has bfloat16 on few processors.
    built, batch, _ = prepared(model, task, encoder)
    full = Stepper(built.eval()).gradients(batch)
    monkeypatch.setattr(loop, "half_precision", lambda device: torch.bfloat16)
    assert Stepper(built)(batch) == pytest.approx(full, rel=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("callers_block", [nullcontext, lambda: torch.autocast("cpu")])
def test_a_run_in_mixed_precision_follows_a_full_one(monkeypatch, tmp_path, callers_block):
    def losses(workspace):
        monkeypatch.setenv("CPA_HOME", str(tmp_path / workspace))
        with callers_block():
            return [row["loss"] for row in run_now(job_of(model="grounded", task="status", epochs=8), CPU).curve()]

    full = losses("full")
    monkeypatch.setattr(loop, "half_precision", lambda device: torch.bfloat16)
    assert losses("half") == pytest.approx(full, rel=0.02) and full[-1] < 0.9 * full[0]


def test_a_models_own_autocast_sees_its_updated_weights():
    layer, outputs = torch.nn.Linear(1, 1, bias=False), []
    with borrowed_process(1):
        for weight in (1, 2):
            torch.nn.init.constant_(layer.weight, weight)
            with torch.autocast("cpu"):
                outputs.append(layer(torch.ones(1)).item())
    assert outputs == [1, 2]


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory")])
def test_out_of_memory_halves_the_batch_and_accumulates_then_gives_advice(monkeypatch, error):
    model, batch, inputs = prepared()
    Stepper(model.eval()).gradients(batch)
    whole, forward, room = [p.grad.clone() for p in model.parameters()], model.forward, 1

    def cramped(encoded):
        if len(encoded) > room:
            raise error
        return forward(encoded)

    monkeypatch.setattr(model, "forward", cramped)
    step = Stepper(model)
    step(batch)
    assert step.at_once == 1 and len(predict(model, inputs)) == len(inputs)
    torch.testing.assert_close([p.grad for p in model.parameters()], whole, atol=1e-5, rtol=1e-3)
    room = 0
    with pytest.raises(CpaError, match=r"out of memory.*--size compact"):
        step(batch)


def fail(error):
    def raising(*_, **__):
        raise error

    return raising


def test_running_out_of_memory_while_moving_or_stepping_gives_advice(monkeypatch):
    model, batch, _ = prepared()
    step = Stepper(model)
    monkeypatch.setattr(step.optimiser, "step", fail(torch.OutOfMemoryError()))
    monkeypatch.setattr(model, "to", fail(torch.OutOfMemoryError()))
    for action in (lambda: step(batch), lambda: model.use_device("cuda:0")):
        with pytest.raises(CpaError, match="--device cpu"):
            action()


@pytest.mark.parametrize(
    ("owner", "name", "cause"),
    [
        (torch.cuda, "get_device_properties", "The NVIDIA driver on your system is too old"),
        (torch, "ones", "CUDA error: no kernel image is available"),
    ],
)
def test_a_card_that_does_not_work_is_passed_over_with_the_reason(monkeypatch, owner, name, cause):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda index: None)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(owner, name, fail(RuntimeError(cause)))
    told = []
    assert devices.choose_device("cpu", 0, told.append).type == "cpu" and not told
    assert devices.choose_device("auto", 0, told.append).type == "cpu" and cause in told[0]
    assert cause in devices.list_devices()[0].fault
    with pytest.raises(CpaError, match=cause):
        devices.choose_device("cuda")


def test_the_lstm_stays_in_full_precision():
    model, batch, _ = prepared("baseline", "status")
    seen = []
    model.lstm.register_forward_hook(lambda module, inputs, output: seen.append(output[0].dtype))
    with torch.autocast("cpu", torch.bfloat16):
        model([example.encoded for example in batch])
    assert seen == [torch.float32]


def test_workers_are_dealt_over_all_cards(monkeypatch):
    cards = [Device("cuda:0", "card", 2**34), Device("cuda:1", "card", 2**34), cpu_device()]
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(devices, "_card", cards.__getitem__)
    assert [str(devices.choose_device("auto", slot)) for slot in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
    assert str(devices.choose_device("cuda:1", 0)) == "cuda:1"
    with pytest.raises(CpaError, match="finds only cuda:0, cuda:1, cpu"):
        devices.choose_device("cuda:2")
    monkeypatch.setattr(pool, "devices", lambda: cards)
    monkeypatch.setattr(pool, "cores", lambda: 32)
    monkeypatch.setattr(pool, "cpu_device", lambda: Device("cpu", "", 2**38))
    asked = ("auto", "compact"), ("cuda:0", "compact"), ("auto", "paper")
    assert [pool.default_workers([job_of(size=size)], device) for device, size in asked] == [8, 4, 2]
    large = job_of(size="paper")
    assert pool.default_workers([Inference(large.corpus, StoredJob.create(large).id)]) == 2
