"""A person's message with its names taken out, so that it can be said about other things."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from cpa.core.events import Mention


class Template(NamedTuple):
    between: tuple[str, ...]  # The text before, between and after the names.
    roles: tuple[int, ...]  # For each name, which of the things that it is about.

    @staticmethod
    def of(text: str, mentions: Sequence[Mention], role_of: Mapping[str, int]) -> "Template":
        starts = [0, *(mention.end for mention in mentions)]
        ends = [*(mention.start for mention in mentions), len(text)]
        between = tuple(text[start:end] for start, end in zip(starts, ends, strict=True))
        return Template(between, tuple(role_of[mention.name] for mention in mentions))

    def filled(self, things: Sequence[str], spoken: Callable[[str], str]) -> str:
        names = [*(spoken(things[role]) for role in self.roles), ""]
        return "".join(text + name for text, name in zip(self.between, names, strict=True))
