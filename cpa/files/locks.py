"""File locks tell which jobs, workers and downloads are alive. The system frees one when its holder dies."""

from filelock import BaseFileLock, FileLock, Timeout

from cpa.core.errors import CpaError
from cpa.files.workspace import folder, home


def is_held(lock: BaseFileLock) -> bool:
    try:
        with lock.acquire(blocking=False):
            return False
    except Timeout:
        return True
    except OSError:  # A workspace that is read-only or has no locks, where nothing can be running.
        return False


def require_locks() -> None:
    try:
        with FileLock(folder("locks") / "trial", fallback_to_soft=False).acquire(blocking=False):
            return
    except Timeout:
        return
    except OSError as error:
        raise CpaError(
            f"No file can be locked in {home()} ({error.strerror}), as on some network drives. "
            "Set CPA_HOME to a folder on a local drive that you can write to."
        ) from None
