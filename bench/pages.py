"""How long a click takes on each page, in a real browser, against a click on a one-widget page."""

import sys
from collections import defaultdict
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from statistics import median
from typing import Any

from bench.commands import megabytes, run_cpa, study_file
from bench.server import DASHBOARD, browser_page, serving
from cpa.analysis.studies.study import load_study, plan_study
from cpa.environments.crafting.simulator import simulate
from cpa.runs import queue
from cpa.runs.queue import Priority
from cpa.runs.worker import pool

_CLICKS = 9
_ROUNDS = 3  # A machine's speed drifts, so both sides of a ratio are timed in turns.
_ONE_WIDGET = "import time, streamlit as st\nst.button('Click')\nst.text(time.time())\n"
_NETWORKS = ("Graph network", "Grounded network")
# By page: the controls to click in turn. Overview has none, so it is opened again from the sidebar.
_CONTROLS = {
    "overview": ("Overview",),
    "games": ("Knowledge", "Intention", "Status"),
    "train": ("A study", "One run"),
    "predictions": ("Player 2", "Player 1"),
    "compare": ("Slices", "Calibration", "Scores"),
    "ablations": _NETWORKS,
    "probing": _NETWORKS,
    "correlation": _NETWORKS,
}
# From the click until the frame that shows its last effect: a component may draw after the script has ended.
_TIMED_CLICK = """element => new Promise((resolve, reject) => {
    const app = document.querySelector('[data-test-script-state]'), began = performance.now();
    const text = () => document.querySelector('[data-testid=stMain]').textContent, before = text();
    let ran = false, painted = 0, quiet = 0;
    const watcher = new MutationObserver(() => {
        const isRunning = app.dataset.testScriptState !== 'notRunning';
        // A quick script may end before the browser has shown it as running.
        ran ||= isRunning || text() !== before;
        clearTimeout(quiet);
        if (!ran || isRunning) return;
        requestAnimationFrame(() => setTimeout(() => { painted = performance.now(); }));
        quiet = setTimeout(() => {
            if (document.querySelector('.cpa-chart[aria-busy]')) return;
            watcher.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(painted - began)));
        }, 150);
    });
    const attributeFilter = ['data-test-script-state', 'aria-busy'];
    watcher.observe(app, {attributeFilter, characterData: true, childList: true, subtree: true});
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
        page.wait_for_timeout(700)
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
    run_cpa(scratch, "study", study_file(scratch, **grid), "--epochs", 1, "--device", "cpu")
    figures = {"server_mb": 0.0}
    (scratch / "one_widget.py").write_text(_ONE_WIDGET)
    private = ("--server.address", "127.0.0.1", "--server.headless", "true", "--browser.gatherUsageStats", "false")
    with (
        serving([sys.executable, "-m", "streamlit", "run", "one_widget.py", *private], scratch) as (one_widget, _),
        serving(DASHBOARD, scratch) as (address, server),
    ):
        pages = {name: (f"{address}/{name.removeprefix('overview')}", controls) for name, controls in _CONTROLS.items()}

        def note_memory() -> None:
            figures["server_mb"] = max(figures["server_mb"], megabytes(server))

        def visits(timed: dict[str, tuple[str, tuple[str, ...]]], rounds: int) -> dict[str, list[list[float]]]:
            times: dict[str, list[list[float]]] = defaultdict(list)
            for name in list(timed) * rounds:
                times[name].append(_clicks_ms(page, *timed[name], note_memory))
            return times

        idle = visits({"one widget": (one_widget, ("Click",))} | pages, _ROUNDS)
        figures["one_widget_ms"] = median(chain(*idle.pop("one widget")))
        training = pool.start(
            plan_study(load_study("starter", simulate()), simulate()).jobs, device="cpu", priority=Priority.STUDY
        )
        try:
            busy = visits(pages, 1)
        finally:
            queue.stop(training)
    return figures | _click_figures(idle, busy, figures["one_widget_ms"])


def _click_figures(
    idle: dict[str, list[list[float]]], busy: dict[str, list[list[float]]], one_widget_ms: float
) -> dict[str, float]:
    """Both hold, by page, the clicks of each visit."""
    medians = {
        "": {name: median(chain(*visits)) for name, visits in idle.items()},
        "busy_": {name: median(chain(*visits)) for name, visits in busy.items()},
        # Only a visit's first click surely meets a figure that the browser has not drawn yet.
        "first_": {name: median(clicks[0] for clicks in visits) for name, visits in idle.items()},
    }
    return {f"{prefix}click_ratio": max(times.values()) / one_widget_ms for prefix, times in medians.items()}
