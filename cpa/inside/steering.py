"""Steering: makes a network believe that a concept holds for one edge, or that it does not."""

import random
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from cpa.core.tasks import Edge
from cpa.core.view import View
from cpa.inside.concepts import Concept
from cpa.inside.probes import Probe
from cpa.inside.subject import Subject
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.spec import Spec
from cpa.predictors.predictions import Rows, probability_of

_SURE = 0.05  # A steered state reads as high, or as low, as this share of the training edges do.
_STEERED_EDGES = 4  # Of each test view.


def can_be_steered(spec: Spec) -> bool:
    """Naive sampling judges other edges than the candidates, and a language model's edges share their states."""
    is_naive = spec.resolved_options.get("sampling") == "naive"
    return not (spec.task.is_tom or is_naive or spec.predictor.is_prompted)


class Steerer(NamedTuple):
    reads: np.ndarray  # A probe's weights.
    direction: np.ndarray
    sure: np.ndarray  # The readings that count as a sure no and a sure yes.

    def push(self, states: np.ndarray, holds: bool) -> np.ndarray:
        """Along `direction`, until the probe is sure. A state of which it is sure already stays."""
        rise = self.direction @ self.reads
        if rise <= 0:
            return states
        gaps = self.sure[int(holds)] - states @ self.reads
        gaps = np.maximum(gaps, 0) if holds else np.minimum(gaps, 0)
        return states + np.outer(gaps / rise, self.direction)


def steerer(probe: Probe, states: np.ndarray, residuals: np.ndarray) -> Steerer:
    """Its direction is how states vary with the residuals, so that a push leaves the player's own part alone."""
    sure = np.quantile(states @ probe.weights, [_SURE, 1 - _SURE])
    return Steerer(probe.weights, residuals @ states / len(states), sure)


def steered(
    subject: Subject, inputs: Sequence[Inputs], edges: Mapping[View, Edge], site: str, steer: Steerer, holds: bool
) -> list[Rows]:
    """The predictions with one edge of each view steered."""
    return subject.edited(inputs, site, partial(steer.push, holds=holds), lambda view: [edges[view]])


def _drawn_edges(view: View, concept: Concept) -> list[Edge]:
    """The same for every seed."""
    edges = sorted(concept.edges(view))
    return random.Random(f"{view.game}/{view.player}").sample(edges, min(len(edges), _STEERED_EDGES))


def under_steering(
    subject: Subject, test: Sequence[Inputs], concept: Concept, site: str, steer: Steerer
) -> pd.DataFrame:
    """For a few edges of each view, each steered alone: its probability `if_known` to the partner, and `if_not`."""
    drawn = {item.view: _drawn_edges(item.view, concept) for item in test}
    rows = []
    for turn in range(_STEERED_EDGES):
        edges = {view: of_view[turn] for view, of_view in drawn.items() if turn < len(of_view)}
        inputs = [item for item in test if item.view in edges]
        outcomes = [steered(subject, inputs, edges, site, steer, holds) for holds in (True, False)]
        for (view, edge), *both in zip(edges.items(), *outcomes, strict=True):
            rows.append((site, view.game, view.player, *edge, *(probability_of(edge, outcome) for outcome in both)))
    return pd.DataFrame(rows, columns=["site", "game", "player", "source", "target", "if_known", "if_not"])
