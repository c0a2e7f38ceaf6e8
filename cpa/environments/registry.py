"""The environments that this installation has: ours, and those of other packages."""

from functools import cache
from importlib.metadata import entry_points

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.reader import Download, Reader
from cpa.environments.crafting.logs import MindCraftLogs
from cpa.environments.crafting.tables.reader import CraftingTables
from cpa.environments.matching.reader import DialOpFile

ENTRY_POINTS = "cpa.environments"  # Each names a subclass of `Reader`.
_SHIPPED: tuple[type[Reader], ...] = (MindCraftLogs, DialOpFile, CraftingTables)


@cache
def readers() -> tuple[Reader, ...]:
    """A path goes to the first that claims it."""
    installed = [point.load() for point in entry_points(group=ENTRY_POINTS)]
    return tuple(reader() for reader in (*_SHIPPED, *installed))


def environments() -> dict[str, Environment]:
    return {reader.environment.name: reader.environment for reader in readers()}


def environment_named(name: str) -> Environment:
    return environments()[name]


def sample_of(environment: str) -> Corpus:
    """A few made-up games."""
    return next(reader for reader in readers() if reader.environment.name == environment).sample()


def downloads() -> dict[str, Download]:
    return {reader.download.name: reader.download for reader in readers() if reader.download}
