"""Names of pretrained models. A folder can be given other weights, so its name carries a hash: `folder@hash`."""

import re

from cpa.errors import CpaError
from cpa.workspace import cached_digest, digest, file_stamp, user_path

_PINNED = re.compile(r"(.+)@[0-9a-f]{8}")
_CONTENT = (".safetensors", ".json", ".txt", ".model")  # The weights, the configuration and the tokenizer.


def pinned(name: str) -> str:
    """A folder's absolute path, since workers have other working folders, and its hash. Other names stay."""
    if not name or not (path := user_path(name)).is_dir():
        return name
    files = [file for file in sorted(path.glob("[!.]*")) if file.suffix in _CONTENT and file.is_file()]
    content = {file.name: cached_digest(file.resolve(), file_stamp(file)) for file in files}
    return f"{path}@{digest(content)[:8]}"


def location(name: str) -> str:
    """What to load: the name without its hash, provided that the folder still holds what it did."""
    if not (match := _PINNED.fullmatch(name)):
        return name
    if pinned(match[1]) != name:
        raise CpaError(
            f"{match[1]}: this model is gone or has changed since the run was asked for. "
            "Restore it and retry, or start a new run on it as it is now."
        )
    return match[1]
