"""A game that people play, with each other or with an agent, as the record holds it."""

import json
import secrets
import sqlite3
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from pydantic import TypeAdapter

from cpa.agents.reference import AgentRef
from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError
from cpa.core.play import Play
from cpa.core.players import PLAYERS
from cpa.core.turns import Asking, Turn
from cpa.people import database, plans
from cpa.people.plans import OwnPlan
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.played import restored

PERSON = "person"  # The condition in which two people play each other.
Chances = list[tuple[str, str, float]]
_DEALS_TRIED = 20
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def as_json(value: Any) -> str:
    return _adapter(type(value)).dump_json(value).decode()


class Gone(CpaError):
    def __init__(self) -> None:
        super().__init__("That game was deleted, or was played in another workspace. Start a new one.")


@dataclass(frozen=True)
class NotedTurn:
    """With what the agent thought, if the turn was its own."""

    turn: Turn
    time: float | None = None  # In seconds since 1970.
    reason: str = ""
    belief: Chances | None = None
    understood: bool = True
    first_belief: Chances | None = None  # With the agent's first turn: what it believed before the game began.


@dataclass(frozen=True)
class Study:
    """A set of games that export together. Those on Play have one for each corpus of plans."""

    name: str
    environment: str
    is_hosted: bool


@dataclass(frozen=True)
class Sitting:
    id: str  # In addresses.
    began: int  # In milliseconds. It is the game's name in a corpus.
    study: Study
    origin: CorpusRef
    origin_game: str
    plan_files: str | None  # None if the plan was lost before the game came into the record.
    seed: int
    condition: str  # The agent's name, or `PERSON`.
    slot: int | None  # Games of one slot have the same plan and deal, so their conditions can be paired.
    agent: AgentRef | None
    agents_side: int | None
    left_by: frozenset[int]  # The players who gave up, or stayed away.
    is_kept: bool  # Its people agreed to its use in research.
    believes_of_plan: bool  # The agent's belief is of the best plan's edges alone.
    turns: tuple[NotedTurn, ...]
    answers: dict[tuple[int, int], tuple[float, tuple[str, ...]]]  # With their time, by turns taken and player.

    @property
    def name(self) -> str:
        return str(self.began)

    @cached_property
    def plan(self) -> OwnPlan:
        if self.plan_files is None:
            raise CpaError(
                f"Game {self.name} was played on {self.origin.source}, which has changed or gone. Restore that corpus "
                "to open the game, or delete it on People."
            )
        return plans.opened(self.study.environment, self.plan_files)

    @property
    def environment(self) -> Environment:
        return self.plan.corpus.environment

    def play_after(self, turns: int) -> Play:
        (game,) = self.plan.corpus.games
        return restored(self.plan.corpus, game.id, self.seed, [noted.turn for noted in self.turns[:turns]])

    @cached_property
    def play(self) -> Play:
        return self.play_after(len(self.turns))

    def questions(self, player: int) -> Sequence[Asking]:
        """Those that the player has yet to answer. Play asks none."""
        is_asked = self.study.is_hosted and (len(self.turns), player) not in self.answers
        is_there = player not in self.left_by and (self.play.is_over or not self.left_by)
        return self.play.questions(player) if is_asked and is_there else ()

    @cached_property
    def awaited(self) -> list[int]:
        """The players whose turn or answers must come next. Empty once the game has ended."""
        asked = [player for player in PLAYERS if self.questions(player)]
        return asked or ([] if self.play.is_over or self.left_by else [self.play.player])

    def has_ended_for(self, player: int) -> bool:
        return (self.play.is_over or bool(self.left_by)) and not self.questions(player)

    @property
    def state(self) -> str:
        if self.plan_files is None:
            return "plan lost"
        if self.awaited:
            return "under way"
        return "finished" if self.play.is_finished else "out of turns" if self.play.is_over else "left"

    def state_for(self, player: int) -> str:
        return "partner left" if self.state == "left" and player not in self.left_by else self.state

    @property
    def is_complete(self) -> bool:
        """It was played to its end."""
        return self.state in ("finished", "out of turns")


