"""Parts of a page about one game."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st
from PIL import Image

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.events import Message, Video
from cpa.core.game import Game, View, views_of
from cpa.core.tasks import Task
from cpa.devices.machine import cores
from cpa.environments.crafting.questions import wording
from cpa.environments.crafting.vocabulary import PLAYERS, spoken
from cpa.evaluation.sources import Source
from cpa.files import frame_cache
from cpa.report.style import clock
from cpa.ui import address, show
from cpa.ui.text import notice, small

if TYPE_CHECKING:
    from cpa.core.events import Frames

_SPLIT_ORDER = {"test": 0, "validation": 1, "training": 2}


def choose_game(corpus: Corpus, splits: Mapping[str, str], scores: Mapping[str, float] | None = None) -> Game:
    """Test games come first; with `scores`, the worst of them."""
    ids = sorted(splits, key=lambda game: (_SPLIT_ORDER.get(splits[game], 3), (scores or {}).get(game, 101), game))
    labels = {
        game: f"{game} · {splits[game]}" + (f" · F1 {scores[game]:.0f}" if scores and game in scores else "")
        for game in ids
    }
    # The default has something to find, and fits a laptop's screen.
    first_split = (corpus.game(game) for game in ids if splits[game] == splits[ids[0]])
    default = next((game.id for game in first_split if all(game.hidden) and len(game.plan.nodes) <= 7), None)
    return corpus.game(address.choose("Game", "game", labels, default=default))


@lru_cache(maxsize=8)
def telling_example(corpus: Corpus) -> tuple[Game, int, list[Message]]:
    """A small game and a player, with one exchange in which the partner tells what that player lacks."""

    def exchange(view: View) -> list[Message]:
        chat, recipes = view.utterances, corpus.game(view.game).plan.recipes
        for place, said in enumerate(chat):
            for made in (
                made
                for made in view.plan.hidden
                if {*recipes[made]} <= {*said.materials} and said.speaker != view.player
            ):
                asked = [
                    own
                    for own in chat[max(place - 3, 0) : place]
                    if own.speaker == view.player and own.materials == (made,)
                ]
                return [*asked[-1:], said]
        return []

    def merit(view: View) -> tuple[bool, int, int]:
        return all(corpus.game(view.game).hidden), len(exchange(view)), -abs(len(view.plan.nodes) - 6)

    best = max(views_of(corpus.games[:200]), key=merit)
    return corpus.game(best.game), best.player, exchange(best)


def choose_player(default: int = 1) -> int:
    labels = {str(player): f"Player {player}" for player in PLAYERS}
    return int(address.choose("Seen by", "player", labels, default=str(default), buttons=True))


def questions(game: Game, task: Task, model: Source | None) -> None:
    """Each answer that a player gave, beside the guess at it that the model made from the other player's view."""
    guesses = {
        own: row.predicted
        for player in (PLAYERS if model else ())
        for own, row in zip(game.partners_answers(player), model.rows(game.id, player) if model else (), strict=False)
    }
    rows = []
    for own in game.submissions:
        answer, guess = own.record.answers[task.slot], guesses.get(own)
        row = {"time": clock(own.record.second), "player": own.player}
        row |= {"question": wording(task, own.record.forms[task.slot], own.subjects) + "?", "answer": spoken(answer)}
        if own in game.unpaired and not game.asks_unpaired:
            row["answer"] = f"{row['answer']} (unpaired, so not scored)"
        if model:
            row["model's guess at it"] = f"{'✓' if guess == answer else '✗'} {spoken(guess)}" if guess else ""
        rows.append(row)
    show.table(pd.DataFrame(rows), height=380, wrap=True)


@lru_cache(maxsize=3)
def _frames(video: Video) -> "Frames":
    try:
        return frame_cache.load_frames(video, frame_cache.LARGE)
    except (OSError, CpaError):  # A read-only workspace has no cache. A corrupt video says so again here.
        return video.frames(frame_cache.LARGE)


def video(game: Game) -> None:
    if not game.videos:
        small("This game has no video.")
        return
    if any(map(frame_cache.is_slow, game.videos.values())) and not address.is_from_link("frame"):
        button = st.empty()
        if not button.button("Show the video", icon=":material/movie:", help="It is decoded once, in some seconds."):
            return
        button.empty()
        with st.spinner("Decoding the video"), suppress(OSError, CpaError):  # Each fault is shown below.
            frame_cache.decode_all(game.videos.values(), cores(), lambda done, total: None)
    second = address.game_time("Game time", "frame", game.duration - 1, game.duration // 2)
    names = {"player1": "Player 1", "player2": "Player 2", "third": "From outside"}
    with st.container(horizontal=True), st.spinner("Decoding the video"):
        for view, recording in game.videos.items():
            try:
                frames, shown = _frames(recording)
                picture = Image.fromarray(frames[shown[min(second, game.duration - 1)]])
                st.image(picture.resize((192, 192), Image.Resampling.NEAREST), f"{names[view]} at {clock(second)}")
            except CpaError as error:
                notice(str(error), "error")
