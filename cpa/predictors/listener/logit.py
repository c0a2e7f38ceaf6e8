"""A conditional logit with named features: each case has alternatives, and a softmax over their weighted features."""

from collections.abc import Collection, Mapping, Sequence
from math import inf
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

_FIRMNESS = 10.0  # How many times more the weight of a `firm` feature is shrunk.


class Case(NamedTuple):
    features: np.ndarray  # alternative, feature
    right: np.ndarray  # alternative: whether it agrees with what is known


class Weight(NamedTuple):
    """Where a weight starts, and the bounds that keep its feature's meaning however few examples it has."""

    start: float
    least: float = -inf
    most: float = inf


class Logit:
    def __init__(self, expected: Mapping[str, float | Weight], firm: Collection[str] = ()) -> None:
        """`expected` has each feature's weight before training. Fitting shrinks towards it, and more for the `firm`."""
        weights = [weight if isinstance(weight, Weight) else Weight(weight) for weight in expected.values()]
        self.names = list(expected)
        self.centre = np.array([weight.start for weight in weights], float)
        self.bounds = [(weight.least, weight.most) for weight in weights]
        self.weights = self.centre.copy()
        self.firmness = np.array([_FIRMNESS if name in firm else 1.0 for name in expected])

    def rounded_weights(self) -> dict[str, float]:
        return dict(zip(self.names, self.weights.round(3).tolist(), strict=True))

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(special.softmax(features @ self.weights))

    def fit(self, cases: Sequence[Case], shrinkage: float) -> None:
        """Maximises the log probability of each case's right alternatives, less a quadratic penalty on the weights."""
        # A case in which all alternatives are right, or none is, says nothing about the weights.
        informative = [case for case in cases if case.right.any() and not case.right.all()]
        if not informative:
            return

        # The alternatives of all cases are stacked, a row each.
        features = np.concatenate([case.features for case in informative])
        is_right = np.concatenate([case.right for case in informative])
        sizes = [len(case.right) for case in informative]
        first_rows = np.cumsum([0, *sizes[:-1]])
        case_of_row = np.repeat(np.arange(len(sizes)), sizes)

        def softmax_by_case(scores: np.ndarray) -> tuple[float, np.ndarray]:
            """The sum of the cases' log normalisers, and each row's probability within its case."""
            highest = np.maximum.reduceat(scores, first_rows)
            exponentials = np.exp(scores - highest[case_of_row])
            totals = np.add.reduceat(exponentials, first_rows)
            return (highest + np.log(totals)).sum(), exponentials / totals[case_of_row]

        def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
            scores = features @ weights
            log_total, probabilities = softmax_by_case(scores)
            log_total_right, probabilities_if_right = softmax_by_case(np.where(is_right, scores, -np.inf))
            shift = weights - self.centre
            penalty_gradient = shrinkage * self.firmness * shift
            loss = log_total - log_total_right + penalty_gradient @ shift / 2
            gradient = (probabilities - probabilities_if_right) @ features + penalty_gradient
            return loss, gradient

        result = optimize.minimize(
            loss_and_gradient, self.centre, jac=True, method="L-BFGS-B", bounds=self.bounds, options={"ftol": 1e-11}
        )
        self.weights = result.x
