"""A linear probe, which reads a concept from an edge's state."""

import warnings
from typing import NamedTuple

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


def fit_probe(training: Labelled, validation: Labelled) -> Probe:
    """A logistic regression on standardised states, regularised as is best on validation."""
    # Imported here: only workers fit probes, and pages should not pay for the import.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    states, labels = training.states.astype(float), training.labels
    scaler = StandardScaler().fit(states)
    scaled = scaler.transform(states)
    classifier = LogisticRegression(max_iter=200, tol=1e-3, warm_start=True)
    probes = []
    for strength in _STRENGTHS:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            classifier.set_params(C=strength).fit(scaled, labels)
        weights = classifier.coef_[0] / scaler.scale_
        bias = np.array(classifier.intercept_[0] - scaler.mean_ @ weights)
        probes.append(Probe(weights, bias))
    return min(probes, key=lambda probe: probe.loss(validation))
