"""What can be compared on a corpus, and how a command or an address names it."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from cpa.core.errors import CpaError, suggest
from cpa.core.hashing import digest
from cpa.core.tasks import Task
from cpa.evaluation.conditions import Condition, Run, condition_of, unswept
from cpa.evaluation.results import Results, Setup, control_conditions
from cpa.predictors.interface.spec import NO_TOM, flag
from cpa.runs.spec import FIELDS
from cpa.runs.spec_parsing import task_in

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Contender:
    condition: Condition
    folds: int | None = None
    sweep: tuple[Condition, ...] = ()  # The settings of its options, if it has several.
    run_ids: tuple[str, ...] = ()  # If it was named by these.

    @cached_property
    def id(self) -> str:
        """The same on every machine, and when further seeds finish."""
        if self.run_ids:
            return ",".join(self.run_ids)
        is_best_of_sweep = self.condition.swept > 1
        spec = unswept(self.condition.spec) if is_best_of_sweep else self.condition.spec
        if spec.predictor.kind == "control":
            return spec.model
        content = [spec.identity(), spec.trained_on, spec.vintage.in_address, self.folds, is_best_of_sweep]
        return f"set-{digest(content)[:10]}"

    @property
    def label(self) -> str:
        if not self.condition.runs:
            return self.condition.label
        if len(self.run_ids) == 1:
            return self.condition.runs[0].spec.label
        return self.condition.label + f" · {self.folds} folds" * bool(self.folds)

    @cached_property
    def fields(self) -> dict[str, object]:
        """All that could differ between two contenders."""
        spec, seeds = self.condition.spec, [seed for seed in self.condition.tests if seed >= 0]
        fields = {name: getattr(spec, name) for name in FIELDS if name not in ("task", "seed", "fold")}
        chosen = {
            name: {run.spec.resolved_options[name] for run in self.condition.runs} for name in spec.resolved_options
        }
        options = {name: " or ".join(sorted(map(str, values))) for name, values in chosen.items() if values}
        more = {
            "version": spec.version,
            "folds": self.folds,
            "seeds": ", ".join(map(str, seeds)),
            "trained_on": spec.trained_on,
        }
        return options | fields | more | {"model": spec.predictor.id}


@lru_cache(maxsize=32)
def contenders(results: Results, task: Task) -> list[Contender]:
    """Models first, the best on validation leading; then each setting of a sweep; then the controls."""
    models, settings = [], []
    for setup in results.setups or [results.usual_setup]:
        for condition in results.conditions(setup, task):
            sweep = results.sweeps.get((unswept(condition.spec), setup.folds), ()) if condition.swept > 1 else ()
            models.append(Contender(condition, setup.folds, sweep))
            settings += [Contender(setting, setup.folds, sweep) for setting in sweep]
    # Folds test every game. Beside a model, `on_games_of` moves a control to that model's games.
    folds = _FOLDS if len(results.corpus.games) >= _FOLDS else None
    controls = [Contender(own, folds) for own in control_conditions(results.corpus, task, Setup(folds=folds))]
    models.sort(
        key=lambda own: (
            _oddness(own),
            own.condition.spec.reads("M"),
            not own.folds,
            -(own.condition.validation_f1 or 0),
        )
    )
    return list({own.id: own for own in (*models, *settings, *controls)}.values())


def _oddness(contender: Contender) -> int:
    """How far it is from the plain form of its model."""
    spec = contender.condition.spec
    return (
        (spec.tom != NO_TOM)
        + len(spec.variants)
        + spec.vintage.differences
        + bool(spec.trained_on)
        + (spec.modalities != spec.predictor.usual_modalities(contender.condition.corpus.environment))
    )


def _of_runs(results: Results, task: Task, names: list[str]) -> Contender | None:
    found = [
        [run for run in (*results.runs, *results.inferences) if len(name) > 3 and run.entry.id.startswith(name)]
        for name in names
    ]
    if not all(len(matches) == 1 for matches in found):
        return None
    runs: tuple[Run, ...] = tuple(dict.fromkeys(matches[0] for matches in found))
    if other := next((run for run in runs if run.spec.task is not task), None):
        raise CpaError(f"Run {other.entry.id} is for {other.spec.task}, not {task}. Change the task or the run.")
    if len({(run.seed, run.fold) for run in runs}) < len(runs) or len({unswept(run.spec) for run in runs}) > 1:
        raise CpaError(f"{', '.join(names)} are not seeds and folds of one predictor. Name one predictor a side.")
    condition = replace(
        condition_of(runs), scored=lambda: ((run.seed, run.test[run.test["game"].isin(run.covered)]) for run in runs)
    )
    return Contender(
        condition,
        None if runs[0].is_outside else Setup.of(runs[0].spec).folds,
        run_ids=tuple(run.entry.id for run in runs),
    )


def find_contender(results: Results, task: Task, name: str, beside: Contender | None = None) -> Contender:
    """By runs' ids joined by commas, a label, or a model's name with any fields, as in "grounded,modalities=D".

    A model's name stands for its plainest form. It takes the folds of `beside` if it can, and else the most.
    """
    task_in(results.corpus.environment, task)
    offered, (model, *settings) = contenders(results, task), [part.strip() for part in name.split(",")]
    if found := _of_runs(results, task, [model, *settings]):
        return found
    wanted = {
        flag(key.strip().lower()): value.strip().lower() for key, _, value in (own.partition("=") for own in settings)
    }
    model = model.rpartition(":")[2].lower()
    matches = [own for own in offered if own.id == name.strip() and own.condition.runs] or [
        own
        for own in offered
        if name.strip() in (own.label, own.condition.label, *filter(None, (run.name for run in own.condition.runs)))
        or (
            model in (own.condition.spec.model.lower(), own.condition.spec.predictor.id.lower())
            and wanted.items() <= {(flag(key.lower()), str(value).lower()) for key, value in own.fields.items()}
        )
    ]
    if not matches:
        names = dict.fromkeys(own.condition.spec.model for own in offered)
        raise CpaError(
            f"{name!r} is no finished {task.label} predictor on {results.corpus.name}. {suggest(model, names)}"
        )

    def rank(own: Contender) -> tuple[int, bool, int, int]:
        swept = own.condition.swept
        return (
            _oddness(own),
            beside is not None and own.folds != beside.folds,
            -(own.folds or 0),
            swept if any(flag(option.name) in wanted for option in own.condition.spec.predictor.options) else -swept,
        )

    best, *tied = (own for own in matches if rank(own) == min(map(rank, matches)))
    if tied:
        choices = "; ".join(f"{own.id} ({own.label})" for own in (best, *tied))
        raise CpaError(f"{name!r} could be any of: {choices}. Give one of these ids in its place.")
    return best


def find_pair(results: Results, task: Task, first: str, second: str) -> tuple[Contender, Contender]:
    """On the same folds where both have them. A control is scored on whatever games the other side was."""
    two = find_contender(results, task, second)
    one = find_contender(results, task, first, two if two.condition.runs else None)
    return on_games_of(one, two), on_games_of(find_contender(results, task, second, one), one)


def on_games_of(own: Contender, other: Contender) -> Contender:
    spec = own.condition.spec
    if own.condition.runs or not other.condition.runs or own.folds == other.folds:
        return own
    controls = control_conditions(own.condition.corpus, spec.task, Setup(folds=other.folds))
    return next((Contender(control, other.folds) for control in controls if control.spec == spec), own)
