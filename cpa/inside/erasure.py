"""Is it used? Erases a concept at a site with LEACE (Belrose et al. 2023), and makes edits that erase nothing."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cpa.inside.samples import Sample

INTACT, ERASED, CONTROL = "intact", "erased", "control"
# Erasing the whole concept also removes whatever goes with it, such as a cell's value. The residual spares that.
WHOLE, RESIDUAL = SCOPES = ("whole", "residual")
_CONTROLS = 3  # One random direction can happen to matter, or not to.
_FLOAT_ERROR = 1e-4


class RankOneEdit(NamedTuple):
    """It reads one number off a state, and takes that much of one direction away."""

    centre: np.ndarray
    reads: np.ndarray
    direction: np.ndarray

    def amounts(self, states: np.ndarray) -> np.ndarray:
        return (states - self.centre) @ self.reads

    def apply(self, states: np.ndarray) -> np.ndarray:
        return states - np.outer(self.amounts(states), self.direction)

    def size(self, states: np.ndarray) -> float:
        """The root mean square of how far it moves them."""
        return float(np.sqrt(np.mean(self.amounts(states) ** 2)) * np.linalg.norm(self.direction))


def eraser(states: np.ndarray, labels: np.ndarray) -> RankOneEdit:
    """Afterwards no linear probe can read the labels from these states."""
    # Imported here: only workers erase, and pages must not load torch.
    import torch
    from concept_erasure import LeaceEraser

    tensors = (torch.from_numpy(array.astype(float)) for array in (states, labels))
    # The constraint on the trace would blend in a second edit, of a higher rank.
    fitted = LeaceEraser.fit(*tensors, constrain_cov_trace=False)
    return RankOneEdit(fitted.bias.numpy(), fitted.proj_right[0].numpy(), fitted.proj_left[:, 0].numpy())


def control_for(erasure: RankOneEdit, states: np.ndarray, rng: np.random.Generator) -> RankOneEdit:
    """It removes a random feature that says nothing about the concept, and moves the states as far as `erasure`."""
    drawn = rng.standard_normal(len(erasure.reads))
    # Reading `drawn` off the erased state, so that the amount is uncorrelated with the concept.
    reads = drawn - erasure.reads * (erasure.direction @ drawn)
    centred = states - erasure.centre
    amounts = centred @ reads
    if amounts.std() <= _FLOAT_ERROR * (centred @ drawn).std():  # The states hold nothing else.
        return erasure._replace(direction=np.zeros_like(reads))
    unscaled = RankOneEdit(erasure.centre, reads, centred.T @ amounts)
    return unscaled._replace(direction=unscaled.direction * erasure.size(states) / unscaled.size(states))


def edits_at(site: str, training: Sample, rng: np.random.Generator) -> Iterator[tuple[str, str, RankOneEdit]]:
    """Each with its scope and its name."""
    states = training.states[site]
    for scope, labels in ((WHOLE, training.labels), (RESIDUAL, training.residuals)):
        erasure = eraser(states, labels)
        yield scope, ERASED, erasure
        for _ in range(_CONTROLS):
            yield scope, CONTROL, control_for(erasure, states, rng)
