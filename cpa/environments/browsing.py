"""A corpus's games as plain data, for the command line and the pages."""

from typing import Any

from cpa.core.corpus import Corpus
from cpa.core.game import Game
from cpa.core.players import PLAYERS
from cpa.environments.extensions.browsing import Browsing
from cpa.environments.extensions.query import Query


def game_rows(corpus: Corpus) -> list[dict[str, Any]]:
    return [
        {"id": game.id, "split": corpus.splits[game.id]} | Browsing.of(corpus.environment).summary(game)
        for game in corpus.games
    ]


def game_details(corpus: Corpus, game: Game) -> dict[str, Any]:
    return {
        "id": game.id,
        "corpus": corpus.name,
        "split": corpus.splits[game.id],
        "duration": game.duration,
        "plan_edges": sorted(game.plan_edges),
        "missing_edges": {f"player{player}": sorted(game.missing_edges(player)) for player in PLAYERS},
        **Browsing.of(corpus.environment).details(game),
    }


def search(corpus: Corpus, text: str, within: str) -> dict[str, str]:
    """The matching line by game. `within` is "chat", "plans" or "names"."""
    if not text.strip():
        return {game.id: "" for game in corpus.games}
    if within == "names":
        parts = Query.of(text, ()).phrases or (text.strip(),)  # An id is no word, so any part of it counts.
        return {
            game: ""
            for game, split in corpus.splits.items()
            if all(part in f"{game.lower()} {split}" for part in parts)
        }
    lines = {game.id: Browsing.of(corpus.environment).find(game, text, within) for game in corpus.games}
    return {game: line for game, line in lines.items() if line is not None}
