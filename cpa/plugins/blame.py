"""Reports a fault in a user's code as theirs, with its file and line."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cpa.core.errors import CpaError
from cpa.core.stopping import Stopped
from cpa.plugins.source import PACKAGE, is_library


class CustomCodeError(CpaError):
    def __init__(self, message: str, trace: str = "") -> None:
        super().__init__(message)
        self.trace = trace  # For the run's log.


def _their_frame(error: BaseException) -> traceback.FrameSummary | None:
    """The last in the user's own files, or for a plug-in that is installed, the last that is not ours."""
    frames = traceback.extract_tb(error.__traceback__)
    frames_of_files = [frame for frame in frames if not frame.filename.startswith(("<frozen", "<string>"))]
    own = [frame for frame in frames_of_files if not is_library(frame.filename)]
    installed = [frame for frame in frames_of_files if not Path(frame.filename).is_relative_to(PACKAGE)]
    return next(reversed(own or installed), None)


@contextmanager
def blaming(name: str, what: str = "model") -> Iterator[None]:
    try:
        yield
    except (CpaError, Stopped):
        raise
    except (Exception, SystemExit) as error:
        theirs = _their_frame(error)
        cause = traceback.format_exception_only(error)[-1].strip()
        place = ""
        if isinstance(error, SyntaxError):
            place = f"{error.filename}:{error.lineno}: "
        elif theirs:
            place = f"{theirs.filename}:{theirs.lineno}: "
            if theirs.line:
                cause += f" in `{theirs.line}`"
        message = f"{place}your {what} {name} raised {cause}. Mend it, and ask again."
        raise CustomCodeError(message, traceback.format_exc()) from error
