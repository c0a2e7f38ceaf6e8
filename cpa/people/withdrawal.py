"""Takes a game's words out of all that the workspace holds.

The record goes last. So if anything fails, as on a full disk, the game is still listed and can be withdrawn again.
"""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, counted, listed
from cpa.core.players import PLAYERS
from cpa.environments.registry import downloads
from cpa.environments.sources import load_corpus
from cpa.files.sheets import CSV_SUFFIXES, write_csv
from cpa.files.tables import csv_cells
from cpa.files.workspace import home, replacing
from cpa.people import database, exports, participants, sittings
from cpa.people.sittings import Sitting
from cpa.runs import packing, store
from cpa.runs.store import StoredJob

# All of this is made again when it is needed, and any of it may hold a message or its vector.
_CACHES = ("text", "what-if", "features", "archives")
_TEXT_SUFFIXES = (*CSV_SUFFIXES, ".jsonl", ".ndjson")  # A game has rows or a line of its own in these.


@dataclass(frozen=True)
class Withdrawn:
    games: list[str]
    cleaned: list[str]  # Corpora in the workspace, which now lack the games.
    elsewhere: list[str]  # Exports that still have them.
    runs: list[str]

    @property
    def in_words(self) -> str:
        said = [f"Withdrew {counted(len(self.games), 'game')}."]
        if self.cleaned:
            said.append(f"Taken out of {listed(self.cleaned)}.")
        if self.elsewhere:
            said.append(f"Exported outside the workspace, where you must delete it yourself: {listed(self.elsewhere)}.")
        if self.runs:
            said.append(
                f"Used by {listed(self.runs)}. Their prompts, replies and logs are gone, but their scores and weights "
                "still rest on it, as does any bundle of them. Delete them on Train, and export again."
            )
        return " ".join(said)


def _marks(name: str) -> re.Pattern[bytes]:
    """A game's name is a time in milliseconds, which a format may give in seconds."""
    return re.compile(rf"(?<![\d.]){name[:-3]}\.?{name[-3:]}5?(?!\d)".encode())


def _files_with(name: str, exported: list[Path]) -> list[Path]:
    """The text files that have the game: of exports, but also of copies, uploads and bundles' games."""
    corpora = home().resolve() / "corpora"
    folders = {*exported, *(folder for folder in corpora.glob("*") if folder.name not in downloads())}
    files = (file for folder in folders for file in folder.rglob("*") if file.suffix.lower() in _TEXT_SUFFIXES)
    return sorted(file for file in set(files) if _marks(name).search(file.read_bytes()))


def _opened(places: Iterable[Path]) -> dict[Path, Corpus]:
    corpora = {}
    for place in places:
        with suppress(CpaError):
            corpora[place] = load_corpus(place)
    return corpora


def _packed_copies(name: str) -> dict[Path, Corpus]:
    """The archives and workbooks that have it."""
    corpora = home().resolve() / "corpora"
    files = (*corpora.glob("*"), *corpora.glob("uploads/*/*"))
    packed = _opened(file for file in files if file.is_file() and file.suffix.lower() not in _TEXT_SUFFIXES)
    return {file: corpus for file, corpus in packed.items() if name in corpus.splits}


def _drop(name: str, file: Path) -> None:
    """Its rows or its line. All else stays, with whatever the researcher has changed."""
    with replacing(file) as scratch:
        if file.suffix.lower() in CSV_SUFFIXES:
            write_csv(scratch, [row for row in csv_cells(file, ["game"]) if any(row) and name not in row])
        else:
            lines = file.read_bytes().splitlines(keepends=True)
            scratch.write_bytes(b"".join(line for line in lines if not _marks(name).search(line)))


def _has_used(entry: StoredJob, name: str, digests: set[str]) -> bool:
    """Its own files are asked first, since a job of a later release cannot be opened."""
    if f'"{name}"' in entry.text(store.SEEN_GAMES):
        return True
    if entry.status().finished and entry.has(store.SCORES) and name in set(entry.table(store.SCORES)["game"]):
        return True
    with suppress(CpaError):
        return entry.job().corpus.digest in digests
    return False


