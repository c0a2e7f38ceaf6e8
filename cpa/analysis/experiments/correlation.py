"""Does better ToM in a game go with a larger CPA gain in it? (The paper's Figure 4.)"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import pandas as pd

from cpa.analysis.experiments.ablation import Family
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.contrast import ALPHA, Contrast, contrast
from cpa.analysis.scores.evaluation import shared_seeds
from cpa.analysis.scores.results import Results
from cpa.analysis.scores.statistics import TOLERANCE, Correlation, correlate
from cpa.core.tasks import CPA_TASKS, Task


def _gain(helped: Condition, without: Condition, seeds: list[int]) -> Contrast:
    return contrast(helped.evaluation.of_seeds(seeds), without.evaluation.of_seeds(seeds))


@dataclass(frozen=True, eq=False)
class CorrelationPanel:
    tom_task: Task
    cpa_task: Task
    points: pd.DataFrame  # By game: tom_f1, gain, and ringed (a gain though the ToM F1 is zero).
    fit: Correlation
    conditions: tuple[Condition, Condition, Condition]  # The ToM runs, then CPA without and with their features.
    seeds: list[int]  # Those that the points are from.

    @cached_property
    def rests_on_one_game(self) -> bool:
        """Whether there is a game without which the correlation is not significant."""
        rests = (self.points.drop(index=game) for game in self.points.index)
        p_values = (correlate(rest["tom_f1"], rest["gain"]).p for rest in rests)
        return any(p is None or p >= ALPHA for p in p_values)

    def example(self, game: str) -> tuple[int, int]:
        """The seed whose gain is most like the game's point, and the player whose view it changed most."""
        _, without, helped = self.conditions
        point = self.points["gain"][game]
        gains = {seed: _gain(helped, without, [seed]) for seed in self.seeds}

        def unlikeness(seed: int) -> tuple[bool, float]:
            gain = gains[seed].by_game[game]
            return gain * point <= 0, abs(gain - point)

        seed = min(self.seeds, key=unlikeness)
        by_player = gains[seed].by_player(game)
        return seed, int(by_player.idxmin() if point < 0 else by_player.idxmax())


def takes_all_seeds(family: Family, asked_for: bool) -> bool:
    """With folds every game validates some run, so choosing a seed would choose on test games."""
    return asked_for or bool(family.setup.folds)


def _best_seed(condition: Condition, seeds: list[int]) -> int:
    validation_f1 = {run.seed: run.summary["validation_f1"] or 0 for run in condition.runs}
    return max(seeds, key=lambda seed: validation_f1.get(seed, 0))


def _panel(
    results: Results, family: Family, tom_task: Task, cpa_task: Task, over_seeds: bool
) -> CorrelationPanel | None:
    specs = family.spec(tom_task), family.spec(cpa_task), family.spec(cpa_task, tom_task)
    tom, without, helped = (results.get(family.setup, spec) for spec in specs)
    if tom is None or without is None or helped is None:
        return None
    seeds = shared_seeds([tom.evaluation, without.evaluation, helped.evaluation])
    if not seeds:
        return None
    if not takes_all_seeds(family, over_seeds):
        seeds = [_best_seed(helped, seeds)]
    tom_f1 = tom.evaluation.of_seeds(seeds).by_game.mean()
    points = pd.DataFrame({"tom_f1": tom_f1, "gain": _gain(helped, without, seeds).by_game}).dropna()
    points["ringed"] = (points["tom_f1"] < TOLERANCE) & (points["gain"] > TOLERANCE)
    fit = correlate(points["tom_f1"], points["gain"], ("the ToM F1", "the gain"))
    return CorrelationPanel(tom_task, cpa_task, points, fit, (tom, without, helped), seeds)


@lru_cache(maxsize=32)
def panels(results: Results, family: Family, over_seeds: bool = False) -> list[CorrelationPanel]:
    pairs = [(tom_task, cpa_task) for cpa_task in CPA_TASKS for tom_task in family.tom_tasks]
    return list(filter(None, (_panel(results, family, *pair, over_seeds) for pair in pairs)))
