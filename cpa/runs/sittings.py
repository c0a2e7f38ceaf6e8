"""A game between a person and an agent. It is written after every turn, so that a reload loses nothing."""

import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from filelock import FileLock
from pydantic import TypeAdapter

from cpa.agents import registry
from cpa.agents.reference import AgentRef
from cpa.agents.seats import device_for, seated, seed_globals
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, FormatError
from cpa.core.game import Game
from cpa.core.play import Play
from cpa.core.players import PLAYERS
from cpa.core.turns import Turn
from cpa.files.workspace import folder, home, remove, replacing
from cpa.plugins.process import in_fresh_process
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.played import PlayedGame, restored, write_played

PERSON = "person"
_ID = re.compile(r"[0-9a-f]{12}")
_DEALS_TRIED = 20


@dataclass(frozen=True)
class NotedTurn:
    """With what the agent thought, if the turn was its own."""

    turn: Turn
    reason: str = ""
    belief: list[tuple[str, str, float]] | None = None
    understood: bool = True


@dataclass
class Sitting:
    id: str  # Random, since its address is all that it takes to open it.
    began: int  # In milliseconds. It is the game's name in a corpus.
    corpus: CorpusRef
    game: str
    seed: int
    player: int  # The person's.
    agent: AgentRef
    turns: list[NotedTurn] = field(default_factory=list)
    was_given_up: bool = False
    format: Literal[1] = 1

    def play(self, corpus: Corpus) -> Play:
        return restored(corpus, self.game, self.seed, [noted.turn for noted in self.turns])

    def has_ended(self, play: Play) -> bool:
        return play.is_over or self.was_given_up

    def awaits_agent(self, play: Play) -> bool:
        return not self.has_ended(play) and play.player != self.player

    @property
    def is_saved(self) -> bool:
        return _saved_path(self).exists()


@cache
def _adapter() -> TypeAdapter[Sitting]:
    return TypeAdapter(Sitting)


def _path(sitting_id: str) -> Path:
    return home() / "sittings" / f"{sitting_id}.json"


def _saved_path(sitting: Sitting) -> Path:
    return home() / "sittings" / "saved" / sitting.corpus.digest / f"{sitting.id}.json"


def _write(sitting: Sitting, path: Path) -> None:
    with replacing(folder(str(path.parent)) / path.name) as scratch:
        scratch.write_bytes(_adapter().dump_json(sitting))


def _read(path: Path) -> Sitting:
    try:
        return _adapter().validate_json(path.read_bytes())
    except ValueError:
        raise FormatError(path, "is damaged, or from a later version. Remove it, or upgrade mindcraft-cpa.") from None


def exists(sitting_id: str) -> bool:
    return bool(_ID.fullmatch(sitting_id)) and _path(sitting_id).exists()


def load(sitting_id: str) -> Sitting:
    if not exists(sitting_id):
        raise CpaError("That game was deleted, or was played in another workspace. Start a new one.")
    return _read(_path(sitting_id))


@contextmanager
def _editing(sitting_id: str) -> Iterator[Sitting]:
    """Two tabs may show one game."""
    with FileLock(folder("locks") / f"sitting-{sitting_id}"):
        sitting = load(sitting_id)
        yield sitting
        _write(sitting, _path(sitting_id))


def _gaps_that_matter(play: Play) -> int:
    """How many players lack a part that is theirs to make."""
    return sum(
        any(target in play.observe(player).can_make for _, target in play.game.missing_edges(player))
        for player in PLAYERS
    )


