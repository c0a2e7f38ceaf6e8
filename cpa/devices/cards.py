"""Chooses where a model runs."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

import torch

from cpa.core.errors import CpaError
from cpa.devices.machine import ASK_DOCTOR, Device, check_device_name, cpu_device


def _card(index: int) -> Device:
    """torch also counts cards whose driver is too old, or that it has no kernels for. So each is tried."""
    name = f"cuda:{index}"
    try:
        card, ones = torch.cuda.get_device_properties(index), torch.ones(2, 2, device=name)
        (ones @ ones).relu().sum().item()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        cause = (str(error).strip() or repr(error)).splitlines()[0].rstrip(".")
        return Device(name, "unusable", 0, fault=f"{name} cannot be used ({cause}).")
    return Device(name, card.name, card.total_memory)


def list_devices() -> list[Device]:
    """Unusable cards too, each with its fault."""
    found = [_card(index) for index in range(torch.cuda.device_count())]
    if torch.backends.mps.is_available():
        found.append(Device("mps", "Apple GPU", torch.mps.recommended_max_memory()))
    return [*found, cpu_device()]


def choose_device(name: str, slot: int = 0, on_fault: Callable[[str], None] = lambda fault: None) -> torch.device:
    """`slot` is the worker's number: "auto" and "cuda" deal workers out over the cards that work."""
    name = check_device_name(name)
    if name == "cpu":
        return torch.device(name)
    # Only as many cards are tried as need be, since each try takes memory on its card.
    count, faults = torch.cuda.device_count(), []
    for index in ((slot + step) % count for step in range(count)):
        if name in ("auto", "cuda", f"cuda:{index}"):
            fault = _card(index).fault
            if not fault:
                return torch.device("cuda", index)
            faults.append(fault)
            on_fault(f"{fault} {ASK_DOCTOR}")
    if name in ("auto", "mps") and torch.backends.mps.is_available():
        return torch.device("mps")
    if name == "auto":
        return torch.device("cpu")
    present = ", ".join([*(f"cuda:{index}" for index in range(count)), "cpu"])
    cause = " ".join(faults) or f"torch {torch.__version__} finds only {present}."
    raise CpaError(f"Device {name!r} is not available: {cause} Use --device auto or cpu. {ASK_DOCTOR}")


def is_out_of_memory(error: RuntimeError) -> bool:
    """MPS raises a plain RuntimeError."""
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error).lower()


@contextmanager
def advising_on_memory(device: torch.device | str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise CpaError(
            f"{device} ran out of memory, and smaller batches cannot help. "
            "Use fewer workers, --size compact, modalities without V, or --device cpu."
        ) from None


def half_precision(device: torch.device) -> torch.dtype | None:
    """The type for mixed precision, where the card has one."""
    if device.type != "cuda":
        return None
    generation, _ = torch.cuda.get_device_capability(device)
    return torch.bfloat16 if generation >= 8 else torch.float16 if generation == 7 else None


if __name__ == "__main__":
    print(json.dumps([asdict(device) for device in list_devices()]))
