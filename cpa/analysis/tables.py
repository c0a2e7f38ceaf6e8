"""The result tables, laid out for reading. An empty cell is a run that has not finished."""

from collections.abc import Sequence

import pandas as pd

from cpa.analysis.ablation import MEASURES, Ablation, Family, control_f1, measure_label, subset_label
from cpa.analysis.correlation import CorrelationPanel
from cpa.analysis.published import published
from cpa.analysis.results import Results, Run, Setup, control_tests
from cpa.analysis.scoreboard import against_controls, plain_conditions, reference_f1
from cpa.analysis.scoring import f1
from cpa.analysis.sensitivity import DialPoint
from cpa.analysis.statistics import PairedTest, paired_t
from cpa.analysis.verdict import Comparison, p_text, signed
from cpa.corpus.corpus import Corpus
from cpa.game.tasks import CPA_TASKS, Task
from cpa.runs.spec import TOM_SUBSETS

Cells = dict[str, dict[str, str]]  # By row, then by column.


def mean_sd(by_seed: pd.Series) -> str:
    return f"{by_seed.mean():.1f} ± {by_seed.std():.1f}" if len(by_seed) > 1 else f"{by_seed.mean():.1f} (1 seed)"


def percent(share: float) -> str:
    """A share of accepted candidates, which is undefined where there are none."""
    return "no candidates" if pd.isna(share) else f"{share:.0f}%"


def _grid(cells: Cells, first_column: str, columns: Sequence[str] = ()) -> pd.DataFrame:
    names = list(columns or dict.fromkeys(name for row in cells.values() for name in row))
    rows = [[label, *(row.get(name, "") for name in names)] for label, row in cells.items()]
    return pd.DataFrame(rows, columns=[first_column, *names])


def scoreboard_table(results: Results, setup: Setup, tasks: Sequence[Task]) -> pd.DataFrame:
    """Test F1 without ToM input; for CPA, with the share of candidates accepted."""
    cells: Cells = {}
    for task in tasks:
        for spec, condition in plain_conditions(results, setup, task).items():
            row = cells.setdefault(spec.variant, {})
            row[task.label] = mean_sd(condition.by_seed)
            if not task.is_tom:
                row[f"{task.label} accepted"] = percent(condition.accepted)
    for task in tasks:
        for name, score in reference_f1(results.corpus, setup, task).items():
            row = cells.setdefault(name, {})
            row[task.label] = f"{score:.1f}"
            if not task.is_tom:
                scores = control_tests(results.corpus, task, setup)[name]
                row[f"{task.label} accepted"] = percent(scores["accepted"].mean())
    order = [name for task in tasks for name in (task.label, f"{task.label} accepted")]
    return _grid(cells, "predictor", [name for name in order if any(name in row for row in cells.values())])


def subsets_table(corpus: Corpus, ablations: Sequence[Ablation]) -> pd.DataFrame:
    """The paper's Tables 2 and 4: a row a ToM subset, a column a measure and model; then the controls."""
    cells: Cells = {subset_label(subset): {} for subset in TOM_SUBSETS}
    columns = []
    for found in sorted((a for a in ablations if a.scores), key=lambda a: MEASURES.index(a.measure)):
        columns.append(column := f"{measure_label(found.measure)}: {found.family.label}")
        for subset, scores in found.scores.items():
            cells[subset_label(subset)][column] = mean_sd(scores.mean(axis=1))
        cells.setdefault("candidates accepted", {})[column] = percent(pd.Series(found.accepted).mean())
        for name, score in control_f1(corpus, found.family.setup, found.measure).items():
            cells.setdefault(f"{name} (control)", {})[column] = f"{score:.1f}"
    return _grid(cells, "ToM input", columns)


def _rounded(points: float) -> float:
    return round(points, 1) + 0.0  # The sum turns -0.0 into 0.0.


def _test(test: PairedTest) -> str:
    return test.note if test.p is None else f"t({test.pairs - 1}) = {test.t:z.2f}, {p_text(test.p)}"


def _tests(comparison: Comparison) -> dict[str, object]:
    return {
        "difference": _rounded(comparison.mean),
        "paired by seed": _test(comparison.by_seed),
        "paired by game": _test(comparison.by_game),
    }


def _verdict(comparison: Comparison) -> dict[str, object]:
    interval, detectable = comparison.interval, comparison.detectable
    untested = "identical" if comparison.identical else "untestable"
    return {
        "difference": _rounded(comparison.mean),
        "95% interval": f"[{', '.join(map(signed, interval))}]" if interval else "needs two seeds and games",
        "Holm p": untested if comparison.p is None else p_text(comparison.p),
        "detectable": "" if detectable is None else f"{detectable:.1f}",
        "verdict": comparison.verdict.value,
    }


