"""Easy made-up games, for checking that a model runs and can learn. They say nothing about people."""

import random
from functools import lru_cache

from cpa.core.corpus import Corpus
from cpa.core.events import Move, Utterance
from cpa.core.players import PLAYERS, partner_of
from cpa.core.splits import balanced_split
from cpa.environments.matching.assignment import Proposal
from cpa.environments.matching.environment import MATCHING
from cpa.environments.matching.game import MatchingGame
from cpa.environments.matching.vocabulary import ACCEPT, PAPERS, REVIEWERS, SIDE, UNSEEN_VALUE, grid_of

_HIGH_VALUE = 95


def _made_up_game(number: int, dull_cells: int) -> MatchingGame:
    """Every cell is worth 50 but one, which is then the whole plan. One player sees it and names it."""
    draw = random.Random(number)
    papers = draw.sample(PAPERS, SIDE)
    high = draw.choice(list(zip(REVIEWERS, papers, strict=True)))
    teller = draw.choice(PLAYERS)
    dull = [cell for cell in grid_of(REVIEWERS) if cell != high]
    seen = {player: frozenset(draw.sample(dull, dull_cells)) for player in PLAYERS}
    seen[teller] |= {high}
    chat = (
        Utterance(1, teller, "{} is great for {}".format(*high)),
        Utterance(1, teller, "", Proposal(args=tuple(papers))),
        Utterance(1, partner_of(teller), "", Move(ACCEPT)),
    )
    table = tuple(_HIGH_VALUE if cell == high else UNSEEN_VALUE for cell in grid_of(REVIEWERS))
    return MatchingGame(f"easy{number:03}", 2, table, (seen[1], seen[2]), (1.0, 1.0), chat)


@lru_cache(maxsize=2)
def made_up_corpus(games: int, dull_cells: int = 12) -> Corpus:
    """Each player also sees `dull_cells` that are worth 50."""
    played = tuple(_made_up_game(number, dull_cells) for number in range(1, games + 1))
    name = "easy matching (simulated)"
    return Corpus(name, name, played, balanced_split(played), simulated=True, environment=MATCHING)
