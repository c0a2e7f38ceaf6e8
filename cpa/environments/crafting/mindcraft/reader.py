"""Reads a folder of MindCraft games. It never writes there, and opens only the files that it knows."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, FormatError, counted, readable
from cpa.core.splits import UNASSIGNED, balanced_split
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.mindcraft.game_folder import WEB_LOG, GameFolder, read_game
from cpa.environments.crafting.mindcraft.labels import LABELS_FILE, Labels
from cpa.environments.crafting.mindcraft.split_file import SPLITS_FILE, read_splits
from cpa.environments.crafting.mindcraft.survey import Survey, survey
from cpa.files.text import line_of

SIMULATED_MARK = "simulated.json"
_CONFIG_FILES = (SPLITS_FILE, LABELS_FILE, SIMULATED_MARK)


def _named(folder: Path, names: tuple[str, ...]) -> list[Path]:
    """What the folder holds under these names, in any letter case. The plain spelling comes last, so that it wins."""
    with suppress(OSError):
        return [folder / name for name in sorted(os.listdir(folder)) if name.lower() in names]  # noqa: PTH208
    return []


def config_files(path: Path, folders: list[GameFolder]) -> dict[str, Path]:
    """The files of the nearest config/ above the games: inside `path`, or up to root/data/group/game above it."""
    common = Path(os.path.commonpath([folder.path for folder in folders if folder.path.is_relative_to(path)]))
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


def _without_answers(folders: list[GameFolder], games: Mapping[str, CraftingGame]) -> list[str]:
    """One warning for all such games, since a corpus may have no web logs on purpose."""
    read = {folder.name: folder for folder in reversed(folders) if folder.name in games}
    absent = [name for name, folder in read.items() if not folder.matching(WEB_LOG)]
    empty = [name for name in read if name not in absent and not games[name].submissions]
    if len(empty) == len(read) and not any(read[name].require(WEB_LOG).stat().st_size for name in empty):
        return []  # Empty files in every game: the corpus was made without questions.
    return [
        f"{problem} in {counted(len(names), 'game')}, first {min(names)}. Such a game has no questions, and starts "
        "when its second player joins."
        for names, problem in ((absent, f"There is no file like {WEB_LOG}"), (empty, "The web log holds no answers"))
        if names
    ]


def _from_archives(found: Survey) -> list[str]:
    """Games may have been zipped to set them aside."""
    copies = [copy for game in found.games for copy in found.unpacked if game.path.is_relative_to(copy)]
    if not copies:
        return []
    first = found.unpacked[copies[0]].name
    return [f"Also read: {counted(len(copies), 'game')} in archives, first {first}. Move one away to leave it out."]


def _as_told(message: str, found: Survey) -> str:
    """It names an archive, and not the cache that it was unpacked into."""
    for copy, archive in reversed(found.unpacked.items()):
        message = message.replace(str(copy), str(archive))
    return readable(message)


def read_corpus(path: Path, source: str | None = None, name: str | None = None) -> Corpus:
    """`path` is a corpus's root, its data folder or one game's folder."""
    found = survey(path)
    folders = found.games
    if not folders:
        raise FormatError(path, "holds no MindCraft games.")
    config = config_files(path, folders)
    labels, split_path = Labels(config.get(LABELS_FILE)), config.get(SPLITS_FILE)
    named = read_splits(split_path) if split_path else {}

    games: dict[str, CraftingGame] = {}
    skipped = [f"Skipped {place.name}: {fault}" for place, fault in found.faults.items()]
    warnings = []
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

    warnings += [*_without_answers(folders, games), *_from_archives(found)]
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
    skipped = [_as_told(problem, found) for problem in sorted(skipped)]
    warnings = [_as_told(warning, found) for warning in warnings]
    return Corpus(
        name, source or str(path), ordered, splits, simulated, tuple(skipped), tuple(warnings), environment=CRAFTING
    )
