"""Reads one game's folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from cpa.corpus import limits
from cpa.corpus.mindcraft.labels import Labels, stamp
from cpa.corpus.mindcraft.plan_file import read_plan
from cpa.corpus.mindcraft.server_log import read_server_log
from cpa.corpus.mindcraft.video import VideoFile
from cpa.corpus.mindcraft.web_log import pair_up, read_web_log
from cpa.errors import FormatError, counted
from cpa.game.events import Utterance
from cpa.game.game import Game
from cpa.game.questions import ROUND_SECONDS
from cpa.game.vocabulary import partner_of

SERVER_LOG, WEB_LOG, PLAN = "mcc*log", "web*log", "plan*json"
_START_TIME = re.compile(r"\d{8}_([01]\d|2[0-3])([0-5]\d)([0-5]\d)")


@dataclass(frozen=True)
class GameFolder:
    path: Path
    files: Sequence[str]

    def matching(self, pattern: str) -> list[str]:
        return [name for name in self.files if fnmatchcase(name.lower(), pattern)]

    def find(self, pattern: str) -> Path | None:
        names = self.matching(pattern)
        if len(names) > 1:
            # Beside a stray copy, the file that is named after the game is the one meant.
            exact = [name for name in names if Path(name).stem.partition("_")[2] == self.path.name]
            if len(exact) != 1:
                raise FormatError(self.path, f"has several files like {pattern}: {', '.join(names)}. Keep one.")
            names = exact
        return self.path / names[0] if names else None

    def require(self, pattern: str) -> Path:
        if found := self.find(pattern):
            return found
        raise FormatError(self.path, f"has no file like {pattern}. Add it, or remove the folder.")


def read_game(folder: GameFolder, labels: Labels) -> tuple[Game, list[str]]:
    """The game, and warnings about what is amiss but does not stop it from being used."""
    plan, hidden = read_plan(folder.require(PLAN))
    log_path, web_path = folder.require(SERVER_LOG), folder.find(WEB_LOG)
    named = _START_TIME.search(folder.path.name)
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

    moves = labels.of(folder.path.name)
    utterances = tuple(
        Utterance(
            line.time - start,
            partner_of(line.account) if log.swapped else line.account,
            line.text,
            moves.get(stamp(line.time, line.account)),
        )
        for line in log.chat
    )
    pairs, unpaired = pair_up(submissions, start)
    videos = _videos(folder, duration, log.swapped)
    game = Game(folder.path.name, start, duration, plan, hidden, utterances, pairs, log.swapped, unpaired, videos)

    warnings = [] if web_path else [f"{folder.path}: has no file like {WEB_LOG}, so the game has no questions."]
    if lost := moves.keys() - {stamp(line.time, line.account) for line in log.chat}:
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
    return {view: VideoFile(path, duration, outside=view == "third") for view, path in found.items() if path}
