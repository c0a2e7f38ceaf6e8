"""Prints each figure beside its target, in bold where it misses. docs/performance.md has the latest."""

import sys
from pathlib import Path
from typing import NamedTuple

from bench import crowd, long_games, pages, replay_step, workers
from bench.commands import run_cpa
from cpa.devices.available import hardware
from cpa.files.workspace import scratch_workspace


class Target(NamedTuple):
    what: str
    bound: float
    is_least: bool = False


TARGETS = {
    "training_speedup": Target("Training step against the plain implementation (×)", 30, is_least=True),
    "two_worker_speedup": Target("A study on two workers against one (×)", 1.7, is_least=True),
    "repeat_seconds": Target("Asking again for a finished study (s)", 2),
    "click_ratio": Target("A click on the slowest page, against one on a page with one button (×)", 3),
    "first_click_ratio": Target("The same for a visit's first click (×)", 3),
    "busy_click_ratio": Target("The same while a study trains (×)", 6),
    "server_mb": Target("Peak memory of the dashboard's server (MB)", 500),
    "replay_step_ms": Target("A step of the replay, 19 times in 20 (ms)", 16.7),
    "evidence_seconds": Target("An edge's evidence, for the slower of `listener` and `grounded` (s)", 3),
    "replay_seconds": Target("Predicting every moment of a replay, likewise (s)", 3),
    "message_seconds": Target("A message reaches the partner among 100 participants, 19 times in 20 (s)", 0.2),
}


def training_step(scratch: Path) -> dict[str, float]:
    return dict(run_cpa(scratch, "bench", "--quick", "--device", "cpu").output)


PARTS = {
    "the training step": training_step,
    "workers": workers.measure,
    "clicks": pages.measure,
    "a step of the replay": replay_step.measure,
    "long games": long_games.measure,
    "a crowd of participants": crowd.measure,
}


def main() -> None:
    figures: dict[str, float] = {}
    for part, measure in PARTS.items():
        print(f"Measuring {part}.", file=sys.stderr)
        with scratch_workspace() as scratch:
            figures |= measure(scratch)
    print(f"{hardware()}; a page with one button: {figures['one_widget_ms']:.0f} ms a click\n")
    print("| what | target | measured |\n|---|---|---|")
    for name, (what, bound, is_least) in TARGETS.items():
        is_met = figures[name] >= bound if is_least else figures[name] <= bound
        measured = f"{figures[name]:.3g}" if is_met else f"**{figures[name]:.3g}**"
        print(f"| {what} | {'≥' if is_least else '≤'} {bound:g} | {measured} |")


if __name__ == "__main__":
    main()
