"""The ToM subsets of one model, each against no ToM."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.tasks import CPA_TASKS, Task
from cpa.environments.registry import environment_named
from cpa.evaluation.conditions import Condition, Run, best_of
from cpa.evaluation.results import Results, Setup, control_conditions
from cpa.evaluation.statistics import paired
from cpa.evaluation.verdict import MARGIN, Comparison, compare
from cpa.predictors import registry
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.interface.spec import NO_TOM
from cpa.predictors.shipped import MODELS
from cpa.runs.legacy.vintage import CURRENT, Vintage
from cpa.runs.spec import RunSpec, tom_subsets

OVERALL = "overall"
MEASURES = ("omk", "pmk", OVERALL)
INPUT_NAMES = {
    "features": "learned features",
    "labels": "ground-truth labels (oracle)",
    "shuffled-labels": "shuffled labels",
}


def measure_label(measure: str) -> str:
    return "Overall" if measure == OVERALL else Task(measure).label


def subset_label(subset: str) -> str:
    return "no ToM" if subset == NO_TOM else " + ".join(task.title() for task in subset.split(","))


def tasks_of(measure: str) -> tuple[Task, ...]:
    return CPA_TASKS if measure == OVERALL else (Task(measure),)


@dataclass(frozen=True)
class Family:
    """Runs that differ in their task and ToM subset alone."""

    setup: Setup
    predictor: Declaration
    modalities: str = "M"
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

    def has(self, task: str) -> bool:
        """A variant of OMK alone, such as naive sampling, has no PMK runs of its own."""
        return task in self.predictor.tasks and self.spec(task).variants == self.variants

    @property
    def is_current(self) -> bool:
        """Whether more of its runs can be started."""
        return self.vintage.is_current and registry.is_available(self.predictor)

    @property
    def model_id(self) -> str:
        return self.predictor.id + self.vintage.suffix

    @property
    def label(self) -> str:
        given = dict(self.variants)
        words = [own.words(given[own.name], short=True) for own in self.predictor.options if own.name in given]
        return ", ".join([self.model_id, self.modalities, *words])


@lru_cache(maxsize=8192)
def _spec(family: Family, task: Task, tom: str) -> RunSpec:
    setup = family.setup
    return RunSpec(
        *(task, family.predictor, setup.size, family.modalities, tom, family.tom_input),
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
    found = {
        Family.of(spec, setup, tom_input)
        for spec in results.specs(setup)
        if not spec.task.is_tom
        and spec.tom_input == tom_input
        and tom_input.split("-")[-1] in spec.predictor.tom_inputs
    }
    return sorted(found, key=lambda family: (model_order(family.predictor), family.label))


@dataclass(frozen=True, eq=False)
class Ablation:
    family: Family
    measure: str
    scores: dict[str, pd.DataFrame]  # By subset: a row a seed, a column a game.
    accepted: dict[str, float]
    comparisons: dict[str, Comparison]
    conditions: tuple[Condition, ...]

    @property
    def runs(self) -> list[Run]:
        return [run for condition in self.conditions for run in condition.runs]

    @property
    def all_tied(self) -> bool:
        return bool(self.comparisons) and all(comparison.identical for comparison in self.comparisons.values())


def _subsets(results: Results, family: Family, task: Task) -> dict[str, Condition]:
    """Each at the best of the settings that all subsets have, so that none gains from a wider sweep."""
    sweeps = {tom: results.sweeps.get((family.spec(task, tom), family.setup.folds)) for tom in family.subsets}
    present = {tom: sweep for tom, sweep in sweeps.items() if sweep and family.has(task)}
    settings = [{setting.spec.options for setting in sweep} for sweep in present.values()]
    shared = set.intersection(*settings) if settings else set()
    best = {
        tom: best_of(tuple(s for s in sweep if s.spec.options in shared) or sweep) for tom, sweep in present.items()
    }
    return {tom: condition for tom, condition in best.items() if condition.tests}


def ablation(results: Results, family: Family, measure: str, margin: float = MARGIN) -> Ablation:
    by_task = [_subsets(results, family, task) for task in tasks_of(measure)]
    finished = [
        (tom, tuple(own[tom] for own in by_task)) for tom in family.subsets if all(tom in own for own in by_task)
    ]
    return _ablation(family, measure, margin, tuple(finished))


def mean_scores(found: tuple[Condition, ...]) -> pd.DataFrame:
    return ((found[0].by_game + found[-1].by_game) / 2).dropna()


# By conditions, so that a run that finishes outdates its own ablation only.
@lru_cache(maxsize=512)
def _ablation(
    family: Family, measure: str, margin: float, finished: tuple[tuple[str, tuple[Condition, ...]], ...]
) -> Ablation:
    conditions = {subset: found for subset, found in finished if not mean_scores(found).empty}
    scores = {subset: mean_scores(found) for subset, found in conditions.items()}
    accepted = {
        subset: sum(own.metrics["accepted"] for own in found) / len(found) for subset, found in conditions.items()
    }
    with_tom = {subset: table for subset, table in scores.items() if subset != NO_TOM}
    comparisons = compare(with_tom, scores[NO_TOM], margin, len(family.subsets) - 1) if NO_TOM in scores else {}
    for subset, comparison in comparisons.items():
        untrained = all(own.learnt_nothing for own in (*conditions[NO_TOM], *conditions[subset]))
        comparisons[subset] = replace(comparison, untrained=untrained)
    return Ablation(family, measure, scores, accepted, comparisons, sum(conditions.values(), ()))


def missing_specs(results: Results, family: Family) -> list[RunSpec]:
    """The runs that a whole ablation still lacks."""
    have = {run.spec for run in results.runs}
    specs = [family.spec(task, subset) for task in CPA_TASKS if family.has(task) for subset in family.subsets]
    return [run for spec in specs for run in family.setup.runs_of(spec) if run not in have and family.is_current]


def control_f1(corpus: Corpus, setup: Setup, measure: str) -> dict[str, float]:
    """The strongest first. For the overall score, the controls that both tasks have."""
    scores = [{own.label: own.f1 for own in control_conditions(corpus, task, setup)} for task in tasks_of(measure)]
    shared = {name: (f1 + scores[-1][name]) / 2 for name, f1 in scores[0].items() if name in scores[-1]}
    return dict(sorted(shared.items(), key=lambda item: -item[1]))


def largest_differences(results: Results, family: Family, task: Task, first: str, second: str) -> pd.DataFrame:
    """Games by the largest difference between two subsets on them at any seed, with that seed's runs."""
    one, two = map(_subsets(results, family, task).get, (first, second))
    if one is None or two is None:
        return pd.DataFrame()
    gaps = paired(two.by_game, one.by_game)
    if gaps.empty:
        return pd.DataFrame()
    rows = []
    for game in gaps.abs().max().loc[lambda gap: gap > 1e-9].nlargest(8).index:
        seed = gaps[game].abs().idxmax()
        runs = one.run_for(game, seed), two.run_for(game, seed)
        views = [run.test[run.test["game"] == game].set_index("player")["f1"] for run in runs]
        player = int((views[1] - views[0]).abs().idxmax())
        rows.append((game, gaps[game][seed], seed, player, runs[0].entry.id, runs[1].entry.id))
    return pd.DataFrame(rows, columns=["game", "difference", "seed", "player", "left", "right"])
