"""What can be compared on a corpus, and how a command or an address names it."""

from dataclasses import replace
from functools import lru_cache

from cpa.analysis.asking.naming import ModelName
from cpa.analysis.scores.conditions import Condition, unswept
from cpa.analysis.scores.grouping import condition_of, control_conditions
from cpa.analysis.scores.results import Results, failures_in_words
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.sources import Source
from cpa.core.errors import CpaError, suggest
from cpa.core.tasks import Task
from cpa.predictors.interface.spec import NO_TOM
from cpa.runs.spec_parsing import task_in
from cpa.runs.store import LEAST_ID_LENGTH, runs_beginning

_FOLDS = 5


def _oddness(condition: Condition) -> int:
    """How far it is from the plain form of its model."""
    spec = condition.spec
    departures = [
        spec.tom != NO_TOM,
        spec.trained_on is not None,
        spec.train_corpus is not None,
        spec.train_games is not None,
        spec.modalities != spec.predictor.usual_modalities(condition.corpus.environment),
    ]
    return sum(departures) + len(spec.variants) + len(spec.vintage.words)


@lru_cache(maxsize=32)
def contenders(results: Results, task: Task) -> list[Condition]:
    """Models first, the best on validation leading; then each setting of a sweep; then the controls."""

    def rank(model: Condition) -> tuple[bool, int, bool, bool, float]:
        return not model.is_whole, _oddness(model), model.spec.reads("M"), not model.folds, -(model.validation_f1 or 0)

    setups = results.setups or [results.usual_setup]
    models = sorted((model for setup in setups for model in results.conditions(setup, task)), key=rank)
    settings = [setting for model in models for setting in results.sweep_of(model)]
    # Folds test every game. Beside a model, `on_same_games` moves a control to that model's games.
    controls = control_conditions(results.corpus, task, _FOLDS if len(results.corpus.games) >= _FOLDS else None)
    by_id: dict[str, Condition] = {}
    for condition in (*models, *settings, *controls):
        by_id.setdefault(condition.id, condition)
    return list(by_id.values())


def _source_named(results: Results, name: str) -> Source | None:
    """By its id. A run of another corpus stands for its widest and latest inference on this one."""
    if len(name) < LEAST_ID_LENGTH:
        return None
    matches = [source for source in (*results.runs, *results.inferences) if source.id.startswith(name)]
    if matches:
        return matches[0] if len(matches) == 1 else None
    inferences = [source for source in results.inferences if (source.run or "").startswith(name)]
    if len({source.run for source in inferences}) != 1:
        return None
    return max(inferences, key=lambda source: (len(source.covered), source.chosen))


def _of_runs(results: Results, task: Task, names: list[str]) -> Condition | None:
    sources = [_source_named(results, name) for name in names]
    runs = tuple(dict.fromkeys(filter(None, sources)))
    if None in sources:
        return None
    for run in runs:
        if run.task is not task:
            raise CpaError(f"Run {run.id} is for {run.task}, not {task}. Change the task or the run.")
    predictors = {(unswept(run.spec), Setup.of(run.spec).folds) for run in runs}
    settings = {(run.fold, run.spec.options) for run in runs}  # Each fold of a sweep may have chosen another.
    is_one_predictor = len(predictors) == 1 and len(settings) == len({run.fold for run in runs})
    if not is_one_predictor or len({(run.seed, run.fold) for run in runs}) < len(runs):
        raise CpaError(f"{', '.join(names)} are not seeds and folds of one predictor. Name one predictor a side.")
    folds = results.usual_setup.folds if runs[0].is_outside else Setup.of(runs[0].spec).folds
    condition = replace(condition_of(runs, folds), is_named_by_ids=True)
    has_one_setting = len({run.spec.options for run in runs}) == 1
    return condition if has_one_setting else replace(condition, spec=unswept(condition.spec))


