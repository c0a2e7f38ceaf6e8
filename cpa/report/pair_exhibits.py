"""The tables and figures of Compare, for one predictor or two."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import pandas as pd

from cpa.evaluation.conditions import Condition
from cpa.evaluation.contenders import Contender
from cpa.evaluation.edges import judged_rows
from cpa.evaluation.pairing import Pair, shares
from cpa.evaluation.results import Results, Setup
from cpa.evaluation.slices import Slice, edge_table, slices
from cpa.evaluation.statistics import interval
from cpa.evaluation.verdict import MARGIN
from cpa.report import comparison as figures
from cpa.report.cells import Cell, bounds, number
from cpa.report.exhibit import Exhibit
from cpa.report.exhibits import Maker, maker
from cpa.report.tables import verdict_cells
from cpa.runs.scoring import free_views


@dataclass(frozen=True, eq=False)
class PairExhibits:
    results: Results
    a: Contender
    b: Contender | None
    margin: float = MARGIN

    @cached_property
    def pair(self) -> Pair | None:
        return Pair(self.a, self.b, self.margin) if self.b else None

    @property
    def sides(self) -> tuple[Contender, ...]:
        return (self.a, self.b) if self.b else (self.a,)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(side.condition for side in self.sides)

    @cached_property
    def names(self) -> list[str]:
        """Without what both share, such as the folds, which the caption gives."""
        plain = [side.condition.label for side in self.sides]
        return (
            plain
            if len(set(plain)) == len(plain)
            else [f"{own}: {side.label}" for own, side in zip("AB", self.sides, strict=True)]
        )

    @cached_property
    def games(self) -> tuple[str, ...]:
        return tuple(self.pair.games if self.pair else self.a.condition.by_game.dropna(axis=1).columns)

    @cached_property
    def _tests(self) -> list[dict[int, pd.DataFrame]]:
        return [
            {seed: test[test["game"].isin(self.games)] for seed, test in own.tests.items()} for own in self.conditions
        ]

    @cached_property
    def _make(self) -> Maker:
        spec, runs = self.a.condition.spec, [run for own in self.conditions for run in own.runs]
        remark = f"{len(self.games)} test games. {free_views(next(iter(self._tests[0].values())))}".strip()
        make = maker(self.results, Setup(spec.size, self.a.folds), runs, remark)
        models, sides = " ".join(own.spec.model for own in self.conditions), " against ".join(self.names)
        return lambda name, title, content, **fields: make(
            f"{name} {spec.task} {models}", f"{spec.task.label} {title}: {sides}", content, **fields
        )

    @cached_property
    def difference(self) -> Exhibit:
        tables = list(map(shares, self._tests))
        scores = self.pair.scores if self.pair else [float(tables[0].to_numpy().mean())]
        rows = [
            {
                "predictor": name,
                "F1": number(score, is_score=True),
                "95% interval": bounds(ends and (max(ends[0], 0), min(ends[1], 100)), form=".1f"),
            }
            for name, score, ends in zip(self.names, scores, map(interval, tables), strict=True)
        ]
        if self.pair:
            cells = verdict_cells(self.pair.comparison)
            rows = [row | {"p": ""} for row in rows]
            rows.append(
                {
                    "predictor": "difference",
                    "F1": number(self.pair.comparison.mean, "+z.1f"),
                    "95% interval": cells["95% interval"],
                    "p": cells["p"],
                }
            )
        return self._make("compare", "test F1", pd.DataFrame(rows))

    @cached_property
    def slices(self) -> list[Slice]:
        return slices(self.conditions, self.games, self.margin)

    @cached_property
    def by_slice(self) -> tuple[Exhibit, Exhibit]:
        measure, unit = ("accuracy", "questions") if self.a.condition.spec.task.is_tom else ("F1", "views")
        rows = []
        for own in self.slices:
            row: dict[str, object] = {"slice": own.name, unit: own.count}
            for name, score, ends in zip(self.names, own.scores, own.intervals, strict=True):
                shown = bounds(ends, form=".0f")
                row[name] = Cell(f"{score:.1f} {shown}".strip(), {"": score, **shown.numbers}, is_score=True)
            if own.comparison:
                row |= {
                    "difference": number(own.comparison.mean, "+z.1f"),
                    "95% interval": bounds(own.comparison.interval),
                }
            rows.append(row)
        key = f"Bars are 95% intervals over games and seeds, not corrected for many slices. In brackets, the {unit}."
        return (
            self._make(
                "slices-figure", f"{measure} by slice", figures.slices_figure(self.slices, self.names, measure), key=key
            ),
            self._make("slices", f"{measure} by slice", pd.DataFrame(rows), best_by_row=True),
        )

    @cached_property
    def calibration(self) -> tuple[Exhibit, Exhibit]:
        rows = [own[own["game"].isin(self.games)] for own in map(judged_rows, self.conditions)]
        bins = "A point is a tenth of the range of probabilities. The error is the mean distance from the diagonal."
        return (
            self._make(
                "reliability", "reliability", figures.reliability_figure(rows, self.names), key=bins, is_narrow=True
            ),
            self._make(
                "precision-recall",
                "precision against recall",
                figures.precision_recall_figure(rows, self.names),
                key="Over thresholds, with all test rows pooled.",
                is_narrow=True,
            ),
        )

    @cached_property
    def curves(self) -> Exhibit:
        key = "A line is the mean over runs, and its band one standard deviation. Each model has its own loss."
        return self._make("curves", "learning curves", figures.curves_figure(self.conditions, self.names), key=key)

    @cached_property
    def sweeps(self) -> list[Exhibit]:
        found, key = [], "A point is one setting. Bars are 95% intervals; settings are chosen on validation."
        for sweep in dict.fromkeys(side.sweep for side in self.sides if side.sweep):
            spec, figure = sweep[0].spec, figures.sweep_figure(sweep)
            make = maker(self.results, Setup.of(sweep[0].runs[0].spec), (run for own in sweep for run in own.runs))
            title = f"{spec.task.label} F1 of {spec.model} by option"
            found.append(
                make(
                    f"sweep {spec.task} {spec.model}",
                    title,
                    figure,
                    key=key,
                    is_narrow="xaxis2" not in figure.to_dict()["layout"],
                )
            )
        return found

    def edges(self) -> pd.DataFrame:
        return pd.concat([edge_table(own, self.games) for own in self.conditions], ignore_index=True)

    def all(self) -> list[Exhibit]:
        return [self.difference, *self.by_slice, *self.calibration, self.curves, *self.sweeps]


pair_exhibits = lru_cache(maxsize=16)(PairExhibits)
