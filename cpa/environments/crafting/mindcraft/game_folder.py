"""Reads one game's folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from cpa.core.errors import FormatError, counted, readable
from cpa.core.events import Utterance
from cpa.core.players import partner_of
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.mindcraft.labels import Labels, stamp
from cpa.environments.crafting.mindcraft.plan_file import read_plan
from cpa.environments.crafting.mindcraft.server_log import read_server_log
from cpa.environments.crafting.mindcraft.web_log import pair_up, read_web_log
from cpa.environments.crafting.questions import ROUND_SECONDS
from cpa.files import limits
from cpa.files.video import VideoFile

SERVER_LOG, WEB_LOG, PLAN = "mcc*log", "web*log", "plan*json"
_START_TIME = re.compile(r"\d{8}_([01]\d|2[0-3])([0-5]\d)([0-5]\d)")


def _game_of(file: str) -> str:
    return readable(Path(file).stem.partition("_")[2])


@dataclass(frozen=True)
class GameFolder:
    path: Path
    files: Sequence[str]
    name: str  # The game's id: the folder's name, or for loose files what follows their prefix.

    def games(self) -> list["GameFolder"]:
        """Itself, or a part for each game if it holds the loose files of several."""
        logs, plans = ({_game_of(name) for name in self.matching(pattern)} for pattern in (SERVER_LOG, PLAN))
        if self.name in logs or len(logs & plans) < 2:
            return [self]
        return [
            GameFolder(self.path, [f for f in self.files if _game_of(f) == game], game) for game in sorted(logs | plans)
        ]

    def matching(self, pattern: str) -> list[str]:
        return [name for name in self.files if fnmatchcase(name.lower(), pattern)]

    def find(self, pattern: str) -> Path | None:
        names = self.matching(pattern)
        if len(names) > 1:
            # Beside a stray copy, the file that is named after the game is the one meant.
            exact = [name for name in names if _game_of(name) == self.name]
            if len(exact) != 1:
                raise FormatError(
                    self.path, f"has several files like {pattern}: {', '.join(names)}. Move all but one elsewhere."
                )
            names = exact
        return self.path / names[0] if names else None

    def require(self, pattern: str) -> Path:
        if found := self.find(pattern):
            return found
        raise FormatError(self.path, f"has no file like {pattern}. Add it, or remove the folder.")


def read_game(folder: GameFolder, labels: Labels) -> tuple[CraftingGame, list[str]]:
    """The game, and warnings about what is amiss but does not stop it from being used."""
    plan, hidden = read_plan(folder.require(PLAN))
    log_path, web_path = folder.require(SERVER_LOG), folder.find(WEB_LOG)
    named = _START_TIME.search(folder.name)
    log = read_server_log(log_path, int(named[1]) * 3600 + int(named[2]) * 60 + int(named[3]) if named else None)
    submissions = read_web_log(web_path, log.opened) if web_path else []

    answered = [submission.record.second for submission in submissions]
    start = max([log.both_joined, *(time - ROUND_SECONDS for time in answered[:1])])
    stop = [line.time for line in log.chat[-1:]] if log.stopped is None else [log.stopped]
    duration = 1 + max([*stop, *answered[-1:]], default=start - 1) - start
    if not 0 < duration <= limits.GAME_SECONDS:
        raise FormatError(
            log_path,
            f"gives a game of {duration} seconds; it must last 1 to {limits.GAME_SECONDS}. "
            "Check the times here and in the web log, and that neither is cut off.",
        )

    moves = labels.of(folder.name)

    def stamps(swapped: bool) -> list[str]:
        return [stamp(line.time, partner_of(line.player) if swapped else line.player) for line in log.chat]

    # Labels go by account number. Where the names give none, the labels themselves tell which is which.
    swapped = log.swapped
    if swapped is None:
        swapped = max((False, True), key=lambda if_swapped: len(moves.keys() & stamps(if_swapped)))
    chat = zip(log.chat, stamps(swapped), strict=True)
    utterances = tuple(Utterance(line.time - start, line.player, line.text, moves.get(key)) for line, key in chat)
    pairs, unpaired = pair_up(submissions, start)
    videos = _videos(folder, duration, swapped)
    game = CraftingGame(folder.name, start, duration, plan, hidden, utterances, pairs, swapped, unpaired, videos)

    warnings = []
    if log.unheard and len({line.player for line in log.chat}) < 2:
        names = ", ".join(log.unheard)
        warnings.append(
            f"{log_path}: the chat of {names} was left out, as no join line makes them a player. Check those lines."
        )
    if lost := moves.keys() - set(stamps(swapped)):
        lacking = counted(len(lost), "labelled message")
        warnings.append(f"{log_path}: lacks {lacking}, first {min(lost)}. If it is cut off, restore it.")
    for video in videos.values():
        try:
            video.check()
        except FormatError as error:
            warnings.append(str(error))
    return game, warnings


def _videos(folder: GameFolder, duration: int, swapped: bool) -> dict[str, VideoFile]:
    one, two = ("play2", "play1") if swapped else ("play1", "play2")
    found = {
        view: folder.find(f"{prefix}*gif") or folder.find(f"{prefix}*npz")
        for view, prefix in (("player1", one), ("player2", two), ("third", "third"))
    }
    return {view: VideoFile(path, duration, view == "third") for view, path in found.items() if path}
