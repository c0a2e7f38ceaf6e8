"""The names that one corpus uses."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Vocabulary:
    """For an environment whose corpora bring their own words. Networks have a weight for each, so runs store it."""

    names: tuple[str, ...]  # Of the nodes.
    labels: tuple[str, ...] = ()  # Of the edges.
    has_clock: bool = True
