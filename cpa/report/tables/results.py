"""The result tables, laid out for reading. An empty cell is a run that has not finished."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

import pandas as pd

from cpa.analysis.experiments.ablation import MEASURES, Ablation, control_f1, measure_label, subset_label
from cpa.analysis.experiments.correlation import CorrelationPanel
from cpa.analysis.experiments.mechanisms import Effects
from cpa.analysis.experiments.sensitivity import Dial
from cpa.analysis.scores.conditions import Condition, unswept
from cpa.analysis.scores.contrast import Contrast, contrast
from cpa.analysis.scores.evaluation import Evaluation
from cpa.analysis.scores.grouping import control_conditions
from cpa.analysis.scores.plan_quality import plan_quality, players_quality
from cpa.analysis.scores.results import Results
from cpa.analysis.scores.scoreboard import HUMAN, distinct_names, human_f1, plain_conditions, standings
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.sources import Source
from cpa.core.corpus import Corpus
from cpa.core.names import Name
from cpa.core.tasks import CPA_TASKS, Task
from cpa.predictors.scoring import f1
from cpa.report.tables.cells import Cell, Cells, Head, bounds, gain, grid, mean_sd, number, p_value, percent, t_test
from cpa.report.words.verdicts import disagreement
from cpa.runs.naming import TOM_INPUT_NAMES, name_of
from cpa.runs.spec import tom_subsets

_FROM_MOVES = Name("difference from M", "difference from moves alone")
_DETECTABLE = Name("detectable", "smallest detectable")
_HOLM_P = Name("Holm p", "corrected p")


def kept_epoch(conditions: Sequence[Condition]) -> Cell:
    epochs = sorted(epoch for condition in conditions for epoch in condition.kept_epochs)
    text = "–".join(map(str, dict.fromkeys([*epochs[:1], *epochs[-1:]])))
    if all(condition.learnt_nothing for condition in conditions):
        text += ", learnt nothing"
    return Cell(text, {"": median(epochs) if epochs else None})


def _standing_cells(condition: Condition, most_seeds: int) -> dict[str, Cell | str]:
    """By what each adds to the task's name."""
    if not condition.is_whole:  # Its score is on other games than the rest, so it stands aside.
        score = f"{condition.f1:.1f} on {condition.coverage}" if condition.games else condition.coverage
        return {"": Cell(score, {"": None})}
    evaluation = condition.evaluation
    cells: dict[str, Cell | str] = {
        "": replace(mean_sd(evaluation.by_seed, most_seeds), is_score=not condition.spec.is_oracle),
        " interval": bounds(evaluation.interval, form=".1f"),
    }
    if not condition.task.is_tom:
        cells[" accepted"] = percent(condition.accepted)
    unreadable, replies = condition.replies
    if replies:
        cells[" unreadable"] = Cell(f"{unreadable} of {replies}", {"": unreadable})
    if condition.kept_epochs:
        cells[" kept epoch"] = kept_epoch([condition])
    return cells


def scoreboard_table(results: Results, setup: Setup, tasks: Sequence[Task]) -> pd.DataFrame:
    """Test F1 without ToM input, with its interval and kept epoch; for CPA, the share of candidates accepted."""
    labels: dict[Condition, Name] = {}
    for task in tasks:
        labels |= distinct_names(plain_conditions(results, setup, task))
    for task in tasks:
        labels |= distinct_names(control_conditions(results.corpus, task, setup.folds))
    most_seeds = max((len(condition.evaluation.seeds) for condition in labels if condition.is_whole), default=0)
    cells = Cells()
    for condition, label in labels.items():
        row = cells.setdefault(label, {})
        row |= {condition.task.label + part: cell for part, cell in _standing_cells(condition, most_seeds).items()}
    for task in tasks:
        score = human_f1(results.corpus, setup, task)
        if score is not None:
            cells.setdefault(HUMAN, {})[task.label] = number(score)
    order = [
        task.label + part for task in tasks for part in ("", " interval", " accepted", " kept epoch", " unreadable")
    ]
    return grid(cells, "predictor", [name for name in order if any(name in row for row in cells.values())])


