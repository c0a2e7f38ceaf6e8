"""Plays MindCraft games between two simple agents."""

import random
from datetime import datetime, timedelta
from functools import lru_cache

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.splits import balanced_split
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.simulator.play import Match

SIMULATED = "simulated"
GAMES, MAX_GAMES = 162, 20_000
_FIRST_START = datetime(2024, 1, 1, 9)


def simulated_source(games: int = GAMES, seed: int = 0, reveal: float = 0.0) -> str:
    options = {"games": (games, GAMES), "seed": (seed, 0), "reveal": (f"{reveal:g}", "0")}
    changed = ",".join(f"{name}={value}" for name, (value, default) in options.items() if value != default)
    return f"{SIMULATED}:{changed}" if changed else SIMULATED


@lru_cache(maxsize=6)
def simulate(games: int = GAMES, seed: int = 0, reveal: float = 0.0) -> Corpus:
    """`reveal`, from 0 to 1, is how much the answers tell about missing knowledge that the chat does not."""
    if not 1 <= games <= MAX_GAMES:
        raise CpaError(f"Cannot simulate {games} games. Choose 1 to {MAX_GAMES}.")
    if not 0 <= reveal <= 1:
        raise CpaError(f"reveal is {reveal:g}. Choose a value from 0 to 1.")
    played = []
    for number in range(1, games + 1):
        start = _FIRST_START + timedelta(days=seed % 1000, hours=number)
        name = f"sim{number:0{max(3, len(str(games)))}}_{start:%Y%m%d_%H%M%S}"
        played.append(Match(random.Random(f"{seed}/{number}"), reveal).play(name, start.hour * 3600))
    source = simulated_source(games, seed, reveal)
    return Corpus(
        source, source, tuple(played), balanced_split(played, held_out=33 / 162), simulated=True, environment=CRAFTING
    )
