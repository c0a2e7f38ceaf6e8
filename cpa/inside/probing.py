"""Is it there? Probes at each site and moment, beside their three controls."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from cpa.core.stopping import check_stop
from cpa.inside.concepts import Concept
from cpa.inside.probes import Labelled, Probe, fit_probe
from cpa.inside.samples import MOMENTS, Games, Sample, sample
from cpa.inside.subject import Subject

TRAINED, UNTRAINED, RAW, SHUFFLED = INPUTS = ("trained", "untrained", "raw input", "shuffled")


class Probed(NamedTuple):
    scores: pd.DataFrame  # A row for each site, input, moment and test game, with its `score`.
    probes: dict[str, Probe]  # On the trained network at the end of the chat, by site.


def auc_by_game(readings: np.ndarray, labels: np.ndarray, games: np.ndarray) -> pd.Series:
    """A value for each game. Their mean is the AUC over all edges, from 0 to 100, and their spread is that AUC's.

    These are the placements of DeLong et al. (1988), summed by game since a game's edges are not independent.
    """
    ranks = rankdata(readings)
    influences = np.zeros(len(labels))
    for kind in (False, True):
        is_of_kind = labels == kind
        below = (ranks[is_of_kind] - rankdata(readings[is_of_kind])) / (~is_of_kind).sum()
        placements = below if kind else 1 - below  # The share of the other kind that it is rightly ranked against.
        auc = placements.mean()
        influences[is_of_kind] = (placements - auc) / is_of_kind.sum()
    by_game = pd.Series(influences).groupby(games).sum()
    return 100 * (auc + len(by_game) * by_game)


def _tested(parts: Sequence[Labelled], games: np.ndarray) -> tuple[Probe, pd.Series]:
    check_stop()
    training, validation, test = parts
    probe = fit_probe(training, validation)
    return probe, auc_by_game(probe.logits(test.states), test.labels, games)


def _at_site(samples: Sequence[Sample], site: str) -> list[Labelled]:
    return [Labelled(part.states[site], part.labels) for part in samples]


def _on_raw_input(samples: Sequence[Sample]) -> pd.Series:
    """On whichever form of it is best on validation."""
    tried = []
    for forms in zip(*(part.raw_inputs for part in samples), strict=True):
        parts = [Labelled(states, part.labels) for states, part in zip(forms, samples, strict=True)]
        probe, scores = _tested(parts, samples[-1].games)
        tried.append((probe.loss(parts[1]), scores))
    return min(tried, key=lambda attempt: attempt[0])[1]


def _samples(subject: Subject, splits: Sequence[Games], concept: Concept, moment: int) -> list[Sample]:
    return [sample(subject, games, concept, moment) for games in splits]


def _rows(scores: pd.Series, site: str, source: str, moment: int) -> Iterator[tuple[str, str, int, str, float]]:
    return ((site, source, moment, str(game), score) for game, score in scores.items())


def probe_sites(
    trained: Subject,
    untrained: Subject,
    splits: Sequence[Games],
    concept: Concept,
    sites: Sequence[str],
    rng: np.random.Generator,
) -> Probed:
    """`splits` are the training, validation and test games."""
    rows: list[tuple[str, str, int, str, float]] = []
    probes = {}
    for moment in MOMENTS:
        samples = _samples(trained, splits, concept, moment)
        games = samples[-1].games
        raw = _on_raw_input(samples)
        shuffled_labels = [rng.permutation(part.labels) for part in samples]
        for site in sites:
            parts = _at_site(samples, site)
            probes[site], scores = _tested(parts, games)
            shuffled = [part._replace(labels=labels) for part, labels in zip(parts, shuffled_labels, strict=True)]
            rows += _rows(scores, site, TRAINED, moment)
            rows += _rows(raw, site, RAW, moment)
            rows += _rows(_tested(shuffled, games)[1], site, SHUFFLED, moment)
    for moment in MOMENTS:  # Apart, so that only one language model need be in memory at a time.
        samples = _samples(untrained, splits, concept, moment)
        for site in sites:
            rows += _rows(_tested(_at_site(samples, site), samples[-1].games)[1], site, UNTRAINED, moment)
    return Probed(pd.DataFrame(rows, columns=["site", "input", "moment", "game", "score"]), probes)
