"""A conditional logit with named features: each case has alternatives, and a softmax over their weighted features."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

_FIRMNESS = 10.0


class Case(NamedTuple):
    features: np.ndarray  # alternative, feature
    right: np.ndarray  # alternative: whether it agrees with what is known


class Logit:
    def __init__(self, expected: Mapping[str, float], firm: Collection[str] = ()) -> None:
        """`expected` has each feature's weight before training. Fitting shrinks towards it, and more for the `firm`."""
        self.names = list(expected)
        self.centre = np.array(list(expected.values()), float)
        self.weights = self.centre.copy()
        self.firmness = np.array([_FIRMNESS if name in firm else 1.0 for name in expected])

    def rounded_weights(self) -> dict[str, float]:
        return dict(zip(self.names, self.weights.round(3).tolist(), strict=True))

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(special.softmax(features @ self.weights))

    def fit(self, cases: Sequence[Case], shrinkage: float) -> None:
        if not (cases := [case for case in cases if case.right.any() and not case.right.all()]):
            return
        features, right = (np.concatenate(parts) for parts in zip(*cases, strict=True))
        sizes = [len(case.right) for case in cases]
        firsts, case_of = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)

        def normalised(scores: np.ndarray) -> tuple[float, np.ndarray]:
            top = np.maximum.reduceat(scores, firsts)
            shares = np.exp(scores - top[case_of])
            totals = np.add.reduceat(shares, firsts)
            return (top + np.log(totals)).sum(), shares / totals[case_of]

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            scores, moved = features @ weights, weights - self.centre
            (whole, believed), (agreeing, known) = normalised(scores), normalised(np.where(right, scores, -np.inf))
            pull = shrinkage * self.firmness * moved
            return whole - agreeing + pull @ moved / 2, (believed - known) @ features + pull

        self.weights = optimize.minimize(loss, self.centre, jac=True, method="L-BFGS-B", options={"ftol": 1e-11}).x
