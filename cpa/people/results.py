"""How a study fills, and how its conditions compare."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import pandas as pd

from cpa.analysis.experiments.teams import Team, team_contrast
from cpa.analysis.scores.contrast import Contrast, as_family
from cpa.core.errors import counted
from cpa.core.names import Name
from cpa.core.play import Outcome
from cpa.environments.registry import environment_named
from cpa.people import participants, sittings
from cpa.people.participants import Participant
from cpa.people.sittings import PERSON, Sitting, Study
from cpa.report.exhibits.exhibit import Content, Exhibit, slug
from cpa.report.exhibits.teams import axis_title
from cpa.report.figures.differences import forest_figure
from cpa.report.tables.cells import interval_cell, number, score_cell
from cpa.report.words import captions
from cpa.report.words.verdicts import verdict_sentence

_COUNTED = ("under way", "left")


@dataclass(frozen=True, eq=False)
class StudyResults:
    study: Study
    games: Sequence[Sitting]
    people: Sequence[Participant]

    @staticmethod
    def of(study: Study) -> "StudyResults":
        return StudyResults(study, sittings.of_study(study.name), participants.of_study(study.name))

    @property
    def outcomes(self) -> tuple[Outcome, ...]:
        return environment_named(self.study.environment).rules_of_play().outcomes

    @cached_property
    def conditions(self) -> list[str]:
        named = {*(game.condition for game in self.games), *(each.condition for each in self.people if each.condition)}
        return sorted(named, key=lambda condition: (condition != PERSON, condition))

    @cached_property
    def _teams(self) -> dict[str, Team]:
        """Of the games that were played to their end. Two with the same plan and deal count as one game of a pair."""
        teams = {}
        for condition in self.conditions:
            rows = [
                {"game": game.name if game.slot is None else f"{game.plan.id}/{game.seed}", **game.play.scores()}
                for game in self.games
                if game.condition == condition and game.is_complete and game.is_kept
            ]
            if rows:
                teams[condition] = Team(condition, Name(condition, condition), pd.DataFrame(rows), self.outcomes)
        return teams

    def contrasts(self, outcome: Outcome) -> dict[str, Contrast]:
        """Each two conditions that have a plan and a deal in common. They are one family for Holm."""
        pairs = list(combinations(self.conditions, 2))
        teams = [(self._teams[a], self._teams[b]) for a, b in pairs if {a, b} <= self._teams.keys()]
        contrasts = {
            f"{a.name} minus {b.name}": team_contrast(a, b, outcome)
            for a, b in teams
            if set(a.scores["game"]) & set(b.scores["game"])
        }
        return as_family(contrasts, planned=len(pairs))

    @property
    def progress(self) -> str:
        complete = sum(game.is_complete for game in self.games)
        under_way = sum(game.state == "under way" for game in self.games)
        games = f"{counted(complete, 'game')} played to the end, and {under_way} under way."
        if not self.study.is_hosted:
            return f"{games} Saved for research: {sum(game.is_kept for game in self.games)}."
        waiting = sum(each.is_waiting for each in self.people)
        return f"{counted(len(self.people), 'participant')}, of whom {waiting} in the waiting room. {games}"

    def _exhibit(self, name: str, title: str, content: Content, key: str) -> Exhibit:
        origins = ", ".join(dict.fromkeys(game.origin.name for game in self.games)) or "none yet"
        note = f"Study {self.study.name}. People's games, on the plans of: {origins}."
        return Exhibit(f"{name}-{slug(self.study.name)}", title, content, self.study.name, note, None, key=key)

    def table(self, outcome: Outcome) -> Exhibit:
        rows = []
        for condition in self.conditions:
            games = [game for game in self.games if game.condition == condition]
            states = Counter(game.state for game in games)
            row: dict[str, object] = {"partner": condition}
            if self.study.is_hosted:
                assigned = [each for each in self.people if each.condition == condition]
                row["participants"] = len(assigned)
                row["found no partner"] = sum(each.dismissed == participants.NO_PARTNER for each in assigned)
            row |= {"played to the end": sum(game.is_complete for game in games)}
            row |= {state: states[state] for state in _COUNTED}
            scored = self._teams[condition].evaluations[outcome] if condition in self._teams else None
            row[outcome.label] = score_cell(scored) if scored else number(None)
            row["95% interval"] = interval_cell(scored) if scored else number(None)
            rows.append(row)
        key = f"Means over the games that were played to the end{'' if self.study.is_hosted else ', and saved'}."
        return self._exhibit("conditions", "Each condition", pd.DataFrame(rows), key)

    def figure(self, outcome: Outcome) -> Exhibit | None:
        contrasts = self.contrasts(outcome)
        if not contrasts:
            return None
        axis = axis_title(outcome, "the first is better")
        figure = forest_figure({outcome.label.capitalize(): contrasts}, axis, outcome.margin)
        key = f"{captions.paired_intervals(list(contrasts.values()))} Games are paired by plan and deal."
        exhibit = self._exhibit("contrasts", "How the conditions differ", figure, key)
        return replace(exhibit, background=captions.on_verdicts(list(contrasts.values())))

    def findings(self, outcome: Outcome) -> list[str]:
        return [
            f"{name}, in {outcome.label}. {verdict_sentence(each)}" for name, each in self.contrasts(outcome).items()
        ]

    @property
    def game_rows(self) -> list[dict[str, Any]]:
        return [
            {
                "game": game.name,
                "partner": game.condition,
                "plan": game.origin_game,
                "turns": len(game.turns),
                "state": game.state,
                "kept": game.is_kept,
            }
            for game in self.games
        ]

    @property
    def participant_rows(self) -> list[dict[str, Any]]:
        """With the ids from their links, so that they can be paid."""
        games = {game.id: game for game in self.games}

        def state(each: Participant) -> str:
            if each.game in games and each.player:
                return games[each.game].state_for(each.player)
            return each.dismissed or ("waiting" if each.is_waiting else "consented")

        return [
            {
                "participant": each.outside_id,
                "pseudonym": each.pseudonym,
                "partner": each.condition,
                "game": games[each.game].name if each.game in games else None,
                "state": state(each),
                "code": each.code,
            }
            for each in self.people
        ]
