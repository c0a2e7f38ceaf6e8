"""One predictor's edges in one player's view, as a panel of the viewer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from cpa.analysis.asking.replay import replay
from cpa.analysis.scores.conditions import LEARNT_NOTHING, alone
from cpa.analysis.scores.sources import Source
from cpa.core.errors import counted
from cpa.core.game import Game, target_edges
from cpa.core.metrics import mean_score
from cpa.core.players import partner_of
from cpa.core.splits import SEEN
from cpa.core.tasks import THRESHOLD, Task
from cpa.core.view import View
from cpa.predictors.predictions import EdgeRow
from cpa.predictors.scoring import score, with_threshold
from cpa.report.exhibits import study as exhibits
from cpa.report.exhibits.exhibit import Exhibit
from cpa.report.viewer.pictures import Mark, Picture, prediction_picture
from cpa.ui.text import notice


@lru_cache(maxsize=64)
def _test_note(source: Source, threshold: float) -> str:
    scores = source.test_scores
    if scores.empty:
        return ""
    games = [source.corpus.game(game) for game in scores["game"].unique()]
    if threshold != THRESHOLD and source.spec.predictor.threshold:
        scores = score(with_threshold(source.table(), threshold), source.task, games, source.corpus.splits)
    f1, precision, recall = (mean_score(scores[name]) for name in ("f1", "precision", "recall"))
    note = f"Over {counted(len(games), 'test game')}: F1 {f1:.1f}, precision {precision:.1f}, recall {recall:.1f}"
    accepted = scores["accepted"].mean()
    if not pd.isna(accepted):
        note += f", {accepted:.0f}% accepted"
    return f"{note}."


def _share_of_edges(found: int, sought: int) -> str:
    if found < sought:
        return f"{found or 'none'} of the {counted(sought, 'edge')}"
    return {1: "the one edge", 2: "both edges"}.get(sought, f"all {sought} edges")


def seen_note(source: Source, game: Game) -> str:
    split = source.seen.get(game.id)
    if not split:
        return ""
    where = "its training or validation split" if split == SEEN else f"the model's {split} split"
    return f"This game was in {where}, so it is no test of the model."


@dataclass(frozen=True)
class Prediction:
    source: Source
    game_id: str
    player: int
    threshold: float = THRESHOLD

    @property
    def game(self) -> Game:
        return self.source.corpus.game(self.game_id)

    @property
    def view(self) -> View:
        return self.game.view(self.player)

    @property
    def lacking(self) -> int:
        """The player whose missing edges are sought."""
        return self.player if self.source.task is Task.OMK else partner_of(self.player)

    @property
    def title(self) -> str:
        if self.source.task is Task.OMK:
            return f"What player {self.player} lacks (OMK)"
        return f"What player {self.lacking} lacks, as player {self.player} can tell (PMK)"

    @property
    def test_note(self) -> str:
        return _test_note(self.source, self.threshold)

    @property
    def _has_own_threshold(self) -> bool:
        return self.threshold != THRESHOLD and self.source.spec.predictor.threshold

    def stored(self) -> list[EdgeRow]:
        return self.source.rows(self.game_id, self.player)

    def _decided(self, rows: Sequence[EdgeRow]) -> Sequence[EdgeRow]:
        if not self._has_own_threshold:
            return rows
        return [row._replace(predicted=row.probability >= self.threshold) for row in rows]

    def picture_of(self, moments: Sequence[Sequence[EdgeRow]]) -> Picture:
        decided = list(map(self._decided, moments))
        return prediction_picture(self.source.corpus.environment, self.game, self.player, self.source.task, decided)

    def picture(self, *, replayed: bool = False) -> Picture:
        return _picture(self, replayed)

    def exhibit(self, picture: Picture, remark: str = "") -> Exhibit:
        if self._has_own_threshold:
            remark += f" Threshold {self.threshold}."
        return exhibits.plan(self.source, self.game, self.player, picture, remark.strip())

    def outcome(self, picture: Picture | None = None) -> str:
        """Follows the predictor's name in a sentence. By default it is about the end of the game."""
        marks = list((picture or self.picture()).frames[-1].marks.values())
        found, wrong = marks.count(Mark.FOUND), marks.count(Mark.WRONG)
        sought = len(target_edges(self.game, self.player, self.source.task))
        if not sought:
            added = f"wrongly adds {counted(wrong, 'edge')}" if wrong else "rightly adds no edge"
            return f"{added}, as player {self.lacking} lacks none"
        share = _share_of_edges(found, sought)
        return f"finds {share} that player {self.lacking} lacks, and adds {wrong or 'none'} wrongly"

    def cautions(self) -> list[str]:
        learnt_nothing = LEARNT_NOTHING if alone(self.source).learnt_nothing else ""
        return list(filter(None, [learnt_nothing, seen_note(self.source, self.game)]))


@lru_cache(maxsize=64)
def _picture(prediction: Prediction, replayed: bool) -> Picture:
    if replayed:
        return prediction.picture_of(replay(prediction.source, prediction.game_id, prediction.player))
    return prediction.picture_of([prediction.stored()])


def warn(predictions: Sequence[Prediction]) -> None:
    """Each caution once, with the predictors that it is about."""
    about: dict[str, dict[str, None]] = {}
    for prediction in predictions:
        for caution in prediction.cautions():
            about.setdefault(caution, {})[f"{prediction.source.name_in_words} on {prediction.source.task.label}"] = None
    for caution, names in about.items():
        notice(f"{'; '.join(names)}: {caution}", "warning")
