"""Parts of a page about one game."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st
from PIL import Image

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.events import Message, Video
from cpa.core.game import Game, views_of
from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import Task
from cpa.core.view import View, node_names
from cpa.devices.machine import cores
from cpa.evaluation.sources import Source
from cpa.files import frame_cache
from cpa.ui import address, show
from cpa.ui.predictions import warn_if_seen
from cpa.ui.session import current
from cpa.ui.text import notice, small

if TYPE_CHECKING:
    from cpa.core.events import Frames

_SPLIT_ORDER = {"test": 0, "validation": 1, "training": 2}


def _inviting_game(corpus: Corpus, games: Sequence[Game]) -> str | None:
    """It has something to find. It fits a laptop's screen, or else its chat tells player 1 something."""
    with_targets = list(filter(_both_lack_something, games))
    small_games = (game for game in with_targets if len(node_names(game.view(1).plan)) <= 7)
    telling_games = (game for game in with_targets if corpus.environment.exchange(game, 1))
    return next((game.id for game in chain(small_games, telling_games)), None)


def choose_game(corpus: Corpus, splits: Mapping[str, str], scores: Mapping[str, float] | None = None) -> Game:
    """Test games come first; with `scores`, the worst of them."""
    ids = sorted(splits, key=lambda game: (_SPLIT_ORDER.get(splits[game], 3), (scores or {}).get(game, 101), game))
    labels = {
        game: f"{game} · {splits[game]}" + (f" · F1 {scores[game]:.0f}" if scores and game in scores else "")
        for game in ids
    }
    default = _inviting_game(corpus, [corpus.game(game) for game in ids if splits[game] == splits[ids[0]]])
    return corpus.game(address.choose("Game", "game", labels, default=default))


def _both_lack_something(game: Game) -> bool:
    return all(map(game.missing_edges, PLAYERS))


@lru_cache(maxsize=8)
def telling_example(corpus: Corpus) -> tuple[Game, int, list[Message]]:
    """A small game and a player, with one exchange in which the partner tells what that player lacks."""

    def merit(view: View) -> tuple[bool, int, int]:
        game = corpus.game(view.game)
        exchange = corpus.environment.exchange(game, view.player)
        return _both_lack_something(game), len(exchange), -abs(len(node_names(view.plan)) - 6)

    best = max(views_of(corpus.games[:200]), key=merit)
    game = corpus.game(best.game)
    return game, best.player, corpus.environment.exchange(game, best.player)


def choose_player(default: int = 1) -> int:
    labels = {str(player): f"Player {player}" for player in PLAYERS}
    return int(address.choose("Seen by", "player", labels, default=str(default), buttons=True))


def questions(game: Game, task: Task, model: Source | None) -> None:
    """Each answer that a player gave, beside the guess at it that the model made from the other player's view."""
    environment = current().environment
    guesses: dict[tuple[int, int | None], str] = {}
    for player in PLAYERS:
        predicted = model.rows(game.id, partner_of(player)) if model else ()
        guesses |= {(player, place): row.predicted for place, row in enumerate(predicted)}
    rows = []
    for given in game.answers(task):
        answer = environment.spoken(given.answer)
        row = {
            "time": environment.when(given.second),
            "player": given.player,
            "question": f"{given.wording}?",
            "answer": f"{answer} (unpaired, so not scored)" if given.place is None else answer,
        }
        if model:
            guess = guesses.get((given.player, given.place))
            sign = "✓" if guess == given.answer else "✗"
            row["model's guess at it"] = f"{sign} {environment.spoken(guess)}" if guess else ""
        rows.append(row)
    show.table(pd.DataFrame(rows), height=380, wrap=True)
    if model:
        warn_if_seen(model, game)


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
    second = address.game_time("frame", game.duration - 1, game.duration // 2, current().environment)
    names = {"player1": "Player 1", "player2": "Player 2", "third": "From outside"}
    with st.container(horizontal=True), st.spinner("Decoding the video"):
        for view, recording in game.videos.items():
            try:
                frames, shown = _frames(recording)
                picture = Image.fromarray(frames[shown[min(second, game.duration - 1)]])
                st.image(
                    picture.resize((192, 192), Image.Resampling.NEAREST),
                    f"{names[view]} at {current().environment.when(second)}",
                )
            except CpaError as error:
                notice(str(error), "error")
