"""The reader of MindCraft's logs."""

from dataclasses import replace
from pathlib import Path

from cpa.core.corpus import Corpus
from cpa.core.reader import Download, Reader
from cpa.environments.crafting.download.audit import audit, audit_lines
from cpa.environments.crafting.download.fetch import MINDCRAFT, download
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.mindcraft.reader import config_files, read_corpus
from cpa.environments.crafting.mindcraft.survey import survey
from cpa.environments.crafting.mindcraft.writer import write_corpus
from cpa.environments.crafting.simulator import simulate


class MindCraftLogs(Reader):
    environment = CRAFTING
    title = "MindCraft"
    expects = "Each MindCraft game's folder needs an mcc_*.log and a plan_*.json."
    download = Download(
        MINDCRAFT, "MindCraft", "162 games by Bara et al., from Hugging Face and GitHub.", download, audit, audit_lines
    )

    def files(self, path: Path) -> list[Path]:
        found = survey(path)
        if not found.games:
            return []
        of_games = (game.path / name for game in found.games for name in game.files)
        return [*of_games, *config_files(path, found.games).values(), *found.faults]

    def read(self, path: Path, source: str, name: str | None) -> Corpus:
        return read_corpus(path, source, name)

    def sample(self) -> Corpus:
        return simulate(10, 1)

    def copy(self, corpus: Corpus, path: Path, folder: Path) -> Path:
        """A server's log also has addresses, and the chat of bystanders."""
        write_corpus(replace(corpus, source=corpus.name), folder)
        return folder
