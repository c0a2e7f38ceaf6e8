"""Parts of a page about one game."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st
from PIL import Image

from cpa.analysis.scores.sources import Source
from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError, counted
from cpa.core.events import Message, Video
from cpa.core.game import Game, target_edges, views_of
from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import Task
from cpa.core.view import View, candidates, node_names
from cpa.devices.machine import cores
from cpa.environments.extensions.browsing import Browsing
from cpa.environments.extensions.wording import Wording
from cpa.files import frame_cache
from cpa.report.viewer.pictures import task_picture, view_picture
from cpa.ui import address, show
from cpa.ui.predictions import seen_note
from cpa.ui.session import current
from cpa.ui.text import notice, small
from cpa.ui.viewer import Panel

if TYPE_CHECKING:
    from cpa.core.events import Frames

_SPLIT_ORDER = {"test": 0, "validation": 1, "training": 2}
_PLAYERS = {str(player): f"Player {player}" for player in PLAYERS}
_BOTH = "both"


def _needs_the_chat(game: Game, environment: Environment) -> bool:
    """Whether no rule finds what player 1 lacks from the plan alone."""
    rules = (rule for rule in environment.rules if not rule.reads and Task.OMK in rule.tasks)
    return all(rule.accept(game.view(1), Task.OMK) != target_edges(game, 1, Task.OMK) for rule in rules)


@lru_cache(maxsize=16)
def _inviting_game(corpus: Corpus, game_ids: tuple[str, ...]) -> str | None:
    """It has something to find. At best it fits a laptop's screen, and its chat tells what player 1 could not guess."""
    environment = corpus.environment
    with_targets = list(filter(_both_lack_something, map(corpus.game, game_ids)))
    small_games = [game for game in with_targets if len(node_names(game.view(1).plan)) <= 7]
    best_games = (
        game
        for game in small_games
        if Browsing.of(environment).exchange(game, 1) and _needs_the_chat(game, environment)
    )
    telling_games = (game for game in with_targets if Browsing.of(environment).exchange(game, 1))
    return next((game.id for game in chain(best_games, small_games, telling_games)), None)


def choose_game(
    corpus: Corpus,
    splits: Mapping[str, str],
    scores: Mapping[str, float] | None = None,
    covered: Collection[str] = (),
    **looks: Any,
) -> Game:
    """Test games come first; with `scores`, the worst of them. It opens on one that a predictor has `covered`."""
    ids = sorted(splits, key=lambda game: (_SPLIT_ORDER.get(splits[game], 3), (scores or {}).get(game, 101), game))
    likely = [game for game in ids if game in covered] or ids
    labels = {
        game: (f"F1 {scores[game]:.0f} · " if scores and game in scores else "")
        + f"{splits[game].capitalize()} game {game}"
        for game in ids
    }
    of_first_split = tuple(game for game in likely if splits[game] == splits[likely[0]])
    inviting = None if scores else _inviting_game(corpus, of_first_split)
    chosen = address.choose("Game", "game", labels, default=inviting or likely[0], named=True, **looks)
    if scores:  # The next page would open on another.
        address.pass_on("game", chosen)
    return corpus.game(chosen)


def _both_lack_something(game: Game) -> bool:
    return all(map(game.missing_edges, PLAYERS))


@lru_cache(maxsize=8)
def telling_example(corpus: Corpus) -> tuple[Game, int, list[Message]]:
    """A small game and a player, with one exchange in which the partner tells what that player lacks."""

    def merit(view: View) -> tuple[bool, int, int]:
        game = corpus.game(view.game)
        exchange = Browsing.of(corpus.environment).exchange(game, view.player)
        return _both_lack_something(game), len(exchange), -abs(len(node_names(view.plan)) - 6)

    best = max(views_of(corpus.games[:200]), key=merit)
    game = corpus.game(best.game)
    return game, best.player, Browsing.of(corpus.environment).exchange(game, best.player)


def choose_player(default: int = 1, **looks: Any) -> int:
    return int(address.choose("Seen by", "player", _PLAYERS, default=str(default), buttons=True, **looks))


def choose_players(**looks: Any) -> tuple[int, ...]:
    """One, or both side by side."""
    chosen = address.choose("Seen by", "player", _PLAYERS | {_BOTH: "Both"}, buttons=True, **looks)
    return PLAYERS if chosen == _BOTH else (int(chosen),)


@lru_cache(maxsize=16)
def plans(corpus: Corpus, game_id: str, with_candidates: bool) -> list[Panel]:
    """The whole plan, and each player's part."""
    game, environment = corpus.game(game_id), corpus.environment
    whole = task_picture(environment, game, 1, as_seen=False)
    panels = [Panel("whole", "The whole plan", whole, "Neither player is shown it.")]
    for player in PLAYERS:
        overlay = candidates(game.view(player), Task.OMK) if with_candidates else []
        picture = view_picture(environment, game, player, overlay)
        lacks = f"Lacks {Browsing.of(environment).lacks(game, player)}."
        panels.append(Panel(f"player-{player}", f"What player {player} knows", picture, lacks))
    return panels


def in_brief(game: Game) -> str:
    lacks = [Browsing.of(current().environment).lacks(game, player) for player in PLAYERS]
    messages = counted(sum(bool(said.text) for said in game.utterances), "message")
    return f"Here player 1 lacks {lacks[0]}, and player 2 lacks {lacks[1]}. They send {messages}."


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
            "time": Wording.of(environment).when(given.second),
            "player": given.player,
            "question": given.question,
            "answer": f"{answer} (the partner gave no answer, so it is not scored)" if given.place is None else answer,
        }
        if model:
            guess = guesses.get((given.player, given.place))
            sign = "✓" if guess == given.answer else "✗"
            row["model's guess at it"] = f"{sign} {environment.spoken(guess)}" if guess else ""
        rows.append(row)
    show.table(pd.DataFrame(rows), height=380, wrap=True)
    if model and (caution := seen_note(model, game)):
        notice(caution, "warning")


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
                    f"{names[view]} at {Wording.of(current().environment).when(second)}",
                )
            except CpaError as error:
                notice(str(error), "error")
