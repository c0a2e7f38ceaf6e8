"""The button that fetches a real corpus. The download is `cpa download`, detached, so it outlives the tab."""

import time
from pathlib import Path

import streamlit as st

from cpa.core.reader import DIFFERS, DISTRUST, Download
from cpa.files.downloads import cancel_download, corpus_root, download_lock
from cpa.files.workspace import folder
from cpa.runs.store import is_held
from cpa.runs.worker.pool import detach
from cpa.ui import address
from cpa.ui.text import notice, small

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
    notice(_last_lines(name, 1) or "Starting the download.")
    if is_held(download_lock(name)) and st.button("Cancel the download", key=f"cancel-{name}"):
        cancel_download(name)
        _log(name).unlink(missing_ok=True)
        st.rerun()


def _report(download: Download) -> None:
    last = _last_lines(download.name, 1)
    if last.startswith("Error"):
        notice(last, "error")
    else:
        report = _last_lines(download.name, 9) or f"{download.title} is in this workspace."
        notice(report, "warning" if DIFFERS in report or DISTRUST in report else "success")


def download_button(download: Download) -> None:
    name = download.name
    if _is_running(name):
        _watch(name)
    elif corpus_root(name).is_dir():
        _report(download)
        st.button(f"Use {download.title}", on_click=address.write, args=("corpus", name))
    else:
        small(f"{download.about} A download that was cut off resumes.")
        if last := _last_lines(name, 1):
            notice(last, "error")
        if st.button(f"Download {download.title}", icon=":material/download:"):
            _log(name).write_bytes(b"")
            detach(["-m", "cpa", "download", name], _log(name))
            st.rerun()
