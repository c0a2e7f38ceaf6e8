"""Error analysis: scores on slices of the test views, or of the test questions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.game import Game
from cpa.core.tasks import Task
from cpa.environments.crafting.conversation import read_turns
from cpa.environments.crafting.vocabulary import PLAYERS, partner_of, spoken
from cpa.evaluation.conditions import Condition
from cpa.evaluation.edges import judged_rows
from cpa.evaluation.pairing import compare_shares, shares
from cpa.evaluation.statistics import interval
from cpa.evaluation.verdict import MARGIN, Comparison

_MEASURES = {
    "plan size": (lambda game: len(game.plan.nodes), "materials"),
    "game length": (lambda game: -(-game.duration // 60), "min"),
    "amount of chat": (lambda game: len(game.utterances), "messages"),
}


@lru_cache(maxsize=4096)
def _talk_of(game: Game) -> dict[str, tuple[bool, bool]]:
    """For each recipe: whether a message or its label gave both ingredients, and whether one who lacks it asked."""
    turns = [*read_turns(game.messages), *read_turns(game.view(1).without("M").utterances)]
    return {
        made: (
            any(set(parts) <= set(turn.named) for turn in turns),
            any(turn.asks and turn.product == made and made in game.hidden[turn.speaker - 1] for turn in turns),
        )
        for made, parts in game.plan.recipes.items()
    }


def _thirds(values: pd.Series, unit: str) -> pd.Series:
    """Ordered bins with about a third of the corpus's games each."""
    third = np.searchsorted(np.unique(values.quantile([1 / 3, 2 / 3], interpolation="lower")), values)
    ends = values.groupby(third).agg(["min", "max"])
    names = [f"{low}{f'–{high}' * (high > low)} {unit}" for low, high in ends.itertuples(index=False)]
    return pd.Series(pd.Categorical.from_codes(ends.index.get_indexer(third), names), values.index)


@lru_cache(maxsize=16)
def slice_table(corpus: Corpus, task: Task) -> pd.DataFrame:
    """A row for each view, or each question, and a column for each way to slice them."""
    rows = []
    for game, player in ((game, player) for game in corpus.games for player in PLAYERS):
        if task.is_tom:
            rows += [
                {"game": game.id, "player": player, "second": own.record.second}
                | {"question form": "about themselves" if own.record.forms[task.slot] == "self" else "about the other"}
                | {
                    "true answer": "a material"
                    if own.record.answers[task.slot] in game.plan.materials
                    else spoken(own.record.answers[task.slot])
                }
                for own in game.partners_answers(player)
            ]
            continue
        talk = [_talk_of(game)[made] for made in game.hidden[(player if task is Task.OMK else partner_of(player)) - 1]]
        stated = "all stated" if all(stated for stated, _ in talk) else "one never stated"
        asked = "asked for" if any(asked for _, asked in talk) else "not asked for"
        rows.append(
            {
                "game": game.id,
                "player": player,
                "recipes": stated if talk else "nothing hidden",
                "asking": asked if talk else None,
            }
        )
    table = pd.DataFrame(rows)
    for name, (measure, unit) in _MEASURES.items():
        table[name] = table["game"].map(_thirds(pd.Series({game.id: measure(game) for game in corpus.games}), unit))
    return table.drop_duplicates([name for name in ("game", "player", "second") if name in table])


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
        ["game", "player", "second"], errors="ignore"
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
    if "product" in table:
        talk = [
            _talk_of(corpus.game(game)).get(made, (False, False))
            for game, made in zip(table["game"], table["product"], strict=True)
        ]
        table = table.assign(
            recipe_stated=[stated for stated, _ in talk], recipe_asked_for=[asked for _, asked in talk]
        )
    return table.assign(
        seed=table["seed"].where(table["seed"] >= 0).astype("Int64"), predictor=condition.label, corpus=corpus.name
    )
