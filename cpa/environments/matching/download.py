"""Fetches DialOp's games with their licence. The project never contains them."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, counted
from cpa.core.reader import DIFFERS, LICENCE_FILE, Download, Progress
from cpa.environments.matching.wording import DESIGN_GAMES
from cpa.files.archive import unpack
from cpa.files.downloads import downloaded
from cpa.files.transfer import fetch_url
from cpa.files.workspace import file_digest, remove

DIALOP = "dialop"
GAMES_FILE = "optimization.jsonl"
URL = "https://raw.githubusercontent.com/jlin816/dialop/04a095add0bd66e21405e9430929cc76d1173eea"
ARCHIVE_BYTES = 591_166
ARCHIVE_SHA256 = "043dc52d4629f95659bf9010c4fac01c6f1bdbecbc9daf7e0775047f04269452"
GAMES_SHA256 = "62b444d18b0a28bd592e9cb6b629b41683b4e2448bb1fa4c416b72da0e7fd529"
_LICENCE_NAME = "Community Data License Agreement"
_PUBLISHED = {"games": 134, "design_games": len(DESIGN_GAMES)}


def download(on_progress: Progress, *, tell: Callable[[str], None] = lambda text: None) -> Path:
    """The corpus's folder, which appears only once its files are checked. CPA_DIALOP_URL names a mirror."""
    url = os.environ.get("CPA_DIALOP_URL", URL).rstrip("/")

    def fill(staging: Path) -> None:
        licence, archive, unpacked = staging / LICENCE_FILE, staging / "data.zip", staging / "unpacked"
        fetch_url(f"{url}/{LICENCE_FILE}", licence)
        if _LICENCE_NAME.encode() not in licence.read_bytes():
            remove(licence)
            raise CpaError(f"{url}/{LICENCE_FILE} is not the data's licence. Check the mirror, if you named one.")

        on_progress(archive.name, 0, ARCHIVE_BYTES)
        fetch_url(f"{url}/dialop/data.zip", archive, ARCHIVE_SHA256)
        unpack(archive, unpacked)
        games = unpacked / "data" / GAMES_FILE
        if not games.is_file() or file_digest(games) != GAMES_SHA256:
            shutil.rmtree(unpacked)
            raise CpaError(f"{archive.name} does not hold the published {GAMES_FILE}. Start the download again.")
        shutil.copy(games, staging)
        shutil.rmtree(unpacked)  # The archive's other files are other games.
        remove(archive)

    return downloaded(DIALOP, fill, _is_whole, tell)


def _is_whole(root: Path) -> bool:
    """A file that was edited, and has all its games, is left as it is."""
    file = root / GAMES_FILE
    return file.is_file() and len(file.read_bytes().splitlines()) >= _PUBLISHED["games"]


def audit(corpus: Corpus) -> dict[str, Any]:
    counts = {"games": len(corpus.games), "design_games": len(DESIGN_GAMES.intersection(corpus.splits))}
    differences = [
        f"{name.replace('_', ' ')}: {counts[name]} here, {count} expected"
        for name, count in _PUBLISHED.items()
        if counts[name] != count
    ]
    return {**counts, "differences": differences, "licence": "CDLA-Permissive-2.0"}


def audit_lines(report: dict[str, Any]) -> list[str]:
    fresh = report["games"] - report["design_games"]
    return [
        *(f"{DIFFERS}: {difference}." for difference in report["differences"]),
        f"{counted(report['games'], 'game')}: {report['design_games']} in {DIALOP}:design, "
        f"and {fresh} in {DIALOP}:fresh.",
        f"They are under {report['licence']}. Keep {LICENCE_FILE} with any copy.",
    ]


DOWNLOAD = Download(
    DIALOP,
    "DialOp",
    "134 games of reviewer matching by Lin et al., from GitHub: 0.6 MB, under an open licence.",
    download,
    audit,
    audit_lines,
)
