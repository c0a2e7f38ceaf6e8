"""Chooses where a model runs."""

import torch

from cpa.errors import CpaError
from cpa.runs.devices import Device, check_device_name, cpu_device


def list_devices() -> list[Device]:
    cards = [torch.cuda.get_device_properties(index) for index in range(torch.cuda.device_count())]
    found = [Device(f"cuda:{index}", card.name, card.total_memory) for index, card in enumerate(cards)]
    if torch.backends.mps.is_available():
        found.append(Device("mps", "Apple GPU", torch.mps.recommended_max_memory()))
    return [*found, cpu_device()]


def choose_device(name: str, slot: int = 0) -> torch.device:
    """`slot` is the worker's number: "auto" and "cuda" deal workers out over the cards."""
    name = check_device_name(name)
    present = [device.name for device in list_devices()]
    cards = [device for device in present if device.startswith("cuda")]
    if name in ("auto", "cuda") and cards:
        return torch.device(cards[slot % len(cards)])
    if name == "auto" or name in present:
        return torch.device(present[0] if name == "auto" else name)
    raise CpaError(
        f"Device {name!r} is not available: torch {torch.__version__} finds only {', '.join(present)}. "
        "Use --device auto or cpu; for a GPU, check its driver and that torch is a GPU build."
    )


def half_precision(device: torch.device) -> torch.dtype | None:
    """The type for mixed precision, where the card has one."""
    if device.type != "cuda":
        return None
    generation, _ = torch.cuda.get_device_capability(device)
    return torch.bfloat16 if generation >= 8 else torch.float16 if generation == 7 else None