def subsets_table(corpus: Corpus, ablations: Sequence[Ablation]) -> pd.DataFrame:
    """The paper's Tables 2 and 4: a row a ToM subset, a column a measure and model; then the controls."""
    cells: Cells = {subset_label(subset): {} for subset in tom_subsets(corpus.environment)}
    scored = [ablation for ablation in ablations if ablation.evaluations]
    evaluations = [evaluation for ablation in scored for evaluation in ablation.evaluations.values()]
    most_seeds = max((len(evaluation.seeds) for evaluation in evaluations), default=0)
    oracles = {
        rule.name for task in CPA_TASKS for rule in control_conditions(corpus, task, None) if rule.spec.is_oracle
    }
    columns = []
    for ablation in sorted(scored, key=lambda ablation: MEASURES.index(ablation.measure)):
        column = ablation.family.name.within(f"{measure_label(ablation.measure)}: {{}}")
        columns.append(column)
        for subset, evaluation in ablation.evaluations.items():
            cells[subset_label(subset)][column] = mean_sd(evaluation.by_seed, most_seeds)
        cells.setdefault("candidates accepted", {})[column] = percent(pd.Series(ablation.accepted).mean())
        cells.setdefault("kept epoch", {})[column] = kept_epoch(ablation.scored_conditions)
        for name, score in control_f1(corpus, ablation.family.setup, ablation.measure).items():
            row = cells.setdefault(Name(f"{name.label} (control)", name.words), {})
            row[column] = number(score, is_score=name not in oracles)
    return grid(cells, "ToM input", columns)


def _rounded(difference: Contrast) -> float:
    return round(difference.difference, 1) + 0.0  # The sum turns -0.0 into 0.0.


def _t_test_cells(difference: Contrast) -> dict[Head, object]:
    return {"paired by seed": t_test(difference.t_test_by_seed), "paired by game": t_test(difference.t_test_by_game)}


def _interval_cells(difference: Contrast) -> dict[Head, object]:
    return {
        "difference": _rounded(difference),
        "95% interval": bounds(difference.interval, "needs two seeds and games", decimals=difference.decimals),
    }


def verdict_cells(difference: Contrast, p_name: Head = "p") -> dict[Head, object]:
    detectable = number(difference.detectable, f"z.{difference.decimals}f")
    if difference.detects_nothing:
        detectable = replace(detectable, text="none")
    return _interval_cells(difference) | {
        "90% interval": bounds(difference.equivalence_interval, decimals=difference.decimals),
        p_name: p_value(difference.p, "identical" if difference.identical else "untestable"),
        _DETECTABLE: detectable,
        "verdict": difference.verdict.value,
    }


def _subset_contrasts(ablations: Sequence[Ablation]) -> Iterator[tuple[dict[Head, object], Contrast]]:
    """Each subset against no ToM, with the cells that name it."""
    for ablation in ablations:
        for subset, difference in ablation.contrasts.items():
            names = (ablation.family.name, measure_label(ablation.measure), subset_label(subset))
            yield dict(zip(("model", "task", "ToM input"), names, strict=True)), difference


def verdicts_table(ablations: Sequence[Ablation]) -> pd.DataFrame:
    return pd.DataFrame(
        names | verdict_cells(difference, _HOLM_P) for names, difference in _subset_contrasts(ablations)
    )


def t_tests_table(ablations: Sequence[Ablation]) -> pd.DataFrame:
    """The paper's uncorrected paired t-tests."""
    rows = []
    notes = []
    for names, difference in _subset_contrasts(ablations):
        rows.append(names | {"difference": _rounded(difference)} | _t_test_cells(difference))
        notes.append(disagreement(difference))
    table = pd.DataFrame(rows)
    return table.assign(**{"why the verdict differs": notes}) if any(notes) else table


def modality_tests_table(results: Results, setup: Setup, tasks: Sequence[Task]) -> pd.DataFrame:
    """Each set of modalities against moves alone."""
    rows = []
    for task in tasks:
        for condition in plain_conditions(results, setup, task):
            moves = results.get(setup, replace(unswept(condition.spec), modalities="M"))
            if moves and moves is not condition and condition.is_whole:
                difference = contrast(condition.evaluation, moves.evaluation)
                row: dict[Head, object] = {
                    "task": task.label,
                    "model": condition.name,
                    _FROM_MOVES: _rounded(difference),
                }
                rows.append(row | _t_test_cells(difference))
    return pd.DataFrame(rows)


def against_controls_table(results: Results, setup: Setup, tasks: Sequence[Task]) -> pd.DataFrame:
    """Each plain condition against each control and each rival model."""
    rows = []
    for task in tasks:
        models = [condition for condition in standings(results, setup, task) if condition.runs]
        controls = {control.name: control for control in control_conditions(results.corpus, task, setup.folds)}
        for model, name in distinct_names(models).items():
            for rival_name, rival in (controls | _rival_models(model, models)).items():
                cells = _interval_cells(contrast(model.evaluation, rival.evaluation))
                rows.append({"task": task.label, "model": name, "against": rival_name} | cells)
    return pd.DataFrame(rows)


