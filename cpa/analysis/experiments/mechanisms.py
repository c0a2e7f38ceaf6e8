"""Ablations with a mechanism: a model against itself with one of its parts switched off."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import permutations, product

from cpa.analysis.asking.ability import can_train
from cpa.analysis.experiments.ablation import MEASURES, Family, measured, tasks_of
from cpa.analysis.scores.conditions import Condition
from cpa.analysis.scores.contrast import MARGIN, Contrast, contrast
from cpa.analysis.scores.evaluation import Evaluation
from cpa.analysis.scores.results import Results
from cpa.analysis.scores.setups import Setup
from cpa.core.tasks import CPA_TASKS
from cpa.predictors.interface.options import Option
from cpa.predictors.shipped import models_in
from cpa.runs.spec import RunSpec

FOLDS = 5


@dataclass(frozen=True)
class Mechanism:
    name: str  # Such as "knowing who spoke".
    whole: Family
    ablated: Family
    is_offered: bool = True  # Otherwise it is shown only where its runs exist.

    def specs(self) -> list[RunSpec]:
        """The runs that it takes, if they can be started."""
        specs = [
            family.spec(task)
            for family in (self.whole, self.ablated)
            for task in CPA_TASKS
            if task in family.predictor.tasks
        ]
        return [run for spec in specs for run in self.whole.setup.runs_of(spec) if can_train(run)]


Effects = dict[Mechanism, dict[str, Contrast]]  # By measure: with it, minus without it.


def _switched(family: Family, option: Option, *, is_on: bool) -> Family:
    is_default = all(option.default(task, family.setup.size) == is_on for task in CPA_TASKS)
    return family if is_default else replace(family, variants=tuple(sorted((*family.variants, (option.name, is_on)))))


def mechanisms(results: Results, setup: Setup) -> list[Mechanism]:
    """Those that a shipped model declares, or a user's that has runs here. They are always cross-validated."""
    environment = results.corpus.environment
    setup = replace(setup, folds=setup.folds or FOLDS)
    predictors = dict.fromkeys([*models_in(environment.name), *(run.spec.predictor for run in results.runs)])
    declared = []
    for predictor in predictors:
        usual = Family(setup, predictor, predictor.usual_modalities(environment), environment=environment.name)
        for option in predictor.options:
            if "ablates" in option.schema:
                # An ablation removes one thing, so a part that another builds on is measured without that one.
                above = predictor.option(option.schema.get("measured_without", ""))
                rung = _switched(usual, above, is_on=False) if above else usual
                whole, ablated = (_switched(rung, option, is_on=is_on) for is_on in (True, False))
                declared.append(Mechanism(option.schema["ablates"], whole, ablated, option.schema.get("offered", True)))
    return declared


def _conditions(results: Results, family: Family, measure: str) -> list[Condition]:
    """One for each of the measure's tasks, or none."""
    by_task = [results.get(family.setup, family.spec(task)) for task in tasks_of(measure)]
    return [] if None in by_task else list(filter(None, by_task))


def _effect(results: Results, mechanism: Mechanism, measure: str, margin: float) -> Contrast | None:
    whole = _conditions(results, mechanism.whole, measure)
    ablated = _conditions(results, mechanism.ablated, measure)
    if not whole or not ablated or whole == ablated:  # They are equal where the switch applies to another task.
        return None
    with_it, without_it = measured(whole), measured(ablated)
    return contrast(with_it, without_it, margin) if with_it and without_it else None


@lru_cache(maxsize=16)
def effects(results: Results, setup: Setup, margin: float = MARGIN) -> Effects:
    found: Effects = {}
    for mechanism, measure in product(mechanisms(results, setup), MEASURES):
        if effect := _effect(results, mechanism, measure, margin):
            found.setdefault(mechanism, {})[measure] = effect
    return found


def rungs(found: Effects) -> dict[str, dict[str, Evaluation]]:
    """By measure, the scores along two ablations of which one builds on the other, from the bottom up."""
    return {
        measure: {
            _rung_name(bottom.ablated, bottom.whole): found[bottom][measure].b,
            _rung_name(top.ablated, top.whole): upper.b,
            _rung_name(top.whole, top.ablated): upper.a,
        }
        for bottom, top in permutations(found, 2)
        if bottom.whole == top.ablated
        for measure, upper in found[top].items()
        if measure in found[bottom]
    }


def _rung_name(family: Family, neighbour: Family) -> str:
    """The words for the switch in which it differs from its neighbour."""
    own = dict(family.variants)
    (option,) = (o for o in family.predictor.options if own.get(o.name) != dict(neighbour.variants).get(o.name))
    return option.words(own.get(option.name, option.schema["default"]))
