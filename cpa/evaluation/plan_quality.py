"""How good the whole plans are that a predictor chooses, beside the players' own."""

from collections.abc import Iterable
from functools import lru_cache

import pandas as pd

from cpa.core.game import Game
from cpa.core.tasks import Task
from cpa.evaluation.conditions import Condition
from cpa.evaluation.controls import control_plans
from cpa.evaluation.statistics import SEEDLESS
from cpa.runs.scoring import plan_qualities
from cpa.runs.store import PLANS


def _plans(condition: Condition, seed: int) -> list[pd.DataFrame]:
    """A run of one fold counts on its own test games alone."""
    if not condition.runs:
        return [control_plans(condition.spec.model, condition.corpus)]
    tables = []
    for run in condition.runs:
        if run.seed == seed and run.entry.has(PLANS):
            plans = run.entry.table(PLANS)
            tables.append(plans if run.is_outside else plans[plans["game"].isin(run.test["game"])])
    return tables


@lru_cache(maxsize=128)
def plan_quality_by_game(condition: Condition) -> pd.DataFrame:
    """A row a seed and a column a test game, with the mean of both views. Empty if it chooses no plans."""
    by_seed = {}
    for seed, test in condition.tests.items() if condition.spec.task is Task.OMK else ():
        if tables := _plans(condition, seed):
            games = [condition.corpus.game(game) for game in test["game"].unique()]
            by_seed[seed] = plan_qualities(pd.concat(tables), games).groupby("game")["quality"].mean()
    return pd.DataFrame(by_seed, dtype=float).T.dropna(axis=1)


def players_quality_by_game(games: Iterable[Game]) -> pd.DataFrame:
    """In the same layout, for the games that ended in an agreement."""
    reached = {game.id: game.players_quality for game in games if game.players_quality is not None}
    return pd.DataFrame(reached, index=[SEEDLESS], dtype=float)
