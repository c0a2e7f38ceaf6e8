"""Predictions on the test games under edits to a site: erasure, its control, and steering."""

import random
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from cpa.core.tasks import Edge
from cpa.core.view import View
from cpa.inside.concepts import Concept
from cpa.inside.probes import Labelled, Probe
from cpa.inside.subject import Subject
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.predictions import EdgeRow, Rows

INTACT, ERASED, CONTROL = "intact", "erased", "control"
_CONTROLS = 3  # One random direction can happen to matter, or not to.
_STEERED_EDGES = 4  # Of each view.


def under_erasure(
    subject: Subject, test: Sequence[Inputs], concept: Concept, site: str, training: Labelled, rng: np.random.Generator
) -> Iterator[tuple[str, list[Rows]]]:
    """Each edit's name, with the predictions under it."""
    from cpa.inside.erasure import control_for, eraser  # It loads torch.

    erasure = eraser(training)
    yield ERASED, subject.edited(test, site, erasure.apply, concept.edges)
    for _ in range(_CONTROLS):
        control = control_for(erasure, training.states, rng)
        yield CONTROL, subject.edited(test, site, control.apply, concept.edges)


def steered(
    subject: Subject, edges: dict[View, Edge], inputs: Sequence[Inputs], site: str, probe: Probe, holds: bool
) -> list[Rows]:
    """The predictions when the network is made to believe that the concept holds for one edge of each view, or not."""
    return subject.edited(inputs, site, partial(probe.steered, holds=holds), lambda view: [edges[view]])


def _drawn_edges(view: View, concept: Concept) -> list[Edge]:
    """The same for every seed."""
    edges = sorted(concept.edges(view))
    return random.Random(f"{view.game}/{view.player}").sample(edges, min(len(edges), _STEERED_EDGES))


def _probability(rows: Rows, edge: Edge) -> float:
    return next((row.probability for row in rows if isinstance(row, EdgeRow) and row.edge == edge), 0.0)


def under_steering(subject: Subject, test: Sequence[Inputs], concept: Concept, site: str, probe: Probe) -> pd.DataFrame:
    """For a few edges of each view, each steered alone: its probability `if_known` to the partner, and `if_not`."""
    drawn = {item.view: _drawn_edges(item.view, concept) for item in test}
    rows = []
    for turn in range(_STEERED_EDGES):
        edges = {view: of_view[turn] for view, of_view in drawn.items() if turn < len(of_view)}
        inputs = [item for item in test if item.view in edges]
        outcomes = [steered(subject, edges, inputs, site, probe, holds) for holds in (True, False)]
        for (view, edge), *both in zip(edges.items(), *outcomes, strict=True):
            rows.append((site, view.game, view.player, *edge, *(_probability(outcome, edge) for outcome in both)))
    return pd.DataFrame(rows, columns=["site", "game", "player", "source", "target", "if_known", "if_not"])
