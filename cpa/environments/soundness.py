"""Refuses a user's environment, or a game of theirs, that would be misread or scored wrongly."""

import re
from collections.abc import Iterator
from pathlib import Path

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError, FormatError
from cpa.core.game import Game
from cpa.core.players import PLAYERS
from cpa.core.tasks import Task
from cpa.environments.extensions.browsing import Browsing
from cpa.environments.extensions.features import Features
from cpa.environments.extensions.grounding import Grounding
from cpa.environments.extensions.prompts import Prompts
from cpa.environments.extensions.slicing import Slicing
from cpa.environments.extensions.wording import Wording

_TASK_NAME = re.compile(r"(?!(?:omk|pmk|none|overall)$)[a-z][a-z0-9_]*")


def require_sound(environment: Environment) -> None:
    cls = type(environment)
    for task in environment.answers:
        if not _TASK_NAME.fullmatch(task):
            raise CpaError(f"{cls.__name__}.answers names the ToM task {task!r}. Give another lower-case word.")
    if hasattr(cls, "encoding"):
        raise CpaError(f"{cls.__name__}.encoding is never read. Make it a static method of your subclass of Play.")
    # Or a member that was put on the environment would be passed over in silence.
    for kind in (Wording, Browsing, Slicing, Prompts, Features, Grounding):
        members = vars(kind) if kind in (Wording, Browsing, Slicing) else [kind.__name__.lower()]
        for name in members:
            if hasattr(cls, name) and not hasattr(Environment, name):
                raise CpaError(
                    f"{cls.__name__}.{name} is never read. Subclass cpa.environments.{kind.__name__} for it, "
                    f"and list that in {cls.__name__}.extensions."
                )


def _faults_of_part(game: Game, player: int) -> Iterator[str]:
    part = game.part(player)
    try:
        hash(part)
    except TypeError:
        yield f"player {player}'s part cannot be hashed. Make it a frozen dataclass of tuples and frozensets"
    for source, target in (*game.plan_edges, *game.missing_edges(player), *part.edges):
        runs_forward = source in part.sources and target in part.targets
        if not runs_forward and target in part.sources and source in part.targets:
            yield f"its edge {source} → {target} runs from one of `targets` to one of `sources`. Turn it round"


def _faults_of_questions(game: Game, player: int, task: Task, environment: Environment) -> Iterator[str]:
    view = game.view(player)
    if any(len(question.subjects) != 2 for question in view.questions):
        yield "a question lacks its two subjects. Give the edge that it is about, as (source, target)"
    scored = [given for given in game.answers(task) if given.player != player and given.place is not None]
    if {given.place for given in scored} != set(range(len(view.questions))):
        yield (
            f"player {player} has {len(view.questions)} questions, but the partner's {task} answers have the places "
            f"{[given.place for given in scored]}. Give one answer to each, with `place` counted from 0"
        )
    allowed = environment.allowed_answers(view, task)
    for given in scored:
        if given.answer not in allowed:
            yield f"{given.answer!r} is no answer to {task}. Give one of {', '.join(allowed)}"


def _faults_of(game: Game, environment: Environment) -> Iterator[str]:
    for said in game.utterances:
        if said.speaker not in PLAYERS:
            yield f"it has a speaker {said.speaker!r}. Number the players 1 and 2"
    for player in PLAYERS:
        yield from _faults_of_part(game, player)
        for task in environment.tom_tasks:
            yield from _faults_of_questions(game, player, task, environment)


def require_sound_games(corpus: Corpus, path: Path) -> None:
    for game in corpus.games:
        if fault := next(_faults_of(game, corpus.environment), None):
            raise FormatError(path, f"game {game.id}: {fault}.")
