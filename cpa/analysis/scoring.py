"""Scores any predictor's table against the truth."""

from collections.abc import Mapping, Sequence

import pandas as pd

from cpa.game.game import Game
from cpa.game.tasks import Task, candidates, edge_f1, target_answers, target_edges, weighted_f1
from cpa.game.vocabulary import PLAYERS
from cpa.runs.tables import EdgeRow, rows_by_view

EDGE_MEASURES = ["f1", "precision", "recall", "accepted"]


def score_view(rows: Sequence[EdgeRow], game: Game, player: int, task: Task) -> tuple[float, ...]:
    """The EDGE_MEASURES of one view, from 0 to 100. `accepted` is NaN where there are no candidates."""
    predicted = {(row.ingredient, row.product) for row in rows if row.predicted}
    target = target_edges(game, player, task)
    hits = len(predicted & target)
    f1 = edge_f1(predicted, target)
    precision, recall = (100 * hits / len(edges) if edges else f1 for edges in (predicted, target))
    # As a count, since naive sampling judges other pairs, though as many.
    offered = len(candidates(game.view(player), task))
    return f1, precision, recall, min(100 * len(predicted) / offered, 100.0) if offered else float("nan")


def score(table: pd.DataFrame, task: Task, games: Sequence[Game], splits: Mapping[str, str]) -> pd.DataFrame:
    """For CPA, a row a view with the EDGE_MEASURES. For ToM, a row a question with its `answer`."""
    rows = rows_by_view(table)
    scored: list[tuple[object, ...]] = []
    for game in games:
        for player in PLAYERS:
            key, own = (game.id, player, splits[game.id]), rows.get((game.id, player), [])
            if task.is_tom:
                answers = zip(own, target_answers(game, player, task), strict=True)
                scored += [(*key, row.second, row.predicted, answer) for row, answer in answers]
            else:
                scored.append((*key, *score_view(own, game, player, task)))
    measures = ["second", "predicted", "answer"] if task.is_tom else EDGE_MEASURES
    return pd.DataFrame(scored, columns=["game", "player", "split", *measures])


def f1(scores: pd.DataFrame) -> float | None:
    """The mean over views for CPA, and pooled over questions for ToM. None if there is nothing to score."""
    if scores.empty:
        return None
    if "answer" in scores:
        return weighted_f1(scores["answer"].tolist(), scores["predicted"].tolist())
    return float(scores["f1"].mean())


def split_f1(scores: pd.DataFrame) -> dict[str, float | None]:
    return {f"{split}_f1": f1(scores[scores["split"] == split]) for split in ("test", "validation", "training")}


def with_threshold(table: pd.DataFrame, threshold: float) -> pd.DataFrame:
    return table.assign(predicted=table["probability"] >= threshold)


def human_score(games: Sequence[Game], task: Task) -> float | None:
    """How well each player's answer agrees with the partner's; None without questions."""
    both = [[record.answers[task.slot] for record in pair.records] for game in games for pair in game.pairs]
    ones, twos = [one for one, _ in both], [two for _, two in both]
    return weighted_f1(ones + twos, twos + ones) if both else None
