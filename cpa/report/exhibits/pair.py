"""The tables and figures of Compare, for one predictor or two."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import pandas as pd

from cpa.analysis.experiments.training_sizes import by_training_games
from cpa.analysis.mistakes.differences import disagreements
from cpa.analysis.mistakes.edges import judged_rows
from cpa.analysis.mistakes.slices import Slice, edge_table, slices
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.contrast import MARGIN, Contrast, contrast
from cpa.analysis.scores.evaluation import Evaluation
from cpa.analysis.scores.metrics import ACCURACY, F1, Chosen, metric_label
from cpa.analysis.scores.results import Results
from cpa.analysis.scores.setups import Setup
from cpa.core.errors import CpaError
from cpa.core.names import Name
from cpa.core.tasks import Task
from cpa.predictors.shipped import title_of
from cpa.report.exhibits.exhibit import Content, Exhibit
from cpa.report.exhibits.study import maker
from cpa.report.figures import comparison as figures
from cpa.report.figures.differences import forest_figure
from cpa.report.tables.cells import Cell, Head, bounds, gain, interval_cell, score_cell
from cpa.report.tables.results import verdict_cells
from cpa.report.words import captions
from cpa.report.words.notes import free_views
from cpa.report.words.verdicts import sentence_on_sides


@dataclass(frozen=True, eq=False)
class PairExhibits:
    results: Results
    a: Condition
    b: Condition | None
    margin: float = MARGIN
    metric: Chosen = F1

    @property
    def task(self) -> Task:
        return self.a.task

    @property
    def sides(self) -> tuple[Condition, ...]:
        return (self.a, self.b) if self.b else (self.a,)

    @cached_property
    def contrast(self) -> Contrast | None:
        if self.b is None:
            return None
        return contrast(self.a.evaluation_by(self.metric), self.b.evaluation_by(self.metric), self.margin)

    @cached_property
    def evaluations(self) -> tuple[Evaluation, ...]:
        """On the same games."""
        if self.contrast:
            return self.contrast.a, self.contrast.b
        if not self.a.games:
            raise CpaError(f"{self.a.full_name} {' It '.join(self.a.shortfalls) or 'has no test games.'}")
        return (self.a.evaluation_by(self.metric),)

    @property
    def games(self) -> list[str]:
        return sorted(self.evaluations[0].games)

    @property
    def cautions(self) -> tuple[str, ...]:
        return self.contrast.cautions if self.contrast else tuple(f"A {caution}" for caution in self.a.cautions)

    @cached_property
    def _names(self) -> list[Name]:
        """Without what both share, such as the folds, which the caption gives."""
        if len({side.label for side in self.sides}) == len(self.sides):
            return [side.name for side in self.sides]
        return [side.full_name.within(f"{letter}: {{}}") for letter, side in zip("AB", self.sides, strict=True)]

    @property
    def names(self) -> list[str]:
        return [name.words for name in self._names]

    @property
    def _who(self) -> str:
        """Ends a title."""
        if self.b is None:
            return f": {self.names[0]}"
        a, b = (name.removeprefix(f"{letter}: ") for letter, name in zip("AB", self.names, strict=True))
        return f": A is {a}, and B is {b}"

    @property
    def answer(self) -> str:
        measure = f"{metric_label(self.metric, self.task)} for {self.task.label}"
        if self.contrast:
            a, b = (side.name for side in self.sides)
            return f"A is {a}, B is {b}, and the score is {measure}. {sentence_on_sides(self.contrast)}"
        (evaluation,) = self.evaluations
        return f"{self.names[0]} scores {evaluation.score:.1f} in {measure}, on {captions.design([evaluation])}."

    def _setup_of(self, side: Condition) -> Setup:
        """A side that is no network has no size of its own, and takes the other's."""
        sized = next((other for other in (side, *self.sides) if other.spec.predictor.neural), side)
        return replace(Setup.of(sized.spec), folds=side.folds)

    def _exhibit(
        self, name: str, title: str, content: Content, *more: Condition, on_test_games: bool = True, **fields: Any
    ) -> Exhibit:
        """`more` are further conditions that it shows."""
        runs = [run for condition in (*self.sides, *more) for run in condition.runs]
        views = self.a.evaluation.on(self.games).rows_of_one_seed
        shortfalls = [
            f"{label} {shortfall}"
            for label, side in zip(self.names, self.sides, strict=True)
            for shortfall in side.shortfalls
        ]
        setup, *others = map(self._setup_of, self.sides)
        has_free_views = on_test_games and not callable(self.metric)  # A user's metric may score them otherwise.
        make = maker(
            self.results, setup, runs, captions.sentences(*shortfalls), free_views(views) if has_free_views else ""
        )
        models = " ".join(side.spec.model for side in self.sides)
        if self.metric != F1:
            name += f" {getattr(self.metric, '__name__', self.metric)}"
        full_title = f"{self.task.label} {title}{self._who}"
        return make(f"{name} {self.task} {models}", full_title, content, other_setups=tuple(others), **fields)

    @cached_property
    def difference(self) -> Exhibit:
        measure = metric_label(self.metric, self.task)
        rows: list[dict[str, object]] = [
            {
                "predictor": name,
                measure: replace(score_cell(evaluation), is_score=True),
                "95% interval": interval_cell(evaluation),
            }
            for name, evaluation in zip(self._names, self.evaluations, strict=True)
        ]
        if self.contrast:
            cells = verdict_cells(self.contrast)
            rows = [row | {"p": ""} for row in rows]
            rows.append(
                {
                    "predictor": "difference",
                    measure: gain(self.contrast.difference, self.contrast.decimals),
                    "95% interval": cells["95% interval"],
                    "p": cells["p"],
                }
            )
        key = f"On {captions.design(self.evaluations)}."
        return self._exhibit("compare", f"test {measure}", pd.DataFrame(rows), key=key, is_narrow=True)

    @cached_property
    def difference_figure(self) -> Exhibit:
        assert self.contrast
        measure = metric_label(self.metric, self.task)
        rows = {self.task.label: {"A minus B": self.contrast}}
        figure = forest_figure(rows, f"difference in {measure}: to the right, A is better", self.margin)
        key = captions.paired_intervals([self.contrast])
        return self._exhibit(
            "compare-figure",
            f"difference in {measure}",
            figure,
            key=key,
            background=captions.on_verdicts([self.contrast]),
        )

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        assert self.b
        return disagreements(self.a, self.b, self.games)

    @property
    def _slice_metric(self) -> Chosen:
        return ACCURACY if self.task.is_tom else self.metric  # Weighted F1 means little within one true answer.

    @cached_property
    def slices(self) -> list[Slice]:
        evaluations = [side.evaluation_by(self._slice_metric).on(self.games) for side in self.sides]
        return slices(evaluations, self.results.corpus, self.task, self.margin)

    def _slice_row(self, part: Slice, unit: Head) -> dict[Head, object]:
        row: dict[Head, object] = {"slice": part.name, unit: part.count}
        for name, evaluation in zip(self._names, part.evaluations, strict=True):
            interval = bounds(evaluation.interval, form=f".{evaluation.scale.decimals - 1}f")
            text = f"{score_cell(evaluation)} {interval}".strip()
            row[name] = Cell(text, {"": evaluation.score, **interval.numbers}, is_score=True)
        if part.contrast:
            row["difference"] = gain(part.contrast.difference, part.contrast.decimals)
            row["95% interval"] = bounds(part.contrast.interval, decimals=part.contrast.decimals)
        return row

    @cached_property
    def by_slice(self) -> tuple[Exhibit, Exhibit]:
        if self.task.is_tom and callable(self.metric):  # The files must not bear the name of a metric that they lack.
            return replace(self, metric=ACCURACY, margin=MARGIN).by_slice
        measure = metric_label(self._slice_metric, self.task)
        unit: Head = "questions" if self.task.is_tom else Name("views", "cases")
        title = f"{measure} by slice"
        intervals = captions.score_intervals([evaluation for part in self.slices for evaluation in part.evaluations])
        key = f"{intervals} None is corrected. Brackets count {unit}."
        table_key = f"On {captions.design(self.evaluations)}. In brackets, 95% intervals."
        table = pd.DataFrame(self._slice_row(part, unit) for part in self.slices)
        return (
            self._exhibit("slices-figure", title, figures.slices_figure(self.slices, self.names, measure), key=key),
            self._exhibit("slices", title, table, key=table_key, best_by_row=True),
        )

    @cached_property
    def calibration(self) -> tuple[Exhibit, Exhibit]:
        rows = [judged[judged["game"].isin(self.games)] for judged in map(judged_rows, self.sides)]
        reliability = figures.reliability_figure(rows, self.names)
        precision_recall = figures.precision_recall_figure(rows, self.names)
        pooled = f"Pooled over {captions.design(self.evaluations)}."
        bins = "A point is a tenth of the range of probabilities. The error is the mean distance from the diagonal."
        return (
            self._exhibit("reliability", "reliability", reliability, key=f"{bins} {pooled}", is_narrow=True),
            self._exhibit(
                "precision-recall",
                "precision against recall",
                precision_recall,
                key=f"Over thresholds. {pooled}",
                is_narrow=True,
            ),
        )

    @cached_property
    def curves(self) -> Exhibit:
        runs = [sum(bool(run.curve()) for run in side.runs) for side in self.sides]
        means = f"A line is the mean over {captions.count_range(runs, 'run')}, and its band one standard deviation."
        key = f"{means if max(runs) > 1 else 'A line is one run.'} Each model has its own loss."
        figure = figures.curves_figure(self.sides, self.names)
        return self._exhibit("curves", "learning curves", figure, on_test_games=False, key=key)

    @cached_property
    def training_games(self) -> Exhibit:
        by_side = [by_training_games(self.results, side) for side in self.sides]
        curves = {
            name: {games: sibling.evaluation_by(self.metric).on(self.games) for games, sibling in siblings.items()}
            for name, siblings in zip(self.names, by_side, strict=True)
        }
        measure = metric_label(self.metric, self.task)
        figure = figures.training_games_figure(curves, measure)
        drawn = [evaluation for curve in curves.values() for evaluation in curve.values()]
        key = captions.sentences("Each seed draws other training games.", captions.score_intervals(drawn))
        shown = [sibling for siblings in by_side for sibling in siblings.values()]
        title = f"{measure} by the number of training games"
        return self._exhibit("training-games", title, figure, *shown, key=key, is_narrow=True)

    def _sweep(self, settings: list[Condition]) -> Exhibit:
        spec = settings[0].spec
        figure = figures.sweep_figure(settings)
        runs = [run for setting in settings for run in setting.runs]
        intervals = captions.score_intervals([setting.evaluation for setting in settings])
        return maker(self.results, Setup.of(runs[0].spec), runs)(
            f"sweep {spec.task} {spec.model}",
            f"{spec.task.label} F1 of {title_of(spec.predictor)} by option",
            figure,
            key=f"A point is one setting, and the choice is made on validation. {intervals}",
            is_narrow="xaxis2" not in figure.to_dict()["layout"],
        )

    @cached_property
    def sweeps(self) -> list[Exhibit]:
        sweeps = dict.fromkeys(map(self.results.sweep_of, self.sides))
        scored = [[setting for setting in sweep if setting.is_whole] for sweep in sweeps]
        return [self._sweep(settings) for settings in scored if len(settings) > 1]

    def edges(self) -> pd.DataFrame:
        return pd.concat([edge_table(side, self.games) for side in self.sides], ignore_index=True)

    def all(self) -> list[Exhibit]:
        return [self.difference, *self.by_slice, *self.calibration, self.curves, self.training_games, *self.sweeps]


pair_exhibits = lru_cache(maxsize=16)(PairExhibits)
