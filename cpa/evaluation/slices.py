"""Error analysis: scores on slices of the test views, or of the test questions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.players import PLAYERS
from cpa.core.tasks import Task
from cpa.evaluation.conditions import Condition
from cpa.evaluation.edges import judged_rows
from cpa.evaluation.pairing import compare_shares, shares
from cpa.evaluation.statistics import interval
from cpa.evaluation.verdict import MARGIN, Comparison
from cpa.predictors.predictions import with_end_names


def _thirds(values: pd.Series, unit: str) -> pd.Series:
    """Ordered bins with about a third of the corpus's games each."""
    third = np.searchsorted(np.unique(values.quantile([1 / 3, 2 / 3], interpolation="lower")), values)
    ends = values.groupby(third).agg(["min", "max"])
    names = [f"{low}{f'–{high}' * (high > low)} {unit}" for low, high in ends.itertuples(index=False)]
    return pd.Series(pd.Categorical.from_codes(ends.index.get_indexer(third), names), values.index)


@lru_cache(maxsize=16)
def slice_table(corpus: Corpus, task: Task) -> pd.DataFrame:
    """A row for each view, or each question, and a column for each way to slice them."""
    environment, rows = corpus.environment, []
    for game in corpus.games:
        for player in PLAYERS:
            view = {"game": game.id, "player": player}
            if task.is_tom:
                questions = enumerate(environment.question_slices(game, player, task))
                rows += [{**view, "question": place, **slices} for place, slices in questions]
            else:
                rows.append({**view, **environment.view_slices(game, player, task)})
    table = pd.DataFrame(rows)
    for measure in environment.measures:
        by_game = pd.Series({game.id: measure.of(game) for game in corpus.games})
        table[measure.name] = table["game"].map(_thirds(by_game, measure.unit))
    return table


@dataclass(frozen=True, eq=False)
class Slice:
    kind: str
    value: str
    count: int  # Of views, or of questions.
    scores: tuple[float, ...]  # For each predictor: F1, or for ToM the share of right answers.
    intervals: tuple[tuple[float, float] | None, ...]
    comparison: Comparison | None
    views: pd.DataFrame  # By game and player, each predictor's score; the first one's worst first.

    @property
    def name(self) -> str:
        return f"{self.kind}: {self.value}"

    @property
    def id(self) -> str:
        return "-".join("".join(c if c.isalnum() else " " for c in self.name).split())


def _sliced(condition: Condition, games: Sequence[str]) -> pd.DataFrame:
    scores = pd.concat([test.assign(seed=seed) for seed, test in condition.tests.items()])
    if condition.spec.task.is_tom:  # Weighted F1 means little within one true answer.
        scores = scores.assign(f1=100.0 * (scores["answer"] == scores["predicted"]))
    return scores[scores["game"].isin(games)].merge(slice_table(condition.corpus, condition.spec.task))


def _slices(conditions: Sequence[Condition], games: Sequence[str], margin: float) -> Iterator[Slice]:
    tables = [_sliced(condition, games) for condition in conditions]
    kinds = slice_table(conditions[0].corpus, conditions[0].spec.task).columns.drop(
        ["game", "player", "question"], errors="ignore"
    )
    for kind in kinds:
        for value in tables[0][kind].dropna().sort_values().unique():
            parts = [table[table[kind] == value] for table in tables]
            found = [shares(dict(iter(part.groupby("seed")))) for part in parts]
            ends = [own and (max(own[0], 0.0), min(own[1], 100.0)) for own in map(interval, found)]
            views = pd.concat(
                [part.groupby(["game", "player"])["f1"].mean() for part in parts], axis=1, keys=range(len(parts))
            )
            comparison = compare_shares(found[0], found[1], margin) if len(found) == 2 else None
            count, scores = (
                len(parts[0]) // parts[0]["seed"].nunique(),
                tuple(float(part["f1"].mean()) for part in parts),
            )
            yield Slice(kind, str(value), count, scores, tuple(ends), comparison, views.sort_values(0, kind="stable"))


@lru_cache(maxsize=32)
def slices(conditions: tuple[Condition, ...], games: tuple[str, ...], margin: float = MARGIN) -> list[Slice]:
    return list(_slices(conditions, games, margin))


def edge_table(condition: Condition, games: Sequence[str]) -> pd.DataFrame:
    """Every edge or question of these games, with its truth and slices."""
    corpus, rows = condition.corpus, judged_rows(condition)
    table = rows[rows["game"].isin(games)].merge(slice_table(corpus, condition.spec.task))
    if not condition.spec.task.is_tom:
        edges = table[["game", "source", "target"]].itertuples(index=False)
        facts = [corpus.environment.edge_facts(corpus.game(game), (source, target)) for game, source, target in edges]
        table = table.join(pd.DataFrame(facts, index=table.index))
    seeds = table["seed"].where(table["seed"] >= 0).astype("Int64")
    table = table.assign(seed=seeds, predictor=condition.label, corpus=corpus.name)
    return with_end_names(table, corpus.environment)
