"""Reads a choice as a user typed it, for runs and for predictors that are made by hand alike."""

import re
from collections.abc import Collection

from cpa.core.errors import CpaError, suggest


def one_of(name: str, valid: Collection[str], value: object) -> str:
    spellings = {choice.lower(): choice for choice in valid}
    text = str(value).strip().lower()
    if text not in spellings:
        raise CpaError(f"{value!r} is not a valid {name}. {suggest(text, valid)}")
    return spellings[text]


def several_of(name: str, valid: Collection[str], joint: str, value: object) -> str:
    """From a list, or a text with + or commas. They are joined in the order of `valid`."""
    parts = value if isinstance(value, list | tuple) else re.split("[+,]", str(value))
    chosen = {one_of(name, valid, part) for part in parts}
    return joint.join(choice for choice in valid if choice in chosen)
