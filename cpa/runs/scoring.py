"""Scores any predictor's table against the truth."""

import math
from collections.abc import Callable, Mapping, Sequence, Set

import numpy as np
import pandas as pd

from cpa.core.game import Game, target_answers, target_edges
from cpa.core.players import PLAYERS
from cpa.core.tasks import Edge, Task, edge_f1, weighted_f1
from cpa.core.view import candidates
from cpa.predictors.predictions import EdgeRow, rows_by_view

# Each takes a view's predicted edges, its missing edges and its number of candidates.
METRICS: dict[str, Callable[[Set[Edge], Set[Edge], int], float]] = {
    "f1": lambda predicted, target, offered: edge_f1(predicted, target),
    "precision": lambda predicted, target, offered: _share(predicted, target),
    "recall": lambda predicted, target, offered: _share(target, predicted),
    # As a count, since naive sampling judges other pairs, though as many.
    "accepted": lambda predicted, target, offered: min(100 * len(predicted) / offered, 100) if offered else math.nan,
    "nothing_to_find": lambda predicted, target, offered: 0 if target else 100,
}


def _share(edges: Set[Edge], among: Set[Edge]) -> float:
    return 100 * len(edges & among) / len(edges) if edges else edge_f1(edges, among)


def score_view(rows: Sequence[EdgeRow], game: Game, player: int, task: Task) -> dict[str, float]:
    """The METRICS of one view, from 0 to 100."""
    predicted = {row.edge for row in rows if row.predicted}
    target, offered = target_edges(game, player, task), len(candidates(game.view(player), task))
    return {name: float(metric(predicted, target, offered)) for name, metric in METRICS.items()}


def score(table: pd.DataFrame, task: Task, games: Sequence[Game], splits: Mapping[str, str]) -> pd.DataFrame:
    """For CPA, a row a view with the METRICS. For ToM, a row a `question`, by its place, with its `answer`."""
    rows = rows_by_view(table)
    scored: list[tuple[object, ...]] = []
    for game in games:
        for player in PLAYERS:
            key, own = (game.id, player, splits[game.id]), rows.get((game.id, player), [])
            if task.is_tom:
                # A view without rows was not asked, as by a run that is older than its questions.
                answers = zip(own, target_answers(game, player, task) if own else [], strict=True)
                scored += [
                    (*key, place, row.second, row.predicted, answer) for place, (row, answer) in enumerate(answers)
                ]
            else:
                scored.append((*key, *score_view(own, game, player, task).values()))
    measures = ["question", "second", "predicted", "answer"] if task.is_tom else METRICS
    return pd.DataFrame(scored, columns=["game", "player", "split", *measures])


def f1(scores: pd.DataFrame) -> float | None:
    """The mean over views for CPA, and pooled over questions for ToM. None if there is nothing to score."""
    if scores.empty:
        return None
    if "f1" not in scores:
        return weighted_f1(scores["answer"].tolist(), scores["predicted"].tolist())
    return float(scores["f1"].mean())


def f1_by_game(scores: pd.DataFrame) -> pd.Series:
    if "f1" in scores:
        return scores.groupby("game")["f1"].mean()
    return pd.Series({game: f1(own) for game, own in scores.groupby("game")}, dtype=float)


def game_shares(scores: pd.DataFrame) -> pd.Series:
    """A value for each game whose mean is `f1(scores)`, and whose spread is that score's between samples of games.

    For CPA that is the game's F1, linearised where games have unequal numbers of rows. A pooled ToM score is no mean
    over games, so those are jackknife pseudo-values.
    """
    if "f1" in scores:
        games, mean = scores.groupby("game")["f1"], scores["f1"].mean()
        return mean + (games.sum() - games.size() * mean) / games.size().mean()
    if scores["game"].nunique() < 2:
        return f1_by_game(scores)
    marks = [pd.get_dummies(scores[name]) for name in ("answer", "predicted")]
    answers, guesses = marks[0], marks[1].reindex(columns=marks[0].columns, fill_value=False)
    by_game = [table.groupby(scores["game"].to_numpy()).sum() for table in (answers, guesses, answers & guesses)]
    support, guessed, hits = (table.sum().to_numpy() - table.to_numpy() for table in by_game)
    without = (200 * support * hits / np.maximum(support + guessed, 1)).sum(1) / support.sum(1)
    return pd.Series(f1(scores) - (len(without) - 1) * (without - without.mean()), by_game[0].index)


def nothing_to_find(scores: pd.DataFrame) -> int:
    """How many of these CPA views lack nothing. Predicting nothing scores 100 on each."""
    return int((scores["nothing_to_find"] > 0).sum())


def free_views(scores: pd.DataFrame) -> str:
    if "answer" in scores or scores.empty:
        return ""
    return f"Views with nothing to find, each a free 100: {nothing_to_find(scores)} of {len(scores)}."


def split_f1(scores: pd.DataFrame) -> dict[str, float | None]:
    return {f"{split}_f1": f1(scores[scores["split"] == split]) for split in ("test", "validation", "training")}


def with_threshold(table: pd.DataFrame, threshold: float) -> pd.DataFrame:
    return table.assign(predicted=table["probability"] >= threshold)


def human_score(games: Sequence[Game], task: Task) -> float | None:
    """How well each player's answer agrees with the partner's; None without paired answers."""
    both = [answers for game in games for answers in game.paired_answers(task)]
    ones, twos = [one for one, _ in both], [two for _, two in both]
    return weighted_f1(ones + twos, twos + ones) if both else None


def plan_qualities(plans: pd.DataFrame, games: Sequence[Game]) -> pd.DataFrame:
    """The `quality` of each plan that was chosen for a view of these games."""
    chosen: dict[tuple[str, int], set[Edge]] = {}
    for game_id, player, source, target in plans.itertuples(index=False):
        chosen.setdefault((game_id, player), set()).add((source, target))
    views = [(game, player) for game in games for player in PLAYERS if (game.id, player) in chosen]
    rows = [(game.id, player, game.plan_quality(chosen[game.id, player])) for game, player in views]
    return pd.DataFrame(rows, columns=["game", "player", "quality"])
