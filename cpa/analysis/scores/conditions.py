"""A condition is one predictor over its seeds and folds: trained here, trained elsewhere, imported, or a control."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Any

import pandas as pd

from cpa.analysis.scores.contrast import MARGIN
from cpa.analysis.scores.controls import lacks, trivial_validation_f1
from cpa.analysis.scores.evaluation import Evaluation, Scale
from cpa.analysis.scores.metrics import F1, Chosen, scored_rows
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.sources import Source
from cpa.analysis.scores.statistics import SEEDLESS
from cpa.core.corpus import Corpus
from cpa.core.errors import counted
from cpa.core.hashing import digest
from cpa.core.names import Name
from cpa.core.splits import VALIDATION
from cpa.core.tasks import Task
from cpa.environments.extensions.wording import Wording
from cpa.runs.naming import name_of, run_name
from cpa.runs.spec import RunSpec

LEARNT_NOTHING = "It learnt nothing: on the validation games it is no better than the simplest rule."
_ACCEPTS_NONE, _ACCEPTS_ALL = 5, 90  # Percent of the candidates.


# While a study runs, these keep what was computed from the runs that had already finished.
@lru_cache(maxsize=16_384)
def neutral(spec: RunSpec) -> RunSpec:
    """The spec that stands for its condition. Each fold of another corpus gave another predictor."""
    return replace(spec, seed=1, fold=spec.fold if spec.trained_on else None)


@lru_cache(maxsize=16_384)
def unswept(spec: RunSpec) -> RunSpec:
    """The spec that stands for its sweep."""
    return replace(neutral(spec), options=spec.variants)


@dataclass(frozen=True, eq=False)
class Condition:
    spec: RunSpec  # The neutral one.
    sources: tuple[Source, ...]  # One for each seed and fold.
    folds: int | None = None  # With folds every game tests it, and without them the corpus's test games.
    swept: int = 1  # How many settings of its options it is the best of.
    omissions: tuple[str, ...] = ()  # The runs that do not count, and why. Each follows its name.
    is_named_by_ids: bool = False

    @property
    def corpus(self) -> Corpus:
        return self.sources[0].corpus

    @property
    def task(self) -> Task:
        return self.spec.task

    @property
    def runs(self) -> tuple[Source, ...]:
        """Empty for a control."""
        return tuple(source for source in self.sources if source.entry)

    @property
    def is_outside(self) -> bool:
        return self.sources[0].is_outside

    @cached_property
    def id(self) -> str:
        """What addresses call it. The same on every machine, and when further seeds finish."""
        if self.is_named_by_ids:
            return ",".join(run.id for run in self.runs)
        is_best_of_sweep = self.swept > 1
        spec = unswept(self.spec) if is_best_of_sweep else self.spec
        if not self.runs:
            return spec.model
        trained_on = spec.trained_on and spec.trained_on.name
        return "set-" + digest([spec.identity(), trained_on, spec.vintage.remark, self.folds, is_best_of_sweep])[:10]

    @cached_property
    def name(self) -> Name:
        further = list(filter(None, [self.sources[0].language_model]))
        if self.spec.fold:
            further.append(f"its fold {self.spec.fold}")
        if self.swept > 1:
            further.append(f"best of {self.swept} on validation")
        name = name_of(self.spec, *further).within("{}" + lacks(self.spec, self.corpus))
        given = " / ".join(sorted({run.name for run in self.runs} - {""}))
        return Name(f"{given} ({name.label})", f"{given}: {name}") if given else name

    @property
    def full_name(self) -> Name:
        """For a list that mixes set-ups."""
        if self.is_named_by_ids and len(self.runs) == 1:
            return run_name(self.runs[0].spec)
        if not self.runs or not self.folds:
            return self.name
        return self.name.within("{} · all games" if self.is_outside else f"{{}} · {self.folds} folds")

    @property
    def label(self) -> str:
        return self.name.label

    @property
    def full_label(self) -> str:
        return self.full_name.label

    @cached_property
    def _test_games(self) -> frozenset[str]:
        """Those that its set-up can score."""
        games = Setup(folds=self.folds).test_games(self.corpus)
        return frozenset(game.id for game in games if game.has_questions or not self.task.is_tom)

    @cached_property
    def scores_by_source(self) -> dict[Source, pd.DataFrame]:
        """On the test games that every seed has predicted on and none has seen."""
        scores = {}
        games_by_seed: dict[int, set[str]] = {}
        for source in self.sources:
            if source.is_outside and self.folds:
                scores[source] = source.scores_on(source.unseen(map(self.corpus.game, sorted(self._test_games))))
            else:
                scores[source] = source.test_scores
            games_by_seed.setdefault(source.seed, set()).update(scores[source]["game"].tolist())
        shared = set.intersection(*games_by_seed.values())
        if any(games != shared for games in games_by_seed.values()):
            scores = {source: table[table["game"].isin(shared)] for source, table in scores.items()}
        return scores

    @cached_property
    def games(self) -> frozenset[str]:
        return frozenset(game for scores in self.scores_by_source.values() for game in scores["game"].tolist())

    @property
    def is_whole(self) -> bool:
        """Whether it is scored on all test games. Only then may its score stand beside the others' in a table."""
        return bool(self.games) and self.games >= self._test_games

    @cached_property
    def _seen(self) -> frozenset[str]:
        seen = {game for source in self.sources for game in source.seen}
        if self.swept > 1 and not self.spec.train_corpus:
            seen |= {game.id for source in self.sources for game in self.corpus.part(VALIDATION, source.fold)}
        return frozenset(seen - self.games)  # With folds, each game is scored by the one run that has not seen it.

    @property
    def coverage(self) -> str:
        """What it is scored on, if that is not the whole."""
        folds = {source.fold for source in self.sources}
        if self.folds and not self.is_outside and len(folds) < self.folds:
            return f"{len(folds)} of {self.folds} folds"
        return f"{len(self.games)} of {counted(len(self._test_games), 'test game')}"

    @cached_property
    def shortfalls(self) -> tuple[str, ...]:
        """What is missing from its score. Each follows its name."""
        if self.is_whole or not self._test_games:
            return self.omissions
        seen = len(self._seen & self._test_games)
        if seen and (self.is_outside or self.spec.train_corpus):
            return (f"is scored on {self.coverage}, since it saw {seen} in training or validation.", *self.omissions)
        return (f"has only {self.coverage}.", *self.omissions)

    @cached_property
    def cautions(self) -> tuple[str, ...]:
        """All that a reader must know beside its score. Each follows its name."""
        environment = self.corpus.environment
        cautions = []
        if self.spec.is_seeded and len({source.seed for source in self.sources}) == 1:
            cautions.append("has one seed, so there is no interval: other seeds could score otherwise.")
        if self.spec.may_read_moves:
            cautions.append(f"reads {environment.modalities['M']}, which {Wording.of(environment).moves_caution}.")
        if self.spec.tom_input == "labels":
            cautions.append("is given the partner's true answers, which no player has.")
        if self.learnt_nothing:
            cautions.append("learnt nothing that beats the simplest rule.")
        cautions += [f"was asked {words}." for words in refusals_in_words(run.summary for run in self.runs)]
        incomplete = dict.fromkeys(run.summary["caution"] for run in self.runs if run.summary.get("caution"))
        cautions += [f"was imported with a warning: {warning}" for warning in incomplete]
        return (*cautions, *self.shortfalls)

    def evaluation_by(self, metric: Chosen) -> Evaluation:
        return self.evaluation if metric == F1 else self._evaluate(metric)

    def _evaluate(self, metric: Chosen) -> Evaluation:
        tables = [
            scored_rows(metric, source, scores).assign(seed=source.seed)
            for source, scores in self.scores_by_source.items()
        ]
        rows = pd.concat([table for table in tables if not table.empty] or tables, ignore_index=True)
        is_percent = isinstance(metric, str)
        scale = Scale(decimals=1 if is_percent else 3)
        return Evaluation(
            self.full_label, rows, self._seen, self.cautions, self.learnt_nothing, is_percent, scale, self.runs
        )

    @cached_property
    def evaluation(self) -> Evaluation:
        """By F1."""
        return self._evaluate(F1)

    @property
    def f1(self) -> float:
        return self.evaluation.score

    @cached_property
    def accepted(self) -> float:
        """The percentage of the candidates that it accepts. NaN where there are none."""
        if self.task.is_tom or not self.games:
            return float("nan")
        return float(pd.concat([scores["accepted"] for scores in self.scores_by_source.values()]).mean())

    @property
    def _accepts_all_or_none(self) -> bool:
        return self.accepted >= _ACCEPTS_ALL or self.accepted <= _ACCEPTS_NONE

    @property
    def replies(self) -> tuple[int, int]:
        """How many of a language model's replies could not be read, and how many there were."""
        unreadable = sum(run.summary.get("unreadable_replies", 0) for run in self.runs)
        return unreadable, sum(run.summary.get("replies", 0) for run in self.runs)

    @property
    def validation_f1(self) -> float | None:
        return _mean(run.summary.get("validation_f1") for run in self.runs if not run.is_outside)

    @property
    def kept_epochs(self) -> list[int]:
        return sorted(filter(None, (run.summary.get("best_epoch") for run in self.runs if not run.is_outside)))

    @cached_property
    def learnt_nothing(self) -> bool:
        """On validation it is no better than the trivial control, and is where it began or accepts all or none."""
        kept = self.validation_f1
        if not self.kept_epochs or kept is None:
            return False
        if self.spec.train_corpus:  # It was validated on games that may not be at hand.
            return self._accepts_all_or_none
        trivial = fmean(trivial_validation_f1(self.task, self.corpus, run.fold) for run in self.runs)
        if kept > trivial + MARGIN:
            return False
        first = _mean(row.get("validation_f1") for run in self.runs for row in run.curve()[:1])
        if first is not None and kept <= first + MARGIN:
            return True
        return self._accepts_all_or_none

    def source_for(self, game: str, seed: int) -> Source:
        """The one of this seed that is scored on `game`."""
        of_seed = (source for source in self.sources if source.seed in (seed, SEEDLESS))
        return next(source for source in of_seed if (self.scores_by_source[source]["game"] == game).any())


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


@lru_cache(maxsize=256)
def alone(source: Source) -> Condition:
    """One run or control as a condition."""
    return Condition(neutral(source.spec), (source,), Setup.of(source.spec).folds if source.fold else None)


def refusals_in_words(summaries: Iterable[dict[str, Any]]) -> list[str]:
    """Of the jobs that asked a server."""
    refused: Counter[str] = Counter()
    for summary in (summary for summary in summaries if "language_model" in summary):
        refused.update(summary.get("refused", {}))
    return [f"without the refused {name} in {counted(count, 'request')}" for name, count in refused.items()]
