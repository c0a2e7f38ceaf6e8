"""A game's own copy of its plan, as the files of a corpus with one game and no chat."""

import json
import sqlite3
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cpa.core.corpus import Corpus
from cpa.core.hashing import digest
from cpa.core.reader import LICENCE_FILE
from cpa.core.splits import TRAINING
from cpa.environments.registry import writer_of
from cpa.environments.sources import licence_of


class OwnPlan(NamedTuple):
    id: str
    corpus: Corpus
    licence: str  # Of the corpus that it came from. It goes with every export.


@lru_cache(maxsize=1024)
def copied(origin: Corpus, game_id: str, name: str) -> str:
    """As the record holds it. The deal depends on the game's `name`."""
    blank = origin.environment.rules_of_play()(origin.game(game_id), 0).as_game(name)
    alone = replace(origin, games=(blank,), splits={name: TRAINING}, environment=origin.environment.without_clock())
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "plan")
        writer_of(origin.environment.name).write(alone, folder)
        # Latin-1 turns any bytes into text and back.
        files = {file.name: file.read_bytes().decode("latin-1") for file in folder.iterdir()}
    if licence := licence_of(origin):
        files[LICENCE_FILE] = licence.read_bytes().decode("latin-1")
    return json.dumps(files, sort_keys=True)


def store(db: sqlite3.Connection, files: str) -> str:
    plan_id = digest(files)
    db.execute("INSERT OR IGNORE INTO plans VALUES (?, ?)", (plan_id, files))
    return plan_id


@lru_cache(maxsize=1024)
def opened(environment: str, files: str) -> OwnPlan:
    contents = json.loads(files)
    with TemporaryDirectory() as scratch:
        for name, content in contents.items():
            Path(scratch, Path(name).name).write_bytes(content.encode("latin-1"))
        corpus = writer_of(environment).read(Path(scratch), "", "a game's own plan")
    return OwnPlan(digest(files), corpus, contents.get(LICENCE_FILE, ""))
