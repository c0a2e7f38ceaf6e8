"""Brings the games of earlier releases into the record: the files of `sittings/`, and the corpora saved from them.

A file is removed once its game is in the record. A saved corpus stays as it is.
"""

import secrets
import shutil
import sqlite3
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from cpa.agents.reference import AgentRef
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, FormatError
from cpa.core.players import partner_of
from cpa.core.turns import Act, Turn
from cpa.environments.sources import load_corpus
from cpa.files.tables import csv_cells
from cpa.files.workspace import home, remove
from cpa.people import database, exports, plans, sittings
from cpa.people.sittings import PERSON, NotedTurn
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.legacy.turns import todays_turns
from cpa.runs.played import TURNS_FILE

_SAVED_CORPORA = "people-with-agents-*"
_ADOPTED = 0  # In place of a game, among the exports. Withdrawal finds a corpus's games in its files.


@dataclass(frozen=True)
class _Earlier:
    """A file of `sittings/`."""

    id: str
    began: int
    corpus: CorpusRef
    game: str
    seed: int
    player: int  # The person's.
    agent: AgentRef
    turns: tuple[NotedTurn, ...] = ()
    was_given_up: bool = False
    format: Literal[1] = 1


def _plan(origin: CorpusRef, game: str, began: int) -> tuple[str, str] | None:
    """The environment and the plan's files: from the corpus that it was played on, or else from where it was saved."""
    with suppress(CpaError):
        corpus = origin.load()
        return corpus.environment.name, plans.copied(corpus, game, game)
    for place in (home() / "corpora").glob(_SAVED_CORPORA):
        with suppress(CpaError):
            corpus = load_corpus(place)
            return corpus.environment.name, plans.copied(corpus, str(began), game)
    return None


def _add(db: sqlite3.Connection, earlier: _Earlier, *, is_kept: bool) -> None:
    if sittings.where(db, "games.id = ? OR began = ?", earlier.id, earlier.began):
        return
    found = _plan(earlier.corpus, earlier.game, earlier.began)
    # DialOp's games are named by a number.
    environment = (
        found[0]
        if found
        else next(iter(earlier.agent.environments), "matching" if earlier.game.isdigit() else "crafting")
    )
    study = sittings.study_on_play(earlier.corpus.name, environment)
    sittings.add_study(db, study)
    database.insert(
        db,
        "games",
        id=earlier.id,
        began=earlier.began,
        study=study.name,
        plan=found and plans.store(db, found[1]),
        origin=sittings.as_json(earlier.corpus),
        origin_game=earlier.game,
        seed=earlier.seed,
        condition=earlier.agent.called.label,
        agent=sittings.as_json(earlier.agent),
        agents_side=partner_of(earlier.player),
        left_by=earlier.player if earlier.was_given_up else 0,
        is_kept=is_kept,
        believes_of_plan=environment == "matching" and earlier.agent.is_shipped,
    )
    turns = todays_turns([noted.turn for noted in earlier.turns])
    for number, (noted, turn) in enumerate(zip(earlier.turns, turns, strict=True)):
        database.insert(db, "turns", game=earlier.id, number=number, noted=sittings.as_json(replace(noted, turn=turn)))


def _adopt_file(file: Path) -> None:
    try:
        earlier = TypeAdapter(_Earlier).validate_json(file.read_bytes())
    except ValueError:
        raise FormatError(file, "is damaged, so its game is left out. Restore it from a copy, or remove it.") from None
    with database.writing() as db:
        _add(db, earlier, is_kept=file.parent.name != "sittings")
    remove(file)


def _from_rows(corpus: Corpus, name: str, rows: list[dict[str, str]]) -> _Earlier:
    """A game of which only the saved corpus is left. That has neither its seed nor the agent's beliefs."""
    turns = []
    for row in rows:
        names = tuple(filter(None, row["names"].split("; ")))
        turn = Turn(int(row["player"]), Act(row["act"]), row["text"], names, row["result"])
        turns.append(NotedTurn(turn, reason=row["reason"]))
    person = next(int(row["player"]) for row in rows if row["played_by"] == PERSON)
    label = next((row["played_by"] for row in rows if row["played_by"] != PERSON), "an agent")
    agent = AgentRef(label, "", is_shipped=False)
    origin = CorpusRef.to(corpus)
    return _Earlier(secrets.token_hex(6), int(name), origin, name, 0, person, agent, tuple(turns), was_given_up=True)


def _adopt_corpus(place: Path) -> None:
    corpus = load_corpus(place)
    try:
        header, *cells = csv_cells(place / TURNS_FILE, ["game"])
        rows = defaultdict(list)
        for row in (dict(zip(header, row, strict=True)) for row in cells if any(row)):
            rows[row["game"]].append(row)
        games = [_from_rows(corpus, name, rows[name]) for name in rows if name in corpus.splits]
    except (ValueError, KeyError, StopIteration):
        raise FormatError(
            place / TURNS_FILE, "has been changed, so games that only it holds are left out. Restore it."
        ) from None
    with database.writing() as db:
        for earlier in games:
            _add(db, earlier, is_kept=True)
        db.execute("INSERT OR IGNORE INTO exports VALUES (?, ?)", (exports.noted_as(place), _ADOPTED))


def _find_lost_plans() -> None:
    with database.reading() as db:
        lost = sittings.where(db, "plan IS NULL")
    for sitting in lost:
        if found := _plan(sitting.origin, sitting.origin_game, sitting.began):
            with database.writing() as db:
                db.execute("UPDATE games SET plan = ? WHERE id = ?", (plans.store(db, found[1]), sitting.id))


def adopt_earlier_games() -> list[str]:
    """Returns why any could not be brought in. With none to bring, it costs one look at the workspace."""
    folder, problems = home() / "sittings", []
    with database.reading() as db:
        noted = {place for (place,) in db.execute("SELECT DISTINCT folder FROM exports")}
    files = [*sorted(folder.glob("saved/*/[!.]*.json")), *sorted(folder.glob("[!.]*.json"))]
    corpora = [place for place in (home() / "corpora").glob(_SAVED_CORPORA) if exports.noted_as(place) not in noted]
    if files or corpora:
        with exports.lock():
            for place in (place for place in (*files, *corpora) if place.exists()):
                try:
                    (_adopt_file if place in files else _adopt_corpus)(place)
                except database.RecordError:
                    raise
                except CpaError as error:
                    problems.append(str(error))
            if not any(folder.rglob("[!.]*.json")):
                shutil.rmtree(folder, ignore_errors=True)
    _find_lost_plans()
    return problems
