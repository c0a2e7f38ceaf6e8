"""Where a downloaded corpus lives, and what makes it appear whole or not at all."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import BaseFileLock, FileLock, Timeout

from cpa.core.errors import CpaError, readable
from cpa.files.locks import require_locks
from cpa.files.workspace import folder, home, remove


def corpus_root(name: str) -> Path:
    return home() / "corpora" / name


def download_lock(name: str) -> BaseFileLock:
    return FileLock(folder("locks") / f"download-{name}")


def _pid_file(name: str) -> Path:
    return folder("locks") / f"download-{name}.pid"


def cancel_download(name: str) -> None:
    """Whole files are kept for a later download."""
    with suppress(OSError, ValueError, psutil.Error):
        process = psutil.Process(int(_pid_file(name).read_text(encoding="utf-8")))
        if "download" in process.cmdline():
            process.terminate()
            process.wait(5)


def _failure_file(name: str) -> Path:
    return home() / "locks" / f"download-{name}.failure"


def last_failure(name: str) -> str:
    """Why the last download ended early, if it did. A page reads it, since the download is a process of its own."""
    with suppress(OSError):
        return _failure_file(name).read_text(encoding="utf-8")
    return ""


def _filled(name: str, fill: Callable[[Path], None], place: Path) -> None:
    try:
        fill(place)
    except (CpaError, OSError) as error:
        advice = ". Check the free disk space and the workspace's permissions." if isinstance(error, OSError) else ""
        with suppress(OSError):
            _failure_file(name).write_text(readable(f"{error}{advice}"), encoding="utf-8")
        raise


def downloaded(
    name: str, fill: Callable[[Path], None], is_whole: Callable[[Path], bool], tell: Callable[[str], None]
) -> Path:
    """The corpus's folder. `fill` completes a hidden one that then takes its name, or adds to one with gaps."""
    root = corpus_root(name)
    require_locks()
    try:
        with download_lock(name).acquire(timeout=1):
            _pid_file(name).write_text(str(os.getpid()), encoding="utf-8")
            remove(_failure_file(name))
            if not root.exists():
                staging = root.with_name(f".{name}")
                _filled(name, fill, staging)
                shutil.move(staging, root)
            elif not is_whole(root):
                try:
                    _filled(name, fill, root)
                except CpaError as error:  # The games that are there can still be used.
                    tell(f"Some games are still missing. {error}")
            return root
    except Timeout:
        raise CpaError("Another download of the corpus is running. Wait for it to finish.") from None
