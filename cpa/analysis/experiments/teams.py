"""Finished matches as evaluations, so that two teams are compared as two predictors are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import pandas as pd

from cpa.agents.reference import AgentRef, team_name, told_apart
from cpa.analysis.scores.contrast import Contrast, contrast
from cpa.analysis.scores.evaluation import Evaluation, Scale
from cpa.analysis.scores.statistics import SEEDLESS
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, counted, suggest
from cpa.core.names import Name
from cpa.core.play import Outcome
from cpa.core.splits import ALL
from cpa.runs.jobs import Match
from cpa.runs.store import SCORES, Status, StoredJob

RECORDED = "recorded"  # In place of a match's id, for the corpus's own players.


@dataclass(frozen=True, eq=False)
class Team:
    id: str
    name: Name
    scores: pd.DataFrame  # A row a game.
    outcomes: tuple[Outcome, ...]
    agents: tuple[AgentRef, ...] = ()
    is_comparable: bool = True  # It played all games, by today's rules.

    @property
    def finished(self) -> int:
        return int(self.scores["finished"].sum())

    @cached_property
    def evaluations(self) -> dict[Outcome, Evaluation]:
        """Each game has random draws of its own, so the spread between games includes that between seeds."""
        rows = self.scores[["game"]].assign(seed=SEEDLESS, player=1)
        unfinished = len(rows) - self.finished
        cautions = (f"did not finish {counted(unfinished, 'game')}.",) if unfinished else ()
        return {
            outcome: Evaluation(
                self.name.label,
                rows.assign(score=self.scores[outcome.name].astype(float)),
                cautions=cautions,
                is_percent=False,
                scale=Scale(outcome.unit, outcome.decimals, outcome.lower_is_better, "game"),
            )
            for outcome in self.outcomes
        }


def team_contrast(a: Team, b: Team, outcome: Outcome) -> Contrast:
    if a.evaluations[outcome].games.isdisjoint(b.evaluations[outcome].games):
        raise CpaError(f"{a.name} and {b.name} played no game in common. Let both play the same split.")
    return contrast(a.evaluations[outcome], b.evaluations[outcome], outcome.margin)


@lru_cache(maxsize=1024)
def _team(entry: StoredJob, agents: tuple[AgentRef, ...], match: Match, corpus: Corpus, completed: int) -> Team:
    """`completed` is there to be part of the cache's key."""
    scores, rules = entry.table(SCORES), corpus.environment.rules_of_play()
    remarks = [] if match.rules == rules.version else ["earlier rules"]
    if len(scores) < len(corpus.games):
        remarks.append(counted(len(scores), "game" if match.split == ALL else f"{match.split} game"))
    name = team_name(agents).within(f"{{}} ({', '.join(remarks)})") if remarks else team_name(agents)
    return Team(entry.id, name, scores, rules.outcomes, agents, not remarks)


def _current(matches: Mapping[StoredJob, Match]) -> dict[StoredJob, Match]:
    """The latest match of each team. Of an agent that was edited, only the latest version, so no table mixes two."""

    def identity(agent: AgentRef) -> tuple[str, str]:
        return agent.called.label, agent.source

    latest: dict[tuple[str, str], set[str]] = {}
    by_team: dict[object, StoredJob] = {}
    for entry in sorted(matches, key=StoredJob.chosen):
        agents = matches[entry].agents
        by_team[tuple(map(identity, agents)), matches[entry].split, matches[entry].most_games] = entry
        for agent in agents:
            latest[identity(agent)] = {other.version for other in agents if identity(other) == identity(agent)}
    return {
        entry: match
        for entry, match in matches.items()
        if entry in by_team.values()
        if all(agent.version in latest[identity(agent)] for agent in match.agents)
    }


@lru_cache(maxsize=8)
def _recorded(corpus: Corpus) -> Team | None:
    rules = corpus.environment.rules_of_play()
    rows = [{"game": game.id, **scores} for game in corpus.games if (scores := rules.recorded_scores(game))]
    name = Name(RECORDED, "Recorded players")
    return Team(RECORDED, name, pd.DataFrame(rows), rules.outcomes) if rows else None


def teams_of(corpus: Corpus, jobs: Sequence[tuple[StoredJob, Status]], seed: int) -> tuple[Team, ...]:
    """The best first."""
    played = {entry: status.job for entry, status in jobs if isinstance(status.job, Match)}
    matches = _current({entry: job for entry, job in played.items() if job.seed == seed and job.corpus.matches(corpus)})
    agents = told_apart([agent for match in matches.values() for agent in match.agents])
    pairs = zip(agents[::2], agents[1::2], strict=True)
    teams = [
        _team(entry, pair, matches[entry], corpus, entry.completed())
        for entry, pair in zip(matches, pairs, strict=True)
    ]
    first = corpus.environment.rules_of_play().outcomes[0]

    def rank(team: Team) -> tuple[float, str]:
        score = team.evaluations[first].score
        return score if first.lower_is_better else -score, team.name.label

    return tuple(sorted(filter(None, [*teams, _recorded(corpus)]), key=rank))


def team_named(teams: Sequence[Team], name: str) -> Team:
    """By its id, or as in "belief+silent"."""
    fitting = [team for team in teams if name.strip().lower() in (team.id, team.name.label.lower())]
    if len(fitting) > 1:
        raise CpaError(f"{name!r} may be any of {', '.join(team.id for team in fitting)}. Give one of these ids.")
    if not fitting:
        hint = suggest(name, [team.name.label for team in teams])
        raise CpaError(f"No team {name!r} has played this corpus with this seed. {hint} `cpa play` lets it play.")
    return fitting[0]
