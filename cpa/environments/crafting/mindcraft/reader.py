"""Reads a folder of MindCraft games. It never writes there, and opens only the files that it knows."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, FormatError, counted, readable
from cpa.core.splits import UNASSIGNED, balanced_split
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.mindcraft.game_folder import PLAN, SERVER_LOG, GameFolder, read_game
from cpa.environments.crafting.mindcraft.labels import LABELS_FILE, Labels
from cpa.environments.crafting.mindcraft.split_file import SPLITS_FILE, read_splits
from cpa.files import limits
from cpa.files.text import line_of

SIMULATED_MARK = "simulated.json"
_CONFIG_FILES = (SPLITS_FILE, LABELS_FILE, SIMULATED_MARK)


def find_games(path: Path) -> list[GameFolder]:
    """Game folders at any depth, known by their files."""
    found, seen = [], set()
    for where, folders, files in os.walk(path, followlinks=True):
        real = os.path.realpath(where)
        if real in seen:  # A link back to a folder above.
            folders.clear()
            continue
        seen.add(real)
        if len(seen) > limits.FOLDERS:
            raise FormatError(path, f"holds over {limits.FOLDERS} folders. Choose the corpus's own folder.")
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        folder = GameFolder(Path(where), sorted(files), readable(Path(where).name))
        if folder.matching(SERVER_LOG) or folder.matching(PLAN):
            found += folder.games()
    return found


def _named(folder: Path, names: tuple[str, ...]) -> list[Path]:
    """What the folder holds under these names, in any letter case. The plain spelling comes last, so that it wins."""
    with suppress(OSError):
        return [folder / name for name in sorted(os.listdir(folder)) if name.lower() in names]  # noqa: PTH208
    return []


def config_files(path: Path, folders: list[GameFolder]) -> dict[str, Path]:
    """The files of the nearest config/ above the games: inside `path`, or up to root/data/group/game above it."""
    common = Path(os.path.commonpath([folder.path for folder in folders]))
    for root in (common, *common.parents):
        files = {
            file.name.lower(): file
            for config in _named(root, ("config",))
            for file in _named(config, _CONFIG_FILES)
            if file.is_file()
        }
        if files:
            return files
        if not root.is_relative_to(path) and len(common.relative_to(root).parts) >= 3:
            break
    return {}


def read_corpus(path: Path, source: str | None = None, name: str | None = None) -> Corpus:
    """`path` is a corpus's root, its data folder or one game's folder."""
    folders = find_games(path)
    if not folders:
        raise FormatError(path, "holds no MindCraft games.")
    config = config_files(path, folders)
    labels, split_path = Labels(config.get(LABELS_FILE)), config.get(SPLITS_FILE)
    named = read_splits(split_path) if split_path else {}

    games: dict[str, CraftingGame] = {}
    skipped, warnings = [], []
    originals: dict[CraftingGame, str] = {}
    # Of two copies, the one that the split file names is read first, and then the one with the shorter name.
    for folder in sorted(folders, key=lambda folder: (folder.name not in named, len(folder.name))):
        game_id = folder.name
        try:
            if game_id in games:
                raise FormatError(folder.path, "has the name of another game. Rename or remove one of them.")
            if split_path and len(named.get(game_id, ())) > 1:
                problem = f"puts {game_id} in two splits, {' and '.join(sorted(named[game_id]))}. Keep it in one."
                raise FormatError(split_path, problem, line_of(split_path, game_id))
            game, amiss = read_game(folder, labels)
            content = replace(
                game, id="", swapped=False, utterances=tuple(replace(said, move=None) for said in game.utterances)
            )
            original = originals.setdefault(content, game_id)
            if original != game_id:
                raise FormatError(
                    folder.path, f"is a copy of {original}, which would be tested and trained on. Move it away."
                )
            games[game_id] = game
            warnings += amiss
        except FormatError as error:
            skipped.append(f"Skipped {game_id}: {error}")
    if not games:
        raise CpaError("\n".join([f"{path}: none of its games can be read.", *skipped[:5]]))

    no_pairs = not any(game.pairs for game in games.values())
    ordered = tuple(replace(games[game_id], asks_unpaired=no_pairs) for game_id in sorted(games))
    root = next(iter(config.values())).parent.parent if config else path
    whole = root.is_relative_to(path) or path == root / "data"
    if split_path:
        splits = {game_id: min(named.get(game_id, {UNASSIGNED})) for game_id in games}
        absent = named.keys() - {folder.name for folder in folders} if whole else set()
        for ids, problem in (
            (games.keys() - named.keys(), "leaves out {}, first {}. Add them to train or test on them."),
            (absent, "names {} with no folder, first {}. Add the folders or remove the entries."),
        ):
            if ids:
                warnings.append(f"{split_path}: {problem.format(counted(len(ids), 'game'), min(ids))}")
    else:
        splits = balanced_split(ordered)
    simulated = SIMULATED_MARK in config
    name = name or readable((root if whole else path).name)
    name += " (simulated)" if simulated and "simulated" not in name else ""
    skipped = [readable(problem) for problem in sorted(skipped)]
    warnings = [readable(warning) for warning in warnings]
    return Corpus(
        name, source or str(path), ordered, splits, simulated, tuple(skipped), tuple(warnings), environment=CRAFTING
    )
