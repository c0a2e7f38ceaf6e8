"""One predictor's edges on a plan, with its scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from cpa.analysis.predictors import Predictor, seen_games
from cpa.analysis.scoring import EDGE_MEASURES, score, score_view, with_threshold
from cpa.analysis.tables import percent
from cpa.corpus.splits import TEST
from cpa.errors import counted
from cpa.figures.plan import edge_id, prediction_figure
from cpa.game.game import Game, View
from cpa.game.plan import Edge
from cpa.game.tasks import THRESHOLD
from cpa.runs.tables import EdgeRow
from cpa.ui import address, show
from cpa.ui.text import notice

NOTABLE = 0.02  # The least change in an edge's probability that is worth showing.


@lru_cache(maxsize=64)
def _test_scores(predictor: Predictor, threshold: float) -> pd.DataFrame:
    scores = predictor.scores()
    scores = scores[scores["split"] == TEST]
    if threshold == THRESHOLD or not predictor.has_threshold:
        return scores
    games = [predictor.corpus.game(game) for game in scores["game"].unique()]
    return score(with_threshold(predictor.table(), threshold), predictor.task, games, predictor.corpus.splits)


@dataclass(frozen=True)
class PlanPanel:
    predictor: Predictor
    game: Game
    player: int
    threshold: float = THRESHOLD

    @property
    def view(self) -> View:
        return self.game.view(self.player)

    def stored(self) -> list[EdgeRow]:
        return self.predictor.rows(self.game.id, self.player)

    def decided(self, rows: Sequence[EdgeRow]) -> list[EdgeRow]:
        if not self.predictor.has_threshold:
            return list(rows)
        return [row._replace(predicted=row.probability >= self.threshold) for row in rows]

    def measures(self, rows: Sequence[EdgeRow]) -> tuple[float, ...]:
        return score_view(self.decided(rows), self.game, self.player, self.predictor.task)

    def draw(
        self, rows: Sequence[EdgeRow], key: str, chosen: Edge | None = None, *, side: str = "", overall: bool = True
    ) -> None:
        """With a `side`, a click on an edge asks what it rests on."""
        figure = prediction_figure(self.game, self.player, self.predictor.task, self.decided(rows), chosen)
        offered = {edge_id(row[:2]) for row in rows}

        def explain(edge: str) -> None:
            address.write("edge", f"{side}-{edge}" if edge in offered else None)

        show.chart(figure, key, explain if side else None)
        lines = {"this view": self.measures(rows)}
        if overall and not (test := _test_scores(self.predictor, self.threshold)).empty:
            lines[counted(len(test) // 2, "test game")] = tuple(test[EDGE_MEASURES].mean())
        cells = [
            [name, *(f"{value:.1f}" for value in values[:3]), percent(values[3])] for name, values in lines.items()
        ]
        show.table(pd.DataFrame(cells, columns=["", "F1", "precision", "recall", "accepted"]))
        if self.predictor.run and (split := seen_games(self.predictor.run).get(self.game.id)):
            notice(f"This game was in the model's {split} split.", "warning")
