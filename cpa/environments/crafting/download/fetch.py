"""Fetches the real MindCraft corpus: two Hugging Face data sets, and the move labels and split from GitHub."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple
from functools import partial
from pathlib import Path

from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.core.reader import Progress
from cpa.environments.crafting.download.audit import PUBLISHED
from cpa.environments.crafting.mindcraft.labels import LABELS_FILE
from cpa.environments.crafting.mindcraft.reader import read_corpus
from cpa.environments.crafting.mindcraft.split_file import SPLITS_FILE
from cpa.files.archive import (
    NESTING,
    DamagedArchive,
    content_beside,
    has_archive_name,
    unpack,
    unpack_nested,
    unpacked_folder,
)
from cpa.files.downloads import corpus_root, downloaded
from cpa.files.transfer import HubFile, fetch_from_hub, fetch_url, hub_files
from cpa.files.workspace import remove, write_json

MINDCRAFT = "mindcraft"
DATA_SETS = ("sled-umich/MindCraft", "sled-umich/MindCraft2")
CONFIG_URL = "https://raw.githubusercontent.com/sled-group/collab-plan-acquisition/fe868f18343edc3d9fa8abf28449e2611c323893/config"
CHECKSUMS = {
    LABELS_FILE: "405b7e3bd93ac8c6d189440a77a6a1aff185e3be7b41fb26b456cef1c7e73a89",
    SPLITS_FILE: "5a08ae0412e4677778098b478eee2c97105fcee5203d9dfd581cf3d7949bb0e7",
}
_UNSUPPORTED = re.compile(r"\.(7z|rar|z\d\d|\d{3}|part\d+|(tar|gz|zip)\.(part[-_]?)?a[a-z])$", re.IGNORECASE)


def _folder_of(file: HubFile, staging: Path) -> Path:
    return staging / "data" / file.data_set.split("/")[1]


def _wanted_files(staging: Path, endpoint: str | None) -> dict[Path, HubFile]:
    """By the place of each. Pickles are never opened, so they are not fetched."""
    wanted = {}
    for file in (file for name in DATA_SETS for file in hub_files(name, endpoint)):
        path = _folder_of(file, staging) / file.name
        if path.suffix != ".pkl" and path.resolve().is_relative_to(_folder_of(file, staging).resolve()):
            wanted[path] = file
    return wanted


def _discard_outdated(staging: Path, files: Iterable[HubFile]) -> None:
    """An earlier try may have fetched another revision, or from another mirror."""
    mark = staging / f".listing-{digest(list(map(astuple, files)))}"
    if not mark.exists():
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
        mark.touch()


def _require_room(files: Mapping[Path, HubFile], place: Path) -> None:
    # An archive takes at least as much again when it is unpacked.
    needed = sum(file.size * (1 + has_archive_name(path)) for path, file in files.items() if not path.exists())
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
    """With the archives that it holds. A file that is there already stays, since the user may have mended it."""
    target = content_beside(archive)
    with tempfile.TemporaryDirectory(prefix=".", dir=archive.parent) as scratch:
        fresh = Path(scratch, "fresh")
        unpack(archive, fresh)
        if faults := unpack_nested(fresh, NESTING - 1):
            raise faults[0]
        for file in sorted(filter(Path.is_file, fresh.rglob("*"))):
            place = target / file.relative_to(fresh)
            if not place.exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                file.rename(place)


def _unpack_and_read(staging: Path, files: Iterable[Path]) -> None:
    _require_supported(staging)
    for archive in filter(has_archive_name, files):
        try:
            _unpack_what_is_missing(archive)
        except DamagedArchive:
            remove(archive)  # So that the next try fetches it again.
            shutil.rmtree(unpacked_folder(archive), ignore_errors=True)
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
    config_url = config_url or os.environ.get("CPA_CONFIG_URL", CONFIG_URL)

    def fill(staging: Path) -> None:
        files = _wanted_files(staging, endpoint)
        is_completing = staging == corpus_root(MINDCRAFT)
        if not is_completing:
            _discard_outdated(staging, files.values())
        _require_room(files, staging.parent)

        def may_be_mended(path: Path) -> bool:
            return is_completing and path.exists() and not has_archive_name(path)

        def report(name: str, before: int, now: int) -> None:
            on_progress(name, before + now, total)

        for name, sha256 in checksums.items():
            if not may_be_mended(staging / "config" / name):
                fetch_url(f"{config_url}/{name}", staging / "config" / name, sha256)
        done, total = 0, sum(file.size for file in files.values())
        for path, file in files.items():
            if not may_be_mended(path):
                fetch_from_hub(file, _folder_of(file, staging), endpoint, partial(report, path.name, done))
            done += file.size
        on_progress("unpacking", total, total)
        _unpack_and_read(staging, files)
        revisions = {file.data_set: file.revision for file in files.values()}
        write_json(staging / "revisions.json", revisions | {"config": config_url})

    return downloaded(MINDCRAFT, fill, _is_whole, tell)
