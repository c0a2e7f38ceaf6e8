"""Reports a fault in a user's code as theirs, with its file and line."""

import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from cpa.core.errors import CpaError
from cpa.core.stopping import Stopped
from cpa.plugins.source import is_library


class CustomCodeError(CpaError):
    def __init__(self, message: str, trace: str = "") -> None:
        super().__init__(message)
        self.trace = trace  # For the run's log.


def _is_theirs(frame: traceback.FrameSummary, files: Collection[str]) -> bool:
    is_ours = frame.filename.startswith(("<frozen", "<string>")) or is_library(frame.filename)
    return frame.filename in files or not is_ours


@contextmanager
def blaming(name: str, files: Collection[str] = (), what: str = "model") -> Iterator[None]:
    """`files` are the model's, for one that is installed among the libraries."""
    try:
        yield
    except (CpaError, Stopped):
        raise
    except (Exception, SystemExit) as error:
        theirs = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_theirs(frame, files)]
        cause = traceback.format_exception_only(error)[-1].strip()
        place = ""
        if isinstance(error, SyntaxError):
            place = f"{error.filename}:{error.lineno}: "
        elif theirs:
            place = f"{theirs[-1].filename}:{theirs[-1].lineno}: "
            if theirs[-1].line:
                cause += f" in `{theirs[-1].line}`"
        message = f"{place}your {what} {name} raised {cause}. Mend it, and ask again."
        raise CustomCodeError(message, traceback.format_exc()) from error
