"""Draws figures as SVG and PDF. Chrome runs under a process of its own, out of reach of the terminal's Ctrl-C."""

import asyncio
import base64
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import plotly.graph_objects as go
import psutil

from cpa.core.errors import CpaError
from cpa.files.workspace import PYTHON, WEB, child_environment
from cpa.report.viewer.picture_data import picture_data
from cpa.report.viewer.pictures import Picture


class PrintedPicture(NamedTuple):
    picture: Picture
    width: int  # In pixels.


def find_chrome() -> str | None:
    """`BROWSER_PATH` if it is set, else a Chrome or Chromium where those are usually installed."""
    if chosen := os.environ.get("BROWSER_PATH"):
        return shutil.which(chosen)
    from choreographer.browsers import Chromium

    installed = Chromium.find_browser(skip_local=False)
    return str(installed) if installed else None


def _as_json(figure: go.Figure | PrintedPicture) -> str:
    if isinstance(figure, PrintedPicture):
        return json.dumps({"picture": picture_data(figure.picture), "width": figure.width})
    return str(figure.to_json())


def _kill_with_children(process: psutil.Process) -> None:
    with suppress(psutil.Error):  # Any of them may have ended already.
        for member in (*process.children(recursive=True), process):
            with suppress(psutil.Error):
                member.kill()


def draw(wanted: Sequence[tuple[go.Figure | PrintedPicture, str]]) -> list[bytes]:
    """Each figure in its format, at the width and height of its layout."""
    chrome = find_chrome()
    if chrome is None:
        raise CpaError("SVG and PDF need Chrome or Chromium, and none was found. Install one, or set BROWSER_PATH.")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        requests = [[_as_json(figure), kind] for figure, kind in wanted]
        Path(scratch, "figures.json").write_text(json.dumps(requests))
        log_path = Path(scratch, "log")
        with log_path.open("wb") as log:
            command = [*PYTHON, "-m", __name__, chrome, scratch]
            process = psutil.Popen(command, env=child_environment(), stdout=log, stderr=log, start_new_session=True)
        try:
            failed = bool(process.wait(timeout=60 + 20 * len(wanted)))
        except psutil.TimeoutExpired:
            failed = True
        finally:
            _kill_with_children(process)
        if failed:
            log_lines = log_path.read_text(errors="replace").strip().splitlines()
            cause = log_lines[-1][:200] if log_lines else "it hung"
            raise CpaError(f"{chrome} could not draw the figures ({cause}). Set BROWSER_PATH to a working Chrome.")
        return [Path(scratch, str(place)).read_bytes() for place in range(len(wanted))]


async def _draw_picture(browser: Any, figure: dict[str, Any], kind: str) -> bytes:
    """Runs the viewer's own modules in a new tab, so that the export looks as the dashboard does."""
    tab = await browser.create_tab("")
    await tab.send_command("Page.enable")
    loaded = tab.subscribe_once("Page.loadEventFired")
    # A page may import modules from files only if it is a file itself.
    await tab.send_command("Page.navigate", {"url": (WEB / "viewer" / "print.html").as_uri()})
    await loaded
    arguments = f"{json.dumps(figure['picture'])}, {figure['width']}"
    call = f'import("./print.js").then(module => module.print({arguments}))'
    drawn = await tab.send_command("Runtime.evaluate", {"expression": call, "awaitPromise": True})
    if kind == "svg":
        return str(drawn["result"]["result"]["value"]).encode()
    printed = await tab.send_command("Page.printToPDF", {"preferCSSPageSize": True})
    return base64.b64decode(printed["result"]["data"])


async def _draw_all(chrome: str, folder: Path) -> None:
    import kaleido

    # MathJax off: it would be fetched from the network.
    async with kaleido.Kaleido(path=chrome, mathjax=False) as browser:
        for place, (text, kind) in enumerate(json.loads((folder / "figures.json").read_bytes())):
            figure = json.loads(text)
            if "picture" in figure:
                image = await _draw_picture(browser, figure, kind)
            else:
                size = {side: figure["layout"][side] for side in ("width", "height")}
                image = await browser.calc_fig(figure, opts={"format": kind, **size})
            (folder / str(place)).write_bytes(image)


if __name__ == "__main__":
    asyncio.run(_draw_all(sys.argv[1], Path(sys.argv[2])))
