"""Scores any predictor's table against the truth."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from cpa.core.game import Game, target_answers, target_edges
from cpa.core.metrics import METRICS, mean_score, settled
from cpa.core.players import PLAYERS
from cpa.core.tasks import Edge, Task, weighted_f1
from cpa.core.view import candidates
from cpa.predictors.predictions import AnswerRow, EdgeRow, rows_by_view


def score_view(rows: Sequence[EdgeRow], game: Game, player: int, task: Task) -> dict[str, float]:
    """Each of the METRICS, the share of the candidates that were `accepted`, and whether there is `nothing_to_find`."""
    predicted = {row.edge for row in rows if row.predicted}
    missing = target_edges(game, player, task)
    offered = len(candidates(game.view(player), task))
    scores = {name: float(metric.of_view(predicted, missing)) for name, metric in METRICS.items()}
    # By count, since naive sampling judges other pairs, though as many.
    accepted = min(100 * len(predicted) / offered, 100.0) if offered else math.nan
    return scores | {"accepted": accepted, "nothing_to_find": 0.0 if missing else 100.0}


def _score_answers(rows: Sequence[AnswerRow], game: Game, player: int, task: Task) -> list[tuple[object, ...]]:
    if not rows:  # The view was not asked.
        return []
    pairs = zip(rows, target_answers(game, player, task), strict=True)
    return [(place, row.second, row.predicted, answer) for place, (row, answer) in enumerate(pairs)]


def score(table: pd.DataFrame, task: Task, games: Sequence[Game], splits: Mapping[str, str]) -> pd.DataFrame:
    """For CPA, a row a view with its `score_view`. For ToM, a row a `question`, by its place, with its `answer`."""
    rows = rows_by_view(table)
    scored: list[tuple[object, ...]] = []
    for game in games:
        for player in PLAYERS:
            view = (game.id, player, splits[game.id])
            view_rows = rows.get((game.id, player), [])
            if task.is_tom:
                scored += [(*view, *answer) for answer in _score_answers(view_rows, game, player, task)]
            else:
                scored.append((*view, *score_view(view_rows, game, player, task).values()))
    if task.is_tom:
        return pd.DataFrame(scored, columns=["game", "player", "split", "question", "second", "predicted", "answer"])
    return pd.DataFrame(scored, columns=["game", "player", "split", *METRICS, "accepted", "nothing_to_find"])


def f1(scores: pd.DataFrame) -> float | None:
    """The mean over views for CPA, and pooled over questions for ToM. None if there is nothing to score."""
    if scores.empty:
        return None
    if "f1" not in scores:
        return settled(weighted_f1(scores["answer"].tolist(), scores["predicted"].tolist()))
    return mean_score(scores["f1"])


def f1_by_game(scores: pd.DataFrame) -> pd.Series:
    if "f1" in scores:
        return scores.groupby("game")["f1"].mean()
    return pd.Series({game: f1(questions) for game, questions in scores.groupby("game")}, dtype=float)


def nothing_to_find(scores: pd.DataFrame) -> int:
    """How many of these CPA views lack nothing. Predicting nothing scores 100 on each."""
    return int((scores["nothing_to_find"] > 0).sum())


def split_f1(scores: pd.DataFrame) -> dict[str, float | None]:
    return {f"{split}_f1": f1(scores[scores["split"] == split]) for split in ("test", "validation", "training")}


def with_threshold(table: pd.DataFrame, threshold: float) -> pd.DataFrame:
    return table.assign(predicted=table["probability"] >= threshold)


def human_score(games: Sequence[Game], task: Task) -> float | None:
    """How well each player's answer agrees with the partner's; None without paired answers."""
    pairs = [answers for game in games for answers in game.paired_answers(task)]
    if not pairs:
        return None
    right, guessed = zip(*pairs, strict=True)
    return settled(weighted_f1(right, guessed))


def plan_qualities(plans: pd.DataFrame, games: Sequence[Game]) -> pd.DataFrame:
    """The `quality` of each plan that was chosen for a view of these games."""
    chosen: dict[tuple[str, int], set[Edge]] = {}
    for game_id, player, source, target in plans.itertuples(index=False):
        chosen.setdefault((game_id, player), set()).add((source, target))
    views = [(game, player) for game in games for player in PLAYERS if (game.id, player) in chosen]
    rows = [(game.id, player, game.plan_quality(chosen[game.id, player])) for game, player in views]
    return pd.DataFrame(rows, columns=["game", "player", "quality"])
