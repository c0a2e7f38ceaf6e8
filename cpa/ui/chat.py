"""A game's messages and moments, as the viewer takes them. cpa/web/viewer/types.js describes both."""

from collections.abc import Sequence
from functools import lru_cache

from cpa.analysis.asking.replay import Moment, moments
from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.game import Game
from cpa.environments.extensions.wording import Wording
from cpa.report.viewer.chat_data import messages_data, sent_at
from cpa.report.viewer.picture_data import Json
from cpa.ui import readings

_MOST_ANSWERS = 3  # That a moment quotes.


@lru_cache(maxsize=32)
def chat_data(corpus: Corpus, game_id: str, player: int | None) -> list[Json]:
    """With how the `player` reads each message; without one, how its receiver does."""
    game = corpus.game(game_id)
    return messages_data(game.messages, corpus.environment, readings.of_game(game, player))


def _answers_at(second: int, game: Game, environment: Environment) -> str:
    answers = [answer for task in environment.tom_tasks for answer in game.answers(task)]
    step = game.view(1).step
    lines = [
        f"Player {answer.player}: {answer.question} {environment.spoken(answer.answer).capitalize()}."
        for answer in answers
        if step(answer.second) == second
    ]
    more = f" And {len(lines) - _MOST_ANSWERS} more questions." if len(lines) > _MOST_ANSWERS else ""
    return " ".join(lines[:_MOST_ANSWERS]) + more


def _described(moment: Moment, game: Game, environment: Environment) -> Json:
    """One between the start and the end."""
    if moment.place is None:
        label = (
            f"{Wording.of(environment).when(moment.second)} · question" if environment.has_clock else "the questions"
        )
        return {"label": label, "kind": "question", "about": _answers_at(moment.second, game, environment)}
    said = game.utterances[moment.place]
    is_key = said.move is not None and said.move.name == Wording.of(environment).key_move
    when = sent_at(moment.second, said.text, environment)
    label = f"{when} · message {moment.heard}" if environment.has_clock else when
    return {"label": label, "kind": "key-message" if is_key else "message", "about": ""}


@lru_cache(maxsize=32)
def moments_data(corpus: Corpus, game_id: str) -> list[Json]:
    game = corpus.game(game_id)
    timeline = moments(corpus, game_id)
    described = [
        {"label": "the start", "kind": "edge", "about": "Nothing has been said yet."},
        *(_described(moment, game, corpus.environment) for moment in timeline[1:-1]),
        {"label": "the end", "kind": "edge", "about": "The end of the game."},
    ]
    return [
        shown | {"heard": moment.heard, "address": moment_address(timeline, number)}
        for number, (shown, moment) in enumerate(zip(described, timeline, strict=True))
    ]


def moment_address(timeline: Sequence[Moment], number: int) -> dict[str, str]:
    """A second alone means its last moment, and no second the end."""
    if number == len(timeline) - 1:
        return {}
    moment = timeline[number]
    address = {"second": str(moment.second)}
    is_next_the_end = number + 1 == len(timeline) - 1
    if timeline[number + 1].second == moment.second and not is_next_the_end:
        address["message"] = str(moment.heard)
    return address


def moment_at(timeline: Sequence[Moment], second: int | None, message: int | None) -> int:
    """The inverse of `moment_address`."""
    end = len(timeline) - 1
    by_then = [number for number, moment in enumerate(timeline) if second is None or moment.second <= second]
    of_that_second = [number for number in by_then if timeline[number].second == second and number != end]
    if message is None:
        return (of_that_second or by_then)[-1]
    matching = (number for number in (*of_that_second, *by_then) if timeline[number].heard == message)
    return next(matching, by_then[-1])
