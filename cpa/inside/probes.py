"""A linear probe: it reads a concept from an edge's state, and can push a state until it reads otherwise."""

import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

_STRENGTHS = (0.001, 0.01, 0.1, 1.0)  # scikit-learn's C.
_SURE = 0.05  # A steered state reads as high, or as low, as this share of the training edges do.


class Labelled(NamedTuple):
    states: np.ndarray
    labels: np.ndarray


class Probe(NamedTuple):
    weights: np.ndarray
    bias: np.ndarray
    direction: np.ndarray  # From the mean state where the concept does not hold, to that where it does.
    sure: np.ndarray  # The logits that count as a sure no and a sure yes.

    def logits(self, states: np.ndarray) -> np.ndarray:
        return states @ self.weights + self.bias

    def chances(self, states: np.ndarray) -> np.ndarray:
        return expit(self.logits(states))

    def loss(self, labelled: Labelled) -> float:
        logits = self.logits(labelled.states)
        return -float(log_expit(np.where(labelled.labels, logits, -logits)).mean())

    def steered(self, states: np.ndarray, holds: bool) -> np.ndarray:
        """Moved along `direction` until the probe is sure. A state of which it is sure already stays."""
        rise = self.direction @ self.weights
        if rise <= 0:
            return states
        gaps = self.sure[int(holds)] - self.logits(states)
        gaps = np.maximum(gaps, 0) if holds else np.minimum(gaps, 0)
        return states + np.outer(gaps / rise, self.direction)


def fit_probe(training: Labelled, validation: Labelled) -> Probe:
    """A logistic regression on standardised states, regularised as is best on validation."""
    # Imported here: only workers fit probes, and pages should not pay for the import.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    states, labels = training.states.astype(float), training.labels
    scaler = StandardScaler().fit(states)
    scaled = scaler.transform(states)
    direction = states[labels].mean(0) - states[~labels].mean(0)
    classifier = LogisticRegression(max_iter=200, tol=1e-3, warm_start=True)
    probes = []
    for strength in _STRENGTHS:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            classifier.set_params(C=strength).fit(scaled, labels)
        weights = classifier.coef_[0] / scaler.scale_
        bias = np.array(classifier.intercept_[0] - scaler.mean_ @ weights)
        probes.append(Probe(weights, bias, direction, np.quantile(states @ weights + bias, [_SURE, 1 - _SURE])))
    return min(probes, key=lambda probe: probe.loss(validation))


def as_arrays(probes: Mapping[str, Probe]) -> dict[str, np.ndarray]:
    """`probes` are by site."""
    return {f"{site}/{part}": array for site, probe in probes.items() for part, array in probe._asdict().items()}


def from_arrays(arrays: Mapping[str, np.ndarray], site: str) -> Probe:
    return Probe(*(arrays[f"{site}/{part}"] for part in Probe._fields))
