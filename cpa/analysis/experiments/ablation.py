"""The ToM subsets of one model, each against no ToM."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from cpa.analysis.asking.ability import can_train
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.contrast import MARGIN, Contrast, as_family, contrast
from cpa.analysis.scores.evaluation import Evaluation, mean_of, shared_seeds
from cpa.analysis.scores.grouping import best_of, control_conditions
from cpa.analysis.scores.results import Results
from cpa.analysis.scores.setups import Setup
from cpa.analysis.scores.sources import Source
from cpa.analysis.scores.statistics import TOLERANCE
from cpa.core.corpus import Corpus
from cpa.core.metrics import mean_score
from cpa.core.names import Name, with_details
from cpa.core.tasks import CPA_TASKS, Task
from cpa.environments.registry import environment_named
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.interface.spec import NO_TOM, tom_kind
from cpa.predictors.shipped import MODELS, title_of
from cpa.runs.naming import inputs_in_words, version_in_words
from cpa.runs.spec import RunSpec, tom_subsets
from cpa.runs.vintage import CURRENT, Vintage

OVERALL = "overall"
MEASURES = ("omk", "pmk", OVERALL)
_MOST_GAMES = 8  # In a list of those that differ.


def measure_label(measure: str) -> str:
    return "Overall" if measure == OVERALL else Task(measure).label


def subset_label(subset: str) -> str:
    return "no ToM" if subset == NO_TOM else " + ".join(Task(task).label for task in subset.split(","))


def tasks_of(measure: str) -> tuple[Task, ...]:
    return CPA_TASKS if measure == OVERALL else (Task(measure),)


@dataclass(frozen=True)
class Family:
    """Runs that differ in their task and ToM subset alone."""

    setup: Setup
    predictor: Declaration
    modalities: str = "D"
    tom_input: str = "features"
    variants: tuple[tuple[str, Any], ...] = ()
    vintage: Vintage = CURRENT
    environment: str = field(kw_only=True)

    @staticmethod
    def of(spec: RunSpec, setup: Setup, tom_input: str = "features") -> "Family":
        return Family(
            setup, spec.predictor, spec.modalities, tom_input, spec.variants, spec.vintage, environment=spec.environment
        )

    def spec(self, task: str, tom: str = NO_TOM) -> RunSpec:
        return _spec(self, Task(task), tom)

    @property
    def tom_tasks(self) -> tuple[Task, ...]:
        return environment_named(self.environment).tom_tasks

    @property
    def subsets(self) -> tuple[str, ...]:
        return tom_subsets(environment_named(self.environment))

    @property
    def specs(self) -> list[RunSpec]:
        """Of both CPA tasks, with each ToM subset."""
        return [self.spec(task, subset) for task in CPA_TASKS for subset in self.subsets]

    def has(self, task: str) -> bool:
        """A variant of OMK alone, such as naive sampling, has no PMK runs of its own."""
        return task in self.predictor.tasks and self.spec(task).variants == self.variants

    @property
    def model_id(self) -> str:
        return self.predictor.id + self.vintage.suffix

    @property
    def label(self) -> str:
        given = dict(self.variants)
        options = [option for option in self.predictor.options if option.name in given]
        words = [option.words(given[option.name], short=True) for option in options]
        return ", ".join([self.model_id, self.modalities, *words])

    @property
    def model_in_words(self) -> str:
        return with_details(title_of(self.predictor), self._version_words)

    @property
    def _version_words(self) -> list[str]:
        return version_in_words(self.predictor, self.vintage)

    @property
    def details(self) -> list[str]:
        """What it reads, and its variants."""
        given = dict(self.variants)
        variants = [option.in_words(given[option.name]) for option in self.predictor.options if option.name in given]
        inputs = inputs_in_words(self.modalities, environment_named(self.environment))
        return [inputs, *variants]

    @property
    def name(self) -> Name:
        return Name(self.label, with_details(title_of(self.predictor), [*self.details, *self._version_words]))


@lru_cache(maxsize=8192)
def _spec(family: Family, task: Task, tom: str) -> RunSpec:
    setup = family.setup
    return RunSpec(
        task,
        family.predictor,
        setup.size,
        family.modalities,
        tom,
        family.tom_input,
        epochs=setup.epochs,
        text_encoder=setup.text_encoder if family.predictor.neural else None,
        options=family.variants,
        vintage=family.vintage,
        environment=family.environment,
    )


def model_order(predictor: Declaration) -> tuple[int, str]:
    """The shipped models as the registry lists them, then the others by name."""
    shipped = list(MODELS)
    return shipped.index(predictor.name) if predictor.kind == "model" else len(shipped), predictor.name


def families(results: Results, setup: Setup, tom_input: str) -> list[Family]:
    """Those with a run that takes this kind of ToM input, or for learned features, with any CPA run."""
    kind = tom_kind(tom_input)
    specs = [spec for spec in results.specs(setup) if not (spec.task.is_tom or spec.train_games or spec.train_corpus)]
    taking = [spec for spec in specs if spec.tom_input == tom_input and kind in spec.predictor.tom_inputs]
    distinct = {Family.of(spec, setup, tom_input) for spec in taking}
    return sorted(distinct, key=lambda family: (model_order(family.predictor), family.label))


@dataclass(frozen=True, eq=False)
class Ablation:
    family: Family
    measure: str
    conditions: dict[str, tuple[Condition, ...]]  # By subset: one for each of the measure's tasks.
    evaluations: dict[str, Evaluation]  # Of the subsets that are scored on all test games.
    contrasts: dict[str, Contrast]  # Each of those against no ToM, as one Holm family.

    @property
    def scored_conditions(self) -> list[Condition]:
        return [condition for subset in self.evaluations for condition in self.conditions[subset]]

    @property
    def runs(self) -> list[Source]:
        return [run for condition in self.scored_conditions for run in condition.runs]

    @property
    def accepted(self) -> dict[str, float]:
        return {
            subset: fmean(condition.accepted for condition in self.conditions[subset]) for subset in self.evaluations
        }

    @property
    def all_tied(self) -> bool:
        return bool(self.contrasts) and all(difference.identical for difference in self.contrasts.values())


def measured(by_task: Sequence[Condition]) -> Evaluation | None:
    """One task's evaluation, or the overall one of two. None while some test games lack a score."""
    if not all(condition.is_whole for condition in by_task):
        return None
    evaluations = [condition.evaluation for condition in by_task]
    return evaluations[0] if len(evaluations) == 1 else mean_of(*evaluations)


