"""Fetches the real MindCraft corpus: two Hugging Face data sets, and the move labels and split from GitHub."""

import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import requests
from filelock import BaseFileLock, FileLock, Timeout

from cpa.corpus.archive import unpack_nested
from cpa.corpus.mindcraft.labels import LABELS_FILE
from cpa.corpus.sources import mindcraft_root
from cpa.corpus.splits import SPLITS_FILE
from cpa.errors import CpaError
from cpa.workspace import file_digest, folder

DATA_SETS = ("sled-umich/MindCraft", "sled-umich/MindCraft2")
CONFIG_URL = "https://raw.githubusercontent.com/sled-group/collab-plan-acquisition/fe868f18343edc3d9fa8abf28449e2611c323893/config"
CHECKSUMS = {
    LABELS_FILE: "405b7e3bd93ac8c6d189440a77a6a1aff185e3be7b41fb26b456cef1c7e73a89",
    SPLITS_FILE: "5a08ae0412e4677778098b478eee2c97105fcee5203d9dfd581cf3d7949bb0e7",
}
_TRIES = 4  # In a row without a new byte.
_BY_HAND = "Run `cpa download` again to resume, or see docs/data.md for fetching it by hand."

Progress = Callable[[str, int, int], None]  # The file in hand, and the bytes done and in all.


@dataclass(frozen=True)
class Remote:
    url: str
    path: Path
    size: int | None = None
    sha256: str | None = None


def download_lock() -> BaseFileLock:
    return FileLock(folder("locks") / "download")


def _append(remote: Remote, part: Path, headers: Mapping[str, str], on_bytes: Callable[[int], None]) -> None:
    have = part.stat().st_size
    asked = {**headers, "Accept-Encoding": "identity", **({"Range": f"bytes={have}-"} if have else {})}
    with requests.get(remote.url, headers=asked, stream=True, timeout=30) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            return  # It was whole already.
        response.raise_for_status()
        # A server that ignores the range sends the file from its start.
        with part.open("ab" if response.status_code == requests.codes.partial_content else "wb") as file:
            for chunk in response.iter_content(16_384):
                file.write(chunk)
                on_bytes(file.tell())


def fetch(remote: Remote, headers: Mapping[str, str], on_bytes: Callable[[int], None]) -> None:
    """Goes on from where a cut connection or an earlier try ended. Only a checked file gets its name."""
    if remote.path.exists():
        return
    part = remote.path.with_name(f".{remote.path.name}.part")
    part.parent.mkdir(parents=True, exist_ok=True)
    part.touch()
    failures = 0
    while True:
        before = part.stat().st_size
        try:
            _append(remote, part, headers, on_bytes)
            break
        except requests.RequestException as error:
            failures = 0 if part.stat().st_size > before else failures + 1
            if failures >= _TRIES or isinstance(error, requests.HTTPError):
                raise CpaError(f"{remote.url} could not be fetched ({error}). {_BY_HAND}") from None
    if remote.size not in (None, part.stat().st_size) or remote.sha256 not in (None, file_digest(part)):
        part.unlink()
        raise CpaError(
            f"{remote.url} came with the wrong checksum or size, and was discarded. Run `cpa download` again."
        )
    part.replace(remote.path)


def _listing(data_set: str, target: Path, endpoint: str | None) -> list[Remote]:
    from huggingface_hub import HfApi, RepoFile, hf_hub_url  # Slow to import, and pages import this module.

    try:
        files = [
            f
            for f in HfApi(endpoint).list_repo_tree(data_set, repo_type="dataset", recursive=True)
            if isinstance(f, RepoFile)
        ]
    except Exception as error:  # The hub and its HTTP client raise many unrelated types.
        cause = (str(error).strip() or repr(error)).splitlines()[0]
        raise CpaError(f"The Hugging Face data set {data_set} could not be listed ({cause}). {_BY_HAND}") from None
    return [
        Remote(
            hf_hub_url(data_set, f.path, repo_type="dataset", endpoint=endpoint),
            target / f.path,
            f.size,
            f.lfs.sha256 if f.lfs else None,
        )
        for f in files
        if not f.path.endswith(".pkl") and (target / f.path).resolve().is_relative_to(target.resolve())
    ]


def download(
    on_progress: Progress,
    *,
    endpoint: str | None = None,
    config_url: str | None = None,
    checksums: Mapping[str, str] = CHECKSUMS,
) -> Path:
    """The corpus's folder, which appears only once all is fetched. HF_ENDPOINT and CPA_CONFIG_URL name mirrors."""
    from huggingface_hub.utils import build_hf_headers

    root, config_url = mindcraft_root(), config_url or os.environ.get("CPA_CONFIG_URL", CONFIG_URL)
    staging = root.with_name(f".{root.name}")
    try:
        with download_lock().acquire(timeout=1):
            if root.exists():
                return root
            data = [
                remote
                for name in DATA_SETS
                for remote in _listing(name, staging / "data" / name.split("/")[1], endpoint)
            ]
            config = [
                Remote(f"{config_url}/{name}", staging / "config" / name, sha256=sha256)
                for name, sha256 in checksums.items()
            ]
            done, total = 0, sum(remote.size or 0 for remote in data)

            def report(remote: Remote, before: int, now: int) -> None:
                on_progress(remote.path.name, before + min(now, remote.size or 0), total)

            for remote in (*config, *data):
                # The user's Hugging Face token, if any, goes to that host alone.
                headers = build_hf_headers() if remote in data else {}
                fetch(remote, headers, partial(report, remote, done))
                done += remote.size or 0
            on_progress("unpacking", total, total)
            unpack_nested(staging / "data")
            shutil.move(staging, root)
            return root
    except Timeout:
        raise CpaError("Another download of the corpus is running. Wait for it to finish.") from None
