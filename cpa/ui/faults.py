"""Errors are worded for the command line. A page names the run instead of its id, and offers a button."""

import re

from cpa.core.errors import CpaError
from cpa.runs.store import StoredJob
from cpa.ui.text import notice

_RUN = re.compile(r"(?<![/\\\w-])([Rr]un )?((?:predict-|probe-|whatif-)?[0-9a-f]{16})(?![/\\\w])")
_COMMAND_ADVICE = re.compile(r"(?:(?<=\. )|^)[^.]*`cpa [^`]*`[^.]*\.|,? or write an example with `cpa [^`]*`")


def _title(match: re.Match[str]) -> str:
    try:
        return f"“{StoredJob(match[2]).job().title}”"
    except CpaError:
        return f"{'That' if match[1][0] == 'R' else 'that'} run" if match[1] else match[0]


def in_page_words(message: object) -> str:
    text = _COMMAND_ADVICE.sub("", _RUN.sub(_title, str(message)))
    return re.sub(r"(?<=\s)--(?:set )?(?=[a-z])", "", text).strip()


def fault(message: object, kind: str = "error") -> None:
    notice(in_page_words(message), kind)


def without_folders(problem: str, root: str) -> str:
    """A problem of a corpus with its file's name alone, so that the cause is in sight."""
    return re.sub(rf"{re.escape(root)}(?:[/\\][^/\\:]+)*?[/\\]([^/\\:]+)(?=:)", r"\1", problem)
