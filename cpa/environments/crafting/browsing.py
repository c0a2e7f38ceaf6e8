"""How a crafting game is listed, shown and found."""

from typing import Any

from cpa.core.errors import listed
from cpa.core.events import Message, Video
from cpa.core.players import PLAYERS
from cpa.environments.crafting import search
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.vocabulary import spoken
from cpa.environments.extensions.browsing import Browsing, hidden_from
from cpa.files.video import VideoFile


def _video(video: Video | None) -> dict[str, Any] | None:
    if not isinstance(video, VideoFile):
        return None if video is None else {"file": None}  # Simulated frames are drawn on demand.
    frames = len(range(0, video.raw_frames, video.step))
    return {"file": video.path.name, "raw_frames": video.raw_frames, "step": video.step, "frames": frames}


class CraftingBrowsing(Browsing):
    def summary(self, game: CraftingGame) -> dict[str, Any]:
        return {
            "goal": game.plan.goal,
            "duration": game.duration,
            "materials": len(game.plan.nodes),
            "hidden_recipes": sum(map(len, game.hidden)),
            "messages": len(game.utterances),
            "questions": len(game.unpaired if game.asks_unpaired else game.pairs),
        }

    def details(self, game: CraftingGame) -> dict[str, Any]:
        return {
            "swapped": game.swapped,
            "start": game.start,
            "end": game.start + game.duration,
            "goal": game.plan.goal,
            "utterances": [
                {
                    "second": said.second,
                    "speaker": said.speaker,
                    "account": game.account(said.speaker),
                    "text": said.text,
                    "materials": said.names,
                    "move": said.move and said.move.name,
                    "move_args": said.move and said.move.args,
                }
                for said in game.messages
            ],
            "question_pairs": [
                {
                    "second": pair.second,
                    "subjects": pair.subjects,
                    **{f"player{player}": vars(pair.record(player)) for player in PLAYERS},
                }
                for pair in game.pairs
            ],
            "unpaired": [
                {"player": submission.player, "subjects": submission.subjects, **vars(submission.record)}
                for submission in game.unpaired
            ],
            "unpaired_records": len(game.unpaired),
            "video": {view: _video(game.videos.get(view)) for view in ("player1", "player2", "third")},
        }

    def lacks(self, game: CraftingGame, player: int) -> str:
        products = list(map(spoken, game.view(player).plan.hidden))
        recipes = "the recipes" if len(products) > 1 else "the recipe"
        return f"{recipes} for {listed(products)}" if products else "nothing"

    def plan_lines(self, game: CraftingGame) -> list[str]:
        return [
            f"{product} = {' + '.join(parts)}" + hidden_from([n for n in PLAYERS if product in game.hidden[n - 1]])
            for product, parts in game.plan.recipes.items()
        ]

    def exchange(self, game: CraftingGame, player: int) -> list[Message]:
        """The first message with all ingredients of a hidden recipe, after the player's question if there is one."""
        for place, said in enumerate(game.messages):
            for product in game.view(player).plan.hidden:
                if said.speaker != player and set(game.plan.recipes[product]) <= set(said.names):
                    before = game.messages[max(place - 3, 0) : place]
                    asked = [message for message in before if message.speaker == player and message.names == (product,)]
                    return [*asked[-1:], said]
        return []

    def find(self, game: CraftingGame, query: str, within: str) -> str | None:
        return search.find(game, query, within, tuple(self.environment.names))
