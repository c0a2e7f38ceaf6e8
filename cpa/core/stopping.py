"""Lets long work notice that the user has asked for it to stop."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_request: ContextVar[Path | None] = ContextVar("stop request", default=None)


class Stopped(Exception):
    pass


@contextmanager
def stoppable(request: Path) -> Iterator[None]:
    """Within it, `check_stop` raises once the file `request` exists."""
    token = _request.set(request)
    try:
        yield
    finally:
        _request.reset(token)


def check_stop() -> None:
    if (request := _request.get()) and request.exists():
        raise Stopped("You stopped it.")
