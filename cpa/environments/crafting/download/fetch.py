"""Fetches the real MindCraft corpus: two Hugging Face data sets, and the move labels and split from GitHub."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from cpa.core.errors import CpaError
from cpa.core.reader import Progress
from cpa.environments.crafting.download.audit import PUBLISHED
from cpa.environments.crafting.mindcraft.labels import LABELS_FILE
from cpa.environments.crafting.mindcraft.reader import read_corpus
from cpa.environments.crafting.mindcraft.split_file import SPLITS_FILE
from cpa.files import transfer
from cpa.files.archive import (
    DamagedArchive,
    content_beside,
    has_archive_name,
    unpack,
    unpack_beside,
    unpack_nested,
    unpacked_folder,
)
from cpa.files.downloads import corpus_root, downloaded
from cpa.files.transfer import Remote, fetch, partial_file, retrying
from cpa.files.workspace import remove, write_json

MINDCRAFT = "mindcraft"
DATA_SETS = ("sled-umich/MindCraft", "sled-umich/MindCraft2")
CONFIG_URL = "https://raw.githubusercontent.com/sled-group/collab-plan-acquisition/fe868f18343edc3d9fa8abf28449e2611c323893/config"
CHECKSUMS = {
    LABELS_FILE: "405b7e3bd93ac8c6d189440a77a6a1aff185e3be7b41fb26b456cef1c7e73a89",
    SPLITS_FILE: "5a08ae0412e4677778098b478eee2c97105fcee5203d9dfd581cf3d7949bb0e7",
}
_UNSUPPORTED = re.compile(r"\.(7z|rar|z\d\d|\d{3}|part\d+|(tar|gz|zip)\.(part[-_]?)?a[a-z])$", re.IGNORECASE)


def _listing(name: str, target: Path, endpoint: str | None, tell: Callable[[str], None]) -> tuple[str, list[Remote]]:
    """The data set's present revision, and its files at that revision."""
    from huggingface_hub import HfApi, hf_hub_url  # Slow to import, and pages import this module.

    info = retrying(
        lambda: HfApi(endpoint).dataset_info(name, files_metadata=True, timeout=transfer.TIMEOUT),
        f"The Hugging Face data set {name} could not be listed",
        tell,
    )
    remotes = []
    for file in info.siblings or ():
        path = target / file.rfilename
        if path.suffix == ".pkl" or not path.resolve().is_relative_to(target.resolve()):
            continue
        url = hf_hub_url(name, file.rfilename, repo_type="dataset", revision=info.sha, endpoint=endpoint)
        sha256 = file.lfs.sha256 if file.lfs else None
        remotes.append(Remote(url, path, file.size, sha256, file.blob_id))
    return info.sha or "main", remotes


def _discard(file: Path) -> None:
    """With its partial copy, and whatever it held."""
    remove(file)
    remove(partial_file(file))
    shutil.rmtree(unpacked_folder(file), ignore_errors=True)


def _discard_outdated(staging: Path, data: Sequence[Remote]) -> None:
    """An earlier try may have fetched another revision, or from another mirror."""
    record = staging / ".listing.json"
    listing = {
        remote.path.relative_to(staging).as_posix(): [remote.size, remote.sha256, remote.blob_id] for remote in data
    }
    for name, content in json.loads(record.read_bytes()).items() if record.exists() else ():
        if listing.get(name) != content:
            _discard(staging / name)
    staging.mkdir(parents=True, exist_ok=True)
    write_json(record, listing)


def _require_room(remotes: Sequence[Remote], place: Path) -> None:
    needed = 0
    for remote in remotes:
        size = remote.size or 0
        needed += max(size - remote.fetched, 0)
        if has_archive_name(remote.path) and not remote.path.exists():
            needed += size  # An archive that is yet to come takes at least as much again when it is unpacked.
    free = shutil.disk_usage(place).free
    if needed > free:
        raise CpaError(
            f"{place} has {free / 1e6:,.0f} MB free, and the corpus needs {needed / 1e6:,.0f} MB more. "
            "Free some space, or set CPA_HOME to a larger drive."
        )


def _is_whole(root: Path) -> bool:
    try:
        return len(read_corpus(root).games) >= PUBLISHED["games"]
    except CpaError:
        return False


def _unpack_what_is_missing(archive: Path) -> None:
    """A file that is there already stays as it is, since the user may have mended it."""
    target = content_beside(archive)
    if target.exists():
        with tempfile.TemporaryDirectory(prefix=".", dir=archive.parent) as scratch:
            fresh = Path(scratch, "fresh")
            unpack(archive, fresh)
            if faults := unpack_nested(fresh):
                raise faults[0]
            for file in sorted(filter(Path.is_file, fresh.rglob("*"))):
                place = target / file.relative_to(fresh)
                if not place.exists():
                    place.parent.mkdir(parents=True, exist_ok=True)
                    file.rename(place)
    unpack_beside(archive)


def _unpack_and_read(staging: Path, data: Sequence[Remote]) -> None:
    _require_supported(staging)
    for remote in data:
        if not has_archive_name(remote.path):
            continue
        try:
            _unpack_what_is_missing(remote.path)
        except DamagedArchive:
            _discard(remote.path)  # So that the next try fetches it again.
            raise
    _require_supported(staging)  # Again, for what the archives held.
    try:
        read_corpus(staging)
    except CpaError as error:
        raise CpaError(f"What was downloaded is no corpus: {error} Check the mirror, if you named one.") from None


def _require_supported(staging: Path) -> None:
    for path in sorted(staging.rglob("[!.]*")):
        if _UNSUPPORTED.search(path.name) and path.is_file():
            raise CpaError(
                f"{path} is a split, 7z or rar archive, which cannot be unpacked here. Unpack it where it lies, "
                f"and move {staging} to {corpus_root(MINDCRAFT)}."
            )


def download(
    on_progress: Progress,
    *,
    tell: Callable[[str], None] = lambda text: None,
    endpoint: str | None = None,
    config_url: str | None = None,
    checksums: Mapping[str, str] = CHECKSUMS,
) -> Path:
    """The corpus's folder, which appears only once its games are read. HF_ENDPOINT and CPA_CONFIG_URL name mirrors."""
    from huggingface_hub.utils import build_hf_headers

    config_url = config_url or os.environ.get("CPA_CONFIG_URL", CONFIG_URL)

    def fill(staging: Path) -> None:
        listed = {name: _listing(name, staging / "data" / name.split("/")[1], endpoint, tell) for name in DATA_SETS}
        data = [remote for _, remotes in listed.values() for remote in remotes]
        is_completing = staging == corpus_root(MINDCRAFT)
        if not is_completing:
            _discard_outdated(staging, data)
        _require_room(data, staging.parent)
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
            may_be_mended = is_completing and remote.path.exists() and not has_archive_name(remote.path)
            if not may_be_mended:
                fetch(remote, headers, partial(report, remote, done), tell)
            done += remote.size or 0
        on_progress("unpacking", total, total)
        _unpack_and_read(staging, data)
        revisions = {name: revision for name, (revision, _) in listed.items()}
        write_json(staging / "revisions.json", revisions | {"config": config_url})

    return downloaded(MINDCRAFT, fill, _is_whole, tell)
