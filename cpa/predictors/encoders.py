"""Names of pretrained models. A folder can be given other weights, so its name carries a hash: `folder@hash`."""

import re
from contextlib import suppress
from pathlib import Path

from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.files import places
from cpa.files.workspace import cached_digest, file_stamp, user_path

# Or transformers asks the hub to open a conversion request on the repository of a model without safetensors.
NO_CONVERSION = {"DISABLE_SAFETENSORS_CONVERSION": "1"}
_PINNED = re.compile(r"(.+)@([0-9a-f]{8})")
_CONTENT = (".safetensors", ".json", ".txt", ".model")  # The weights, the configuration and the tokenizer.


def _content(path: Path) -> str:
    files = [file for file in sorted(path.glob("[!.]*")) if file.suffix in _CONTENT and file.is_file()]
    return digest({file.name: cached_digest(file.resolve(), file_stamp(file)) for file in files})[:8]


def pinned(name: str) -> str:
    """A folder's hash, after the path where it was first seen, so that it can move. Other names stay."""
    if not name or not user_path(name).is_dir():
        return name
    path = user_path(name)
    content = _content(path)
    places.remember(content, str(path))
    return f"{(places.known(content) or [str(path)])[0]}@{content}"


def location(name: str) -> str:
    """What to load: the name, or for a folder, a place that still holds what it did."""
    if not (match := _PINNED.fullmatch(name)):
        return name
    for place in (match[1], *places.known(match[2])):
        if _content(Path(place)) == match[2]:
            places.remember(match[2], place)
            return place
    raise CpaError(
        f"{match[1]}: this model is gone or has changed since the run was asked for. "
        "Restore it and retry, or name its new folder in any run, or start a new run on it as it is now."
    )


def hub_revision(model: str) -> str | None:
    """Of the copy that was fetched from the hub. None for a folder, whose name has its own hash."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):
        config = try_to_load_from_cache(model, "config.json")
        return Path(config).parent.name if isinstance(config, str) else None
    return None
