"""Reviewer matching as an environment."""

import random
from collections.abc import Sequence, Set
from dataclasses import replace
from types import MappingProxyType

from cpa.core.drawing import Colour, Matrix, MatrixCell
from cpa.core.environment import Environment
from cpa.core.tasks import Edge, Task
from cpa.environments.matching.browsing import MatchingBrowsing
from cpa.environments.matching.features import MatchingFeatures
from cpa.environments.matching.game import MatchingGame
from cpa.environments.matching.grounding import MatchingGrounding
from cpa.environments.matching.play.rules import MatchingPlay
from cpa.environments.matching.prompts import MatchingPrompts
from cpa.environments.matching.rules import RULES
from cpa.environments.matching.slices import MatchingSlicing
from cpa.environments.matching.vocabulary import ANSWERS, PAPERS, REVIEWERS
from cpa.environments.matching.wording import MatchingWording

_SEEN_BY = {(True, True): "both players", (True, False): "player 1 alone", (False, True): "player 2 alone"}


def _cell(game: MatchingGame, cell: Edge, player: int | None) -> MatrixCell:
    value, seeing = game.values[cell], (game.sees(1, cell), game.sees(2, cell))
    about = f"worth {value}, and seen by {_SEEN_BY.get(seeing, 'neither player')}"
    if player is None:
        return MatrixCell(value, any(seeing), about)
    if game.sees(player, cell):
        about += f" (player {player}'s screen showed {int(value * game.scales[player - 1])})"
    return MatrixCell(value, game.sees(player, cell), about)


class Matching(Environment[MatchingGame]):
    name = "matching"
    names = (*REVIEWERS, *PAPERS)
    answers = MappingProxyType({Task.KNOWLEDGE: ANSWERS})
    modalities = MappingProxyType({"D": "chat text", "M": "proposals"})
    rules = RULES
    has_plan_quality = True
    folds = 5
    play = MatchingPlay
    extensions = (
        MatchingWording,
        MatchingBrowsing,
        MatchingSlicing,
        MatchingPrompts,
        MatchingFeatures,
        MatchingGrounding,
    )

    def redraw(self, game: MatchingGame, named: Set[Edge], rng: random.Random) -> MatchingGame:
        """The cells that nobody named change places, each with its value and who sees it.

        People name their best cells, so the rest are lower than fresh ones would be.
        """
        others = [cell for cell in game.values if cell not in named]
        dealt = dict(zip(others, rng.sample(others, len(others)), strict=True))
        origins = {cell: dealt.get(cell, cell) for cell in game.values}
        first, second = (frozenset(cell for cell, origin in origins.items() if origin in seen) for seen in game.seen)
        return replace(game, table=tuple(map(game.values.__getitem__, origins.values())), seen=(first, second))

    def draw(self, game: MatchingGame, player: int | None) -> Matrix:
        return Matrix(game.reviewers, PAPERS, {cell: _cell(game, cell, player) for cell in game.values})

    def check_plan(self, edges: Sequence[Edge]) -> None:
        ends = [name for edge in edges for name in edge]
        if len(set(ends)) < len(ends):
            raise ValueError("gave a reviewer or a paper twice. Each may be in one pair only")

    def spoken(self, name: str) -> str:
        return name.lower() if name in ANSWERS else name

    def colour(self, name: str) -> Colour:
        return (0, 158, 115) if name not in PAPERS else (204, 121, 167)


MATCHING = Matching()
