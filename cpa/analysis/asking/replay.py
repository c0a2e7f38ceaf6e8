"""A game as a row of moments, and what a predictor believed at each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cpa.analysis.asking.what_if import Progress, ask_in_steps
from cpa.analysis.scores.sources import Source
from cpa.core.corpus import Corpus
from cpa.core.edits import Edit
from cpa.core.game import Game
from cpa.core.players import PLAYERS
from cpa.predictors.predictions import EdgeRow
from cpa.runs.jobs import AtSite


@dataclass(frozen=True)
class Moment:
    second: int
    heard: int  # How many messages have been sent.
    edit: Edit  # Cuts a view off there.
    place: int | None = None  # In the chat, of the message that has just been sent.


def chat_order(game: Game) -> list[int]:
    """The messages' places, in order of time."""
    return sorted(range(len(game.utterances)), key=lambda place: game.utterances[place].second)


@lru_cache(maxsize=64)
def moments(corpus: Corpus, game_id: str) -> tuple[Moment, ...]:
    """The start, each message, each second in which a question was answered, and the end."""
    game = corpus.game(game_id)
    step = game.view(1).step
    order = chat_order(game)
    by_second: dict[int, list[int]] = {}
    for place in order:
        by_second.setdefault(step(game.utterances[place].second), []).append(place)
    asked = {step(answer.second) for task in corpus.environment.tom_tasks for answer in game.answers(task)}
    asked |= {step(question.second) for player in PLAYERS for question in game.questions(player)}

    timeline = [Moment(0, 0, Edit(removed=tuple(by_second.get(0, ())), until=0, before_questions=True))]
    for second in sorted({*by_second, *asked}):
        places = by_second.get(second, [])
        for sent, place in enumerate(places, 1):
            # The second's later messages and its questions are still to come.
            edit = Edit(removed=tuple(places[sent:]), until=second, before_questions=True)
            timeline.append(Moment(second, timeline[-1].heard + 1, edit, place))
        if second in asked:
            timeline.append(Moment(second, timeline[-1].heard, Edit(until=second)))
    return (*timeline, Moment(game.duration - 1, len(order), Edit()))


@lru_cache(maxsize=64)
def _beliefs(source: Source, game_id: str, player: int, at_site: AtSite | None) -> dict[int, list[EdgeRow]]:
    """By moment, as far as they have been predicted. Work that was interrupted goes on from there."""
    return {}


def is_replayed(source: Source, game_id: str, player: int) -> bool:
    """Whether `replay` will answer at once."""
    return len(_beliefs(source, game_id, player, None)) == len(moments(source.corpus, game_id)) - 1


def _rows_at(
    asked: Sequence[Moment], source: Source, game_id: str, player: int, on_progress: Progress, at_site: AtSite | None
) -> list[list[EdgeRow]]:
    beliefs = _beliefs(source, game_id, player, at_site)
    missing = [number for number in range(len(asked)) if number not in beliefs]
    view = source.corpus.game(game_id).view(player)
    answers = ask_in_steps(source, view, [asked[number].edit for number in missing], on_progress, at_site)
    for number, rows in zip(missing, answers, strict=True):
        beliefs[number] = rows
    return [beliefs[number] for number in range(len(asked))]


def replay(
    source: Source, game_id: str, player: int, on_progress: Progress = lambda share: None
) -> list[list[EdgeRow]]:
    """The predictor's rows at each moment. The last are its stored predictions, which its score comes from."""
    *earlier, _ = moments(source.corpus, game_id)
    return [*_rows_at(earlier, source, game_id, player, on_progress, None), source.rows(game_id, player)]


def probe_replay(
    source: Source, game_id: str, player: int, at_site: AtSite, on_progress: Progress
) -> list[list[EdgeRow]]:
    """What a probe reads from each edge at each moment."""
    return _rows_at(moments(source.corpus, game_id), source, game_id, player, on_progress, at_site)
