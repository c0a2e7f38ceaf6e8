"""Bounds far above real use, so that a wrong file is refused quickly. docs/data.md lists them."""

TEXT_BYTES = 16 * 2**20  # One log or plan.
CONFIG_BYTES = 256 * 2**20  # The label or split file of a whole corpus.
GAME_SECONDS = 3 * 3600
MESSAGES = 5_000
PLAN_NODES = 21
TABLE_NODES = 128  # Of one plan, in a corpus of tables.
JSON_DEPTH = 20
RAW_FRAMES = 1_000_000
FRAME_SIDE = 4_096
ARCHIVE_BYTES = 200 * 2**30
ARCHIVE_FILES = 500_000
FOLDERS = 50_000
