"""How the listener reads each message, in words for the chat."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from cpa.core.events import Message
from cpa.core.game import Game
from cpa.core.players import PLAYERS, partner_of
from cpa.core.view import Part
from cpa.predictors import listener
from cpa.ui.session import current

_claims = lru_cache(maxsize=16)(listener.readings)


def _lines(said: Message, claims: Sequence[str], player: int | None) -> list[str]:
    who = "Partner" if player == partner_of(said.speaker) else f"Player {said.speaker}"
    return [f"{who} {claim}" for claim in claims]


def of_view(chat: Mapping[int, Message], part: Part, player: int) -> dict[int, list[str]]:
    """By the messages' places, as this player reads them. Empty in an environment that reads no claims."""
    places = sorted(chat, key=lambda place: chat[place].second)
    claims = _claims(current().environment, tuple(chat[place] for place in places), part, player)
    if claims is None:
        return {}
    return {place: _lines(chat[place], made, player) for place, made in zip(places, claims, strict=True)}


def of_game(game: Game, player: int | None = None) -> dict[int, list[str]]:
    """With no `player`, each message as the one who receives it reads it."""
    if player:
        return of_view(dict(enumerate(game.messages)), game.view(player).plan, player)
    by_reader = {n: _claims(current().environment, game.messages, game.view(n).plan, n) for n in PLAYERS}
    return {
        place: _lines(said, claims[place], None)
        for place, said in enumerate(game.messages)
        if (claims := by_reader[partner_of(said.speaker)]) is not None
    }
