"""Runs `cpa` as a user would, and measures it from outside."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from cpa.core.errors import CpaError


@dataclass(frozen=True)
class Measured:
    seconds: float
    output: Any


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def megabytes(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return float(process.memory_info().rss / 1e6)
    return 0.0


def run_cpa(workspace: Path, *arguments: object) -> Measured:
    command = [sys.executable, "-m", "cpa", *map(str, arguments), "--json"]
    began = time.perf_counter()
    done = subprocess.run(command, env=os.environ | {"CPA_HOME": str(workspace)}, capture_output=True, check=False)
    if done.returncode:
        raise CpaError(f"`cpa {arguments[0]}` failed: {done.stderr.decode(errors='replace')[-400:]}")
    return Measured(time.perf_counter() - began, json.loads(done.stdout))


GRAPH_ON_MOVES = {"model": "graph", "modalities": "M"}  # It needs no download.


def study_file(folder: Path, **fields: object) -> Path:
    """A study of one grid."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "bench.toml"
    path.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in (GRAPH_ON_MOVES | fields).items()))
    return path
