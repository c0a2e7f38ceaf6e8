"""Does a model of the partner make a better teammate? The matches that ask it, and their contrasts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement, product
from numbers import Integral
from pathlib import Path
from typing import Any

from cpa.agents import registry
from cpa.agents.reference import AgentRef, told_apart
from cpa.analysis.experiments.teams import Team, team_contrast
from cpa.analysis.scores.contrast import Contrast, as_family
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.names import Name
from cpa.core.play import Outcome
from cpa.core.splits import ALL, split_named
from cpa.environments.extensions.wording import note_on
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Match
from cpa.runs.played import games_of, write_played
from cpa.runs.store import TURNS, StoredJob

ITSELF = Name("itself", "itself")


def _whole(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise CpaError(f"{name} is {value!r:.80}. Give a whole number from {least} up.")
    return int(value)


def matches_between(
    sides: Sequence[Sequence[object]],
    corpus: Corpus,
    options: Mapping[str, Any],
    *,
    seed: object = 1,
    split: str = ALL,
    games: object = None,
) -> list[Match]:
    """Each agent of the first side with each of the second. A pair plays once, in the seats that come up first."""
    rules = corpus.environment.rules_of_play().version
    first, second = registry.find_sides(sides, corpus.environment.name, options)
    for agent in (*first, *second):
        registry.remember(agent, corpus.environment.name)
    pairs: dict[frozenset[AgentRef], tuple[AgentRef, AgentRef]] = {}
    for pair in product(first, second):
        pairs.setdefault(frozenset(pair), pair)
    split = split_named(split)
    available = len(corpus.chosen_games(split=split))
    asked = available if games is None else _whole("games", games, 1)
    most_games = asked if asked < available else None
    seed = _whole("seed", seed, 0)
    return [Match(CorpusRef.to(corpus), pair, seed, split, most_games, rules=rules) for pair in pairs.values()]


def every_pair(corpus: Corpus, seed: int) -> list[Match]:
    """Of our agents and the user's own. A language model may cost money, so it plays only when it is named."""
    environment = corpus.environment.name
    own = [agent for agent in registry.named(environment) if agent.source]
    agents = [*own, *registry.built_in(environment)]
    rules = corpus.environment.rules_of_play().version
    return [Match(CorpusRef.to(corpus), pair, seed, rules=rules) for pair in combinations_with_replacement(agents, 2)]


def most_calls(matches: Sequence[Match], corpus: Corpus) -> int:
    """To a language model, if every game of the unfinished matches lasts to its limit."""
    rules = corpus.environment.rules_of_play()
    calls = 0
    for match in matches:
        models = sum(agent.is_language_model for agent in match.agents)
        if models and not StoredJob(match.id).status().finished:
            calls += models * sum(rules(game, match.seed).limit for game in match.games(corpus)) // 2
    return calls


def match_summary(entry: StoredJob, corpus: Corpus) -> dict[str, Any]:
    """What `cpa play --json` prints."""
    job = entry.match()
    a, b = (agent.called.label for agent in told_apart(job.agents))
    about = {"match": entry.id, "a": a, "b": b, "corpus": corpus.name, "seed": job.seed, "split": job.split}
    return about | entry.status().summary | {"note": matches_note(corpus)}


def matches_note(corpus: Corpus) -> str:
    about_plans = "The corpus is simulated." if corpus.simulated else note_on(corpus)
    return f"No person took part in a match between agents. {about_plans}".strip()


def save_games(entry: StoredJob, corpus: Corpus, out: Path) -> None:
    if not entry.has(TURNS):
        raise CpaError(f"{entry.id} came in a bundle without its games. Play it again with --force.")
    write_played(games_of(entry, corpus), corpus, out, simulated=True)


def _with_partner_model(agent: AgentRef) -> AgentRef:
    return replace(agent, options={}) if agent.lacks_partner_model else agent


def partner_model_contrasts(teams: Sequence[Team], outcome: Outcome) -> dict[Name, Contrast]:
    """`belief` minus `belief` without its model of the partner, by who it played with. One family for Holm."""
    by_agents = {team.agents: team for team in teams if team.agents and team.is_comparable}
    contrasts = {}
    for agents, without in by_agents.items():
        others = [agent for agent in agents if not agent.lacks_partner_model]
        with_model = by_agents.get(tuple(map(_with_partner_model, agents)))
        is_mixed = any(agent.is_shipped and agent.name in ("belief", "oracle") for agent in others)
        if len(others) < len(agents) and with_model and not is_mixed:
            contrasts[others[0].called if others else ITSELF] = team_contrast(with_model, without, outcome)
    names = sorted(contrasts, key=lambda name: (name != ITSELF, name.words))
    family = as_family({name.label: contrasts[name] for name in names})
    return {name: family[name.label] for name in names}
