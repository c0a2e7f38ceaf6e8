"""Devices as those who cannot import torch know them."""

import math
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from cpa.core.errors import CpaError

ASK_DOCTOR = "`cpa doctor` says how to mend that."
_CGROUP = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Device:
    name: str
    description: str
    memory: int  # Bytes.
    fault: str = ""  # Why it cannot be used.


def _container_limit(name: str) -> list[int]:
    """A container sees all of its host's cores and memory, whatever it may use. Empty where there is no limit."""
    with suppress(OSError, ValueError):
        return list(map(int, (_CGROUP / name).read_text(encoding="ascii").split()))
    return []


def cores() -> int:
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota, period = _container_limit("cpu.max") or (seen, 1)
    return min(seen, math.ceil(quota / period))


def cpu_device() -> Device:
    return Device("cpu", f"{cores()} cores", min([psutil.virtual_memory().total, *_container_limit("memory.max")]))


def check_device_name(name: str) -> str:
    name = name.strip().lower()
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise CpaError(f"{name!r} is not a device. Choose auto, cpu, cuda, cuda:<number> or mps.")
    return name
