"""Says why a GPU is not used, with the command that mends it. It does not load torch."""

import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata

from cpa.worker import pool

# The oldest driver and card of each CUDA build of torch, the newest build first.
_BUILDS = {"cu130": (580, 7.5), "cu126": (525, 5.0)}


@dataclass(frozen=True)
class Card:
    name: str
    driver: int
    capability: float


@dataclass(frozen=True)
class Finding:
    problem: str
    command: str = ""
    is_fault: bool = True  # Or only advice.


@cache
def nvidia_cards() -> list[Card]:
    """As the driver lists them, whatever torch makes of them."""
    if not (tool := shutil.which("nvidia-smi")):
        return []
    query = [tool, "--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader"]
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        lines = subprocess.run(query, capture_output=True, text=True, check=True, timeout=20).stdout.splitlines()
        rows = (line.rsplit(",", 2) for line in lines)
        return [Card(name, int(driver.split(".")[0]), float(capability)) for name, driver, capability in rows]
    return []


def _has_cuda_wheels() -> bool:
    return any(
        "nvidia" in need or "cuda" in need for need in metadata.requires("torch") or () if "extra ==" not in need
    ) and "+cpu" not in metadata.version("torch")


def _install(build: str) -> str:
    python, version = f'"{sys.executable}"', metadata.version("torch").partition("+")[0]
    python = python if " " in python else sys.executable
    return (
        f"{python} -m pip install uv\n"
        f"{python} -m uv pip install --reinstall-package torch torch=={version} --torch-backend={build}"
    )


def findings() -> list[Finding]:
    cards, faults = nvidia_cards(), [device.fault for device in pool.all_devices() if device.fault]
    if not faults and len(pool.devices()) > 1:
        return []
    if not cards and faults:
        return [Finding(f"{' '.join(faults)} Install or update the card's driver, until nvidia-smi lists the card.")]
    if not cards:
        advice = "There is no GPU, yet torch came with about 3 GB of CUDA libraries. A new environment can do without."
        return [Finding(advice, _install("cpu"), is_fault=False)] * (sys.platform == "linux" and _has_cuda_wheels())
    oldest = min(cards, key=lambda card: card.capability)
    cause = " ".join(faults) or f"torch {metadata.version('torch')} does not see the {oldest.name}."
    for build, (driver, capability) in _BUILDS.items():
        if oldest.driver >= driver and oldest.capability >= capability:
            return [Finding(f"{cause} This build of torch suits the card and driver {oldest.driver}:", _install(build))]
    driver, capability = list(_BUILDS.values())[-1]
    remedy = f"Update its driver from {oldest.driver} to {driver} or later."
    return [Finding(f"{cause} {remedy if oldest.capability >= capability else 'No build of torch supports it.'}")]
