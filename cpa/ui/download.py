"""The button that fetches a real corpus. The download is `cpa download`, detached, so it outlives the tab."""

import re
import time
from functools import lru_cache
from pathlib import Path

import streamlit as st

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.reader import DIFFERS, DISTRUST, Download
from cpa.environments.sources import load_corpus
from cpa.files.downloads import cancel_download, corpus_root, download_lock, last_failure
from cpa.files.locks import is_held, require_locks
from cpa.files.workspace import folder
from cpa.runs.worker.pool import detach
from cpa.ui import address
from cpa.ui.text import notice, small, without_folders

_QUIET_SECONDS = 8  # The command takes its lock within this time, and prints its report within it afterwards.
_PROGRESS = re.compile(r"^\d+ of \d+ MB: .*", re.MULTILINE)


def _log(name: str) -> Path:
    return folder() / f"download-{name}.log"


def _is_running(name: str) -> bool:
    log = _log(name)
    return is_held(download_lock(name)) or (log.exists() and time.time() - log.stat().st_mtime < _QUIET_SECONDS)


def _progress(name: str) -> str:
    """The command's last line of progress. Its log also has whatever the libraries print."""
    log = _log(name)
    lines = _PROGRESS.findall(log.read_text(encoding="utf-8", errors="replace")) if log.exists() else []
    return lines[-1] if lines else "Starting the download."


@st.fragment(run_every=1)
def _watch(name: str) -> None:
    if not _is_running(name):
        address.redraw()
    is_fetching = is_held(download_lock(name))
    notice(_progress(name))
    if is_fetching and st.button("Cancel the download", key=f"cancel-{name}"):
        cancel_download(name)
        _log(name).unlink(missing_ok=True)
        address.redraw()


@lru_cache(maxsize=4)  # An audit reads every message, and Overview is drawn on every click.
def _audit_text(download: Download, corpus: Corpus) -> str:
    return "\n".join(download.audit_lines(download.audit(corpus)))


def _report(download: Download) -> bool:
    """Shows how the corpus compares with the published one, and returns whether it is the same."""
    try:
        corpus = load_corpus(download.name)
    except CpaError as error:
        notice(without_folders(str(error), str(corpus_root(download.name))), "error")
        return False
    report = _audit_text(download, corpus)
    notice(report, "warning" if DIFFERS in report or DISTRUST in report else "success")
    st.button(f"Use {download.title}", on_click=address.write, args=("corpus", download.name))
    return DIFFERS not in report


def download_button(download: Download) -> None:
    name = download.name
    if _is_running(name):
        _watch(name)
        return
    if corpus_root(name).is_dir():
        if _report(download):
            return
        label = "Fetch the missing games"
    else:
        small(f"{download.about} A download that was cut off keeps its whole files.")
        label = f"Download {download.title}"
    if failure := last_failure(name):
        notice(failure, "error")
    if st.button(label, key=f"download-{name}", icon=":material/download:"):
        require_locks()
        _log(name).write_bytes(b"")
        detach(["-m", "cpa", "download", name], _log(name))
        address.redraw()
