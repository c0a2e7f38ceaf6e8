"""How long the browser takes over one step of the replay, in a game with 500 messages."""

from pathlib import Path
from statistics import quantiles
from urllib.parse import urlencode

from bench.commands import run_cpa
from bench.long_games import long_corpus
from bench.server import DASHBOARD, browser_page, serving

_STEPS = 400
# Each step begins with a frame. A message that is posted then arrives once the frame has been laid out and painted.
_TIMED_STEPS = """async steps => {
    const slider = document.querySelector('.cpa-viewer input[type=range]'), start = slider.valueAsNumber, times = [];
    while (times.length < steps) {
        await new Promise(requestAnimationFrame);
        const began = performance.now(), channel = new MessageChannel();
        slider.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowLeft', bubbles: true, cancelable: true}));
        await new Promise(resolve => { channel.port1.onmessage = resolve; channel.port2.postMessage(null); });
        times.push(performance.now() - began);
    }
    if (slider.valueAsNumber !== start - steps) throw new Error('The replay did not move.');
    return times;
}"""


def measure(scratch: Path) -> dict[str, float]:
    """`replay_step_ms` is the time that 19 steps in 20 stay within."""
    corpus = long_corpus(scratch, 500, 1600)
    with browser_page() as page:
        for task in ("omk", "pmk"):
            run_cpa(scratch, "train", "--corpus", corpus, "--model", "listener", "--task", task, "--device", "cpu")
        with serving(DASHBOARD, scratch) as (address, _):
            page.goto(f"{address}/predictions?{urlencode({'corpus': corpus, 'mode': 'time'})}")
            page.locator(".cpa-curve").nth(1).wait_for(state="attached", timeout=120_000)
            page.wait_for_selector('[data-test-script-state="notRunning"]')
            times = page.evaluate(_TIMED_STEPS, _STEPS)
    return {"replay_step_ms": quantiles(times, n=20)[-1]}
