"""The button that fetches the real corpus. The download is `cpa download`, detached, so it outlives the tab."""

import time

import streamlit as st

from cpa.environments.crafting.download.audit import DIFFERS, DISTRUST
from cpa.environments.crafting.download.fetch import cancel_download, download_lock
from cpa.environments.sources import MINDCRAFT, mindcraft_root
from cpa.files.workspace import folder
from cpa.runs.store import is_held
from cpa.runs.worker.pool import detach
from cpa.ui import address
from cpa.ui.text import notice, small

_QUIET_SECONDS = 8  # The command takes its lock within this time, and prints its report within it afterwards.


def _is_running() -> bool:
    log = folder() / "download.log"
    return is_held(download_lock()) or (log.exists() and time.time() - log.stat().st_mtime < _QUIET_SECONDS)


def _last_lines(count: int) -> str:
    log = folder() / "download.log"
    return "\n".join(log.read_text(encoding="utf-8", errors="replace").splitlines()[-count:]) if log.exists() else ""


@st.fragment(run_every=1)
def _watch() -> None:
    if not _is_running():
        st.rerun()
    notice(_last_lines(1) or "Starting the download.")
    if is_held(download_lock()) and st.button("Cancel the download"):
        cancel_download()
        (folder() / "download.log").unlink(missing_ok=True)
        st.rerun()


def _report() -> None:
    if (last := _last_lines(1)).startswith("Error"):
        notice(last, "error")
    else:
        report = _last_lines(9) or "The real corpus is in this workspace."
        notice(report, "warning" if DIFFERS in report or DISTRUST in report else "success")


def download_button() -> None:
    if _is_running():
        _watch()
    elif mindcraft_root().is_dir():
        _report()
        st.button("Use the real corpus", on_click=address.write, args=("corpus", MINDCRAFT))
    else:
        small("162 games by Bara et al., from Hugging Face and GitHub. A download that was cut off resumes.")
        if last := _last_lines(1):
            notice(last, "error")
        if st.button("Download the real corpus", icon=":material/download:"):
            (log := folder() / "download.log").write_bytes(b"")
            detach(["-m", "cpa", "download"], log)
            st.rerun()
