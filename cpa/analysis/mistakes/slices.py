"""Error analysis: scores on slices of the test views, or of the test questions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from cpa.analysis.mistakes.edges import judged_rows
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.contrast import MARGIN, Contrast, contrast
from cpa.analysis.scores.evaluation import Evaluation
from cpa.core.corpus import Corpus
from cpa.core.players import PLAYERS
from cpa.core.tasks import Task
from cpa.environments.extensions.slicing import Slicing
from cpa.predictors.predictions import with_end_names


def _thirds(values: pd.Series, unit: str) -> pd.Series:
    """Ordered bins with about a third of the corpus's games each."""
    cuts = np.unique(values.quantile([1 / 3, 2 / 3], interpolation="lower"))
    third = np.searchsorted(cuts, values)
    ends = values.groupby(third).agg(["min", "max"])
    names = [f"{low}–{high} {unit}" if high > low else f"{low} {unit}" for low, high in ends.itertuples(index=False)]
    return pd.Series(pd.Categorical.from_codes(ends.index.get_indexer(third), names), values.index)


@lru_cache(maxsize=16)
def slice_table(corpus: Corpus, task: Task) -> pd.DataFrame:
    """A row for each view, or each question, and a column for each way to slice them."""
    environment = corpus.environment
    rows = []
    for game in corpus.games:
        for player in PLAYERS:
            view = {"game": game.id, "player": player}
            if task.is_tom:
                questions = enumerate(Slicing.of(environment).question_slices(game, player, task))
                rows += [{**view, "question": place, **slices} for place, slices in questions]
            else:
                rows.append({**view, **Slicing.of(environment).view_slices(game, player, task)})
    table = pd.DataFrame(rows)
    for measure in Slicing.of(environment).measures:
        by_game = pd.Series({game.id: measure.of(game) for game in corpus.games})
        table[measure.name] = table["game"].map(_thirds(by_game, measure.unit))
    return table


@dataclass(frozen=True, eq=False)
class Slice:
    kind: str
    value: str
    evaluations: tuple[Evaluation, ...]  # Of one predictor or two.
    contrast: Contrast | None

    @property
    def name(self) -> str:
        return f"{self.kind}: {self.value}"

    @property
    def id(self) -> str:
        return "-".join("".join(letter if letter.isalnum() else " " for letter in self.name).split())

    @property
    def count(self) -> int:
        """Of views, or of questions."""
        return len(self.evaluations[0].rows_of_one_seed)

    @property
    def views(self) -> pd.DataFrame:
        """By game and player, each predictor's score; the first one's worst first."""
        scores = [evaluation.rows.groupby(["game", "player"])["score"].mean() for evaluation in self.evaluations]
        return pd.concat(scores, axis=1, keys=range(len(scores))).sort_values(0, kind="stable")

    @cached_property
    def worst_seeds(self) -> list[pd.Series]:
        """For each predictor, by game and player, the seed with the lowest score."""
        by_seed = (one.rows.groupby(["game", "player", "seed"])["score"].mean() for one in self.evaluations)
        return [scores.unstack("seed").idxmin(axis=1) for scores in by_seed]


def slices(evaluations: Sequence[Evaluation], corpus: Corpus, task: Task, margin: float = MARGIN) -> list[Slice]:
    """The evaluations are on the same games, and have a score in each row."""
    table = slice_table(corpus, task)
    sliced = [replace(evaluation, rows=evaluation.rows.merge(table)) for evaluation in evaluations]
    all_slices = []
    for kind in table.columns.drop(["game", "player", "question"], errors="ignore"):
        for value in sliced[0].rows[kind].dropna().sort_values().unique():
            parts = tuple(replace(whole, rows=whole.rows[whole.rows[kind] == value]) for whole in sliced)
            difference = contrast(parts[0], parts[1], margin) if len(parts) == 2 else None
            all_slices.append(Slice(kind, str(value), parts, difference))
    return all_slices


def edge_table(condition: Condition, games: Sequence[str]) -> pd.DataFrame:
    """Every edge or question of these games, with its truth and slices."""
    corpus = condition.corpus
    rows = judged_rows(condition)
    table = rows[rows["game"].isin(games)].merge(slice_table(corpus, condition.spec.task))
    if not condition.spec.task.is_tom:
        edges = table[["game", "source", "target"]].itertuples(index=False)
        slicing = Slicing.of(corpus.environment)
        facts = [slicing.edge_facts(corpus.game(game), (source, target)) for game, source, target in edges]
        table = table.join(pd.DataFrame(facts, index=table.index))
    seeds = table["seed"].where(table["seed"] >= 0).astype("Int64")
    table = table.assign(seed=seeds, predictor=condition.label, corpus=corpus.name)
    return with_end_names(table, corpus.environment)
