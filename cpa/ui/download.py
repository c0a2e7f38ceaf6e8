"""The button that fetches a real corpus. The download is `cpa download`, detached, so it outlives the tab."""

import time
from functools import lru_cache
from pathlib import Path

import streamlit as st

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.reader import DIFFERS, DISTRUST, Download
from cpa.environments.sources import load_corpus
from cpa.files.downloads import NOT_COMPLETED, cancel_download, corpus_root, download_lock
from cpa.files.workspace import folder
from cpa.runs.store import is_held
from cpa.runs.worker.pool import detach
from cpa.ui import address
from cpa.ui.text import notice, small, without_folders

_QUIET_SECONDS = 8  # The command takes its lock within this time, and prints its report within it afterwards.


def _log(name: str) -> Path:
    return folder() / f"download-{name}.log"


def _is_running(name: str) -> bool:
    log = _log(name)
    return is_held(download_lock(name)) or (log.exists() and time.time() - log.stat().st_mtime < _QUIET_SECONDS)


def _last_lines(name: str, count: int) -> str:
    log = _log(name)
    return "\n".join(log.read_text(encoding="utf-8", errors="replace").splitlines()[-count:]) if log.exists() else ""


@st.fragment(run_every=1)
def _watch(name: str) -> None:
    if not _is_running(name):
        st.rerun()
    is_fetching = is_held(download_lock(name))
    last_line = _last_lines(name, 1)
    if is_fetching or not last_line:
        notice(last_line or "Starting the download.")
    else:
        notice("Checking what has arrived.")
    if is_fetching and st.button("Cancel the download", key=f"cancel-{name}"):
        cancel_download(name)
        _log(name).unlink(missing_ok=True)
        st.rerun()


def _last_failure(name: str) -> str:
    """Of the command's output, the one message that is of use on a page."""
    output = _last_lines(name, 20)
    if "Error: " in output:
        return output.rpartition("Error: ")[2]
    return next((line for line in output.splitlines() if line.startswith(NOT_COMPLETED)), "")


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
        small(f"{download.about} A download that was cut off resumes.")
        label = f"Download {download.title}"
    if failure := _last_failure(name):
        notice(failure, "error")
    if st.button(label, key=f"download-{name}", icon=":material/download:"):
        _log(name).write_bytes(b"")
        detach(["-m", "cpa", "download", name], _log(name))
        st.rerun()
