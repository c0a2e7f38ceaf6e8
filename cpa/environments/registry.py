"""The environments that this installation has: ours, and those of other packages."""

from functools import cache
from importlib.metadata import entry_points

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.core.reader import Download, Reader
from cpa.environments.crafting.logs import MindCraftLogs
from cpa.environments.crafting.tables.reader import CraftingTables
from cpa.environments.matching.reader import DialOpFile
from cpa.plugins.loader import load
from cpa.plugins.source import is_packaged, source_of

ENTRY_POINTS = "cpa.environments"  # Each names a subclass of `Reader`.
_SHIPPED: tuple[type[Reader], ...] = (MindCraftLogs, DialOpFile, CraftingTables)


@cache
def readers() -> tuple[Reader, ...]:
    """A path goes to the first that claims it."""
    sources = [f"{point.module}:{point.attr}" for point in entry_points(group=ENTRY_POINTS)]
    installed = [load(source, Reader, "environment").cls for source in sources]  # type: ignore[type-abstract]
    for cls in installed:
        source_of(cls)  # Now, so that it is the source which was loaded.
    return tuple(reader() for reader in (*_SHIPPED, *installed))


def environments() -> dict[str, Environment]:
    return {reader.environment.name: reader.environment for reader in readers()}


def environment_named(name: str) -> Environment:
    return environments()[name]


def users_readers(environment: str) -> list[type[Reader]]:
    """Empty for an environment of ours."""
    classes = (type(reader) for reader in readers() if reader.environment.name == environment)
    return [] if is_packaged(type(environment_named(environment))) else list(classes)


def code_of(environment: str) -> str | None:
    """The digest of a user's environment's source."""
    digests = [source_of(cls).digest for cls in users_readers(environment)]
    return digest(digests) if digests else None


def writer_of(environment: str) -> Reader:
    for reader in readers():
        if reader.writes and reader.environment.name == environment:
            return reader
    raise CpaError(f"Played {environment} games cannot be stored. Give its reader a method `write`, and set `writes`.")


def sample_of(environment: str) -> Corpus:
    """A few made-up games."""
    return next(reader for reader in readers() if reader.environment.name == environment).sample()


def downloads() -> dict[str, Download]:
    return {reader.download.name: reader.download for reader in readers() if reader.download}
