"""Does better ToM in a game go with a larger CPA gain in it? (The paper's Figure 4.)"""

from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from cpa.core.tasks import CPA_TASKS, Task
from cpa.evaluation.conditions import Condition, condition_of
from cpa.evaluation.results import Results
from cpa.evaluation.statistics import TOLERANCE, Correlation, correlate
from cpa.experiments.ablation import Family


@dataclass(frozen=True, eq=False)
class CorrelationPanel:
    tom_task: Task
    cpa_task: Task
    points: pd.DataFrame  # By game: tom_f1, gain, and ringed (a gain though the ToM F1 is zero).
    fit: Correlation
    seed: int  # The best on validation.
    conditions: tuple[Condition, Condition, Condition]  # The ToM runs, then CPA without and with their features.
    seeds: list[int]  # Those that the points are from.

    def example(self, game: str) -> tuple[int, int]:
        """The seed whose gain is most like the game's point, and the player whose view it changed most."""
        _, without, helped = self.conditions
        point, gains = self.points["gain"][game], (helped.by_game - without.by_game).loc[self.seeds, game]
        seed = min(self.seeds, key=lambda seed: (gains[seed] * point <= 0, abs(gains[seed] - point)))
        before, after = (own.tests[seed].set_index(["game", "player"])["f1"][game] for own in (without, helped))
        return seed, int(((after - before) * (-1 if point < 0 else 1)).idxmax())


def _panel(
    results: Results, family: Family, tom_task: Task, cpa_task: Task, over_seeds: bool
) -> CorrelationPanel | None:
    specs = family.spec(tom_task), family.spec(cpa_task), family.spec(cpa_task, tom_task)
    tom, without, helped = (results.get(family.setup, spec) for spec in specs)
    if tom is None or without is None or helped is None:
        return None
    seeds = set(tom.by_seed.index) & set(without.by_seed.index) & set(helped.by_seed.index)
    if not seeds:
        return None
    best = condition_of(tuple(run for run in helped.runs if run.seed in seeds)).best_seed
    used = sorted(seeds) if over_seeds else [best]
    gain = (helped.by_game - without.by_game).loc[used].mean()
    points = pd.DataFrame({"tom_f1": tom.by_game.loc[used].mean(), "gain": gain}).dropna()
    points["ringed"] = (points["tom_f1"] < TOLERANCE) & (points["gain"] > TOLERANCE)
    fit = correlate(points["tom_f1"], points["gain"], ("the ToM F1", "the CPA gain"))
    return CorrelationPanel(tom_task, cpa_task, points, fit, best, (tom, without, helped), used)


@lru_cache(maxsize=32)
def panels(results: Results, family: Family, over_seeds: bool = False) -> list[CorrelationPanel]:
    found = (_panel(results, family, tom, cpa, over_seeds) for cpa in CPA_TASKS for tom in family.tom_tasks)
    return [panel for panel in found if panel]
