"""The tables and figures on teams of agents."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import pandas as pd

from cpa.agents.shipped import AGENTS
from cpa.analysis.experiments.teams import RECORDED, Team, team_contrast
from cpa.analysis.experiments.teamwork import ITSELF, matches_note, partner_model_contrasts
from cpa.analysis.scores.contrast import Contrast, Verdict
from cpa.core.corpus import Corpus
from cpa.core.errors import counted, listed
from cpa.core.names import Name
from cpa.core.play import Outcome
from cpa.report.exhibits.exhibit import Content, Exhibit, slug
from cpa.report.figures.differences import forest_figure
from cpa.report.tables.cells import Cell, gain, interval_cell, number, score_cell
from cpa.report.tables.results import verdict_cells
from cpa.report.words import captions
from cpa.report.words.verdicts import verdict_sentence


def _row(team: Team) -> dict[str, object]:
    first, *others = team.outcomes
    row: dict[str, object] = {
        "team": team.name,
        "finished": Cell(f"{team.finished} of {len(team.scores)}", {"": team.finished, " of": len(team.scores)}),
        first.label: score_cell(team.evaluations[first]),
        "95% interval": interval_cell(team.evaluations[first]),
    }
    row |= {outcome.label: score_cell(team.evaluations[outcome]) for outcome in others}
    if "quality" in team.scores:
        words = team.scores["words"].sum()
        row["quality a word"] = number(team.scores["quality"].sum() / words if words else None, ".2f", "no words")
    return row


def axis_title(outcome: Outcome, side: str) -> str:
    return f"difference in {outcome.label}: to the {'left' if outcome.lower_is_better else 'right'}, {side}"


@dataclass(frozen=True, eq=False)
class TeamExhibits:
    corpus: Corpus
    teams: tuple[Team, ...]
    seed: int
    outcome: Outcome

    def _exhibit(self, name: str, title: str, content: Content, *teams: Team, **fields: Any) -> Exhibit:
        shown = teams or self.teams
        notes = [f"Corpus {self.corpus.name}; seed {self.seed}.", matches_note(self.corpus)]
        if any(team.finished < len(team.scores) for team in shown):
            notes.append("A game that was not finished counts with all its turns, and with no plan.")
        matches = tuple(team.id for team in shown if team.id != RECORDED)
        return Exhibit(name, title, content, self.corpus.name, " ".join(notes), None, matches=matches, **fields)

    @cached_property
    def table(self) -> Exhibit:
        key = "Means over games. A team's first agent is player 1, and begins."
        return self._exhibit("teams", "Every team", pd.DataFrame(map(_row, self.teams)), key=key)

    @cached_property
    def grid(self) -> Exhibit:
        teams = [team for team in self.teams if team.agents and team.is_comparable]
        order = list(AGENTS)
        agents = sorted(
            {agent for team in teams for agent in team.agents},
            key=lambda agent: (order.index(agent.name) if agent.is_shipped else -1, agent.called.words),
        )
        names = list(dict.fromkeys(agent.called for agent in agents))
        scores = {
            tuple(agent.called for agent in team.agents): score_cell(team.evaluations[self.outcome]) for team in teams
        }
        rows = [
            {"player 1": first} | {second: scores.get((first, second), number(None)) for second in names}
            for first in names
        ]
        better = "Lower" if self.outcome.lower_is_better else "Higher"
        key = f"A column is player 2. {better} is better. Each pair plays in one order."
        title = f"Mean {self.outcome.label} of each pair"
        return self._exhibit(f"pairs-{self.outcome.name}", title, pd.DataFrame(rows), *teams, key=key)

    @cached_property
    def partner_contrasts(self) -> dict[Name, Contrast]:
        return partner_model_contrasts(self.teams, self.outcome)

    @cached_property
    def _contrasted(self) -> list[Team]:
        labels = {side.label for contrast in self.partner_contrasts.values() for side in (contrast.a, contrast.b)}
        return [team for team in self.teams if team.name.label in labels]

    @cached_property
    def partner_table(self) -> Exhibit:
        rows = [
            {"Belief plays with": partner, "with": score_cell(contrast.a), "without": score_cell(contrast.b)}
            | verdict_cells(contrast, "corrected p")
            | {"difference": gain(contrast.difference, contrast.decimals)}
            for partner, contrast in self.partner_contrasts.items()
        ]
        title = f"Belief's {self.outcome.label}, with and without its model of the partner"
        key = f"Paired by game. The margin is {self.outcome.margin:g} {self.outcome.unit}."
        return self._exhibit(
            f"partner-model-{self.outcome.name}", title, pd.DataFrame(rows), *self._contrasted, key=key
        )

    @cached_property
    def partner_figure(self) -> Exhibit:
        rows = {f"with {partner}": contrast for partner, contrast in self.partner_contrasts.items()}
        figure = forest_figure(
            {"With it minus without": rows}, axis_title(self.outcome, "it helps"), self.outcome.margin
        )
        title = f"What the model of the partner changes in {self.outcome.label}"
        key = captions.paired_intervals(list(rows.values()))
        return self._exhibit(
            f"partner-model-figure-{self.outcome.name}",
            title,
            figure,
            *self._contrasted,
            key=key,
            background=captions.on_verdicts(list(rows.values())),
        )

    @property
    def answer(self) -> str:
        """On the model of the partner. Empty until a pair has played with it and without."""
        contrasts = self.partner_contrasts
        parts = []
        if ITSELF in contrasts:
            question = f"What does a model of the partner do for the {self.outcome.label} of two Belief agents?"
            parts.append(f"{question} {verdict_sentence(contrasts[ITSELF])}")
        by_verdict: dict[Verdict, list[str]] = defaultdict(list)
        for name in (name for name in contrasts if name != ITSELF):
            by_verdict[contrasts[name].verdict].append(name.words)
        if by_verdict:
            verdicts = (f"{verdict} with {listed(names)}" for verdict, names in by_verdict.items())
            parts.append(f"Beside other agents: {'; '.join(verdicts)}.")
        return " ".join(parts)

    def pair(self, a: Team, b: Team) -> tuple[Contrast, Exhibit, Exhibit]:
        """A minus B, with its table and its figure."""
        contrast = team_contrast(a, b, self.outcome)
        label = self.outcome.label
        rows: list[dict[str, object]] = [
            {"team": team.name, label: score_cell(side), "95% interval": interval_cell(side), "p": ""}
            for team, side in ((a, contrast.a), (b, contrast.b))
        ]
        cells = verdict_cells(contrast)
        difference = gain(contrast.difference, contrast.decimals)
        rows.append({"team": "difference", label: difference, "95% interval": cells["95% interval"], "p": cells["p"]})
        name = slug(f"{self.outcome.name} {a.name.label} {b.name.label}".replace("+", " "))
        title = f"{label.capitalize()}: {a.name} against {b.name}"
        key = f"On {counted(len(contrast.games), 'game')}."
        table = self._exhibit(f"teams-{name}", title, pd.DataFrame(rows), a, b, key=key, is_narrow=True)
        rows_drawn = {label.capitalize(): {"A minus B": contrast}}
        figure = forest_figure(rows_drawn, axis_title(self.outcome, "A is better"), self.outcome.margin)
        key = captions.paired_intervals([contrast])
        return (
            contrast,
            table,
            self._exhibit(
                f"teams-figure-{name}", title, figure, a, b, key=key, background=captions.on_verdicts([contrast])
            ),
        )


team_exhibits = lru_cache(maxsize=16)(TeamExhibits)
