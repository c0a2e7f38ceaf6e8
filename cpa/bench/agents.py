"""How fast the rule agents play, and how long a person waits for `belief` to reply."""

from functools import partial
from pathlib import Path

from cpa.agents import registry
from cpa.agents.shipped import shipped_class
from cpa.analysis.experiments.teamwork import matches_between
from cpa.bench.commands import seconds
from cpa.bench.matching import random_corpus
from cpa.core.corpus import Corpus
from cpa.environments.crafting.made_up import kitchen_corpus
from cpa.environments.crafting.simulator import simulate
from cpa.files import limits
from cpa.people import database, moves, partners, sittings
from cpa.people.sittings import NotedTurn
from cpa.runs.worker.execute import run_now

_RULE_AGENTS = ("silent", "tell-all", "helpful", "never-asks")
_SITTINGS = 5


def _actions_per_second(agent: str, corpus: Corpus) -> float:
    """Of a whole match, with setting up and noting each game."""
    (match,) = matches_between([[agent], [agent]], corpus, {})
    summary = run_now(match, "cpu").status().summary
    return float(summary["actions"] * summary["games"] / summary["seconds"])


def _slowest_reply(corpus: Corpus) -> float:
    """The server's part, with reading and writing the game. An agent stands in for the person."""
    belief = registry.find("belief", corpus.environment.name)
    times = []
    for game in corpus.games[:_SITTINGS]:
        sitting_id = sittings.begin_on_play(corpus, game.id, belief, agents_side=2)
        person = shipped_class("helpful", corpus.environment.name)()
        while (sitting := sittings.load(sitting_id)).awaited:
            if sitting.agents_side in sitting.awaited:
                times.append(seconds(partial(partners.reply, sitting_id)))
                continue
            with database.writing() as db:
                moves.add_turn(db, sitting, NotedTurn(sitting.play.read(person.act(sitting.play.observe()))))
    return max(times)


def measure(scratch: Path) -> dict[str, float]:
    tables = random_corpus(scratch)
    # Each agent gets plans of its own, so that none gains from what another has cached.
    crafting = [_actions_per_second(agent, simulate(1000, seed)) for seed, agent in enumerate(_RULE_AGENTS, 1)]
    return {
        "actions_per_second_crafting": min(crafting),
        "actions_per_second_matching": min(_actions_per_second(agent, tables) for agent in _RULE_AGENTS),
        "reply_seconds": max(
            map(_slowest_reply, (simulate(), tables, kitchen_corpus(_SITTINGS, 0, limits.PLAN_NODES)))
        ),
    }