def _runs_that_used(name: str, corpora: Iterable[Corpus]) -> list[StoredJob]:
    digests = {corpus.digest for corpus in corpora if name in corpus.splits}
    used = [entry for entry, _ in store.statuses() if _has_used(entry, name, digests)]
    if active := [entry.id for entry in used if entry.status().active]:
        raise CpaError(f"Run {active[0]} is using game {name}. Stop it, or wait for it, and withdraw the game again.")
    return used


def _empty_caches(*names: str) -> None:
    for name in names:
        with suppress(FileNotFoundError):
            shutil.rmtree(home() / "cache" / name)


def _withdraw_copies(sitting: Sitting) -> Withdrawn:
    root, name = home().resolve(), sitting.name
    with database.reading() as db:
        rows = db.execute("SELECT folder FROM exports WHERE game = ?", (sitting.began,))
        exported = [root / folder for (folder,) in rows]
    elsewhere = [place for place in exported if not place.is_relative_to(root)]
    files = _files_with(name, [place for place in exported if place not in elsewhere])
    packed = _packed_copies(name)
    folders = _opened({*(file.parent for file in files), *elsewhere})
    runs = _runs_that_used(name, [*folders.values(), *packed.values()])
    for entry in runs:
        packing.strip_words(entry)
    if exported or files or packed or runs:
        _empty_caches(*_CACHES)
    for file in files:
        _drop(name, file)
    for file in packed:
        file.unlink()
    for folder, corpus in folders.items():
        if folder not in elsewhere and list(corpus.splits) == [name] and folder in exported:
            shutil.rmtree(folder)  # It would no longer open.
    if kept := [place for place, corpus in _opened(set(exported) - set(elsewhere)).items() if name in corpus.splits]:
        raise CpaError(f"{kept[0]} has game {name} in a format that cannot be edited. Delete it, and withdraw again.")
    cleaned = dict.fromkeys([*(file.parent for file in files), *packed])
    return Withdrawn([name], list(map(str, cleaned)), list(map(str, elsewhere)), [entry.id for entry in runs])


def _withdraw_game(sitting: Sitting) -> Withdrawn:
    # One that nobody agreed to keep has never left the record, unless a user's agent gave it to a text encoder.
    withdrawn = _withdraw_copies(sitting) if sitting.is_kept else Withdrawn([sitting.name], [], [], [])
    if sitting.agent and not sitting.agent.is_shipped:
        _empty_caches("text")
    with database.writing() as db:
        for player in PLAYERS:  # How it ended for them still decides their pay.
            reason = f"{participants.WITHDRAWN} ({sitting.state_for(player)})"
            db.execute(
                "UPDATE participants SET dismissed = ? WHERE game = ? AND player = ?", (reason, sitting.id, player)
            )
        db.execute("DELETE FROM games WHERE id = ?", (sitting.id,))
    return withdrawn


def withdraw(name: str) -> Withdrawn:
    """A game, or a participant with their id and their game. Their partner's words in it go too."""
    with exports.lock():
        with database.reading() as db:
            people = participants.where(db, "? IN (pseudonym, outside_id)", name)
            games = sittings.where(db, "? IN (games.id, CAST(began AS TEXT))", name)
            if games and people:
                raise CpaError(f"{name!r} is both a game and a participant. Give the participant's pseudonym.")
            games += [sittings.fetch(db, person.game) for person in people if person.game]
        if not games and not people:
            raise CpaError(f"There is no game or participant {name!r} in the record. `cpa people` lists them.")
        done = list(map(_withdraw_game, games))
        with database.writing() as db:
            db.executemany("DELETE FROM participants WHERE pseudonym = ?", [(person.pseudonym,) for person in people])
    return Withdrawn(
        [game for each in done for game in each.games],
        [place for each in done for place in each.cleaned],
        [place for each in done for place in each.elsewhere],
        [run for each in done for run in each.runs],
    )
