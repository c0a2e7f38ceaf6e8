"""How a game is listed, shown and found."""

from collections.abc import Sequence
from typing import Any

from cpa.core.environment import Extension
from cpa.core.events import Message, Utterance
from cpa.core.players import PLAYERS
from cpa.environments.extensions.query import Query
from cpa.environments.extensions.wording import Wording


class Browsing(Extension):
    def lacks(self, game: Any, player: int) -> str:
        """Completes "Player 1 lacks"."""
        return ", ".join(map(Wording.of(self.environment).edge_text, sorted(game.missing_edges(player)))) or "nothing"

    def plan_lines(self, game: Any) -> list[str]:
        """The plan as text, with who lacks what."""
        return [
            Wording.of(self.environment).edge_text(edge)
            + hidden_from([player for player in PLAYERS if edge in game.missing_edges(player)])
            for edge in sorted(game.plan_edges)
        ]

    def summary(self, game: Any) -> dict[str, Any]:
        """Its columns in a list of games."""
        return {"plan_edges": len(game.plan_edges), "messages": len(game.utterances)}

    def details(self, game: Any) -> dict[str, Any]:
        """What `cpa show` gives besides its plan, as JSON."""
        return {"utterances": [_message_json(said) for said in game.messages]}

    def exchange(self, game: Any, player: int) -> list[Message]:
        """A piece of chat in which the partner tells something that this player lacks, if there is one."""
        missing = [set(edge) for edge in game.missing_edges(player)]
        return [said for said in game.messages if said.speaker != player and set(said.names) in missing][:1]

    def find(self, game: Any, query: str, within: str) -> str | None:
        """A line of its "chat" or "plans" that has the query's words, and its names in any spelling."""
        read = game.part(1).read
        asked = Query.of(query, read(Utterance(0, 1, query)).mentions)
        lines = game.messages if within == "chat" else [read(Utterance(0, 1, line)) for line in self.plan_lines(game)]
        return next((line.text for line in lines if asked.finds(line.text, set(line.names))), None)


def hidden_from(players: Sequence[int]) -> str:
    return "".join(f"  (hidden from player {player})" for player in players)


def _message_json(said: Message) -> dict[str, Any]:
    return {
        "second": said.second,
        "speaker": said.speaker,
        "text": said.text,
        "names": said.names,
        "move": said.move and said.move.name,
        "move_args": said.move and said.move.args,
    }
