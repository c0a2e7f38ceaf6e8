"""How a game of reviewer matching is listed and shown."""

from typing import Any

from cpa.core.events import Message
from cpa.core.players import PLAYERS
from cpa.environments.extensions.browsing import Browsing
from cpa.environments.matching.game import MatchingGame
from cpa.environments.matching.rules import cells_named
from cpa.environments.matching.slices import count_proposals
from cpa.environments.matching.vocabulary import PAPERS

_SHORT_MESSAGE = 120  # Letters.


class MatchingBrowsing(Browsing):
    def lacks(self, game: MatchingGame, player: int) -> str:
        return f"{len(game.missing_edges(player))} of the plan's {len(game.plan_edges)} cells"

    def summary(self, game: MatchingGame) -> dict[str, Any]:
        quality = game.players_quality
        return {
            "messages": game.duration - 1,
            "words": game.words,
            "proposals": count_proposals(game),
            "plan_cells": len(game.plan_edges),
            "players_quality": None if quality is None else round(quality, 1),
        }

    def details(self, game: MatchingGame) -> dict[str, Any]:
        return super().details(game) | {
            "reviewers": game.reviewers,
            "papers": PAPERS,
            "table": [[game.values[reviewer, paper] for paper in PAPERS] for reviewer in game.reviewers],
            "seen": {f"player{player}": list(game.part(player).cells) for player in PLAYERS},
            "scales": {f"player{player}": game.part(player).scale for player in PLAYERS},
            "best_total": game.best_total,
            "players_quality": game.players_quality,
        }

    def exchange(self, game: MatchingGame, player: int) -> list[Message]:
        """A short message that puts forward a cell which the player lacks, after their question if there is one."""
        chat = {said.second: said for said in game.messages if said.text and len(said.text) <= _SHORT_MESSAGE}
        for second, said in chat.items():
            lacked = [cell for cell in cells_named(said.text, game.reviewers) if cell in game.missing_edges(player)]
            if said.speaker != player and lacked:
                before = chat.get(second - 1)
                is_asked = before and before.speaker == player and "?" in before.text and {*before.names} & {*lacked[0]}
                return [before, said] if before and is_asked else [said]
        return []
