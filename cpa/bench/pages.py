"""How long a click takes on each page, in a real browser, against a click on a one-widget page."""

import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from cpa.bench.commands import megabytes, run_cpa, study_file
from cpa.bench.server import DASHBOARD, browser_page, serving
from cpa.environments.crafting.simulator import simulate
from cpa.experiments.study import load_study, plan_study
from cpa.runs import queue
from cpa.runs.queue import Priority
from cpa.runs.worker import pool

_CLICKS = 9
_ROUNDS = 3  # A machine's speed drifts, so both sides of a ratio are timed in turns.
_ONE_WIDGET = "import time, streamlit as st\nst.button('Click')\nst.text(time.time())\n"
# By page: the controls to click in turn. Overview has none, so it is opened again from the sidebar.
_CONTROLS = {
    "overview": ("Overview",),
    "games": ("Knowledge", "Intention", "Status"),
    "train": ("A study", "One run"),
    "predictions": ("Player 2", "Player 1"),
    "compare": ("Slices", "Calibration", "Scores"),
    "ablations": ("graph", "grounded"),
    "probing": ("graph", "grounded"),
    "correlation": ("graph", "grounded"),
}
# From the click until the script has ended and the browser has drawn a frame. The one-widget script ends
# before the browser shows it as running, so that page prints the time instead.
_TIMED_CLICK = """element => new Promise((resolve, reject) => {
    const app = document.querySelector('[data-test-script-state]'), began = performance.now();
    const text = () => document.querySelector('[data-testid=stText]')?.textContent, before = text();
    let ran = false;
    const watcher = new MutationObserver(() => {
        if (app.dataset.testScriptState !== 'notRunning') ran = true;
        else if (ran || text() !== before) {
            watcher.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
        }
    });
    watcher.observe(app, {attributeFilter: ['data-test-script-state'], characterData: true, subtree: true});
    setTimeout(() => reject(new Error('The click had no effect.')), 30000);
    element.click();
})"""


def _clicks_ms(page: Any, address: str, controls: tuple[str, ...], after: Callable[[], None]) -> list[float]:
    page.goto(address)
    times = []
    for click in range(_CLICKS):
        words = page.get_by_text(controls[click % len(controls)], exact=True)
        control = page.locator("button, a").filter(has=words).first
        control.wait_for(timeout=60_000)
        page.wait_for_timeout(400)
        page.wait_for_selector('[data-test-script-state="notRunning"]', timeout=60_000)
        times.append(control.evaluate(_TIMED_CLICK))
        after()
    return times


def measure(scratch: Path) -> dict[str, float]:
    with browser_page() as page:
        return _measure(page, scratch)


def _measure(page: Any, scratch: Path) -> dict[str, float]:
    # One epoch a run: a page's cost depends on how many runs there are, not on how good they are.
    grid = {"model": ["graph", "grounded"], "task": ["omk", "pmk"], "tom": "all-subsets", "seed": list(range(1, 9))}
    stored = run_cpa(scratch, "study", study_file(scratch, **grid), "--epochs", 1, "--device", "cpu")
    figures = {"stored_runs": float(len(stored.output)), "server_mb": 0.0}
    (scratch / "one_widget.py").write_text(_ONE_WIDGET)
    private = ("--server.address", "127.0.0.1", "--server.headless", "true", "--browser.gatherUsageStats", "false")
    with (
        serving([sys.executable, "-m", "streamlit", "run", "one_widget.py", *private], scratch) as (one_widget, _),
        serving(DASHBOARD, scratch) as (address, server),
    ):
        pages = {name: (f"{address}/{name.removeprefix('overview')}", controls) for name, controls in _CONTROLS.items()}

        def note_memory() -> None:
            figures["server_mb"] = max(figures["server_mb"], megabytes(server))

        def medians(timed: dict[str, tuple[str, tuple[str, ...]]], rounds: int) -> dict[str, float]:
            times: dict[str, list[float]] = defaultdict(list)
            for name in list(timed) * rounds:
                times[name] += _clicks_ms(page, *timed[name], note_memory)
            return {name: float(median(clicks)) for name, clicks in times.items()}

        idle = medians({"one widget": (one_widget, ("Click",))} | pages, _ROUNDS)
        figures["one_widget_ms"] = idle.pop("one widget")
        training = pool.start(
            plan_study(load_study("starter", simulate()), simulate()).jobs, device="cpu", priority=Priority.STUDY
        )
        try:
            busy = medians(pages, 1)
        finally:
            queue.stop(training)
    for prefix, times in (("", idle), ("busy_", busy)):
        figures |= {f"{prefix}click_ms_{name}": ms for name, ms in times.items()}
        figures[f"{prefix}click_ratio"] = max(times.values()) / figures["one_widget_ms"]
    return figures
