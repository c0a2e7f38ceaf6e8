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

NOT_COMPLETED = "The missing games could not be fetched: "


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


def downloaded(
    name: str, fill: Callable[[Path], None], is_whole: Callable[[Path], bool], tell: Callable[[str], None]
) -> Path:
    """The corpus's folder. `fill` completes a hidden one that then takes its name, or adds to one with gaps."""
    root = corpus_root(name)
    try:
        with download_lock(name).acquire(timeout=1):
            _pid_file(name).write_text(str(os.getpid()), encoding="utf-8")
            if not root.exists():
                staging = root.with_name(f".{name}")
                fill(staging)
                shutil.move(staging, root)
            elif not is_whole(root):
                try:
                    fill(root)
                except CpaError as error:  # The games that are there can still be used.
                    tell(f"{NOT_COMPLETED}{error}")
            return root
    except Timeout:
        raise CpaError("Another download of the corpus is running. Wait for it to finish.") from None
