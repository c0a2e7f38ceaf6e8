"""The dashboard or a study on a free loopback port, for the benchmark and the browser tests."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import sync_playwright

from cpa.core.errors import CpaError
from cpa.report.export.chrome import find_chrome

DASHBOARD = (sys.executable, "-m", "cpa", "app")
HOST = (sys.executable, "-m", "cpa", "host")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def serving(
    command: Sequence[str], folder: Path, port: int = 0, **environment: str
) -> Iterator[tuple[str, psutil.Process]]:
    """Yields the server's address and process."""
    port = port or free_port()
    flag = "--port" if "host" in command else "--server.port"
    server = subprocess.Popen(
        [*command, flag, str(port)], cwd=folder, env=os.environ | environment, stdout=subprocess.DEVNULL
    )
    try:
        deadline = time.monotonic() + 60
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                socket.create_connection(("127.0.0.1", port), timeout=1).close()
                break
            time.sleep(0.1)
        else:
            raise CpaError(f"The server did not start. Run `{' '.join(command)}` to see why.")
        yield f"http://127.0.0.1:{port}", psutil.Process(server.pid)
    finally:
        server.kill()
        server.wait()


@contextmanager
def browser_page() -> Iterator[Any]:
    chrome = find_chrome()
    if not chrome:
        raise CpaError("The benchmark needs Chrome or Chromium. Install one, or set BROWSER_PATH.")

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chrome) as browser:
        yield browser.new_page(viewport={"width": 1366, "height": 768})
