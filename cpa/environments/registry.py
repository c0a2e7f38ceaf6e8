"""The environments that this installation has: ours, and those of other packages."""

import os
from functools import cache
from importlib.metadata import entry_points

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.core.reader import Download, Reader
from cpa.core.tasks import Task, in_order
from cpa.environments.crafting.logs import MindCraftLogs
from cpa.environments.crafting.tables.reader import CraftingTables
from cpa.environments.matching.reader import DialOpFile
from cpa.environments.soundness import require_sound
from cpa.files.workspace import user_path
from cpa.plugins.blame import blaming
from cpa.plugins.loader import load
from cpa.plugins.source import is_packaged, source_of

ENTRY_POINTS = "cpa.environments"  # Each names a subclass of `Reader`.
VARIABLE = "CPA_ENVIRONMENTS"  # It names further ones as file.py:Class, with commas between them.
_SHIPPED: tuple[type[Reader], ...] = (MindCraftLogs, DialOpFile, CraftingTables)


def _named_readers() -> list[type[Reader]]:
    """Each file is imported as a module, so that its classes stay at hand."""
    classes, sources = [], []
    for source in filter(None, map(str.strip, os.environ.get(VARIABLE, "").split(","))):
        place, _, name = source.rpartition(":")
        file = user_path(place)
        if file.suffix != ".py":
            raise CpaError(f"{VARIABLE} holds {source!r}. Name a file and its subclass of Reader, as file.py:Class.")
        if not file.is_file():
            raise CpaError(f"{VARIABLE} holds {source!r}, and there is no file {file}. Correct the path.")
        classes.append(load(f"{file.stem}:{name}", Reader, "environment", [str(file.parent)]).cls)
        sources.append(f"{file}:{name}")
    if sources:
        os.environ[VARIABLE] = ",".join(sources)  # For workers, whatever their working folder.
    return classes


@cache
def readers() -> tuple[Reader, ...]:
    """A path goes to the first that claims it."""
    sources = [f"{point.module}:{point.attr}" for point in entry_points(group=ENTRY_POINTS)]
    installed = [load(source, Reader, "environment").cls for source in sources]
    users = []
    for cls in dict.fromkeys([*installed, *_named_readers()]):
        source_of(cls)  # Now, so that it is the source which was loaded.
        with blaming(cls.__name__, "environment"):
            users.append(cls())
            require_sound(users[-1].environment)
    return (*(reader() for reader in _SHIPPED), *users)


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


def is_the_papers(environment: Environment) -> bool:
    """Whether Bortoletto et al. (2024) published figures for it."""
    return environment.name == MindCraftLogs.environment.name


def all_tasks() -> tuple[Task, ...]:
    """Ours, and those that the installed environments name."""
    return in_order(task for environment in environments().values() for task in environment.tasks)
