"""Devices as those who cannot import torch know them."""

import os
import re
from dataclasses import dataclass

import psutil

from cpa.errors import CpaError

ASK_DOCTOR = "`cpa doctor` says how to mend that."


@dataclass(frozen=True)
class Device:
    name: str
    description: str
    memory: int  # Bytes.
    fault: str = ""  # Why it cannot be used.


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cpu_device() -> Device:
    return Device("cpu", f"{cores()} cores", psutil.virtual_memory().total)


def check_device_name(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name := name.strip().lower()):
        raise CpaError(f"{name!r} is not a device. Choose auto, cpu, cuda, cuda:<number> or mps.")
    return name
