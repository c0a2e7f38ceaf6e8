"""What a player does next. Each move names the turn that it was made at, so that none counts twice."""

import json
import sqlite3
import time
from collections.abc import Sequence

from pydantic import BaseModel

from cpa.core.errors import CpaError
from cpa.core.play import Play
from cpa.core.turns import Turn, Unreadable
from cpa.people import database, sittings
from cpa.people.sittings import NotedTurn, Sitting

LONGEST_MESSAGE = 500  # Characters.


class Outdated(CpaError):
    def __init__(self) -> None:
        super().__init__("The game has moved on, so that was not taken.")


class Move(BaseModel, extra="forbid"):
    """As a browser sends it. Besides the turn, it has one of these."""

    turn: int  # How many had been taken.
    say: str | None = None
    press: str | None = None  # One of the game's shortcuts.
    chosen: dict[str, list[str]] | None = None  # In its form.
    answers: list[str] | None = None


def _turn(move: Move, play: Play) -> Turn:
    """A person's own words are only ever a message. An action is put together from what the game offers."""
    if move.say is not None:
        if len(move.say) > LONGEST_MESSAGE:
            raise Unreadable(f"A message has at most {LONGEST_MESSAGE} characters, and this has {len(move.say)}.")
        return play.saying(move.say)
    observation = play.observe()
    if move.chosen is None:
        if move.press not in play.shortcuts(observation):
            raise Unreadable("That cannot be done now.")
        return play.read(str(move.press))
    form = play.form(observation)
    for label, choices in form.fields.items():
        picked = move.chosen.get(label, [])
        if not picked or not set(picked) <= set(choices) or (len(picked) > 1 and not form.takes_several):
            raise Unreadable(f"Choose for “{label}” first.")
    return play.read(form.action({label: move.chosen[label] for label in form.fields}))


def add_turn(db: sqlite3.Connection, sitting: Sitting, noted: NotedTurn) -> None:
    database.insert(db, "turns", game=sitting.id, number=len(sitting.turns), noted=sittings.as_json(noted))


def add_answers(db: sqlite3.Connection, sitting: Sitting, player: int, answers: Sequence[str]) -> None:
    questions = sitting.questions(player)
    if len(answers) != len(questions) or any(
        answer not in question.choices for answer, question in zip(answers, questions, strict=True)
    ):
        raise Unreadable("Answer each question.")
    row = {"turns": len(sitting.turns), "player": player, "answers": json.dumps(list(answers)), "time": time.time()}
    database.insert(db, "answers", game=sitting.id, **row)


def due(db: sqlite3.Connection, sitting_id: str, player: int, turn: int, *, is_answer: bool) -> Sitting:
    """The game, if it still awaits this move."""
    sitting = sittings.fetch(db, sitting_id)
    if len(sitting.turns) != turn or player not in sitting.awaited or is_answer != bool(sitting.questions(player)):
        raise Outdated
    return sitting


def make(sitting_id: str, player: int, move: Move) -> None:
    """A person's. One that the rules refuse raises `Unreadable`, and costs nothing."""
    with database.writing() as db:
        sitting = due(db, sitting_id, player, move.turn, is_answer=move.answers is not None)
        if move.answers is None:
            add_turn(db, sitting, NotedTurn(_turn(move, sitting.play), time.time()))
        else:
            add_answers(db, sitting, player, move.answers)


def leave(sitting_id: str, *players: int) -> None:
    """It ends the game for both, unless only the partner's last answers are still to come."""
    with database.writing() as db:
        sitting = sittings.fetch(db, sitting_id)
        leaving = sum(player for player in players if not sitting.has_ended_for(player))
        db.execute("UPDATE games SET left_by = left_by | ? WHERE id = ?", (leaving, sitting_id))