def _sitting(db: sqlite3.Connection, row: sqlite3.Row) -> Sitting:
    turns = db.execute("SELECT noted FROM turns WHERE game = ? ORDER BY number", (row["id"],))
    answers = db.execute("SELECT turns, player, time, answers FROM answers WHERE game = ?", (row["id"],))
    return Sitting(
        **{name: row[name] for name in ("id", "began", "origin_game", "seed", "condition", "slot")},
        study=Study(row["study"], row["environment"], bool(row["is_hosted"])),
        origin=_adapter(CorpusRef).validate_json(row["origin"]),
        plan_files=row["files"],
        agent=row["agent"] and _adapter(AgentRef).validate_json(row["agent"]),
        agents_side=row["agents_side"],
        left_by=frozenset(player for player in PLAYERS if row["left_by"] & player),  # A bit for each.
        is_kept=bool(row["is_kept"]),
        believes_of_plan=bool(row["believes_of_plan"]),
        turns=tuple(_adapter(NotedTurn).validate_json(noted) for (noted,) in turns),
        answers={(taken, player): (when, tuple(json.loads(given))) for taken, player, when, given in answers},
    )


def where(db: sqlite3.Connection, condition: str, *values: object) -> list[Sitting]:
    """The oldest first."""
    rows = db.execute(
        "SELECT games.*, environment, is_hosted, files FROM games JOIN studies ON study = name "
        f"LEFT JOIN plans ON plan = plans.id WHERE {condition} ORDER BY began",
        values,
    )
    return [_sitting(db, row) for row in rows.fetchall()]


def fetch(db: sqlite3.Connection, sitting_id: str) -> Sitting:
    for sitting in where(db, "games.id = ?", sitting_id):
        return sitting
    raise Gone


def load(sitting_id: str) -> Sitting:
    with database.reading() as db:
        return fetch(db, sitting_id)


def of_study(name: str) -> list[Sitting]:
    with database.reading() as db:
        return where(db, "study = ?", name)


def studies() -> list[Study]:
    """The hosted ones first, and of each kind the latest."""
    with database.reading() as db:
        rows = db.execute("SELECT name, environment, is_hosted FROM studies ORDER BY is_hosted DESC, rowid DESC")
        return [Study(name, environment, bool(is_hosted)) for name, environment, is_hosted in rows]


def add_study(db: sqlite3.Connection, study: Study) -> None:
    row = study.name, study.environment, study.is_hosted
    db.execute("INSERT OR IGNORE INTO studies VALUES (?, ?, ?, NULL)", row)
    if db.execute("SELECT * FROM studies WHERE name = ?", (study.name,)).fetchone()[: len(row)] != row:
        raise CpaError(f"There is a study {study.name!r} of another kind of game. Give this one a new name.")


def study_on_play(corpus_name: str, environment: str) -> Study:
    return Study(f"Play, on {environment} plans of {corpus_name}", environment, is_hosted=False)


def _gaps_that_matter(play: Play) -> int:
    """How many players lack a part that is theirs to make."""
    return sum(
        any(target in play.observe(player).can_make for _, target in play.game.missing_edges(player))
        for player in PLAYERS
    )


def begin(
    db: sqlite3.Connection,
    study: Study,
    corpus: Corpus,
    game_id: str,
    *,
    first_seed: int,
    agent: AgentRef | None,
    agents_side: int | None,
    slot: int | None = None,
) -> str:
    """Returns the game's id. Of a few seeds it takes one with which the players need each other."""
    rules, game = corpus.environment.rules_of_play(), corpus.game(game_id)
    seed = max(range(first_seed, first_seed + _DEALS_TRIED), key=lambda seed: _gaps_that_matter(rules(game, seed)))
    (latest,) = db.execute("SELECT coalesce(max(began), 0) FROM games").fetchone()
    sitting_id = secrets.token_hex(6)
    add_study(db, study)
    database.insert(
        db,
        "games",
        id=sitting_id,
        began=max(time.time_ns() // 10**6, latest + 1),
        study=study.name,
        plan=plans.store(db, plans.copied(corpus, game_id, game_id)),
        origin=as_json(CorpusRef.to(corpus)),
        origin_game=game_id,
        seed=seed,
        condition=agent.called.label if agent else PERSON,
        slot=slot,
        agent=agent and as_json(agent),
        agents_side=agents_side,
        is_kept=study.is_hosted,
        believes_of_plan=False,
    )
    return sitting_id


def begin_on_play(corpus: Corpus, game_id: str, agent: AgentRef, agents_side: int) -> str:
    study = study_on_play(corpus.name, corpus.environment.name)
    with database.writing() as db:
        return begin(
            db, study, corpus, game_id, first_seed=secrets.randbelow(10**6), agent=agent, agents_side=agents_side
        )


def keep(sitting_id: str) -> None:
    """Call it only with the person's consent. It adds no words, so it cannot bring a deleted game back."""
    with database.writing() as db:
        db.execute("UPDATE games SET is_kept = 1 WHERE id = ?", (fetch(db, sitting_id).id,))
