"""What a bundle of format 1 has that a later one has not."""

from pathlib import Path

from cpa.core.reader import LICENCE_FILE

FURTHER_FILES = ("log.txt", "files_read.json")  # Of a job.


def source_of_games(games: Path, subset: str) -> str:
    """Its manifest does not say where its games are opened. They are the one file or folder beside the licence."""
    place = next(file for file in games.iterdir() if file.name != LICENCE_FILE).name
    return f"{place}:{subset}" if subset else place
