"""Bounds far above real use, so that a wrong file is refused quickly. docs/data.md lists them."""

TEXT_BYTES = 16 * 2**20  # One log or plan.
CONFIG_BYTES = 256 * 2**20  # A table, or the label or split file of a whole corpus.
GAME_SECONDS = 3 * 3600
MESSAGES = 5_000
MESSAGE_CHARACTERS = 10_000  # Also of any other cell that is read.
PLAN_NODES = 21
TABLE_NODES = 128  # Of one plan, in a corpus of tables.
JSON_DEPTH = 20
RAW_FRAMES = 1_000_000
FRAME_SIDE = 4_096
ARCHIVE_BYTES = 200 * 2**30
ARCHIVE_FILES = 500_000
FOLDERS = 50_000


def too_long(text: str) -> str:
    """Ends a sentence about a message."""
    return f"has {len(text):,} characters, over the limit of {MESSAGE_CHARACTERS:,}."
