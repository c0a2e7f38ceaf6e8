"""The result tables, laid out for reading. An empty cell is a run that has not finished."""

import json
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.tasks import Task
from cpa.evaluation.conditions import Condition, Run
from cpa.evaluation.plan_quality import plan_quality_by_game, players_quality_by_game
from cpa.evaluation.results import Results, Setup
from cpa.evaluation.scoreboard import HUMAN, against_controls, human_f1, plain_conditions, standings
from cpa.evaluation.statistics import interval, paired
from cpa.evaluation.verdict import MARGIN, Comparison, compare
from cpa.experiments.ablation import MEASURES, Ablation, Family, control_f1, mean_scores, measure_label, subset_label
from cpa.experiments.correlation import CorrelationPanel
from cpa.experiments.mechanisms import Effect
from cpa.experiments.published import published
from cpa.experiments.sensitivity import DialPoint
from cpa.report.cells import Cell, bounds, mean_sd, number, p_value, percent, t_test
from cpa.runs.scoring import f1
from cpa.runs.spec import TOM_SUBSETS, tom_subsets

Cells = dict[str, dict[str, Cell | str]]  # By row, then by column.


def _grid(cells: Cells, first_column: str, columns: Sequence[str] = ()) -> pd.DataFrame:
    names = list(columns or dict.fromkeys(name for row in cells.values() for name in row))
    rows = [[label, *(row.get(name, "") for name in names)] for label, row in cells.items()]
    return pd.DataFrame(rows, columns=[first_column, *names])


def kept_epoch(conditions: Sequence[Condition]) -> Cell:
    epochs = sorted(epoch for condition in conditions for epoch in condition.kept_epochs)
    text = "–".join(map(str, dict.fromkeys([*epochs[:1], *epochs[-1:]])))
    idle = all(condition.learnt_nothing for condition in conditions)
    return Cell(text + ", learnt nothing" * idle, {"": median(epochs) if epochs else None})


def scoreboard_table(results: Results, setup: Setup, tasks: Sequence[Task]) -> pd.DataFrame:
    """Test F1 without ToM input, with its interval and kept epoch; for CPA, the share of candidates accepted."""
    found = [condition for task in tasks for condition in standings(results, setup, task)]
    seeds, cells = max((len(condition.tests) for condition in found), default=0), Cells()
    for condition in sorted(found, key=lambda condition: not condition.runs):
        row, task = cells.setdefault(condition.label, {}), condition.spec.task
        row[task.label] = mean_sd(condition.by_seed, seeds)
        row[f"{task.label} interval"] = bounds(condition.interval, form=".1f")
        if not task.is_tom:
            row[f"{task.label} accepted"] = percent(condition.metrics["accepted"])
        if condition.replies[1]:
            row[f"{task.label} unreadable"] = Cell("{} of {}".format(*condition.replies), {"": condition.replies[0]})
        if condition.kept_epochs:
            row[f"{task.label} kept epoch"] = kept_epoch([condition])
    for task in tasks:
        if (score := human_f1(results.corpus, setup, task)) is not None:
            cells.setdefault(HUMAN, {})[task.label] = number(score)
    order = [
        task.label + part for task in tasks for part in ("", " interval", " accepted", " kept epoch", " unreadable")
    ]
    return _grid(cells, "predictor", [name for name in order if any(name in row for row in cells.values())])


def subsets_table(corpus: Corpus, ablations: Sequence[Ablation]) -> pd.DataFrame:
    """The paper's Tables 2 and 4: a row a ToM subset, a column a measure and model; then the controls."""
    cells: Cells = {subset_label(subset): {} for subset in tom_subsets(corpus.environment)}
    columns, seeds = [], max((len(scores) for found in ablations for scores in found.scores.values()), default=0)
    for found in sorted((a for a in ablations if a.scores), key=lambda a: MEASURES.index(a.measure)):
        columns.append(column := f"{measure_label(found.measure)}: {found.family.label}")
        for subset, scores in found.scores.items():
            cells[subset_label(subset)][column] = mean_sd(scores.mean(axis=1), seeds)
        cells.setdefault("candidates accepted", {})[column] = percent(pd.Series(found.accepted).mean())
        cells.setdefault("kept epoch", {})[column] = kept_epoch(found.conditions)
        for name, score in control_f1(corpus, found.family.setup, found.measure).items():
            cells.setdefault(f"{name} (control)", {})[column] = number(score, is_score=True)
    return _grid(cells, "ToM input", columns)


def _difference(comparison: Comparison) -> float:
    return round(comparison.mean, 1) + 0.0  # The sum turns -0.0 into 0.0.


def _tests(comparison: Comparison) -> dict[str, object]:
    return {"paired by seed": t_test(comparison.by_seed), "paired by game": t_test(comparison.by_game)}


def verdict_cells(comparison: Comparison, p_name: str = "p") -> dict[str, object]:
    return {
        "difference": _difference(comparison),
        "95% interval": bounds(comparison.interval, "needs two seeds and games"),
        p_name: p_value(comparison.p, "identical" if comparison.identical else "untestable"),
        "detectable": number(comparison.detectable),
        "verdict": comparison.verdict.value,
    }