def _quality_row(name: Head, quality: Evaluation, difference: Contrast | None) -> dict[str, object]:
    return {
        "predictor": name,
        "quality": number(quality.score, is_score=True),
        "quality interval": bounds(quality.interval, form=".1f"),
        "difference from the players": gain(difference.difference if difference else None),
        "difference interval": bounds(difference.interval if difference else None),
    }


def plan_quality_table(results: Results, setup: Setup) -> pd.DataFrame:
    """The predictors that choose whole plans, beside the players, on the games in which those came to an agreement."""
    players = players_quality(setup.test_games(results.corpus))
    rows = []
    for condition, label in distinct_names(standings(results, setup, Task.OMK)).items():
        quality = plan_quality(condition)
        if quality and players.games:
            difference = contrast(quality, players)
            rows.append(_quality_row(label, difference.a, difference))
        elif quality:
            rows.append(_quality_row(label, quality, None))
    if players.games:
        rows.append(_quality_row(players.label, players, None))
    return pd.DataFrame(rows)


def effects_table(found: Effects) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "model": mechanism.whole.name,
            "part": mechanism.name,
            "task": measure_label(measure),
            "with it": mean_sd(effect.a.by_seed),
            "without it": mean_sd(effect.b.by_seed),
        }
        | verdict_cells(effect)
        for mechanism, by_measure in found.items()
        for measure, effect in by_measure.items()
    )


def probe_scores(probes: Sequence[Source]) -> pd.DataFrame:
    """F1 by task, input and seed, with folds pooled."""
    answers = pd.concat(run.table().assign(seed=run.seed) for run in probes)
    rows = [(*key, f1(questions)) for key, questions in answers.groupby(["task", "input", "seed"], sort=False)]
    return pd.DataFrame(rows, columns=["task", "input", "seed", "f1"])


def probing_table(scores: pd.DataFrame) -> pd.DataFrame:
    cells: Cells = {}
    for (task, name), of_input in scores.groupby(["task", "input"], sort=False):
        cells.setdefault(name, {})[Task(task).label] = mean_sd(of_input.set_index("seed")["f1"])
    return grid(cells, "probe input")


def correlation_table(panels: Sequence[CorrelationPanel]) -> pd.DataFrame:
    rows = []
    for panel in panels:
        fit = panel.fit
        row = {"CPA task": panel.cpa_task.label, "ToM task": panel.tom_task.label, "games": fit.points}
        ends = None if fit.low is None or fit.high is None else (fit.low, fit.high)
        row |= {"Pearson r": number(fit.r, "z.2f", fit.note), "95% interval": bounds(ends, form="z.2f")}
        rows.append(row | {"p": p_value(fit.p), "Spearman": number(fit.spearman, "z.2f")})
    return pd.DataFrame(rows)


def sensitivity_table(dial: Dial) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "task": task.label,
            "model": family.name,
            "ToM input": Name(family.tom_input, TOM_INPUT_NAMES[family.tom_input]),
            "reveal": reveal,
        }
        | verdict_cells(gain)
        for family, task in sorted(dial, key=lambda key: (key[1], key[0].label, key[0].tom_input))
        for reveal, gain in dial[family, task].items()
    )


def _is_usual(condition: Condition) -> bool:
    """A shipped model that was trained here, in a way that its label has nothing to add to."""
    spec = condition.spec
    is_trained_as_usual = not (spec.trained_on or spec.train_corpus or spec.train_games)
    return spec.predictor.is_shipped and condition.label == name_of(spec).label and is_trained_as_usual


def _rival_models(condition: Condition, models: Sequence[Condition]) -> dict[Name, Condition]:
    """The other predictors, by name. Among shipped models, only those with the same inputs."""
    rivals = {}
    for other, name in distinct_names(models).items():
        are_both_usual = condition.spec.predictor.is_shipped and _is_usual(other)
        if other.spec.predictor == condition.spec.predictor or other.spec.variants:
            continue
        if are_both_usual and other.spec.modalities != condition.spec.modalities:
            continue
        is_default = are_both_usual and not other.spec.options and not other.spec.vintage.version
        rivals[Name(other.spec.model, name.words) if is_default else name] = other
    return rivals
