"""The part of Play on which agents play with each other."""

import streamlit as st

from cpa.analysis.experiments.teams import Team, teams_of
from cpa.analysis.experiments.teamwork import every_pair, save_games
from cpa.environments.sources import as_source
from cpa.files.workspace import folder
from cpa.report.exhibits.teams import TeamExhibits, team_exhibits
from cpa.report.words import glossary
from cpa.report.words.verdicts import sentence_on_sides
from cpa.runs.jobs import Match
from cpa.runs.requests import requested
from cpa.runs.store import StoredJob
from cpa.ui import address, agents, show
from cpa.ui.missing_runs import offer_jobs, still_running
from cpa.ui.session import current, link, next_steps
from cpa.ui.text import Opening, paragraph, small, terms

_TERMS = ("agent", "team", "model of the partner")
_MOST_SEEDS = 10**9


def _partner_model(shown: TeamExhibits) -> None:
    if not shown.partner_contrasts:
        small("Belief has not yet played a partner both with and without its model of the partner.")
        return
    show.exhibit(shown.partner_figure, key="teams-figure")
    show.exhibit(shown.partner_table)


def _every_pair(shown: TeamExhibits) -> None:
    show.exhibit(shown.grid)
    show.exhibit(shown.table)


def _choose_team(side: str, teams: tuple[Team, ...], *preferred: str) -> Team:
    by_id = {team.id: team for team in teams}
    default = next((team.id for label in preferred for team in teams if team.name.label == label), None)
    return by_id[address.choose(side, side.lower(), {team.id: team.name.words for team in teams}, default=default)]


def _two_teams(shown: TeamExhibits) -> None:
    with st.container(horizontal=True):
        a = _choose_team("A", shown.teams, "belief+belief")
        b = _choose_team("B", shown.teams, "recorded", "silent+silent")
    contrast, table, figure = shown.pair(a, b)
    paragraph(" ".join([sentence_on_sides(contrast), *contrast.cautions]))
    show.exhibit(figure, titled=False, key="teams-figure")
    show.exhibit(table, key="two-teams")
    if a.agents and st.button("Open A's games as a corpus", help="To browse them, or to train a predictor on them."):
        out = folder("corpora") / a.id
        if not out.exists():
            save_games(StoredJob(a.id), shown.corpus, out)
        link("games", "Browse them", corpus=as_source(out))


_SHOWN = {
    "pairs": ("Every pair", _every_pair),
    "partner-model": ("The model of the partner", _partner_model),
    "two": ("Compare two teams", _two_teams),
}


def draw(opening: Opening) -> None:
    session = current()
    outcomes = {outcome.name: outcome for outcome in session.environment.rules_of_play().outcomes}
    with st.container(horizontal=True, gap="large", vertical_alignment="bottom"):
        titles = {name: title for name, (title, _) in _SHOWN.items()}
        view = address.choose("Show", "show", titles, buttons=True)
        labels = {name: outcome.label.capitalize() for name, outcome in outcomes.items()}
        outcome = outcomes[address.choose("Metric", "metric", labels, buttons=True)]
        seed = address.number(st.number_input, "Seed", "seed", 0, _MOST_SEEDS, 1, width=130, help=glossary.tip("seed"))
    offer_jobs(
        "every pair of agents", requested(every_pair(session.corpus, seed), reuse=True), "pairs", "Let them play"
    )
    teams = teams_of(session.corpus, session.jobs, seed)
    if any(team.agents for team in teams):
        shown = team_exhibits(session.corpus, teams, seed, outcome)
        waiting = still_running(lambda job: isinstance(job, Match) and job.corpus.matches(session.corpus))
        answer = shown.answer or "Belief has yet to play with and without its model of the partner."
        opening.answer(waiting or answer)
        _SHOWN[view][1](shown)
    else:
        opening.answer("No team has played these games yet.")
    terms(*_TERMS)
    agents.add_agent()
    next_steps(("play", "Play a game yourself", {}))
