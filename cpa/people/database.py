"""The one record of people's games: a SQLite file that Play, `cpa host` and the commands share."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from cpa.core.errors import CpaError
from cpa.files.workspace import folder, home

FORMAT = 1  # Raising it needs a migration in `legacy`.
_BUSY_SECONDS = 10
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS studies (
    name TEXT PRIMARY KEY, environment TEXT NOT NULL, is_hosted INTEGER NOT NULL, design TEXT
);
CREATE TABLE IF NOT EXISTS plans (id TEXT PRIMARY KEY, files TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS games (
    id TEXT PRIMARY KEY, began INTEGER NOT NULL UNIQUE, study TEXT NOT NULL REFERENCES studies,
    plan TEXT REFERENCES plans, origin TEXT NOT NULL, origin_game TEXT NOT NULL, seed INTEGER NOT NULL,
    condition TEXT NOT NULL, slot INTEGER, agent TEXT, agents_side INTEGER,
    left_by INTEGER NOT NULL DEFAULT 0, is_kept INTEGER NOT NULL, believes_of_plan INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS turns (
    game TEXT REFERENCES games ON DELETE CASCADE, number INTEGER, noted TEXT NOT NULL, PRIMARY KEY (game, number)
);
CREATE TABLE IF NOT EXISTS answers (
    game TEXT REFERENCES games ON DELETE CASCADE, turns INTEGER, player INTEGER, answers TEXT NOT NULL,
    time REAL NOT NULL, PRIMARY KEY (game, turns, player)
);
CREATE TABLE IF NOT EXISTS participants (
    pseudonym TEXT PRIMARY KEY, study TEXT NOT NULL REFERENCES studies, outside_id TEXT NOT NULL, token TEXT,
    consented REAL NOT NULL, consent TEXT NOT NULL, code TEXT NOT NULL, condition TEXT, queued REAL,
    game TEXT REFERENCES games ON DELETE SET NULL, player INTEGER, dismissed TEXT,
    UNIQUE (study, outside_id), UNIQUE (study, token)
);
CREATE TABLE IF NOT EXISTS exports (folder TEXT, game INTEGER, PRIMARY KEY (folder, game));
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class RecordError(CpaError):
    """The record could not be read or written. Whatever was being written is not in it."""


def path() -> Path:
    return home() / "people.sqlite"


@contextmanager
def _transaction(file: Path | str, begin: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(file, _BUSY_SECONDS, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            # Deleted words are overwritten. There is no write-ahead log, in which they would stay.
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL;")
            (stored_format,) = db.execute("PRAGMA user_version").fetchone()
            if stored_format > FORMAT:
                raise RecordError(f"{file} is from a later version. Upgrade mindcraft-cpa.")
            if not stored_format:
                db.executescript(_TABLES)
            db.execute(begin)
            with db:  # It commits, or else rolls back.
                yield db
    except sqlite3.DatabaseError as error:
        raise RecordError(
            f"{file}: the record of people's games failed ({error}). Check the free disk space and the file's "
            "permissions, or restore it from a copy."
        ) from error


@contextmanager
def reading() -> Iterator[sqlite3.Connection]:
    """A workspace with no record reads as an empty one."""
    with _transaction(path() if path().exists() else ":memory:", "BEGIN") as db:
        yield db


@contextmanager
def writing() -> Iterator[sqlite3.Connection]:
    """One writer at a time. All that it wrote is on the disk when the block ends, or else none of it."""
    if not path().exists():
        (folder() / path().name).touch(0o600)  # It holds people's words and ids.
    with _transaction(path(), "BEGIN IMMEDIATE") as db:
        yield db


def insert(db: sqlite3.Connection, table: str, **values: object) -> None:
    marks = ", ".join("?" * len(values))
    db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", list(values.values()))
