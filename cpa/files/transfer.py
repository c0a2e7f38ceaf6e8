"""Fetches one file: it resumes, waits out a busy host, and checks what came."""

import hashlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import requests

from cpa.core.errors import CpaError
from cpa.files.workspace import file_digest

TIMEOUT = 30  # Seconds without a byte.
PAUSES = (1, 2, 4, 8, 15)  # Between tries in a row that bring no new byte.
BY_HAND = "Start the download again to resume it. The manual's page Data says how to fetch it by hand."
_BUSY, _REFUSED = (408, 429, 500, 502, 503, 504), (401, 403)
_LONGEST_PAUSE = 300
T = TypeVar("T")


def partial_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.part")


@dataclass(frozen=True)
class Remote:
    url: str
    path: Path
    size: int | None = None
    sha256: str | None = None
    blob_id: str | None = None  # Git's hash, which is all that the hub has for a small file.

    @property
    def part(self) -> Path:
        return partial_file(self.path)

    @property
    def fetched(self) -> int:
        return next((path.stat().st_size for path in (self.path, self.part) if path.exists()), 0)

    def matches(self, file: Path) -> bool:
        if self.size not in (None, file.stat().st_size):
            return False
        if self.sha256:
            return self.sha256 == file_digest(file)
        content = file.read_bytes()
        return self.blob_id in (None, hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest())


def retrying(action: Callable[[], T], what: str, tell: Callable[[str], None], done: Callable[[], int] = int) -> T:
    """Tries again after a lost connection or a busy host. The count starts anew whenever `done` has grown."""
    failures = 0
    while True:
        before = done()
        try:
            return action()
        except Exception as error:  # The hub and the two HTTP clients raise many unrelated types.
            response = getattr(error, "response", None)
            if isinstance(error, OSError) and error.errno and response is None:
                raise  # A fault of this machine, such as a full disk.
            status, cause = getattr(response, "status_code", 200), (str(error).strip() or repr(error)).splitlines()[0]
            if status in _REFUSED:
                raise CpaError(
                    f"{what}: the host wants a token ({status}). Accept the data set's terms on its page, "
                    "log in to Hugging Face on this machine or set HF_TOKEN, and start the download again."
                ) from None
            failures = 0 if done() > before else failures + 1
            if failures > len(PAUSES) or (status >= 400 and status not in _BUSY):
                raise CpaError(f"{what} ({cause}). {BY_HAND}") from None
            asked = getattr(response, "headers", {}).get("Retry-After", "")
            pause = min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else PAUSES[max(failures - 1, 0)]
            tell(f"{what} ({cause}). Trying again in {pause} s.")
            time.sleep(pause)


def _append(remote: Remote, headers: Mapping[str, str], on_bytes: Callable[[int], None]) -> None:
    have = remote.fetched
    asked = {**headers, "Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
    with requests.get(remote.url, headers=asked, stream=True, timeout=TIMEOUT) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            return  # It was whole already.
        response.raise_for_status()
        # A server that ignores the range sends the file from its start.
        with remote.part.open("ab" if response.status_code == requests.codes.partial_content else "wb") as file:
            for chunk in response.iter_content(16_384):
                file.write(chunk)
                on_bytes(file.tell())


def fetch(
    remote: Remote, headers: Mapping[str, str], on_bytes: Callable[[int], None], tell: Callable[[str], None]
) -> None:
    """Goes on from where a cut connection or an earlier try ended. Only a checked file gets its name."""
    if remote.path.exists():
        if remote.matches(remote.path):
            return
        remote.path.unlink()
    remote.path.parent.mkdir(parents=True, exist_ok=True)
    remote.part.touch()
    failed = f"{remote.url} could not be fetched"
    retrying(lambda: _append(remote, headers, on_bytes), failed, tell, lambda: remote.fetched)
    if not remote.matches(remote.part):
        remote.part.unlink()
        raise CpaError(
            f"{remote.url} came with the wrong checksum or size, and was discarded. Start the download again."
        )
    remote.part.replace(remote.path)