def _subsets(results: Results, family: Family, task: Task) -> dict[str, Condition]:
    """Each at the best of the settings that all subsets have, so that none gains from a wider sweep."""
    sweeps = {}
    for subset in family.subsets if family.has(task) else ():
        if sweep := results.sweeps.get((family.spec(task, subset), family.setup.folds)):
            sweeps[subset] = sweep
    settings = [{setting.spec.options for setting in sweep} for sweep in sweeps.values()]
    shared = set.intersection(*settings) if settings else set()
    return {
        subset: best_of(tuple(setting for setting in sweep if setting.spec.options in shared) or sweep)
        for subset, sweep in sweeps.items()
    }


def ablation(results: Results, family: Family, measure: str, margin: float = MARGIN) -> Ablation:
    by_task = [_subsets(results, family, task) for task in tasks_of(measure)]
    started = [subset for subset in family.subsets if all(subset in subsets for subsets in by_task)]
    conditions = tuple((subset, tuple(subsets[subset] for subsets in by_task)) for subset in started)
    return _ablation(family, measure, margin, conditions)


# By conditions, so that a run that finishes outdates its own ablation only.
@lru_cache(maxsize=512)
def _ablation(
    family: Family, measure: str, margin: float, conditions: tuple[tuple[str, tuple[Condition, ...]], ...]
) -> Ablation:
    evaluations = {}
    for subset, by_task in conditions:
        if evaluation := measured(by_task):
            evaluations[subset] = evaluation
    contrasts = {
        subset: contrast(evaluation, evaluations[NO_TOM], margin)
        for subset, evaluation in evaluations.items()
        if subset != NO_TOM and NO_TOM in evaluations
    }
    return Ablation(family, measure, dict(conditions), evaluations, as_family(contrasts, len(family.subsets) - 1))


def ablations_by_measure(results: Results, family: Family, margin: float = MARGIN) -> list[Ablation]:
    """Those that have a score."""
    by_measure = (ablation(results, family, measure, margin) for measure in MEASURES)
    return [of_measure for of_measure in by_measure if of_measure.evaluations]


def missing_specs(results: Results, family: Family) -> list[RunSpec]:
    """The runs that a whole ablation still lacks."""
    have = {run.spec for run in results.runs}
    specs = [family.spec(task, subset) for task in CPA_TASKS if family.has(task) for subset in family.subsets]
    return [run for spec in specs for run in family.setup.runs_of(spec) if run not in have and can_train(run)]


def control_f1(corpus: Corpus, setup: Setup, measure: str) -> dict[Name, float]:
    """The strongest first. For the overall score, the controls that both tasks have."""
    by_name: dict[Name, list[float]] = defaultdict(list)
    tasks = tasks_of(measure)
    for task in tasks:
        for control in control_conditions(corpus, task, setup.folds):
            by_name[control.name].append(control.f1)
    scores = {name: mean_score(by_task) for name, by_task in by_name.items() if len(by_task) == len(tasks)}
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


class GameDifference(NamedTuple):
    game: str
    difference: float
    seed: int
    player: int  # Whose view differs most.
    left: str  # The two runs.
    right: str


def largest_differences(results: Results, family: Family, task: Task, first: str, second: str) -> list[GameDifference]:
    """Games by the largest difference between two subsets on them at any seed that both have."""
    subsets = _subsets(results, family, task)
    if not all(subset in subsets and subsets[subset].is_whole for subset in (first, second)):
        return []
    left, right = subsets[first], subsets[second]
    by_seed = {
        seed: contrast(right.evaluation.of_seeds([seed]), left.evaluation.of_seeds([seed]))
        for seed in shared_seeds([left.evaluation, right.evaluation])
    }
    gaps = pd.DataFrame({seed: difference.by_game for seed, difference in by_seed.items()}, dtype=float)
    largest = gaps.abs().max(axis=1)
    differences = []
    for game in largest[largest > TOLERANCE].nlargest(_MOST_GAMES).index:
        seed = gaps.loc[game].abs().idxmax()
        player = int(by_seed[seed].by_player(game).abs().idxmax())
        runs = left.source_for(game, seed).id, right.source_for(game, seed).id
        differences.append(GameDifference(game, gaps.loc[game, seed], seed, player, *runs))
    return differences
