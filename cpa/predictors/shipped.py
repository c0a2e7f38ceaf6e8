"""The predictors that come with the package, and each environment's controls."""

from dataclasses import replace
from functools import cache
from importlib import import_module

from cpa.environments.registry import environment_named, environments
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.interface.declaring import declare
from cpa.predictors.interface.predictor import Predictor

# Pages list them in this order, and open on the first.
MODELS = {
    "listener": "listener:Listener",
    "grounded": "grounded:GroundedDeclared",
    "graph": "graph:GraphDeclared",
    "baseline": "baseline:BaselineDeclared",
    "prompted": "prompted:Prompted",
}
FEATURED = next(iter(MODELS))
# A network lives in a subclass, so that pages can read its declaration without torch.
_NETWORKS = {"grounded": "grounded.model:Grounded", "graph": "graph.model:Graph", "baseline": "baseline.model:Baseline"}
_TRIVIAL_RULE = "all-candidates"
_TOM_CONTROLS = {"majority": "controls:Majority", "question-only": "controls:QuestionOnly"}
_TITLES = {
    "listener": "Listener",
    "grounded": "Grounded network",
    "graph": "Graph network",
    "baseline": "LSTM baseline",
    "prompted": "Language model",
    _TRIVIAL_RULE: "Rule: accept every candidate",
    "majority": "Rule: the commonest answer",
    "question-only": "Rule: judge by the question",
}


def _imported(place: str) -> type[Predictor]:
    module, _, attribute = place.partition(":")
    cls: type[Predictor] = getattr(import_module(f"cpa.predictors.{module}"), attribute)
    return cls


def control_names(environment: str) -> tuple[str, ...]:
    """For each task, the first that does it is the trivial one."""
    return (_TRIVIAL_RULE, *(rule.name for rule in environment_named(environment).rules), *_TOM_CONTROLS)


def is_control(name: str) -> bool:
    """In any environment."""
    return any(name in control_names(environment) for environment in environments())


def is_shipped(name: str) -> bool:
    return name in MODELS or is_control(name)


@cache
def _rule_class(name: str, environment: str) -> type[Predictor]:
    from cpa.predictors.controls import ALL_CANDIDATES, rule_predictor  # It loads NumPy.

    rules = (ALL_CANDIDATES, *environment_named(environment).rules)
    return rule_predictor(next(rule for rule in rules if rule.name == name))


@cache
def declaring_class(name: str, environment: str) -> type[Predictor]:
    """A rule of another environment is found too: its declaration then says where it works."""
    if name in MODELS:
        return _imported(MODELS[name])
    if name in _TOM_CONTROLS:
        return _imported(_TOM_CONTROLS[name])
    return _rule_class(name, next(other for other in (environment, *environments()) if name in control_names(other)))


def name_of_class(cls: type[Predictor]) -> str | None:
    """If it is a shipped model's class."""
    place = f"{cls.__module__.removeprefix('cpa.predictors.')}:{cls.__name__}"
    return next((name for name, known in (MODELS | _NETWORKS).items() if known == place), None)


def implementation(name: str, environment: str) -> type[Predictor]:
    return _imported(_NETWORKS[name]) if name in _NETWORKS else declaring_class(name, environment)


@cache
def shipped(name: str, environment: str) -> Declaration:
    cls = declaring_class(name, environment)
    if name in MODELS:
        return declare(cls, name)
    homes = tuple(other for other in environments() if name in control_names(other))
    declared = declare(cls, name, kind="control", environments=homes)
    if name in _TOM_CONTROLS:
        return replace(declared, tasks=tuple(task for task in declared.tasks if task.is_tom))
    return declared


def models_in(environment: str) -> list[Declaration]:
    declared = (shipped(name, environment) for name in MODELS)
    return [model for model in declared if model.works_in(environment)]


def title_of(predictor: Declaration) -> str:
    """What pages call it."""
    if not predictor.is_shipped:
        return predictor.name
    rules = (rule for name in environments() for rule in environment_named(name).rules)
    titles = {rule.name: f"Rule: {rule.title or rule.name}" for rule in rules} | _TITLES
    return titles.get(predictor.name, predictor.name)
