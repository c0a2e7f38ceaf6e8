"""How long a click takes on each page, in a real browser, against a click on a one-widget page."""

import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from cpa.bench.commands import megabytes, run_cpa, study_file
from cpa.bench.server import DASHBOARD, serving
from cpa.corpus.simulator import simulate
from cpa.errors import CpaError
from cpa.figures.export import find_chrome
from cpa.runs import queue
from cpa.study.study import load_study, plan_study
from cpa.worker import pool

_CLICKS = 9
_ONE_WIDGET = "import time, streamlit as st\nst.button('Click')\nst.text(time.time())\n"
# By page: the controls to click in turn. Overview has none, so it is opened again from the sidebar.
_CONTROLS = {
    "overview": ("Overview",),
    "games": ("Knowledge", "Intention", "Status"),
    "train": ("A study", "One run"),
    "predictions": ("Player 2", "Player 1"),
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


def _click_ms(page: Any, address: str, controls: tuple[str, ...], after: Callable[[], None] = lambda: None) -> float:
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
    return float(median(times))


def measure(scratch: Path) -> dict[str, float]:
    if importlib.util.find_spec("playwright") is None or not (chrome := find_chrome()):
        raise CpaError('it needs Chrome or Chromium, and Playwright (pip install ".[bench]").')
    from playwright.sync_api import sync_playwright

    # One epoch a run: a page's cost depends on how many runs there are, not on how good they are.
    grid = {"model": ["graph", "grounded"], "task": ["omk", "pmk"], "tom": "all-subsets", "seed": list(range(1, 9))}
    stored = run_cpa(scratch, "study", study_file(scratch, **grid), "--epochs", 1, "--device", "cpu")
    figures = {"stored_runs": float(len(stored.output)), "server_mb": 0.0}
    (scratch / "one_widget.py").write_text(_ONE_WIDGET)
    private = ("--server.address", "127.0.0.1", "--server.headless", "true", "--browser.gatherUsageStats", "false")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chrome) as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        with serving([sys.executable, "-m", "streamlit", "run", "one_widget.py", *private], scratch) as (address, _):
            figures["one_widget_ms"] = _click_ms(page, address, ("Click",))
        with serving(DASHBOARD, scratch) as (address, server):

            def note_memory() -> None:
                figures["server_mb"] = max(figures["server_mb"], megabytes(server))

            def click_all(prefix: str) -> None:
                times = {}
                for name, controls in _CONTROLS.items():
                    opened = f"{address}/{name.removeprefix('overview')}"
                    times[f"{prefix}click_ms_{name}"] = _click_ms(page, opened, controls, note_memory)
                figures.update(times | {f"{prefix}click_ratio": max(times.values()) / figures["one_widget_ms"]})

            click_all("")
            training = pool.start(plan_study(load_study("starter"), simulate()).jobs, device="cpu", background=True)
            try:
                click_all("busy_")
            finally:
                queue.stop(training)
    return figures