def begin(corpus: Corpus, game: Game, player: int, agent: AgentRef) -> Sitting:
    """Of a few seeds it takes one with which the players need each other."""
    rules = corpus.environment.rules_of_play()
    seeds = [secrets.randbelow(10**6) for _ in range(_DEALS_TRIED)]
    seed = max(seeds, key=lambda seed: _gaps_that_matter(rules(game, seed)))
    sitting = Sitting(secrets.token_hex(6), time.time_ns() // 10**6, CorpusRef.to(corpus), game.id, seed, player, agent)
    _write(sitting, _path(sitting.id))
    return sitting


def act(sitting_id: str, corpus: Corpus, action: str) -> None:
    """The person's turn. An action that cannot be read raises `Unreadable`, and costs them nothing."""
    with _editing(sitting_id) as sitting:
        play = sitting.play(corpus)
        if sitting.has_ended(play) or play.player != sitting.player:
            raise CpaError("It is not your turn.")
        sitting.turns.append(NotedTurn(play.read(action)))


def give_up(sitting_id: str) -> None:
    with _editing(sitting_id) as sitting:
        sitting.was_given_up = True


def _agents_turn(sitting: Sitting, corpus: Corpus) -> NotedTurn:
    play = restored(corpus, sitting.game, sitting.seed, [])
    with seated([sitting.agent], corpus, device_for([sitting.agent])) as (seat,):
        seed_globals([seat], play)
        agent = seat.new_agent(play.game)
        for noted in sitting.turns:
            if agent.keeps_state and play.player != sitting.player:
                seat.action(agent, play)
            play.apply(noted.turn)
        turn, reason, belief, understood = seat.take_turn(agent, play)
    chances = None if belief is None else [(*edge, float(chance)) for edge, chance in belief.items()]
    return NotedTurn(turn, reason, chances, understood)


def _reply(sitting_id: str, corpus: Corpus | None = None) -> None:
    with _editing(sitting_id) as sitting:
        corpus = corpus or sitting.corpus.load()
        if sitting.awaits_agent(sitting.play(corpus)):
            sitting.turns.append(_agents_turn(sitting, corpus))


def reply(sitting: Sitting, corpus: Corpus) -> None:
    """The agent's turn, if it is due."""
    if sitting.agent.needs_own_process:
        registry.require_named([sitting.agent])
        in_fresh_process(partial(_reply, sitting.id))
    else:
        _reply(sitting.id, corpus)


def people_corpora() -> list[Path]:
    return sorted((home() / "corpora").glob("people-*"))


def people_corpus(corpus: Corpus) -> Path:
    """Where the games are gathered that people played on this corpus's plans, and agreed to keep."""
    name = re.sub(r"\W+", "-", corpus.name).strip("-")[:40]
    known = [path for path in people_corpora() if path.name.endswith(corpus.digest[:6])]
    return known[0] if known else home() / "corpora" / f"people-with-agents-{name}-{corpus.digest[:6]}"


def _as_played(sitting: Sitting, corpus: Corpus) -> PlayedGame:
    players = [PERSON if player == sitting.player else sitting.agent.called.label for player in PLAYERS]
    return PlayedGame(str(sitting.began), sitting.play(corpus), players, [noted.reason for noted in sitting.turns])


def _rewrite_people_corpus(corpus: Corpus) -> None:
    """From the saved sittings, which are the record."""
    saved = map(_read, (home() / "sittings" / "saved" / corpus.digest).glob("[!.]*.json"))
    games = [_as_played(sitting, corpus) for sitting in sorted(saved, key=lambda sitting: sitting.began)]
    out = people_corpus(corpus)
    if not games:
        shutil.rmtree(out, ignore_errors=True)
        return
    with TemporaryDirectory(prefix=".", dir=folder("corpora")) as scratch:
        write_played(games, corpus, Path(scratch), simulated=corpus.simulated)
        for file in Path(scratch).iterdir():
            file.replace(folder(str(out)) / file.name)


def save(sitting: Sitting, corpus: Corpus) -> None:
    """Call it only with the person's consent."""
    with FileLock(folder("locks") / f"people-{corpus.digest}"):
        _write(sitting, _saved_path(sitting))
        _rewrite_people_corpus(corpus)


def delete(sitting: Sitting, corpus: Corpus) -> None:
    """Also from the corpus, if it was saved."""
    with FileLock(folder("locks") / f"people-{corpus.digest}"):
        if sitting.is_saved:
            remove(_saved_path(sitting))
            _rewrite_people_corpus(corpus)
        remove(_path(sitting.id))
