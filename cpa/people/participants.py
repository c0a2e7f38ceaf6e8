"""A study's participants: their consent, their condition, and the game that they are seated at."""

import hashlib
import json
import random
import secrets
import sqlite3
import time
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields

from cpa.agents.reference import AgentRef
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, listed
from cpa.core.players import PLAYERS, partner_of
from cpa.people import database, sittings
from cpa.people.sittings import PERSON, Study

NO_PARTNER, FULL, WITHDRAWN = "no partner came", "the study was full", "the game was withdrawn"
ARRIVALS_A_GAME = 4  # So that made-up ids cannot fill the disk.
_SEEDS_A_SLOT = 100


class Refused(CpaError):
    """Its text is for the participant."""


@dataclass(frozen=True)
class Design:
    """What the researcher asked for."""

    name: str
    corpus: Corpus
    partners: Mapping[str, AgentRef | None]  # By condition.
    consent: str
    instructions: str
    code: str | None  # Without it, each participant gets one of their own.
    most_games: int
    wait_seconds: float  # For a partner.
    move_seconds: float  # For a turn, or a round of questions.

    @property
    def study(self) -> Study:
        return Study(self.name, self.corpus.environment.name, is_hosted=True)


@dataclass(frozen=True)
class Participant:
    pseudonym: str
    outside_id: str  # From the link. It never leaves the record but on People.
    code: str
    condition: str | None  # None until they have read the instructions.
    queued: float | None
    game: str | None
    player: int | None
    dismissed: str | None  # Why they have no game.

    @property
    def is_waiting(self) -> bool:
        return self.condition is not None and self.game is None and self.dismissed is None


def open_study(design: Design) -> None:
    """Once someone has consented, what they were told and the conditions stay. Limits and times may change."""
    fixed = {
        "--partner": sorted(design.partners),
        "--consent": design.consent,
        "--instructions": design.instructions,
        "--code": design.code,
    }
    with database.writing() as db:
        sittings.add_study(db, design.study)
        (stored,) = db.execute("SELECT design FROM studies WHERE name = ?", (design.name,)).fetchone()
        changed = [flag for flag, value in json.loads(stored or "{}").items() if value != fixed[flag]]
        if changed and _count(db, "participants", design):
            raise CpaError(
                f"The study {design.name!r} has participants, and began with another {listed(changed)}. Give what it "
                "began with to go on, or a new name with --study."
            )
        db.execute("UPDATE studies SET design = ? WHERE name = ?", (json.dumps(fixed), design.name))


def where(db: sqlite3.Connection, condition: str, *values: object) -> list[Participant]:
    columns = ", ".join(field.name for field in fields(Participant))
    rows = db.execute(f"SELECT {columns} FROM participants WHERE {condition} ORDER BY consented", values)
    return [Participant(*row) for row in rows]


def of_study(name: str) -> list[Participant]:
    with database.reading() as db:
        return where(db, "study = ?", name)


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def holding(study: str, token: str) -> Participant | None:
    """The token is a secret of the browser in which they consented."""
    with database.reading() as db:
        return next(iter(where(db, "study = ? AND token = ?", study, _hashed(token))), None)


def _count(db: sqlite3.Connection, table: str, design: Design) -> int:
    return int(db.execute(f"SELECT count(*) FROM {table} WHERE study = ?", (design.name,)).fetchone()[0])


def require_room(db: sqlite3.Connection, design: Design, outside_id: str) -> None:
    """For someone whom no token vouches for."""
    query = "SELECT token FROM participants WHERE study = ? AND outside_id = ?"
    if known := db.execute(query, (design.name, outside_id)).fetchone():
        if known["token"]:
            raise Refused(
                "This link has been used in another browser. Go on there, or ask the researcher to let you in again."
            )
    elif (
        _count(db, "games", design) >= design.most_games
        or _count(db, "participants", design) >= ARRIVALS_A_GAME * design.most_games
    ):
        raise Refused("This study is full. Nothing about you has been stored. Thank you for your interest.")


