"""Games that were played here, written as a corpus."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from cpa.agents.reference import told_apart
from cpa.core.corpus import Corpus
from cpa.core.play import Play
from cpa.core.turns import Act, Turn
from cpa.environments.registry import writer_of
from cpa.environments.sources import licence_of
from cpa.files.sheets import write_csv
from cpa.files.workspace import new_folder
from cpa.runs.legacy.turns import todays_turns
from cpa.runs.store import TURNS, StoredJob

TURNS_FILE = "turns.csv"
TURN_COLUMNS = ("game", "turn", "player", "played_by", "act", "text", "names", "result", "reason")


class PlayedGame(NamedTuple):
    name: str  # In the new corpus.
    play: Play
    players: Sequence[str]  # Who played each side.
    reasons: Sequence[str]  # For each turn.


def turn_from_json(fields: Sequence[Any]) -> Turn:
    player, act, text, names, result = fields
    return Turn(player, Act(act), text, tuple(names), result)


def restored(corpus: Corpus, game_id: str, seed: int, turns: Sequence[Turn]) -> Play:
    play = corpus.environment.rules_of_play()(corpus.game(game_id), seed)
    for turn in turns:
        play.apply(turn)
    return play


def games_of(entry: StoredJob, corpus: Corpus) -> list[PlayedGame]:
    """Of a finished match."""
    job = entry.match()
    players = [agent.called.label for agent in told_apart(job.agents)]
    games = []
    for game_id, rows in entry.content(TURNS).items():
        turns = [turn_from_json(row[:-1]) for row in rows]
        is_current = job.rules == corpus.environment.rules_of_play().version
        play = restored(corpus, game_id, job.seed, turns if is_current else todays_turns(turns))
        games.append(PlayedGame(game_id, play, players, [row[-1] for row in rows]))
    return games


def turn_rows(game: PlayedGame) -> list[Sequence[object]]:
    return [
        (
            game.name,
            number,
            turn.player,
            game.players[turn.player - 1],
            turn.act,
            turn.text,
            "; ".join(turn.names),
            turn.result,
            reason,
        )
        for number, (turn, reason) in enumerate(zip(game.play.turns, game.reasons, strict=True), 1)
    ]


def write_played(games: Sequence[PlayedGame], origin: Corpus, out: Path, *, simulated: bool) -> None:
    """Each game keeps the split of the one whose plan it was played on. `turns.csv` has what the chat leaves out."""
    corpus = replace(
        origin,
        games=tuple(game.play.as_game(game.name) for game in games),
        splits={game.name: origin.splits[game.play.game.id] for game in games},
        simulated=simulated,
        environment=origin.environment.without_clock(),
    )
    with new_folder(out) as folder:
        writer_of(origin.environment.name).write(corpus, folder)
        write_csv(folder / TURNS_FILE, [TURN_COLUMNS, *(row for game in games for row in turn_rows(game))])
        if licence := licence_of(origin):  # The plans are a copy of its data.
            shutil.copy(licence, folder)
