"""Ablations with a mechanism: a model against itself with one of its parts switched off."""

from dataclasses import dataclass, replace

from cpa.core.environment import Environment
from cpa.core.tasks import CPA_TASKS
from cpa.evaluation.conditions import Condition
from cpa.evaluation.results import Results, Setup
from cpa.evaluation.verdict import MARGIN, Comparison, compare
from cpa.experiments.ablation import MEASURES, Family, mean_scores, tasks_of
from cpa.predictors.shipped import models_in
from cpa.runs.spec import RunSpec

FOLDS = 5


@dataclass(frozen=True)
class Mechanism:
    name: str  # Such as "modelling the partner".
    whole: Family
    ablated: Family

    def specs(self) -> list[RunSpec]:
        return [
            run for own in (self.whole, self.ablated) for task in CPA_TASKS for run in own.setup.runs_of(own.spec(task))
        ]


@dataclass(frozen=True, eq=False)
class Effect:
    mechanism: Mechanism
    measure: str
    whole: tuple[Condition, ...]
    ablated: tuple[Condition, ...]
    comparison: Comparison


def mechanisms(setup: Setup, environment: Environment) -> list[Mechanism]:
    """Those that the shipped models declare. They are cheap, so they are always cross-validated."""
    setup, found = replace(setup, folds=setup.folds or FOLDS), []
    for declared in models_in(environment.name):
        for option in (option for option in declared.options if "ablates" in option.schema):
            whole = Family(setup, declared, declared.usual_modalities(environment), environment=environment.name)
            found.append(Mechanism(option.schema["ablates"], whole, replace(whole, variants=((option.name, False),))))
    return found


def effects(results: Results, setup: Setup, margin: float = MARGIN) -> list[Effect]:
    found = []
    for mechanism in mechanisms(setup, results.corpus.environment):
        for measure in MEASURES:
            tasks = tasks_of(measure)
            whole, ablated = (
                tuple(filter(None, (results.get(own.setup, own.spec(task)) for task in tasks)))
                for own in (mechanism.whole, mechanism.ablated)
            )
            if len(whole) == len(ablated) == len(tasks):
                compared = compare({"": mean_scores(whole)}, mean_scores(ablated), margin)
                found += [Effect(mechanism, measure, whole, ablated, own) for own in compared.values()]
    return found
