"""Says why a GPU is not used, with the command that mends it. It does not load torch."""

import math
import runpy
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata

from cpa.devices import available


@dataclass(frozen=True)
class Card:
    name: str
    driver: int
    capability: float | None = None  # Drivers before 510 do not tell.


@dataclass(frozen=True)
class Build:
    """A CUDA build of torch, with the oldest driver and the range of cards that it runs on."""

    name: str
    driver: int
    oldest: float
    newest: float

    def has_kernels_for(self, card: Card) -> bool:
        return card.capability is None or self.oldest <= card.capability <= self.newest


_BUILDS = (Build("cu130", 580, 7.5, math.inf), Build("cu126", 525, 5.0, 9.0))  # The newest first.


@dataclass(frozen=True)
class Finding:
    problem: str
    command: str = ""
    is_fault: bool = True  # Or only advice.


@cache
def nvidia_cards() -> list[Card]:
    """As the driver lists them, whatever torch makes of them."""
    tool = shutil.which("nvidia-smi")
    if not tool:
        return []
    for fields in ("name,driver_version,compute_cap", "name,driver_version"):
        query = [tool, f"--query-gpu={fields}", "--format=csv,noheader"]
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            lines = subprocess.run(query, capture_output=True, text=True, check=True, timeout=20).stdout.splitlines()
            rows = (line.rsplit(",", fields.count(",")) for line in lines)
            return [Card(name, int(driver.split(".")[0]), *map(float, rest)) for name, driver, *rest in rows]
    return []


@cache  # Train asks on every click.
def _installed_build() -> str:
    cuda = runpy.run_path(str(metadata.distribution("torch").locate_file("torch/version.py"))).get("cuda")
    return f"cu{cuda.replace('.', '')}" if cuda else "cpu"


def _install(build: str) -> str:
    python, version = f'"{sys.executable}"', metadata.version("torch").partition("+")[0]
    python = python if " " in python else sys.executable
    return (
        f"{python} -m pip install uv\n"
        f"{python} -m uv pip install --reinstall-package torch torch=={version} --torch-backend={build}"
    )


def findings() -> list[Finding]:
    cards, faults = nvidia_cards(), [device.fault for device in available.all_devices() if device.fault]
    if not faults and len(available.devices()) > 1:
        return []
    if not cards and faults:
        return [Finding(f"{' '.join(faults)} Install or update the card's driver, until nvidia-smi lists the card.")]
    if not cards:
        advice = "There is no GPU, yet torch came with about 3 GB of CUDA libraries. A new environment can do without."
        is_wasted = sys.platform == "linux" and _installed_build() != "cpu"
        return [Finding(advice, _install("cpu"), is_fault=False)] if is_wasted else []
    return [_remedy(cards, " ".join(faults) or f"torch {metadata.version('torch')} does not see the {cards[0].name}.")]


def _remedy(cards: list[Card], cause: str) -> Finding:
    served = {build: sum(map(build.has_kernels_for, cards)) for build in _BUILDS}
    most = max(served.values())
    if not most:
        return Finding(f"{cause} No build of torch supports it.")
    suited, driver = [build for build, count in served.items() if count == most], cards[0].driver
    usable = [build.name for build in suited if driver >= build.driver]
    if not usable:
        return Finding(f"{cause} Update its driver from {driver} to {suited[-1].driver} or later.")
    if _installed_build() in usable:
        return Finding(
            f"{cause} No other build of torch would do better. See in nvidia-smi whether a card is full or reserved, "
            "and whether CUDA_VISIBLE_DEVICES hides it."
        )
    return Finding(f"{cause} This build of torch suits the card and driver {driver}:", _install(usable[0]))
