"""How an environment's games come in: from files of one format, by download, or made up."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.game import Game

Progress = Callable[[str, int, int], None]  # The file in hand, and the bytes done and in all.
LICENCE_FILE = "LICENSE.md"  # Beside a corpus. It goes into a bundle with the games.
# How the report of a download begins a line that must not be overlooked.
DIFFERS, DISTRUST = "Differs from the published corpus", "Do not rely on those games' chat."


@dataclass(frozen=True)
class Download:
    name: str  # What `cpa download` and --corpus call it.
    title: str
    about: str
    fetch: Callable[..., Path]  # Takes a `Progress`, and `tell` for a warning. Returns the corpus's folder.
    audit: Callable[[Corpus], dict[str, Any]]  # Checks it against what was published.
    audit_lines: Callable[[dict[str, Any]], list[str]]


class Reader(ABC):
    environment: Environment
    title: str  # Completes "holds no … games".
    expects: str  # A sentence on the files that it needs.
    writes = False
    download: Download | None = None
    subsets: Mapping[str, Callable[[Game], bool]] = MappingProxyType({})  # Opened as SOURCE:NAME.

    @abstractmethod
    def files(self, path: Path) -> list[Path]:
        """Those that it would read at this file or folder. Empty if the path is not its own."""

    @abstractmethod
    def read(self, path: Path, source: str, name: str | None) -> Corpus:
        """Without a `name`, it gives one."""

    @abstractmethod
    def sample(self) -> Corpus:
        """About ten made-up games, on which `check_predictor` tries a model."""

    def write(self, corpus: Corpus, folder: Path) -> None:
        """Into a new or empty folder. One reader of a playable environment does, and sets `writes`."""
        raise NotImplementedError

    def copy(self, corpus: Corpus, path: Path, folder: Path) -> Path:
        """Puts what it read at `path` into a new folder, and nothing else. Returns where the copy is opened.

        By default that is its `files`. If those may hold more than is read, it writes the games anew.
        """
        root = path if path.is_dir() else path.parent
        for file in self.files(path):
            (folder / file.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, folder / file.relative_to(root))
        return folder if path.is_dir() else folder / path.name
