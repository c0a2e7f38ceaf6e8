"""Runs `cpa` as a user would, and measures it from outside."""

import json
import os
import sys
import tempfile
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
    peak_mb: float
    output: Any


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def megabytes(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        return float(process.memory_info().rss / 1e6)
    return 0.0


def _workers_of(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return list(process.children())
    return []


def run_cpa(workspace: Path, *arguments: object, with_workers: bool = False) -> Measured:
    """The peak is that of the command, or `with_workers` that of the largest of its processes."""
    command = [sys.executable, "-m", "cpa", *map(str, arguments), "--json"]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        began, peak = time.perf_counter(), 0.0
        process = psutil.Popen(command, env=os.environ | {"CPA_HOME": str(workspace)}, stdout=output, stderr=errors)
        while process.poll() is None:
            peak = max(peak, *map(megabytes, [process, *(_workers_of(process) if with_workers else ())]))
            time.sleep(0.02)
        took = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise CpaError(f"`cpa {arguments[0]}` failed: {errors.read().decode(errors='replace')[-400:]}")
        return Measured(took, peak, json.load(output))


GRAPH_ON_MOVES = {"model": "graph", "modalities": "M"}  # It needs no download.


def study_file(folder: Path, **fields: object) -> Path:
    """A study of one grid."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "bench.toml"
    path.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in (GRAPH_ON_MOVES | fields).items()))
    return path
