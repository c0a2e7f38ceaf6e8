"""An agent as a person's partner. It is made anew for each turn, and thinks while nothing is locked."""

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from cpa.agents import registry
from cpa.agents.interface import Agent
from cpa.agents.reference import AgentRef
from cpa.agents.seats import device_for, seated, seed_globals
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.tasks import Edge
from cpa.people import database, moves, sittings
from cpa.people.sittings import Chances, NotedTurn, Sitting
from cpa.plugins.process import in_fresh_process


def _chances(belief: Mapping[Edge, float] | None) -> Chances | None:
    return None if belief is None else [(*edge, float(chance)) for edge, chance in belief.items()]


def _corpus_for(agent: AgentRef, sitting: Sitting) -> Corpus:
    """One that learns gets the other games of the plan's corpus, while that is still there."""
    if registry.maker_of(agent, sitting.study.environment).cls.learn is not Agent.learn:
        with suppress(CpaError):
            return sitting.origin.load()
    return sitting.plan.corpus


def _turn(sitting: Sitting, ref: AgentRef, side: int) -> NotedTurn:
    play = sitting.play_after(0)
    opening = play.observe(side, as_oracle=ref.is_oracle)
    with seated([ref], _corpus_for(ref, sitting), device_for([ref])) as (seat,):
        seed_globals([seat], play)
        agent = seat.new_agent(play.game)
        for noted in sitting.turns:
            if agent.keeps_state and play.player == side:
                seat.action(agent, play.observe(as_oracle=ref.is_oracle))
            play.apply(noted.turn)
        turn, reason, belief, understood = seat.take_turn(agent, play)
        first_belief = None
        if belief is not None and len(sitting.turns) == 1:  # The person began, and may have moved its belief already.
            unspoken_to = seat.new_agent(play.game)
            seat.action(unspoken_to, opening)
            first_belief = unspoken_to.belief
    return NotedTurn(turn, time.time(), reason, _chances(belief), understood, _chances(first_belief))


def _answers(sitting: Sitting, side: int) -> tuple[str, ...]:
    """By what it believed at its last turn."""
    beliefs = [noted.belief for noted in sitting.turns if noted.belief]
    belief = {(source, target): chance for source, target, chance in beliefs[-1]} if beliefs else None
    return sitting.play.agents_answers(side, belief)


def _move(sitting_id: str) -> None:
    sitting = sittings.load(sitting_id)
    ref, side = sitting.agent, sitting.agents_side
    if ref is None or side is None or side not in sitting.awaited:
        return
    noted = None if sitting.questions(side) else _turn(sitting, ref, side)
    with suppress(moves.Outdated), database.writing() as db:  # A second tab may have been quicker.
        current = moves.due(db, sitting_id, side, len(sitting.turns), is_answer=noted is None)
        if noted:
            moves.add_turn(db, current, noted)
        else:
            moves.add_answers(db, current, side, _answers(current, side))


def reply(sitting_id: str) -> None:
    """The agent's turn or answers, if they are due."""
    agent = sittings.load(sitting_id).agent
    if agent and agent.needs_own_process:
        registry.require_named([agent])
        in_fresh_process(partial(_move, sitting_id))
    else:
        _move(sitting_id)
