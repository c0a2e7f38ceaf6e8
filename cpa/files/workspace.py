"""Where runs, caches and downloads live, and how files get there whole or not at all."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import platformdirs

from cpa.core.errors import CpaError

# Without -P, a statistics.py in the user's folder would be imported in place of the library.
PYTHON = (sys.executable, "-P")
Stamp = tuple[int, int]  # A file's size and time of change.
_PACKAGE = Path(__file__).parents[1]
WEB = _PACKAGE / "web"  # The JavaScript and style sheets, as browsers get them.
_IN_USE = (5, 32)  # Windows' codes for a denied access and a sharing violation.
_PAUSES = tuple(0.005 * 2**tries for tries in range(10))


def checkout() -> Path | None:
    """The source checkout that this package runs from, if it does."""
    root = _PACKAGE.resolve().parent
    return root if (root / "app.py").is_file() and (root / "pyproject.toml").is_file() else None


def dashboard_folder() -> Path:
    """Where app.py and pages/ are: in the checkout, or as a wheel carries them."""
    return checkout() or _PACKAGE / "dashboard"


def user_path(text: str | os.PathLike[str], base: Path | None = None) -> Path:
    """A path as a user typed it, made absolute. One that cannot exist, such as "~nobody/x", stays as it is."""
    try:
        return ((base or Path()) / Path(text).expanduser()).resolve()
    except (RuntimeError, ValueError, OSError):
        return Path(str(text).replace("\0", "?")[:200])


def pin_home() -> None:
    """Makes a relative CPA_HOME absolute, so that the workspace stays where it is when the working folder changes."""
    if (chosen := os.environ.get("CPA_HOME")) and not Path(chosen).is_absolute():
        os.environ["CPA_HOME"] = str(Path(chosen).expanduser().absolute())


def home() -> Path:
    pin_home()
    if chosen := os.environ.get("CPA_HOME"):
        return Path(chosen)
    root = checkout()
    return root / "data" if root else platformdirs.user_data_path("mindcraft-cpa", appauthor=False)


@contextmanager
def environment_defaults(defaults: Mapping[str, str]) -> Iterator[None]:
    """Sets the variables that the user has not, and takes them back afterwards."""
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def child_environment() -> dict[str, str]:
    # The package's own place comes first, for a checkout that was never installed.
    paths = [str(_PACKAGE.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"CPA_HOME": str(home()), "PYTHONPATH": os.pathsep.join(paths), "OPENBLAS_NUM_THREADS": "1"}


def folder(*parts: str) -> Path:
    """A folder of the workspace, made if need be."""
    path = home().joinpath(*parts)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CpaError(
            f"{path}: cannot make this workspace folder ({error.strerror}). "
            "Set CPA_HOME to a folder that you can write to."
        ) from error
    return path


def _patiently(action: Callable[[], object]) -> None:
    """Windows refuses to replace or remove a file while another process has it open, which is never for long."""
    for pause in _PAUSES:
        try:
            action()
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise
        time.sleep(pause)
    action()


def remove(path: Path) -> None:
    _patiently(lambda: path.unlink(missing_ok=True))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` once it is written, so no reader sees half a file."""
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        _patiently(lambda: scratch.replace(path))
    finally:
        scratch.unlink(missing_ok=True)


def require_new_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise CpaError(f"{path}: already exists and is not an empty folder. Choose a new or empty one.")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yields a scratch folder whose files move into `path`, so that a full disk or Ctrl-C leaves no half of them."""
    require_new_folder(path)
    scratch = path.resolve().with_name(f".{uuid.uuid4().hex[:8]}")
    try:
        scratch.mkdir(parents=True)
        yield scratch
        path.mkdir(exist_ok=True)
        for part in list(scratch.iterdir()):
            shutil.move(part, path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(value, indent=1), encoding="utf-8")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_stamp(path: Path) -> Stamp | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_size, stat.st_mtime_ns


@lru_cache(maxsize=16_384)
def cached_digest(path: Path, stamp: Stamp | None) -> str:
    """Reads the file again only when its stamp changes."""
    return file_digest(path)


@contextmanager
def scratch_workspace() -> Iterator[Path]:
    """Within it, the workspace is an empty one that is then deleted."""
    usual = os.environ.pop("CPA_HOME", None)
    try:
        with tempfile.TemporaryDirectory(prefix="cpa-", ignore_cleanup_errors=True) as scratch:
            os.environ["CPA_HOME"] = scratch
            yield Path(scratch)
    finally:
        os.environ.pop("CPA_HOME", None)
        os.environ.update({"CPA_HOME": usual} if usual else {})
