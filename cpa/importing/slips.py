"""Warns of ordinary slips in an import that is valid, and would get a quiet low score."""

from collections.abc import Mapping, Sequence

import pandas as pd

from cpa.core.errors import counted
from cpa.core.game import Game, target_edges, views_of
from cpa.core.players import PLAYERS, partner_of
from cpa.core.tasks import Edge, Task
from cpa.core.view import candidates
from cpa.predictors.predictions import rows_by_view

Key = tuple[str, int]  # A view's game and player.
_MANY = 1 / 3  # Of the accepted edges. A model that judges all pairs accepts a few that are no candidates.
_LOWEST_LIKELY_AUC = 0.3
_CLEARLY_LOWER = 0.01  # In probability.
_FEWEST_TO_TELL = 20  # Missing edges.


def _outside_the_candidates(table: pd.DataFrame, task: Task, games: Sequence[Game]) -> list[str]:
    rows = rows_by_view(table)
    accepted = 0
    outside = []
    for view in views_of(games):
        offered = set(candidates(view, task))
        edges = [row.edge for row in rows.get((view.game, view.player), ()) if row.predicted]
        accepted += len(edges)
        outside += [(view, edge) for edge in edges if edge not in offered]
    if not accepted:
        return ["It accepts no edge. Check its column predicted, or that a missing edge's probability reaches 0.5."]
    if len(outside) <= _MANY * accepted:
        return []
    view, (source, target) = outside[0]
    return [
        f"{len(outside)} of its {accepted} accepted edges are no candidates of {task.label}, first {source} → {target} "
        f"for player {view.player} of {view.game}. Check that they are for this task, and that player is the one who "
        f"predicts, and not player {partner_of(view.player)}."
    ]


def _turned_round(table: pd.DataFrame, truth: Mapping[Key, frozenset[Edge]]) -> list[str]:
    edges = table[["game", "player", "source", "target"]].itertuples(index=False)
    is_missing = [(source, target) in truth[game, player] for game, player, source, target in edges]
    if not _FEWEST_TO_TELL <= sum(is_missing) < len(is_missing):
        return []
    from sklearn.metrics import roc_auc_score  # A second to import.

    auc = roc_auc_score(is_missing, table["probability"])
    if auc >= _LOWEST_LIKELY_AUC:
        return []
    return [
        f"It ranks the missing edges below the others (AUC {auc:.2f}). Check that it gives the probability that an "
        "edge is missing, and not that it is known."
    ]


def _against_its_probabilities(table: pd.DataFrame) -> list[str]:
    accepted, refused = (table.loc[table["predicted"] == decision, "probability"] for decision in (True, False))
    if not accepted.mean() < refused.mean() - _CLEARLY_LOWER:
        return []
    return ["The edges that it accepts have lower probabilities than the others. Check that predicted means missing."]


def _other_truth(stated: Mapping[Key, Mapping[Edge, bool]], truth: Mapping[Key, frozenset[Edge]]) -> list[str]:
    differing = [
        game
        for (game, player), edges in stated.items()
        for edge, is_missing in edges.items()
        if is_missing != (edge in truth[game, player])
    ]
    if not differing:
        return []
    return [
        f"Its column missing differs from this corpus's truth in {counted(len(differing), 'row')}, first in "
        f"{differing[0]}. Check the task, the players and the corpus."
    ]


def edge_slips(
    table: pd.DataFrame, stated: Mapping[Key, Mapping[Edge, bool]], task: Task, games: Sequence[Game]
) -> list[str]:
    """`stated` is what the file's column `missing` says."""
    truth = {(game.id, player): frozenset(target_edges(game, player, task)) for game in games for player in PLAYERS}
    slips = _outside_the_candidates(table, task, games) or _turned_round(table, truth)
    return slips + _against_its_probabilities(table) + _other_truth(stated, truth)


def answer_slips(mismatched: Sequence[str], task: Task) -> list[str]:
    """`mismatched` has the places of the rows whose subject or true answer is not the corpus's."""
    if not mismatched:
        return []
    return [
        f"Its subject or answer differs from this corpus's {task.label} question in {counted(len(mismatched), 'row')}, "
        f"first {mismatched[0]}. Check the task and the players."
    ]
