"""Which games train, validate and test."""

import random
from collections.abc import Sequence

from cpa.core.game import Game

TRAINING, VALIDATION, TEST = SPLITS = ("training", "validation", "test")
ALL = "all"
UNASSIGNED = "unassigned"  # In the folder, but not in its split file.
SEEN = "seen"  # Not scored, since the predictor met the same game in training or validation.
_SPELLINGS = {"train": TRAINING, "val": VALIDATION, "valid": VALIDATION, "dev": VALIDATION, "testing": TEST}


def split_named(name: str) -> str:
    """In our spelling, if it is a usual one."""
    plain = name.strip().lower()
    return _SPELLINGS.get(plain, plain)


def _deal(games: Sequence[Game], counts: dict[str, int]) -> dict[str, str]:
    """Deals games out by length, so that every part gets short and long ones, in a seeded order."""
    spread = sorted(((i + 0.5) / count, part) for part, count in counts.items() for i in range(count))
    parts = [part for _, part in spread]
    draw = random.Random(0)
    hand = max(5, len(counts))
    hands = (parts[first : first + hand] for first in range(0, len(parts), hand))
    dealt = [part for cards in hands for part in draw.sample(cards, len(cards))]
    by_length = sorted(games, key=lambda game: (game.duration, game.id))
    return {game.id: part for game, part in zip(by_length, dealt, strict=True)}


def balanced_split(games: Sequence[Game], held_out: float = 0.2) -> dict[str, str]:
    """Validation and test each get the share `held_out`."""
    test = min(max(round(held_out * len(games)), 1), len(games))
    validation = test if len(games) > 2 else 0
    return _deal(games, {TRAINING: len(games) - test - validation, VALIDATION: validation, TEST: test})


def fold_split(games: Sequence[Game], fold: int, folds: int) -> dict[str, str]:
    """Tests on fold `fold` (from 1) and validates on the next."""
    sizes = {str(k + 1): len(range(k, len(games), folds)) for k in range(folds)}
    roles = {str(fold): TEST, str(fold % folds + 1): VALIDATION}
    return {game: roles.get(part, TRAINING) for game, part in _deal(games, sizes).items()}
