"""The benchmark: every speed and memory target in one run, as ratios where it can."""

import os
import platform
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cpa.bench import (
    agents,
    crowd,
    inside,
    large_plans,
    long_games,
    matching,
    pages,
    recordings,
    replay_step,
    scale,
    workers,
)
from cpa.core.errors import CpaError
from cpa.devices.available import devices
from cpa.environments.crafting.simulator import simulate

AT_LEAST, AT_MOST = ">=", "<="
TARGETS = {
    "training_speedup": (AT_LEAST, 30),
    "max_error": (AT_MOST, 1e-4),
    "overhead_epochs": (AT_MOST, 2),
    "two_worker_speedup": (AT_LEAST, 1.7),
    "repeat_percent": (AT_MOST, 2),
    "click_ratio": (AT_MOST, 3),
    "click_ratio_games": (AT_MOST, 2),
    "click_ratio_predictions": (AT_MOST, 2),
    "first_click_ratio": (AT_MOST, 3),
    "busy_click_ratio": (AT_MOST, 6),
    "replay_step_ms": (AT_MOST, 1000 / 60),
    "tenfold_reading": (AT_MOST, 12),
    "tenfold_epoch": (AT_MOST, 12),
    "tenfold_ablations": (AT_MOST, 12),
    "tenfold_memory": (AT_MOST, 10),
    "tenfold_video_growth_mb": (AT_MOST, 0),
    "gif_opening": (AT_MOST, 1.5),
    "gif_decoding_speedup": (AT_LEAST, 4),
    "gif_changes_speedup": (AT_LEAST, 4),
    "cnn_speedup_one_view": (AT_LEAST, 2),
    "cnn_speedup_batch": (AT_LEAST, 2),
    "frozen_video_step": (AT_MOST, 3),
    "tenfold_chat_grounded": (AT_MOST, 12),
    "tenfold_chat_graph": (AT_MOST, 12),
    "tenfold_in_place_grounded": (AT_MOST, 12),
    "tenfold_message_listener": (AT_MOST, 12),
    "longest_games_mb": (AT_MOST, 1500),
    "why_seconds_grounded": (AT_MOST, 3),
    "why_seconds_listener": (AT_MOST, 3),
    "over_time_seconds_grounded": (AT_MOST, 3),
    "over_time_seconds_listener": (AT_MOST, 3),
    "what_if_seconds_listener": (AT_MOST, 0.3),
    "view_seconds_listener_21": (AT_MOST, 0.5),
    "view_seconds_plan_search_21": (AT_MOST, 0.5),
    "view_seconds_listener_limit": (AT_MOST, 5),
    "view_seconds_plan_search_limit": (AT_MOST, 5),
    "matching_fit_seconds": (AT_MOST, 10),
    "matching_fit_seconds_grounded": (AT_MOST, 20),
    "matching_view_seconds": (AT_MOST, 0.1),
    "matching_what_if_seconds": (AT_MOST, 0.3),
    "look_inside_seconds": (AT_MOST, 180),
    "steered_seconds": (AT_MOST, 0.5),
    "tenfold_inside_mb": (AT_MOST, 2000),
    "actions_per_second_crafting": (AT_LEAST, 10_000),
    "actions_per_second_matching": (AT_LEAST, 10_000),
    "reply_seconds": (AT_MOST, 0.5),
    "message_seconds_people": (AT_MOST, 0.2),
    "message_seconds_with_agents": (AT_MOST, 0.2),
    "large_study_overhead": (AT_MOST, 1.5),
    "server_mb": (AT_MOST, 500),
    "compact_worker_mb": (AT_MOST, 1500),
    "paper_video_mb": (AT_MOST, 6000),
}


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    listed = "; ".join(f"{d.name}: {d.description}, {d.memory / 2**30:.0f} GB" for d in devices())
    processor = named[1] if named else platform.processor() or platform.machine()
    return f"{processor}; {listed}; {platform.system()}, Python {platform.python_version()}"


def _steps(modalities: str, device: str) -> dict[str, float]:
    from cpa.bench.training_step import time_steps

    timed = time_steps(simulate(), modalities, device)
    figures = {"training_speedup": timed["fast"] / timed["plain"], "max_error": timed["max_error"]}
    figures |= {"views_per_second": timed["fast"], "plain_views_per_second": timed["plain"]}
    prefix = "video_" if "V" in modalities else ""
    return {prefix + name: value for name, value in figures.items()}


def _video_step(scratch: Path) -> dict[str, float]:
    from cpa.bench.video_step import measure

    return measure(scratch)


def _network_fit(scratch: Path) -> dict[str, float]:
    from cpa.bench.network_fit import measure

    return measure(scratch)


def benchmark(*, quick: bool, device: str, on_step: Callable[[str], None]) -> dict[str, Any]:
    """`device` is for the training step. All else runs on the CPU, where its targets were set."""
    parts: dict[str, Callable[[Path], dict[str, float]]] = {"training step": lambda _: _steps("D+M", device)}
    if not quick:
        parts["training step with video"] = lambda _: _steps("D+V+M", device)
        parts |= {"workers": workers.measure, "pages": pages.measure, "ten times the games": scale.measure}
        parts |= {"real recordings": recordings.measure, "distinct frames": _video_step}
        parts |= {"long games": long_games.measure, "a large study": workers.measure_large_study}
        parts["the replay"] = replay_step.measure
        parts["reviewer matching"] = matching.measure
        parts["our network on matching"] = _network_fit
        parts["a look inside"] = inside.measure
        parts["large plans"] = large_plans.measure
        parts["agents"] = agents.measure
        parts["a hundred participants"] = crowd.measure
        parts["peak memory"] = scale.measure_memory
    figures: dict[str, Any] = {"hardware": hardware(), "corpus": "simulated", "left_out": []}
    before = os.environ.get("CPA_HOME")
    with tempfile.TemporaryDirectory(prefix="cpa-bench-", ignore_cleanup_errors=True) as scratch:
        try:
            for number, (name, measure) in enumerate(parts.items()):
                on_step(f"Measuring: {name}")
                workspace = Path(scratch) / str(number)
                os.environ["CPA_HOME"] = str(workspace)
                try:
                    figures |= measure(workspace)
                except CpaError as error:
                    figures["left_out"].append(f"{name}: {error}")
                    on_step(f"Left out {name}: {error}")
        finally:
            os.environ.pop("CPA_HOME")
            os.environ |= {} if before is None else {"CPA_HOME": before}
    return figures


def verdict_rows(figures: dict[str, Any]) -> list[dict[str, str]]:
    rows = []
    for name, value in figures.items():
        if isinstance(value, float | int):
            row = {"figure": name, "value": f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"}
            if name in TARGETS:
                side, bound = TARGETS[name]
                met = value >= bound if side == AT_LEAST else value <= bound
                row |= {"target": f"{side} {bound:.4g}", "met": "yes" if met else "NO"}
            rows.append(row)
    return rows
