"""One predictor's edges on a plan, with its scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import pandas as pd
import streamlit as st

from cpa.core.errors import counted
from cpa.core.game import Game
from cpa.core.metrics import mean_score
from cpa.core.splits import SEEN
from cpa.core.tasks import THRESHOLD, Edge
from cpa.core.view import View
from cpa.evaluation.conditions import LEARNT_NOTHING, alone
from cpa.evaluation.sources import Source
from cpa.predictors.predictions import EdgeRow
from cpa.report import exhibits
from cpa.report.cells import percent
from cpa.report.pictures import edge_id, prediction_picture
from cpa.report.views import view_figure
from cpa.runs.scoring import free_views, score, score_view, with_threshold
from cpa.ui import address, show
from cpa.ui.text import notice, small

NOTABLE = 0.02  # The least change in an edge's probability that is worth showing.
_COLUMNS = ("f1", "precision", "recall")


@lru_cache(maxsize=64)
def _test_scores(source: Source, threshold: float) -> pd.DataFrame:
    scores = source.test_scores
    if threshold == THRESHOLD or not source.spec.predictor.threshold:
        return scores
    games = [source.corpus.game(game) for game in scores["game"].unique()]
    return score(with_threshold(source.table(), threshold), source.task, games, source.corpus.splits)


def warn_if_seen(source: Source, game: Game) -> None:
    if split := source.seen.get(game.id):
        where = "its training or validation split" if split == SEEN else f"the model's {split} split"
        notice(f"This game was in {where}.", "warning")


@dataclass(frozen=True)
class PlanPanel:
    source: Source
    game: Game
    player: int
    threshold: float = THRESHOLD

    @property
    def view(self) -> View:
        return self.game.view(self.player)

    def stored(self) -> list[EdgeRow]:
        return self.source.rows(self.game.id, self.player)

    def decided(self, rows: Sequence[EdgeRow]) -> list[EdgeRow]:
        if self.threshold == THRESHOLD or not self.source.spec.predictor.threshold:
            return list(rows)
        return [row._replace(predicted=row.probability >= self.threshold) for row in rows]

    def measures(self, rows: Sequence[EdgeRow]) -> dict[str, float]:
        return score_view(self.decided(rows), self.game, self.player, self.source.task)

    def draw(
        self,
        rows: Sequence[EdgeRow],
        key: str,
        chosen: Edge | None = None,
        *,
        side: str = "",
        overall: bool = True,
        remark: str = "",
    ) -> None:
        """With a `side`, a click on an edge asks what it rests on. `remark` goes into its export's caption."""
        decided = self.decided(rows)
        if decided != list(rows):
            remark += f" Threshold {self.threshold}."
        picture = prediction_picture(self.source.corpus.environment, self.game, self.player, self.source.task, decided)
        exhibit = exhibits.plan(self.source, self.game, self.player, picture, remark.strip())
        figure = view_figure(replace(picture, chosen=chosen)) if chosen else exhibit.content
        offered = {edge_id(row.edge) for row in rows}

        def explain(edge: str) -> None:
            address.write("edge", f"{side}-{edge}" if edge in offered else None)

        show.plan(figure, key, explain if side else None)
        lines = {"this view": self.measures(rows)}
        test = _test_scores(self.source, self.threshold)
        if overall and not test.empty:
            lines[counted(len(test) // 2, "test game")] = {name: mean_score(test[name]) for name in _COLUMNS} | {
                "accepted": test["accepted"].mean()
            }
        cells = [
            [name, *(f"{scores[metric]:.1f}" for metric in _COLUMNS), percent(scores["accepted"])]
            for name, scores in lines.items()
        ]
        show.table(pd.DataFrame(cells, columns=["", "F1", "precision", "recall", "accepted"]))
        if overall:
            epoch = self.source.summary.get("best_epoch")
            kept = f"Kept epoch {epoch}. " if epoch else ""
            small(f"{self.source.label}. {kept}{free_views(test)}")
        with st.container(horizontal=True, gap="small"):
            show.downloads(exhibit, key, ("pdf", "svg", "tex"))
        if alone(self.source).learnt_nothing:
            notice(LEARNT_NOTHING, "warning")
        warn_if_seen(self.source, self.game)
