"""A Streamlit server on a free loopback port, for the benchmark and the browser tests."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from cpa.errors import CpaError

DASHBOARD = (sys.executable, "-m", "cpa", "app")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def serving(command: Sequence[str], folder: Path, **environment: str) -> Iterator[tuple[str, psutil.Process]]:
    """Yields the server's address and process."""
    port = free_port()
    server = subprocess.Popen(
        [*command, "--server.port", str(port)], cwd=folder, env=os.environ | environment, stdout=subprocess.DEVNULL
    )
    try:
        deadline = time.monotonic() + 60
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                socket.create_connection(("127.0.0.1", port), timeout=1).close()
                break
            time.sleep(0.1)
        else:
            raise CpaError("The dashboard did not start. Run `cpa app` to see why.")
        yield f"http://127.0.0.1:{port}", psutil.Process(server.pid)
    finally:
        server.kill()
        server.wait()
