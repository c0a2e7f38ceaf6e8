"""Easy made-up games, for checking that a model runs and can learn. They say nothing about people."""

import random
from functools import lru_cache

from cpa.core.corpus import Corpus
from cpa.core.events import Move, Utterance
from cpa.core.players import PLAYERS
from cpa.core.splits import balanced_split
from cpa.environments.matching.environment import MATCHING
from cpa.environments.matching.game import MatchingGame
from cpa.environments.matching.vocabulary import ACCEPT, CELLS, PAPERS, PROPOSE, REVIEWERS, SIDE, UNSEEN_VALUE

_HIGH_VALUE = 95
_DULL_CELLS = 12  # That each player sees besides.


def _made_up_game(number: int) -> MatchingGame:
    """Every cell is worth 50 but two. Each player sees one of the two and names it, and those two are the plan."""
    draw = random.Random(number)
    assignment = list(zip(REVIEWERS, draw.sample(PAPERS, SIDE), strict=True))
    high = draw.sample(assignment, len(PLAYERS))
    dull = [cell for cell in CELLS if cell not in high]
    first, second = (frozenset([cell, *draw.sample(dull, _DULL_CELLS)]) for cell in high)
    chat = [
        Utterance(player, player, f"{reviewer} is great for {paper}")
        for player, (reviewer, paper) in zip(PLAYERS, high, strict=True)
    ]
    last = len(chat)
    chat.append(Utterance(last, 1, "", Move(PROPOSE, tuple(paper for _, paper in assignment))))
    chat.append(Utterance(last, 2, "", Move(ACCEPT)))
    table = tuple(_HIGH_VALUE if cell in high else UNSEEN_VALUE for cell in CELLS)
    return MatchingGame(f"easy{number:03}", last + 1, table, (first, second), (1.0, 1.0), tuple(chat))


@lru_cache(maxsize=2)
def made_up_corpus(games: int) -> Corpus:
    played = tuple(_made_up_game(number) for number in range(1, games + 1))
    name = "easy matching (simulated)"
    return Corpus(name, name, played, balanced_split(played), simulated=True, environment=MATCHING)
