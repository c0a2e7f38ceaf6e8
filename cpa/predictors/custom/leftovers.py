"""Follows what `fit` leaves in a notebook's globals and class attributes, where the next run would find it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Number
from typing import Any

from cpa.core.fingerprints import Fingerprint
from cpa.predictors.custom.class_digest import reach_of, value_digest

# By a variable's name and the digest of its value: the games that were being fitted on when it changed.
_games_behind: dict[tuple[str, str], frozenset[Fingerprint]] = {}


def _could_hold_a_game(value: Any) -> bool:
    """A number cannot, nor can a random generator of Python, NumPy or torch."""
    return not isinstance(value, Number) and type(value).__name__ not in ("Random", "RandomState", "Generator")


def _digests(variables: dict[str, Any]) -> dict[str, str]:
    digests = {name: value_digest(value) for name, value in variables.items() if _could_hold_a_game(value)}
    return {name: digest for name, digest in digests.items() if digest}


@contextmanager
def following(cls: type | None, fitted_on: Iterable[Fingerprint] = ()) -> Iterator[None]:
    """Around a fit, with its games. Also around predicting, which may change a variable that holds some."""
    games = frozenset(fitted_on if cls else ())
    if cls is None or not (games or _games_behind):
        yield
        return
    before = _digests(reach_of(cls).variables)
    try:
        yield
    finally:
        for name, after in _digests(reach_of(cls).variables).items():
            earlier = _games_behind.get((name, before.get(name, "")), frozenset())
            if after != before.get(name) and (games or earlier):
                _games_behind[name, after] = games | earlier


def _starts_afresh(value: Any) -> bool:
    """A scikit-learn estimator forgets its last fit at the next, unless it has a warm start."""
    if not hasattr(value, "get_params"):
        return False
    return not any(setting for name, setting in value.get_params().items() if name.endswith("warm_start"))


def leftovers(cls: type | None) -> dict[str, frozenset[Fingerprint]]:
    """The variables in the class's reach that a fit has changed, each with the games that it may remember."""
    if cls is None or not _games_behind:
        return {}
    reach = reach_of(cls)
    refits = "fit" in reach.names and "partial_fit" not in reach.names
    variables = {name: value for name, value in reach.variables.items() if not (refits and _starts_afresh(value))}
    keys = _digests(variables).items()
    return {name: _games_behind[name, value] for name, value in keys if (name, value) in _games_behind}