def _not_found(results: Results, task: Task, name: str, model: str) -> CpaError:
    for part in name.split(","):
        for entry in runs_beginning(part.strip()):
            entry.require_finished()
            if not _source_named(results, entry.id):
                return CpaError(
                    f"Run {entry.id} has not predicted on {results.corpus.name}. Start an inference with it on Train."
                )
    failures = [
        failure for failure in results.failures if (failure.spec.model.lower(), failure.spec.task) == (model, task)
    ]
    if failures:
        return CpaError(f"{name!r} has {failures_in_words(failures)}. `cpa runs` gives the reason.")
    names = dict.fromkeys(condition.spec.model for condition in contenders(results, task))
    return CpaError(f"{name!r} is no finished {task.label} predictor on {results.corpus.name}. {suggest(model, names)}")


def find_contender(results: Results, task: Task, name: str, beside: Condition | None = None) -> Condition:
    """By runs' ids joined by commas, a label, or a model's name with any fields, as in "grounded,modalities=D".

    A model's name stands for its plainest form. It takes the folds of `beside` if it can, and else the most.
    """
    task_in(results.corpus.environment, task)
    name = name.strip()
    parts = [part.strip() for part in name.split(",")]
    if named_by_ids := _of_runs(results, task, parts):
        return named_by_ids
    offered = contenders(results, task)
    parsed = ModelName.parse(name, (condition.spec.predictor.name for condition in offered))

    def is_meant(condition: Condition) -> bool:
        names = (condition.label, condition.full_label, *filter(None, (run.name for run in condition.runs)))
        return name in names or parsed.fits(condition)

    def rank(condition: Condition) -> tuple[int, ...]:
        is_run_of_a_control = condition.spec.predictor.kind == "control" and bool(condition.runs)
        has_other_folds = beside is not None and condition.folds != beside.folds
        breadth = condition.swept if parsed.names_an_option_of(condition) else -condition.swept
        folds = condition.folds or 0
        return is_run_of_a_control, _oddness(condition), not condition.is_whole, has_other_folds, -folds, breadth

    matches = [condition for condition in offered if condition.id == name]
    matches = matches or list(filter(is_meant, offered))
    if not matches:
        raise _not_found(results, task, name, parsed.model.rpartition(":")[2].lower())
    best_rank = min(map(rank, matches))
    best = [condition for condition in matches if rank(condition) == best_rank]
    if all(condition.spec.predictor.kind == "custom" for condition in best):  # A name stands for its latest edit.
        latest = max(best, key=lambda condition: max(run.chosen for run in condition.runs)).spec.predictor
        best = [each for each in best if each.spec.predictor == latest or each.spec.predictor.source != latest.source]
    if len(best) > 1:
        choices = "; ".join(f"{condition.id} ({condition.full_label})" for condition in best)
        raise CpaError(f"{name!r} could be any of: {choices}. Give one of these ids in its place.")
    return best[0]


def find_pair(results: Results, task: Task, first: str, second: str) -> tuple[Condition, Condition]:
    """On the same folds where both have them."""
    rough_b = find_contender(results, task, second)
    a = find_contender(results, task, first, rough_b if rough_b.runs else None)
    return on_same_games(a, find_contender(results, task, second, a))


def _freedom(condition: Condition) -> int:
    """A control can be scored on any game, and an outsider on any that it has predicted on. Others have their split."""
    if not condition.runs:
        return 2
    return 1 if condition.is_outside else 0


@lru_cache(maxsize=64)
def _with_folds(condition: Condition, folds: int | None) -> Condition:
    if condition.folds == folds or not _freedom(condition):
        return condition
    if condition.runs:
        return replace(condition, folds=folds)
    controls = control_conditions(condition.corpus, condition.task, folds)
    return next((control for control in controls if control.spec == condition.spec), condition)


def on_same_games(a: Condition, b: Condition) -> tuple[Condition, Condition]:
    """The side that is freer to move is scored on whatever games the other was."""
    anchor = min(a, b, key=lambda side: (_freedom(side), not side.folds))
    return _with_folds(a, anchor.folds), _with_folds(b, anchor.folds)
