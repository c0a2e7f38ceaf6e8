"""The one door to a predictor: whoever calls one of its methods, it gets only the inputs that it reads."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import wraps
from typing import Any

from cpa.core.errors import CpaError
from cpa.core.view import View
from cpa.predictors.interface.declaring import definer
from cpa.predictors.interface.examples import Example, Inputs
from cpa.predictors.interface.spec import Spec

# The methods that are given views, alone or with their ToM input and truth.
_SEEING = (
    *("fit", "predict", "predict_batch", "choose_plan", "explain"),
    *("tom_features", "probe", "forecast", "transcript", "encode"),
)
_entered: ContextVar[object] = ContextVar("the predictor whose method is running", default=None)


def _visible(given: Any, spec: Spec) -> Any:
    """An argument without the inputs that the predictor does not read."""
    match given:
        case View():
            return spec.visible(given)
        case Inputs():
            return replace(given, view=spec.visible(given.view))
        case Example():
            return replace(given, inputs=_visible(given.inputs, spec))
        case [View() | Inputs() | Example(), *_]:
            return [_visible(item, spec) for item in given]
        case Iterator():
            return (_visible(item, spec) for item in given)
    return given


def _call(method: Callable[..., Any], predictor: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    if method.__name__ == "predict" and arguments and not isinstance(arguments[0], View):
        given = type(arguments[0]).__name__
        raise CpaError(f"predict was given a {given}. Give one player's view, as in game.view(1).")
    if _entered.get() is predictor:
        return method(predictor, *arguments, **keywords)
    visible = [_visible(argument, predictor.spec) for argument in arguments]
    visible_keywords = {name: _visible(argument, predictor.spec) for name, argument in keywords.items()}
    token = _entered.set(predictor)
    try:
        with predictor._surroundings():
            return method(predictor, *visible, **visible_keywords)
    finally:
        _entered.reset(token)


def guarded(method: Callable[..., Any]) -> Callable[..., Any]:
    # A notebook's class may be pickled with this function and the globals that it uses, so it uses only `_call`.
    @wraps(method)
    def entering(self: Any, *arguments: Any, **keywords: Any) -> Any:
        return _call(method, self, arguments, keywords)

    return entering


def guard_methods(cls: type, base: type) -> None:
    """Those that the class defines, or has from a mixin. What it has from a subclass of `base` is guarded already."""
    for name in _SEEING:
        is_method = inspect.isfunction(inspect.getattr_static(cls, name, None))
        if is_method and (definer(cls, name) is cls or not issubclass(definer(cls, name), base)):
            setattr(cls, name, guarded(getattr(cls, name)))
