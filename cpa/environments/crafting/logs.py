"""The reader of MindCraft's logs."""

from pathlib import Path

from cpa.core.corpus import Corpus
from cpa.core.errors import readable
from cpa.core.reader import Download, Reader
from cpa.environments.crafting.download.audit import audit, audit_lines
from cpa.environments.crafting.download.fetch import MINDCRAFT, download
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.mindcraft.game_folder import PLAN, SERVER_LOG, WEB_LOG
from cpa.environments.crafting.mindcraft.reader import config_files, read_corpus
from cpa.environments.crafting.mindcraft.survey import survey
from cpa.environments.crafting.simulator import simulate

_READ = (SERVER_LOG, WEB_LOG, PLAN, "*gif", "*npz")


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

    def copy(self, path: Path, name: str) -> dict[str, Path]:
        folders = survey(path).games
        files = {f"{name}/config/{file_name}": file for file_name, file in config_files(path, folders).items()}
        for game in folders:
            folder = f"{name}/data/{game.path.parent.name}/{game.name}"
            for pattern in _READ:
                files |= {readable(f"{folder}/{file}"): game.path / file for file in game.matching(pattern)}
        return files
