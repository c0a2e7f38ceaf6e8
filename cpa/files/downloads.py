"""Where a downloaded corpus lives, and what makes it appear whole or not at all."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import BaseFileLock, FileLock, Timeout

from cpa.core.errors import CpaError
from cpa.files.workspace import folder, home


def corpus_root(name: str) -> Path:
    return home() / "corpora" / name


def download_lock(name: str) -> BaseFileLock:
    return FileLock(folder("locks") / f"download-{name}")


def _pid_file(name: str) -> Path:
    return folder("locks") / f"download-{name}.pid"


def cancel_download(name: str) -> None:
    """What has arrived is kept, so a later download resumes."""
    with suppress(OSError, ValueError, psutil.Error):
        process = psutil.Process(int(_pid_file(name).read_text(encoding="utf-8")))
        if "download" in process.cmdline():
            process.terminate()
            process.wait(5)


def downloaded(name: str, fill: Callable[[Path], None]) -> Path:
    """The corpus's folder. Unless it is there, `fill` completes a hidden one, which then takes its name."""
    root = corpus_root(name)
    try:
        with download_lock(name).acquire(timeout=1):
            if not root.exists():
                _pid_file(name).write_text(str(os.getpid()), encoding="utf-8")
                staging = root.with_name(f".{name}")
                fill(staging)
                shutil.move(staging, root)
            return root
    except Timeout:
        raise CpaError("Another download of the corpus is running. Wait for it to finish.") from None
