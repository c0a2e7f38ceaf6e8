"""The devices of this machine, for code that must not load torch."""

import json
import platform
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from cpa.core.errors import CpaError
from cpa.devices.machine import ASK_DOCTOR, Device, check_device_name, cpu_device
from cpa.files.workspace import PYTHON, child_environment


@cache
def all_devices() -> list[Device]:
    """The best first, and unusable ones too. Only torch can tell, so another process is asked if there can be a GPU."""
    apple = sys.platform == "darwin" and platform.machine() == "arm64"
    if apple or shutil.which("nvidia-smi") or shutil.which("rocm-smi") or Path("/dev/nvidiactl").exists():
        asked = subprocess.run(
            [*PYTHON, "-m", "cpa.devices.cards"], capture_output=True, env=child_environment(), check=False
        )
        if asked.returncode == 0:
            return [Device(**device) for device in json.loads(asked.stdout.splitlines()[-1])]
    return [cpu_device()]


def devices() -> list[Device]:
    return [device for device in all_devices() if not device.fault]


def check_device(name: str) -> str:
    """Refuses a device that this machine lacks, before anything is queued."""
    name = check_device_name(name)
    if name in ("auto", "cpu"):
        return name
    present = [device.name for device in devices()]
    if name not in present and f"{name}:0" not in present:
        faults = " ".join(device.fault for device in all_devices() if device.fault)
        cause = faults or f"this machine has no such GPU, only {', '.join(present)}."
        raise CpaError(f"Device {name!r} is not available: {cause} Use --device auto or cpu. {ASK_DOCTOR}")
    return name


def hardware() -> str:
    """For a benchmark's figures."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = named[1] if named else platform.processor() or platform.machine()
    found = [f"{device.name}: {device.description}, {device.memory / 2**30:.0f} GB" for device in devices()]
    return "; ".join([processor, *found, f"{platform.system()}, Python {platform.python_version()}"])
