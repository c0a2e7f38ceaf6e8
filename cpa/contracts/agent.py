"""Tests an agent against the contract, on a few games. It stores nothing."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from cpa.agents import registry
from cpa.agents.reference import AgentRef
from cpa.agents.seats import Decision, Seat, play_out, seated
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.game import Game
from cpa.core.players import PLAYERS
from cpa.core.turns import Act
from cpa.environments.registry import readers, sample_of
from cpa.environments.sources import load_corpus
from cpa.plugins.process import in_fresh_process
from cpa.predictors.seeding import borrowed_process

_GAMES = 5
_PARTNERS = ("helpful", "silent")


def _own_decisions(seat: Seat, partner: Seat, game: Game, player: int) -> list[Decision]:
    play = seat.corpus.environment.rules_of_play()(game, 1)
    decisions = play_out(play, [seat, partner] if player == 1 else [partner, seat])
    return [decision for decision in decisions if decision.turn.player == player]


def _breaches(seat: Seat, partners: Sequence[Seat]) -> Iterator[str]:
    trials = [
        (partner, game, player) for partner in partners for game in seat.corpus.games[:_GAMES] for player in PLAYERS
    ]
    played = [_own_decisions(seat, *trial) for trial in trials]
    unreadable = [
        decision.turn for decisions in played for decision in decisions if decision.turn.act is Act.UNREADABLE
    ]
    if unreadable:
        yield f"The action {unreadable[0].text!r:.120} could not be read. {unreadable[0].result}"
    # Backwards, so that what it keeps from one game to the next shows too.
    for trial, decisions in zip(trials[::-1], played[::-1], strict=True):
        if [again.turn for again in _own_decisions(seat, *trial)] != [first.turn for first in decisions]:
            yield (
                "The same seed gives another game. Seed each generator of your own with `observation.seed`, and "
                "keep what it remembers on `self`, not in its class or module."
            )
            break


def _check(agent: AgentRef, environment: str, given: Corpus | str | None) -> None:
    corpus = load_corpus(given) if isinstance(given, str) else given or sample_of(environment)
    partners = [registry.find(name, corpus.environment.name) for name in _PARTNERS]
    with seated([agent, *partners], corpus) as (seat, *others), borrowed_process(threads=1):
        breaches = list(_breaches(seat, others))
    if breaches:
        raise CpaError("\n".join([f"{agent.name} breaks the contract of an agent.", *breaches]))


def check_agent(agent: object, options: Mapping[str, Any] | None, corpus: Corpus | None) -> None:
    """Without a corpus, it plays made-up games of each environment that it declares, or else of the first."""
    if corpus:
        environments: Sequence[str] = [corpus.environment.name]
    else:
        environments = registry.environments_of(agent, options or {}, readers()[0].environment.name)
    for environment in environments:
        found = registry.find(agent, environment, options)
        handles = registry.handles_of([found])
        given = corpus.source if corpus and not handles else corpus  # Only a passed agent's process has the caller's.
        in_fresh_process(partial(_check, found, environment, given), handles=handles)
