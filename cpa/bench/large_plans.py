"""The time that one view takes, at MindCraft's 21 materials and at the limit of a table."""

from functools import partial
from pathlib import Path
from statistics import median

from cpa.bench.commands import seconds
from cpa.core.tasks import CPA_TASKS
from cpa.environments.crafting.made_up import told_game
from cpa.environments.crafting.rules import RULES
from cpa.files import limits
from cpa.predictors.controls import rule_predictor
from cpa.predictors.listener import Listener

_GAMES = 5


def measure(scratch: Path) -> dict[str, float]:
    """The median over new plans, so that nothing is cached; and of those, the slowest task and kind of recipe."""
    plan_search = rule_predictor(next(rule for rule in RULES if rule.name == "plan-search"))
    figures = {}
    for size_name, size in (("21", limits.PLAN_NODES), ("limit", limits.TABLE_NODES)):
        for name, model in (("listener", Listener), ("plan_search", plan_search)):
            times = []
            for number, (task, in_pairs) in enumerate((task, pairs) for task in CPA_TASKS for pairs in (True, False)):
                seeds = range(number * _GAMES, (number + 1) * _GAMES)
                views = [told_game(seed, size, in_pairs=in_pairs, told=0.5).view(1) for seed in seeds]
                times.append(median(seconds(partial(model(task).predict, view)) for view in views))
            figures[f"view_seconds_{name}_{size_name}"] = max(times)
    return figures