def comparisons_table(ablations: Sequence[Ablation], *, verdicts: bool) -> pd.DataFrame:
    """Each subset against no ToM: the verdicts, or else the paper's uncorrected paired t-tests."""
    return pd.DataFrame(
        {"model": found.family.label, "task": measure_label(found.measure), "ToM input": subset_label(subset)}
        | (_verdict if verdicts else _tests)(comparison)
        for found in ablations
        for subset, comparison in found.comparisons.items()
    )


def modality_tests_table(results: Results, setup: Setup, tasks: Sequence[Task]) -> pd.DataFrame:
    """Each set of modalities against moves alone."""
    rows = []
    for task in tasks:
        for spec, condition in plain_conditions(results, setup, task).items():
            family = Family(setup, spec.model, "M", "features", spec.loss, spec.sampling, spec.leaked_args)
            moves = results.get(setup, family.spec(task))
            if spec.modalities != "M" and moves and len(by_seed := (condition.by_seed - moves.by_seed).dropna()):
                by_game = (condition.by_game - moves.by_game).dropna().mean()
                tests = {"paired by seed": _test(paired_t(by_seed)), "paired by game": _test(paired_t(by_game))}
                row = {"task": task.label, "model": spec.variant, "difference from M": _rounded(by_seed.mean())}
                rows.append(row | tests)
    return pd.DataFrame(rows)


def against_controls_table(results: Results, setup: Setup) -> pd.DataFrame:
    return pd.DataFrame(
        {"task": task.label, "model": spec.variant, "against": rival}
        | {name: value for name, value in _verdict(comparison).items() if name in ("difference", "95% interval")}
        for task in CPA_TASKS
        for (spec, rival), comparison in against_controls(results, setup, task).items()
    )


def probe_scores(probes: Sequence[Run]) -> pd.DataFrame:
    """F1 by task, input and seed, with folds pooled."""
    answers = pd.concat(run.entry.table().assign(seed=run.spec.seed) for run in probes)
    rows = [(*key, f1(own)) for key, own in answers.groupby(["task", "input", "seed"], sort=False)]
    return pd.DataFrame(rows, columns=["task", "input", "seed", "f1"])


def probing_table(scores: pd.DataFrame) -> pd.DataFrame:
    cells: Cells = {}
    for (task, name), own in scores.groupby(["task", "input"], sort=False):
        cells.setdefault(name, {})[Task(task).label] = mean_sd(own["f1"])
    return _grid(cells, "probe input")


def correlation_table(panels: Sequence[CorrelationPanel]) -> pd.DataFrame:
    rows = []
    for panel in panels:
        fit = panel.fit
        row = {"CPA task": panel.cpa_task.label, "ToM task": panel.tom_task.label, "games": fit.points}
        if fit.p is None:
            rows.append(row | {"Pearson r": fit.note, "95% interval": "", "p": "", "Spearman": ""})
        else:
            interval, spearman = f"[{fit.low:z.2f}, {fit.high:z.2f}]", f"{fit.spearman:z.2f}"
            rows.append(
                row | {"Pearson r": f"{fit.r:z.2f}", "95% interval": interval, "p": p_text(fit.p), "Spearman": spearman}
            )
    return pd.DataFrame(rows)


def sensitivity_table(points: Sequence[DialPoint]) -> pd.DataFrame:
    ordered = sorted(points, key=lambda point: (point.task, point.family.label, point.family.tom_input, point.reveal))
    return pd.DataFrame(
        {"task": p.task.label, "model": p.family.label, "ToM input": p.family.tom_input, "reveal": p.reveal}
        | _verdict(p.comparison)
        for p in ordered
    ).rename(columns={"Holm p": "p"})  # Each is a family of one.


def published_table(number: int) -> pd.DataFrame:
    cells: Cells = {}
    for task, model, condition, score, sd in published(number).itertuples(index=False):
        row = subset_label(condition) if condition in TOM_SUBSETS else condition
        text = f"{score:.1f}" if pd.isna(sd) else f"{score:.1f} ± {sd:.1f}"
        cells.setdefault(row, {})[f"{measure_label(task)}: {model}"] = text
    return _grid(cells, "condition")


def run_scores(results: Results) -> pd.DataFrame:
    """Numbers for further work: a row a finished run, with its spec and scores."""
    measures = ("test_f1", "validation_f1", "training_f1", "best_epoch", "parameters")
    return pd.DataFrame(
        {
            "run": run.entry.id,
            "corpus": results.corpus.name,
            **run.spec.as_dict(),
            **{m: run.summary[m] for m in measures},
        }
        for run in results.runs
    )