def consent(design: Design, outside_id: str, token: str) -> None:
    """The first that is stored of a participant."""
    with database.writing() as db:
        require_room(db, design, outside_id)
        db.execute(
            "INSERT INTO participants (pseudonym, study, outside_id, token, consented, consent, code) "
            "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (study, outside_id) DO UPDATE SET token = excluded.token",
            (
                f"person-{secrets.token_hex(5)}",
                design.name,
                outside_id,
                _hashed(token),
                time.time(),
                design.consent,
                design.code or secrets.token_hex(4).upper(),
            ),
        )


def let_in_again(pseudonym: str) -> None:
    """The next browser to consent with their id takes their place."""
    with database.writing() as db:
        db.execute("UPDATE participants SET token = NULL WHERE pseudonym = ?", (pseudonym,))


def dismiss(db: sqlite3.Connection, participant: Participant, reason: str) -> None:
    db.execute("UPDATE participants SET dismissed = ? WHERE pseudonym = ?", (reason, participant.pseudonym))


def _free_slot(db: sqlite3.Connection, design: Design, condition: str) -> int:
    """The first that has no game in this condition. One that somebody left is given out again."""
    query = "SELECT slot FROM games WHERE study = ? AND condition = ? AND NOT left_by"
    taken = {slot for (slot,) in db.execute(query, (design.name, condition))}
    left = sittings.where(db, "study = ? AND condition = ? AND left_by", design.name, condition)
    taken |= {sitting.slot for sitting in left if sitting.is_complete}  # Only the last questions went unanswered.
    return min(set(range(len(taken) + 1)) - taken)


def _seat(db: sqlite3.Connection, design: Design, condition: str, people: list[Participant]) -> str | None:
    """Returns their game's id, if the study has room for one."""
    if _count(db, "games", design) >= design.most_games:
        for participant in people:
            dismiss(db, participant, FULL)
        return None
    slot = _free_slot(db, design, condition)
    plans = random.Random(design.name).sample(design.corpus.games, len(design.corpus.games))
    agent = design.partners[condition]
    # With an agent, the slot decides who begins: the same for every agent, and the other side when a plan comes again.
    lap, place = divmod(slot, len(plans))
    sides = [PLAYERS[(lap + place) % len(PLAYERS)]] if agent else random.sample(PLAYERS, len(PLAYERS))
    game = sittings.begin(
        db,
        design.study,
        design.corpus,
        plans[place].id,
        first_seed=slot * _SEEDS_A_SLOT,
        agent=agent,
        agents_side=partner_of(sides[0]) if agent else None,
        slot=slot,
    )
    for participant, side in zip(people, sides, strict=True):
        db.execute(
            "UPDATE participants SET game = ?, player = ? WHERE pseudonym = ?", (game, side, participant.pseudonym)
        )
    return game


def waiting(db: sqlite3.Connection, design: Design) -> list[Participant]:
    return where(db, "study = ? AND condition IS NOT NULL AND game IS NULL AND dismissed IS NULL", design.name)


def pair_up(db: sqlite3.Connection, design: Design, present: Collection[str]) -> list[str]:
    """Seats those who wait, if their pseudonyms are `present`. Returns the new games' ids."""
    there = [participant for participant in waiting(db, design) if participant.pseudonym in present]
    pairs = zip(there[::2], there[1::2], strict=False)
    return [game for pair in pairs if (game := _seat(db, design, PERSON, list(pair)))]


def _condition(db: sqlite3.Connection, design: Design, present: Collection[str]) -> str:
    """One of those with the fewest people. Whoever comes while someone waits for a person joins them."""
    if any(other.pseudonym in present for other in waiting(db, design)):
        return PERSON
    counts = Counter(other.condition for other in where(db, "study = ?", design.name))
    fewest = min(counts[condition] for condition in design.partners)
    return secrets.choice([condition for condition in design.partners if counts[condition] == fewest])


def assign(design: Design, participant: Participant, present: Collection[str]) -> list[str]:
    """Once they have read the instructions. Returns the new games' ids."""
    with database.writing() as db:
        condition = _condition(db, design, present)
        change = "UPDATE participants SET condition = ?, queued = ? WHERE pseudonym = ? AND condition IS NULL"
        if not db.execute(change, (condition, time.time(), participant.pseudonym)).rowcount:
            return []
        if condition == PERSON:
            return pair_up(db, design, {*present, participant.pseudonym})
        game = _seat(db, design, condition, [participant])
        return [game] if game else []
