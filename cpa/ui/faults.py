"""Errors are worded for the command line. A page names the run instead of its id, and offers a button."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from cpa.core.errors import CpaError
from cpa.environments.registry import downloads
from cpa.environments.sources import split_subset
from cpa.files.downloads import corpus_root
from cpa.runs.store import StoredJob
from cpa.ui import address
from cpa.ui.download import download_button
from cpa.ui.text import notice

_RUN = re.compile(r"(?<![/\\\w-])([Rr]un )?((?:predict-|probe-|whatif-|match-)?[0-9a-f]{16})(?![/\\\w])")
_COMMAND_ADVICE = re.compile(r"(?:(?<=\. )|^)[^.]*`cpa [^`]*`[^.]*\.|,? or write an example with `cpa [^`]*`")


def _title(match: re.Match[str]) -> str:
    try:
        return f"“{StoredJob(match[2]).job().name.words}”"
    except CpaError:
        return f"{'That' if match[1][0] == 'R' else 'that'} run" if match[1] else match[0]


def in_page_words(message: object) -> str:
    if isinstance(message, OSError):
        message = f"{message}. Check the free disk space and the workspace's permissions."
    text = _COMMAND_ADVICE.sub("", _RUN.sub(_title, str(message)))
    return re.sub(r"(?<=\s)--(?:set )?(?=[a-z])", "", text).strip()


def fault(message: object, kind: str = "error") -> None:
    notice(in_page_words(message), kind)


@contextmanager
def reporting_faults() -> Iterator[None]:
    """Shows a fault that the user can mend in place of the rest of the page."""
    try:
        yield
    except (CpaError, OSError) as error:
        fault(error)
        if "no such folder or archive" in str(error):
            notice("If these games lie elsewhere on this machine, type their folder into the sidebar.")
        asked, _ = split_subset(address.read("corpus") or "")
        if asked in downloads() and not corpus_root(asked).is_dir():
            download_button(downloads()[asked])
        raise address.Incomplete from None
