"""A crafting game as plain data, for the command line and the pages."""

from typing import Any

from cpa.core.events import Video
from cpa.core.players import PLAYERS
from cpa.environments.crafting.game import CraftingGame
from cpa.files.video import VideoFile


def summary(game: CraftingGame) -> dict[str, Any]:
    return {
        "goal": game.plan.goal,
        "duration": game.duration,
        "materials": len(game.plan.nodes),
        "hidden_recipes": sum(map(len, game.hidden)),
        "messages": len(game.utterances),
        "questions": len(game.unpaired if game.asks_unpaired else game.pairs),
    }


def details(game: CraftingGame) -> dict[str, Any]:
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


def _video(video: Video | None) -> dict[str, Any] | None:
    if not isinstance(video, VideoFile):
        return None if video is None else {"file": None}  # Simulated frames are drawn on demand.
    frames = len(range(0, video.raw_frames, video.step))
    return {"file": video.path.name, "raw_frames": video.raw_frames, "step": video.step, "frames": frames}
