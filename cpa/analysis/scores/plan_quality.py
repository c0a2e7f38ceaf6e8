"""How good the whole plans are that a predictor chooses, beside the players' own."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import pandas as pd

from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.evaluation import Evaluation
from cpa.analysis.scores.statistics import SEEDLESS
from cpa.core.game import Game
from cpa.core.tasks import Task
from cpa.predictors.scoring import plan_qualities


@lru_cache(maxsize=128)
def plan_quality(condition: Condition) -> Evaluation | None:
    """None unless it chooses a plan for every view that it is scored on."""
    if condition.task is not Task.OMK or not condition.games:
        return None
    tables = []
    for source, scores in condition.scores_by_source.items():
        plans = source.plans()
        if plans is None:
            return None
        qualities = plan_qualities(plans, [condition.corpus.game(game) for game in scores["game"].unique()])
        if len(qualities) < len(scores):
            return None
        tables.append(qualities.rename(columns={"quality": "score"}).assign(seed=source.seed))
    return replace(condition.evaluation, rows=pd.concat(tables, ignore_index=True))


def players_quality(games: Iterable[Game]) -> Evaluation:
    """On the games that ended in an agreement."""
    rows = [(SEEDLESS, game.id, game.players_quality) for game in games if game.players_quality is not None]
    return Evaluation("the players themselves", pd.DataFrame(rows, columns=["seed", "game", "score"]))
