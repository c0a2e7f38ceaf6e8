"""A study's games as a corpus. Each export is a new folder, and the record notes which games went into it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, cycle
from pathlib import Path

from filelock import BaseFileLock, FileLock

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.game import Game
from cpa.core.players import PLAYERS
from cpa.core.reader import LICENCE_FILE
from cpa.core.splits import TEST, TRAINING, VALIDATION
from cpa.core.turns import Answered, Minutes
from cpa.environments.registry import environment_named, writer_of
from cpa.files import limits
from cpa.files.sheets import write_csv
from cpa.files.workspace import folder, home, new_folder, require_new_folder
from cpa.people import database, participants, sittings
from cpa.people.sittings import PERSON, Sitting, Study
from cpa.runs.played import TURN_COLUMNS, TURNS_FILE, PlayedGame, turn_rows

_PLAYERS_FILE = "players.csv"
_PLAYER_COLUMNS = ("game", "player", "played_by", "condition", "plan", "slot", "state", "left")
_PREFIX = "people-"
_DEALT_SPLITS = (TEST, TRAINING, VALIDATION, TRAINING, TRAINING)


def lock() -> BaseFileLock:
    """A game that is withdrawn must not be in an export that is being written."""
    return FileLock(folder("locks") / "people")


def in_workspace() -> list[Path]:
    return sorted((home() / "corpora").glob(f"{_PREFIX}*"))


def noted_as(place: Path) -> str:
    """From the workspace, if it lies there, so that the workspace can move."""
    root, place = home().resolve(), place.resolve()
    return (place.relative_to(root) if place.is_relative_to(root) else place).as_posix()


def exportable(games: Sequence[Sitting], *, with_unfinished: bool = False) -> list[Sitting]:
    """On Play, a person may give a game up and still save it."""
    ended = [game for game in games if game.is_kept and game.turns and (game.is_complete or game.state == "left")]
    return [game for game in ended if game.is_complete or with_unfinished or not game.study.is_hosted]


def _minutes(sitting: Sitting) -> Minutes:
    """Events keep their order, so no question sees a later message. A pause is cut to what a corpus may hold."""
    events: list[tuple[int, float, int | None]] = [
        *((2 * number + 1, noted.time or 0, None) for number, noted in enumerate(sitting.turns)),
        *((2 * turns, when, player) for (turns, player), (when, _) in sitting.answers.items()),
    ]
    seconds, answered = [], []
    second, before = 0, sitting.began // 1000
    for order, when, player in sorted(events, key=lambda event: event[:2]):
        second += min(max(int(when) - before, 1), limits.GAME_SECONDS // (len(events) + 1))
        before = int(when)
        if player is None:
            seconds.append(second)
        else:
            answered.append(Answered(order // 2, player, sitting.answers[order // 2, player][1], second))
    return Minutes(seconds, answered, sitting.agents_side)


def _game(sitting: Sitting) -> Game:
    play = sitting.play
    game: Game = (
        play.as_studied(sitting.name, _minutes(sitting)) if sitting.study.is_hosted else play.as_game(sitting.name)
    )
    return game


def _splits(games: Sequence[Sitting]) -> dict[str, str]:
    """By plan, in the order in which they were first played. So later games move no plan to another split."""
    plans = dict.fromkeys(game.plan.id for game in games if game.plan_files)
    return dict(zip(plans, cycle(_DEALT_SPLITS)))


def _corpus(study: Study, chosen: Sequence[Sitting], splits: Mapping[str, str]) -> Corpus:
    games = {sitting.name: _game(sitting) for sitting in chosen}
    environment = environment_named(study.environment)
    return Corpus(
        study.name,
        "",
        tuple(games.values()),
        {sitting.name: splits[sitting.plan.id] for sitting in chosen},
        environment=environment if study.is_hosted else environment.without_clock(),
    )


def _players(sitting: Sitting, pseudonyms: Mapping[tuple[str | None, int | None], str]) -> list[str]:
    return [
        sitting.condition if player == sitting.agents_side else pseudonyms.get((sitting.id, player), PERSON)
        for player in PLAYERS
    ]


def _turn_rows(sitting: Sitting, players: Sequence[str]) -> Iterator[Sequence[object]]:
    played = PlayedGame(sitting.name, sitting.play, players, [noted.reason for noted in sitting.turns])
    for row, noted in zip(turn_rows(played), sitting.turns, strict=True):
        yield *row, noted.time and round(noted.time - sitting.began / 1000, 3)


def _player_rows(sitting: Sitting, players: Sequence[str]) -> Iterator[Sequence[object]]:
    about = sitting.condition, sitting.origin_game, sitting.slot, sitting.state
    for player, name in zip(PLAYERS, players, strict=True):
        yield sitting.name, player, name, *about, player in sitting.left_by, *sitting.play.scores().values()


def _new_place(study: Study, condition: str | None) -> Path:
    name = re.sub(r"\W+", "-", f"{study.name} {condition or ''}".lower()).strip("-")[:60]
    with database.reading() as db:
        used = {noted for (noted,) in db.execute("SELECT folder FROM exports")}
    places = (folder("corpora") / f"{_PREFIX}{name}-{number}" for number in count(1))
    return next(place for place in places if not place.exists() and noted_as(place) not in used)


def export(
    study: Study, out: Path | None = None, *, condition: str | None = None, with_unfinished: bool = False
) -> tuple[Path, int]:
    """Returns its folder, by default a new one in the workspace, and the number of games."""
    with lock():
        played = sittings.of_study(study.name)
        games = exportable(played, with_unfinished=with_unfinished)
        games = [game for game in games if condition in (None, game.condition)]
        if not games:
            with_whom = f" with {condition}" if condition else ""
            raise CpaError(f"{study.name} has no game{with_whom} that has ended and may be kept. Wait for one.")
        out = out or _new_place(study, condition)
        require_new_folder(out)
        pseudonyms = {(each.game, each.player): each.pseudonym for each in participants.of_study(study.name)}
        seated = [(game, _players(game, pseudonyms)) for game in games]
        with database.writing() as db:  # First, so that no export can exist which the record does not know.
            db.executemany(
                "INSERT OR IGNORE INTO exports VALUES (?, ?)", [(noted_as(out), game.began) for game in games]
            )
        with new_folder(out) as scratch:
            writer_of(study.environment).write(
                _corpus(study, games, _splits([game for game in played if game.is_kept])), scratch
            )
            turns = [row for game, players in seated for row in _turn_rows(game, players)]
            write_csv(scratch / TURNS_FILE, [(*TURN_COLUMNS, "seconds"), *turns])
            sides = [row for game, players in seated for row in _player_rows(game, players)]
            write_csv(scratch / _PLAYERS_FILE, [(*_PLAYER_COLUMNS, *games[0].play.scores()), *sides])
            if licence := "\n\n".join(dict.fromkeys(game.plan.licence for game in games if game.plan.licence)):
                (scratch / LICENCE_FILE).write_bytes(licence.encode("latin-1"))
    return out, len(games)
