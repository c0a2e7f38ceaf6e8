"""Finds the games below a folder, and whatever looks like a game but gives none."""

import os
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from cpa.core.errors import FormatError, readable
from cpa.environments.crafting.mindcraft.game_folder import PLAN, SERVER_LOG, WEB_LOG, GameFolder
from cpa.files import limits
from cpa.files.archive import NESTING, archive_name, cached_copy, content_beside, has_archive_name, member_names

_OTHER_ARCHIVES = (".7z", ".rar")
_Mark = tuple[str, tuple[str, ...]]  # A game's name, and the names of its log and plan.


@dataclass
class Survey:
    games: list[GameFolder] = field(default_factory=list)
    archives: list[Path] = field(default_factory=list)  # That nobody has unpacked beside themselves.
    unpacked: dict[Path, Path] = field(default_factory=dict)  # The archive of each folder in the cache.
    faults: dict[Path, FormatError] = field(default_factory=dict)  # Of the folders and archives that give no game.


def _is_game(folder: GameFolder) -> bool:
    return bool(folder.matching(SERVER_LOG) or folder.matching(PLAN))


def _has_other_parts(folder: GameFolder) -> bool:
    return bool(folder.matching(WEB_LOG) or folder.matching("play[12]*gif"))


def _mark(game: GameFolder) -> _Mark:
    return game.name, tuple(sorted([*game.matching(SERVER_LOG), *game.matching(PLAN)]))


def _no_game(place: Path) -> FormatError:
    return FormatError(place, f"has no file like {SERVER_LOG} or {PLAN}. Add them, or move it away.")


def _walked(path: Path) -> Survey:
    found = Survey()
    seen = set()
    closed: list[Path] = []  # Archives of kinds that we cannot open.
    others: dict[Path, bool] = {}  # Whether each holds a web log or a video.
    for where, folders, files in os.walk(path, followlinks=True):
        real = os.path.realpath(where)
        if real in seen:  # A link back to a folder above.
            folders.clear()
            others.pop(Path(where), None)
            continue
        seen.add(real)
        if len(seen) > limits.FOLDERS:
            raise FormatError(path, f"holds over {limits.FOLDERS} folders. Choose the corpus's own folder.")
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        folder = GameFolder(Path(where), sorted(files), readable(Path(where).name))
        if _is_game(folder):
            found.games += folder.games()
        others |= {folder.path / name: False for name in folders}  # The walk passes over one that it cannot open.
        others[folder.path] = _has_other_parts(folder)
        files_here = [folder.path / name for name in folder.files if not name.startswith(".")]
        found.archives += [file for file in files_here if has_archive_name(file) and not content_beside(file).exists()]
        closed += [file for file in files_here if file.suffix.lower() in _OTHER_ARCHIVES]

    games = {game.path for game in found.games}
    own_folders = {game.path for game in found.games if game.name == readable(game.path.name)}
    found.archives = [archive for archive in found.archives if archive.parent not in own_folders]  # Not further games.
    occupied = {above for place in (*games, *found.archives) for above in (place, *place.parents)}
    groups = {game.parent for game in games} - games
    for place, has_parts in others.items():
        is_beside_games = place.parent in groups and place.name.lower() != "config" and place.suffix != ".d"
        if place not in occupied and (has_parts or is_beside_games) and games.isdisjoint(place.parents):
            found.faults[place] = _no_game(place)
    for archive in closed:
        if archive.parent in groups and not archive.with_suffix("").exists():
            found.faults[archive] = FormatError(archive, "is neither a zip nor a tar archive. Unpack it where it lies.")
    return found


def _is_worth_unpacking(archive: Path, known: list[GameFolder]) -> bool:
    """A corpus often lies beside the archive that it came in, so the names of its members are looked at first."""
    files: dict[str, list[str]] = {}
    for member in map(PurePosixPath, member_names(archive)):
        if has_archive_name(Path(member.name)):
            return True
        if "__MACOSX" not in member.parts:
            files.setdefault(member.parent.name or archive_name(archive), []).append(member.name)
    folders = [GameFolder(archive, names, readable(name)) for name, names in files.items()]
    marks = {_mark(game) for folder in filter(_is_game, folders) for game in folder.games()}
    if not marks and any(map(_has_other_parts, folders)):
        raise _no_game(archive)
    return not marks <= set(map(_mark, known))


def _add_archives(found: Survey, archives: list[Path], depth: int) -> None:
    for archive in archives:
        try:
            if not depth:
                raise FormatError(archive, f"lies within {NESTING} other archives. Unpack those yourself.")
            if not _is_worth_unpacking(archive, found.games):
                continue
            copy = cached_copy(archive)
        except FormatError as error:
            found.faults[archive] = error
            continue
        inner = _walked(copy)
        found.unpacked[copy] = archive
        known = set(map(_mark, found.games))
        found.games += [game for game in inner.games if _mark(game) not in known]
        found.faults |= inner.faults
        _add_archives(found, inner.archives, depth - 1)


def survey(path: Path) -> Survey:
    """Game folders at any depth, known by their files."""
    found = _walked(path)
    if found.games:  # A folder of unrelated archives is never unpacked.
        _add_archives(found, found.archives, NESTING)
    return found