def comparisons_table(ablations: Sequence[Ablation], *, verdicts: bool) -> pd.DataFrame:
    """Each subset against no ToM: the verdicts, or else the paper's uncorrected paired t-tests."""
    table = pd.DataFrame(
        {"model": found.family.label, "task": measure_label(found.measure), "ToM input": subset_label(subset)}
        | (verdict_cells(own, "Holm p") if verdicts else {"difference": _difference(own), **_tests(own)})
        for found in ablations
        for subset, own in found.comparisons.items()
    )
    notes = [own.disagreement for found in ablations for own in found.comparisons.values()]
    return table.assign(**{"why the verdict differs": notes}) if any(notes) and not verdicts else table


def modality_tests_table(results: Results, setup: Setup, tasks: Sequence[Task]) -> pd.DataFrame:
    """Each set of modalities against moves alone."""
    rows = []
    for task in tasks:
        for condition in plain_conditions(results, setup, task):
            moves = results.get(setup, replace(Family.of(condition.spec, setup), modalities="M").spec(task))
            if moves and moves is not condition and not (gaps := paired(condition.shares, moves.shares)).empty:
                comparison = Comparison(gaps, None, MARGIN)
                row = {"task": task.label, "model": condition.label, "difference from M": _difference(comparison)}
                rows.append(row | _tests(comparison))
    return pd.DataFrame(rows)


def against_controls_table(results: Results, setup: Setup, tasks: Sequence[Task]) -> pd.DataFrame:
    return pd.DataFrame(
        {"task": task.label, "model": condition.label, "against": rival}
        | {name: value for name, value in verdict_cells(comparison).items() if name in ("difference", "95% interval")}
        for task in tasks
        for condition, rival, comparison in against_controls(results, setup, task)
    )


def plan_quality_table(results: Results, setup: Setup) -> pd.DataFrame:
    """The predictors that choose whole plans, each paired by game with what the players reached."""
    players = players_quality_by_game(setup.test_games(results.corpus))
    by_name = {condition.label: plan_quality_by_game(condition) for condition in standings(results, setup, Task.OMK)}
    rows = []
    for name, qualities in (by_name | {"the players themselves": players}).items():
        if qualities.empty:
            continue
        difference = None if qualities is players else compare({name: qualities}, players).get(name)
        rows.append(
            {
                "predictor": name,
                "quality": number(float(qualities.to_numpy().mean()), is_score=True),
                "quality interval": bounds(interval(qualities), form=".1f"),
                "difference from the players": number(difference.mean if difference else None, "+z.1f"),
                "difference interval": bounds(difference.interval if difference else None),
            }
        )
    return pd.DataFrame(rows)


def effects_table(found: Sequence[Effect]) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": own.mechanism.whole.label, "part": own.mechanism.name, "task": measure_label(own.measure)}
        | {
            name: mean_sd(mean_scores(side).mean(axis=1))
            for name, side in (("with it", own.whole), ("without it", own.ablated))
        }
        | verdict_cells(own.comparison)
        for own in found
    )


def probe_scores(probes: Sequence[Run]) -> pd.DataFrame:
    """F1 by task, input and seed, with folds pooled."""
    answers = pd.concat(run.entry.table().assign(seed=run.seed) for run in probes)
    rows = [(*key, f1(own)) for key, own in answers.groupby(["task", "input", "seed"], sort=False)]
    return pd.DataFrame(rows, columns=["task", "input", "seed", "f1"])


def probing_table(scores: pd.DataFrame) -> pd.DataFrame:
    cells: Cells = {}
    for (task, name), own in scores.groupby(["task", "input"], sort=False):
        cells.setdefault(name, {})[Task(task).label] = mean_sd(own.set_index("seed")["f1"])
    return _grid(cells, "probe input")


def correlation_table(panels: Sequence[CorrelationPanel]) -> pd.DataFrame:
    rows = []
    for panel in panels:
        fit = panel.fit
        row = {"CPA task": panel.cpa_task.label, "ToM task": panel.tom_task.label, "games": fit.points}
        ends = None if fit.low is None or fit.high is None else (fit.low, fit.high)
        row |= {"Pearson r": number(fit.r, "z.2f", fit.note), "95% interval": bounds(ends, form="z.2f")}
        rows.append(row | {"p": p_value(fit.p), "Spearman": number(fit.spearman, "z.2f")})
    return pd.DataFrame(rows)


def sensitivity_table(points: Sequence[DialPoint]) -> pd.DataFrame:
    ordered = sorted(points, key=lambda point: (point.task, point.family.label, point.family.tom_input, point.reveal))
    return pd.DataFrame(
        {"task": p.task.label, "model": p.family.label, "ToM input": p.family.tom_input, "reveal": p.reveal}
        | verdict_cells(p.comparison)
        for p in ordered
    )


def published_table(number: int) -> pd.DataFrame:
    cells: Cells = {}
    for task, model, condition, score, sd in published(number).itertuples(index=False):
        row = subset_label(condition) if condition in TOM_SUBSETS else condition
        text = f"{score:.1f}" if pd.isna(sd) else f"{score:.1f} ± {sd:.1f}"
        cells.setdefault(row, {})[f"{measure_label(task)}: {model}"] = Cell(
            text, {"": score, " sd": sd}, model != HUMAN != condition
        )
    return _grid(cells, "condition")


def run_scores(results: Results) -> pd.DataFrame:
    """Numbers for further work: a row a finished run, with its spec and scores."""
    measures = ("test_f1", "validation_f1", "training_f1", "best_epoch", "parameters")
    return pd.DataFrame(
        {
            "run": run.entry.id,
            "corpus": results.corpus.name,
            **run.spec.as_dict(),
            "options": json.dumps(run.spec.as_dict()["options"]),
            **{m: run.summary.get(m) for m in measures},
        }
        for run in results.runs
    )
