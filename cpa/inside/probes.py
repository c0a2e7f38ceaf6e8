"""A linear probe, which reads a concept from an edge's state."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit

_STRENGTHS = (0.001, 0.01, 0.1, 1.0)  # scikit-learn's C.


class Labelled(NamedTuple):
    states: np.ndarray
    labels: np.ndarray


class Probe(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray

    def logits(self, states: np.ndarray) -> np.ndarray:
        return states @ self.weights + self.bias

    def chances(self, states: np.ndarray) -> np.ndarray:
        return expit(self.logits(states))

    def loss(self, labelled: Labelled) -> float:
        logits = self.logits(labelled.states)
        return -float(log_expit(np.where(labelled.labels, logits, -logits)).mean())


def regressions(states: np.ndarray, labels: np.ndarray) -> Iterator[tuple[Any, Any]]:
    """A scaler, and a logistic regression on the standardised states at each strength of regularisation in turn.

    Each fit starts from the one before and takes its place, so use it before you take the next.
    """
    # Imported here: only workers fit probes, and pages should not pay for the import.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(states)
    scaled = scaler.transform(states)
    classifier = LogisticRegression(max_iter=200, tol=1e-3, warm_start=True)
    for strength in _STRENGTHS:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            classifier.set_params(C=strength).fit(scaled, labels)
        yield scaler, classifier


def fit_probe(training: Labelled, validation: Labelled) -> Probe:
    """Regularised as is best on validation."""
    probes = []
    for scaler, classifier in regressions(training.states.astype(float), training.labels):
        weights = classifier.coef_[0] / scaler.scale_
        bias = np.array(classifier.intercept_[0] - scaler.mean_ @ weights)
        probes.append(Probe(weights, bias))
    return min(probes, key=lambda probe: probe.loss(validation))
