"""Verdicts on what is inside a network: is a concept there, and is it used? All rest on `contrast`."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import pandas as pd

from cpa.analysis.scores.contrast import Contrast, Verdict, as_family, contrast
from cpa.analysis.scores.evaluation import Evaluation
from cpa.analysis.scores.statistics import SEEDLESS
from cpa.core.tasks import Task
from cpa.inside.erasure import CONTROL, ERASED, INTACT, RESIDUAL, SCOPES, WHOLE
from cpa.inside.probing import RAW, SHUFFLED, TRAINED, UNTRAINED
from cpa.inside.samples import END

RIVALS = (UNTRAINED, RAW, SHUFFLED)
_UNMOVED = 1e-6  # A probability that changes by less has changed by float error.


def over_games(evaluation: Evaluation) -> Evaluation:
    """One seed is one network, of which an interval over games can speak. No verdict rests on it."""
    if len(evaluation.seeds) != 1:
        return evaluation
    return replace(evaluation, rows=evaluation.rows.assign(seed=SEEDLESS))


@dataclass(frozen=True, eq=False)
class Presence:
    """How well probes read a concept."""

    scores: pd.DataFrame  # As `probe_sites` gives them, with the `seed`.
    sites: Sequence[str]

    @cached_property
    def aucs(self) -> pd.Series:
        """By site, input and moment."""
        return self.scores.groupby(["site", "input", "moment"])["score"].mean()

    @cached_property
    def at_end(self) -> dict[tuple[str, str], Evaluation]:
        """By site and input."""
        groups = self.scores[self.scores["moment"] == END].groupby(["site", "input"])
        return {(str(site), str(source)): Evaluation(str(source), rows) for (site, source), rows in groups}

    @cached_property
    def leads(self) -> dict[str, dict[str, Contrast]]:
        """By rival and site: the trained network's AUC minus the rival's."""
        return {
            rival: as_family({s: contrast(self.at_end[s, TRAINED], self.at_end[s, rival]) for s in self.sites})
            for rival in RIVALS
        }

    def _beating(self, rivals: Sequence[str]) -> list[str]:
        return [site for site in self.sites if all(self.leads[r][site].verdict is Verdict.HELPS for r in rivals)]

    @property
    def readable(self) -> list[str]:
        """The sites at which the trained network beats chance."""
        return self._beating([SHUFFLED])

    @property
    def emerged(self) -> list[str]:
        """Those at which it beats the untrained network and the raw input too."""
        return self._beating(RIVALS)


@dataclass(frozen=True)
class Steering:
    """What one edge's probability does between "the partner knows it" and "the partner does not"."""

    rightly: Evaluation  # The percentage of edges that move as the true answer would.
    wrongly: float
    shift: float  # The mean move in the right direction, as a probability.


@dataclass(frozen=True, eq=False)
class Use:
    """What edits to a concept do to the task's score."""

    task: Task
    scores: pd.DataFrame  # As `erasure_scores` gives them, with the `seed`.
    steered: pd.DataFrame | None
    sites: Sequence[str]
    at_the_head: Collection[str] = ()  # The sites at which erasure proves nothing.
    learnt_nothing: bool = False

    @cached_property
    def _evaluations(self) -> dict[Hashable, Evaluation]:
        """By site, scope and edit."""
        scores = self.scores if self.task.is_tom else self.scores.assign(score=self.scores["f1"])
        groups = scores.groupby(["site", "scope", "edit"])
        return {key: Evaluation(str(key), rows, learnt_nothing=self.learnt_nothing) for key, rows in groups}

    @property
    def intact(self) -> Evaluation:
        return self._evaluations["", "", INTACT]

    @cached_property
    def changes(self) -> dict[tuple[str, str, str], Contrast]:
        """By site, scope and edit: the score under the edit, minus that without."""
        intact = over_games(self.intact)
        keys = product(self.sites, SCOPES, (ERASED, CONTROL))
        return {key: contrast(over_games(self._evaluations[key]), intact) for key in keys}

    def _against_control(self, site: str, scope: str) -> Contrast:
        return contrast(self._evaluations[site, scope, ERASED], self._evaluations[site, scope, CONTROL])

    @cached_property
    def beyond_control(self) -> dict[str, dict[str, Contrast]]:
        """By scope and site: the score under erasure, minus that under the control."""
        return {scope: as_family({site: self._against_control(site, scope) for site in self.sites}) for scope in SCOPES}

    def _is_costly(self, site: str, scope: str) -> bool:
        beyond = self.beyond_control[scope][site]
        is_real = beyond.verdict in (Verdict.HURTS, Verdict.SMALL)
        return is_real and beyond.difference < 0 and self.changes[site, scope, ERASED].difference < 0

    @cached_property
    def costly(self) -> list[str]:
        """The sites at which erasing the whole concept costs something, and more than its control."""
        return [site for site in self.sites if site not in self.at_the_head and self._is_costly(site, WHOLE)]

    @cached_property
    def used(self) -> list[str]:
        """Those at which erasing the residual does too."""
        return [site for site in self.costly if self._is_costly(site, RESIDUAL)]

    @cached_property
    def steering(self) -> dict[str, Steering]:
        """By site. An edge that the partner knows is no answer to PMK, and only such an edge is one to OMK."""
        if self.steered is None:
            return {}
        by_site = {}
        for site, rows in self.steered.groupby("site"):
            moves = (rows["if_known"] - rows["if_not"]) * (1 if self.task is Task.OMK else -1)
            rightly = Evaluation("steering", rows.assign(score=100.0 * (moves > _UNMOVED)))
            by_site[str(site)] = Steering(over_games(rightly), 100 * (moves < -_UNMOVED).mean(), moves.mean())
        return by_site
