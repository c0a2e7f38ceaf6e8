"""A source is one table of predictions on a corpus: a run's, an inference's, an import's or a control's."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import pandas as pd

from cpa.analysis.scores.controls import control_plans, control_predictions, control_rows, control_spec, lacks
from cpa.analysis.scores.statistics import SEEDLESS
from cpa.core.corpus import Corpus
from cpa.core.game import Game
from cpa.core.splits import ALL, TEST, TRAINING
from cpa.core.tasks import Task
from cpa.predictors.predictions import rows_by_view
from cpa.predictors.scoring import score
from cpa.runs.jobs import Inference
from cpa.runs.naming import name_of, run_name
from cpa.runs.seen import seen_games, splits_of_run
from cpa.runs.spec import RunSpec
from cpa.runs.store import PLANS, SCORES, StoredJob


@dataclass(frozen=True, eq=False)
class Source:
    spec: RunSpec
    corpus: Corpus
    entry: StoredJob | None = None  # None for a control, which is computed when asked for.
    summary: dict[str, Any] = field(default_factory=dict)
    name: str = ""  # As the user gave it.
    chosen: int = 0  # When it was last asked for.

    @property
    def id(self) -> str:
        """A run's or inference's id, or a control's name."""
        return self.entry.id if self.entry else self.spec.model

    @property
    def task(self) -> Task:
        return self.spec.task

    @property
    def seed(self) -> int:
        return self.spec.seed if self.spec.is_seeded else SEEDLESS

    @property
    def inference(self) -> Inference | None:
        job = self.entry and self.entry.job()
        return job if isinstance(job, Inference) else None

    @property
    def run(self) -> str | None:
        """The run that holds the model."""
        if self.inference:
            return self.inference.run
        return self.entry.id if self.entry else None

    @property
    def is_outside(self) -> bool:
        """It was neither fitted nor chosen on this corpus's split, so any game that it has not seen can test it."""
        spec = self.spec
        if spec.predictor.kind == "imported":
            return not spec.fold and (spec.trained_on_nothing or spec.train_corpus is not None)
        return spec.trained_on is not None

    @property
    def fold(self) -> str | None:
        """The fold that says which games of the corpus are its test games, if any does."""
        return None if self.is_outside else self.spec.fold

    @cached_property
    def in_words(self) -> str:
        words = f"{self.name}: {run_name(self.spec).words}" if self.name else run_name(self.spec).words
        if job := self.inference:
            words += f" on {job.game or f'{job.split} games'}"
        return words + lacks(self.spec, self.corpus)

    @property
    def name_in_words(self) -> str:
        """Short enough for a sentence."""
        return self.name or name_of(self.spec).words

    @cached_property
    def seen(self) -> dict[str, str]:
        """The games of this corpus that it was trained or validated on, each with that split."""
        if self.entry is None:
            learnt = self.corpus.part(TRAINING, self.fold) if self.spec.is_fitted else []
            return {game.id: TRAINING for game in learnt}
        trained = self.entry.trained() if self.inference else self.entry.training()
        assert trained, "`load_results` passes over an inference without its run's record."
        return seen_games(self.entry, trained, self.corpus)

    @cached_property
    def covered(self) -> frozenset[str]:
        """The games that it has predicted on."""
        return frozenset(self.entry.table(SCORES)["game"].tolist() if self.entry else self.corpus.splits)

    @property
    def language_model(self) -> str:
        """The one that answered, if it asked one."""
        return str(self.summary.get("language_model", ""))

    def covers(self, game: str) -> bool:
        has_nothing_to_answer = self.task.is_tom and not self.corpus.game(game).has_questions
        return game in self.covered or has_nothing_to_answer

    def unseen(self, games: Iterable[Game]) -> list[Game]:
        """Those that may count in its score."""
        return [game for game in games if game.id in self.covered and game.id not in self.seen]

    def table(self, games: Collection[str] | None = None) -> pd.DataFrame:
        """Its predictions, on all games that it covers or on these."""
        if self.entry:
            table = self.entry.table_on(self.corpus)
        else:
            are_test_games = games is not None and all(
                self.corpus.splits_for(self.fold)[game] == TEST for game in games
            )
            table = control_predictions(self.id, self.task, self.corpus, TEST if are_test_games else ALL, self.fold)
        return table if games is None else table[table["game"].isin(games)]

    def scores_on(self, games: Collection[Game]) -> pd.DataFrame:
        """From the predictions, so that a new metric works for old runs."""
        splits = splits_of_run(self.corpus, self.fold, self.seen)
        return score(self.table({game.id for game in games}), self.task, list(games), splits)

    @cached_property
    def test_scores(self) -> pd.DataFrame:
        return self.scores_on(self.unseen(self.corpus.part(TEST, self.fold)))

    @cached_property
    def all_scores(self) -> pd.DataFrame:
        """Also on the games that it has seen."""
        return self.scores_on([game for game in self.corpus.games if game.id in self.covered])

    def rows(self, game: str, player: int) -> list[Any]:
        """One view's `EdgeRow`s, or its `AnswerRow`s."""
        if self.entry is None:
            view = self.corpus.game(game).view(player)
            return list(control_rows(self.id, self.task, self.corpus, [view], self.fold)[0])
        return rows_by_view(self.table({game})).get((game, player), [])

    def plans(self) -> pd.DataFrame | None:
        """The whole plans that it chose, if it does."""
        if self.entry is None:
            return control_plans(self.id, self.corpus)
        return self.entry.table_on(self.corpus, PLANS) if self.entry.has(PLANS) else None

    def curve(self) -> list[dict[str, float]]:
        return self.entry.curve() if self.entry else []


@lru_cache(maxsize=1024)
def control_source(name: str, task: Task, corpus: Corpus, fold: str | None = None) -> Source:
    return Source(replace(control_spec(name, task, corpus.environment), fold=fold), corpus)
