"""Fetches files: by their address with pooch, and a Hugging Face data set's with its own client."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cpa.core.errors import CpaError
from cpa.files.workspace import file_digest

TIMEOUT = 30  # Seconds without a byte.
RETRIES = 3
_AGAIN = "Start the download again: whole files are kept. The manual's page Data says how to fetch it by hand."
_TOKEN = (
    "Accept the data set's terms on its page, log in to Hugging Face or set HF_TOKEN, and start the download again."
)


def _wrong_checksum(what: str) -> CpaError:
    return CpaError(f"{what} came with the wrong checksum, and was discarded. Start the download again.")


def _status(error: BaseException | None) -> HTTPStatus | None:
    """The host's answer. The hub's client may wrap it in another error."""
    while error and getattr(error, "response", None) is None:
        error = error.__cause__
    code = getattr(getattr(error, "response", None), "status_code", 0)
    return next((status for status in HTTPStatus if status == code and code >= HTTPStatus.BAD_REQUEST), None)


@contextmanager
def _in_plain_words(what: str, address: str, *, takes_token: bool = False) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The two HTTP clients and the hub raise many unrelated types.
        if isinstance(error, CpaError) or (isinstance(error, OSError) and error.errno):
            raise  # A number marks a fault of this machine, such as a full disk.
        host, status = urlsplit(address).hostname or address, _status(error)
        if status is None:
            cause = f"{host} cannot be reached, or the connection broke. Check the network and any proxy."
        else:
            cause = f"{host} answered {status.value} ({status.phrase})."
        wants_token = takes_token and status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
        raise CpaError(f"{what} could not be fetched: {cause} {_TOKEN if wants_token else _AGAIN}") from error


def fetch_url(url: str, path: Path, sha256: str | None = None) -> None:
    """Only a whole and checked file gets its name. One that is there already stays."""
    import pooch  # Pages import this module, and fetch nothing.
    import requests

    pooch.get_logger().setLevel("WARNING")
    files = pooch.create(path.parent, "", registry={path.name: sha256}, urls={path.name: url}, retry_if_failed=RETRIES)
    with _in_plain_words(path.name, url):
        try:
            files.fetch(path.name, downloader=pooch.HTTPDownloader(timeout=TIMEOUT))
        except ValueError as error:
            if isinstance(error, requests.RequestException):  # A faulty address is a ValueError too.
                raise
            raise _wrong_checksum(path.name) from None


@dataclass(frozen=True)
class HubFile:
    data_set: str
    revision: str
    name: str
    size: int
    sha256: str | None  # Only a large file has one. A small one has Git's hash.
    blob_id: str | None

    def is_at(self, path: Path) -> bool:
        from huggingface_hub.utils.sha import git_hash

        if not path.is_file() or path.stat().st_size != self.size:
            return False
        return self.sha256 == file_digest(path) if self.sha256 else self.blob_id in (None, git_hash(path.read_bytes()))


def hub_files(data_set: str, endpoint: str | None) -> list[HubFile]:
    """At the data set's present revision."""
    from huggingface_hub import HfApi  # Slow to import.

    hub = HfApi(endpoint)
    with _in_plain_words(f"The data set {data_set}", hub.endpoint, takes_token=True):
        info = hub.dataset_info(data_set, files_metadata=True, timeout=TIMEOUT)
    files = []
    for file in info.siblings or ():
        sha256 = file.lfs.sha256 if file.lfs else None
        files.append(HubFile(data_set, info.sha or "main", file.rfilename, file.size or 0, sha256, file.blob_id))
    return files


def fetch_from_hub(file: HubFile, folder: Path, endpoint: str | None, on_bytes: Callable[[int], None]) -> None:
    """The client resumes after a cut connection, but checks no hash."""
    from huggingface_hub import HfApi
    from huggingface_hub.utils import tqdm

    class Reporting(tqdm):
        done = 0

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            self.done += int(n or 0)
            on_bytes(self.done)

    path, hub = folder / file.name, HfApi(endpoint)
    if file.is_at(path):
        return
    shutil.rmtree(folder / ".cache", ignore_errors=True)  # The client's notes, and what a killed download left.
    path.unlink(missing_ok=True)
    with _in_plain_words(file.name, hub.endpoint, takes_token=True):
        hub.hf_hub_download(
            file.data_set,
            file.name,
            repo_type="dataset",
            revision=file.revision,
            local_dir=folder,
            tqdm_class=Reporting,
        )
    if not file.is_at(path):
        path.unlink()
        raise _wrong_checksum(file.name)
