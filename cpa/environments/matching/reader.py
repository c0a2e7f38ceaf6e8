"""Reads DialOp's optimization.jsonl."""

from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import cast

from cpa.core.corpus import Corpus, marked_name
from cpa.core.errors import CpaError, FormatError, readable
from cpa.core.reader import Reader
from cpa.core.splits import balanced_split
from cpa.environments.matching.download import DIALOP, DOWNLOAD, GAMES_FILE, GAMES_SHA256
from cpa.environments.matching.environment import MATCHING
from cpa.environments.matching.game import MatchingGame
from cpa.environments.matching.lines import game_line, read_game
from cpa.environments.matching.made_up import made_up_corpus
from cpa.environments.matching.wording import DESIGN_GAMES
from cpa.files import limits
from cpa.files.text import read_lines
from cpa.files.workspace import file_digest, new_folder

_DEPTHS = ("*", "*/*", "*/*/*")  # The archive has data/optimization.jsonl, and may be unpacked into a folder.
_SUFFIXES = (".jsonl", ".ndjson")
_DESIGN_DIGEST = "c33bbfe9115bea72"  # Of the design games as they were published.


def _games_file(path: Path) -> Path | None:
    """A file that is named outright may have any name. In a folder, the archive's other games lie beside it."""
    if path.is_file():
        return path if path.suffix.lower() in _SUFFIXES or path.stem.lower().startswith("optimization") else None
    for depth in _DEPTHS:
        found = [file for file in sorted(path.glob(depth)) if file.name.lower() == GAMES_FILE]
        if len(found) > 1:
            raise FormatError(path, f"holds {found[0]} and {found[1]}. Open one of the two.")
        if found:
            return found[0]
    return None


def _read_games(file: Path) -> tuple[list[MatchingGame], list[str]]:
    """The games by id, and why each broken line was skipped."""
    games: dict[str, MatchingGame] = {}
    first_lines: dict[object, int] = {}
    skipped = []
    for number, text in enumerate(read_lines(file, limits.CONFIG_BYTES), 1):
        if not text.strip():
            continue
        try:
            game = read_game(text)
            marks = {"has the start_time": game.id, "is a copy": (game.table, game.seen, game.utterances)}
            for fault, mark in marks.items():
                if mark in first_lines:
                    raise ValueError(f"it {fault} of line {first_lines[mark]}")
        except ValueError as error:
            skipped.append(readable(f"Skipped line {number}: {file}:{number}: {error}. Mend the line or remove it."))
            continue
        first_lines |= dict.fromkeys(marks.values(), number)
        games[game.id] = game
    return [games[game_id] for game_id in sorted(games)], skipped


class DialOpFile(Reader):
    environment = MATCHING
    title = "DialOp"
    expects = f"DialOp's games are in a file {GAMES_FILE}."
    writes = True
    download = DOWNLOAD
    subsets = MappingProxyType(
        {"design": lambda game: game.id in DESIGN_GAMES, "fresh": lambda game: game.id not in DESIGN_GAMES}
    )

    def files(self, path: Path) -> list[Path]:
        file = _games_file(path)
        return [file] if file else []

    def read(self, path: Path, source: str, name: str | None) -> Corpus:
        (file,) = self.files(path)
        games, skipped = _read_games(file)
        if not games:
            remedy = f"Check that it is DialOp's {GAMES_FILE}, with one game a line."
            raise CpaError("\n".join([f"{file}: none of its games can be read. {remedy}", *skipped[:3]]))
        simulated = any(game.simulated for game in games)
        corpus = Corpus(
            marked_name(name or _name(path, file), simulated=simulated),
            source,
            tuple(games),
            balanced_split(games),
            simulated=simulated,
            skipped=tuple(skipped),
            environment=MATCHING,
        )
        return replace(corpus, name=f"{DIALOP}:design") if corpus.digest == _DESIGN_DIGEST else corpus

    def write(self, corpus: Corpus, folder: Path) -> None:
        lines = [game_line(cast(MatchingGame, game), simulated=corpus.simulated) for game in corpus.games]
        with new_folder(folder) as scratch:
            (scratch / GAMES_FILE).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    def sample(self) -> Corpus:
        return made_up_corpus(10)

    def copy(self, corpus: Corpus, path: Path, folder: Path) -> Path:
        self.write(corpus, folder)
        return folder


def _name(path: Path, file: Path) -> str:
    if file_digest(file) == GAMES_SHA256:
        return DIALOP
    if path.is_dir():
        return readable(path.name)
    return readable(file.parent.name if file.name.lower() == GAMES_FILE else file.stem)
