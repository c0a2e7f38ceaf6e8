"""Networks in which the truth is planted, and how often each verdict comes out on them.

    python -m tests.inside.planted 100

gives the table in docs/inside.md. A trial is a new simulated corpus and three seeds.
"""

import random
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from threadpoolctl import threadpool_limits

import cpa
from cpa.analysis.experiments.inside_verdicts import Presence, Use
from cpa.analysis.scores.contrast import ALPHA
from cpa.core.splits import SPLITS
from cpa.core.tasks import Task
from cpa.environments.extensions.grounding import Grounding
from cpa.inside.concepts import PARTNER_KNOWS
from cpa.inside.probing import probe_sites
from cpa.inside.raw_input import chat_features, own_part_features
from cpa.inside.samples import END, Games, sample_to_edit
from cpa.inside.untrained import undo_training
from cpa.runs.worker.inspecting import erasure_scores, subject_of

SITE = "hidden"
WIDTH = 12
# Whether its site holds the concept, and the unit that its head reads there.
KINDS = {
    "uses it": (True, "concept"),
    "ignores it": (True, "noise"),
    "only its inputs": (False, "cue"),
    "uses what goes with it": (True, "cue"),
}


@cache
def _corpus(source):
    return cpa.load_corpus(source)


@cache
def _planted_inputs(source, game, player, edge):
    """Two numbers whose product tells the concept, though no linear probe can; and a third that is noise."""
    holds = edge in _corpus(source).game(game).part(3 - player).edges
    draw = random.Random(f"{source}/{game}/{player}/{edge}")
    key = draw.choice([-1, 1])
    return key, key * (1 if holds else -1) + draw.gauss(0, 0.2), draw.gauss(0, 1)


class Planted(cpa.TorchPredictor):
    """Its hidden state has random features of its inputs, and a unit that only training turns into the concept."""

    tasks = ("pmk",)

    class Options(cpa.Options):
        kind: str = "uses it"
        corpus: str = ""

    def build(self):
        self.mix = torch.nn.Parameter(torch.randn(64, WIDTH))
        self.gate = torch.nn.Parameter(torch.zeros(()))
        self.rotation = torch.nn.Buffer(torch.linalg.qr(torch.randn(WIDTH + 3, WIDTH + 3))[0].contiguous())

    def fit(self, training, validation):
        holds, _ = KINDS[self.options.kind]
        self.mix.data.normal_()
        self.gate.data.fill_(holds)

    def encode(self, inputs):
        view = inputs.view
        edges = cpa.candidates(view, "pmk")
        planted = [_planted_inputs(self.options.corpus, view.game, view.player, edge) for edge in edges]
        plain = [
            features(view, edges, Grounding.of(self.environment)) for features in (own_part_features, chat_features)
        ]
        # The partner always knows the goal's recipe.
        cue = [1.0 if target == view.plan.goal else -1.0 for _, target in edges]
        return edges, torch.tensor(np.column_stack([planted, cue, *plain]), dtype=torch.float)[:, :64]

    def forward(self, batch):
        return [self._logits(features) for _, features in batch]

    def _logits(self, features):
        cpa.site("input", features)
        key, coded, noise, cue = features[:, :4].T
        units = {"concept": self.gate * key * coded, "noise": noise, "cue": cue + noise}
        mixed = (features @ self.mix[: features.shape[1]] / 4).relu()
        hidden = cpa.site(SITE, torch.column_stack([*units.values(), mixed]) @ self.rotation)
        _, read = KINDS[self.options.kind]
        unit = (hidden @ self.rotation.T)[:, [list(units).index(read)]]
        if read == "noise":  # It solves the task on a path that does not pass the site.
            unit = unit + (key * coded)[:, None]
        return -4 * cpa.site("before the head", unit)[:, 0]

    def decode(self, batch, output):
        pairs = zip(batch, output, strict=True)
        return [dict(zip(edges, logits.sigmoid().tolist(), strict=True)) for (edges, _), logits in pairs]


def _network(kind, source, seed):
    torch.manual_seed(seed)
    return Planted("pmk", {"kind": kind, "corpus": source}, seed)


def looked_into(kind, trial, games=100):
    """Its `Presence` and its `Use`, over three seeds."""
    source = f"simulated:games={games},seed={trial}"
    corpus = _corpus(source)
    probed, erased = [], []
    for seed in range(3 * trial, 3 * trial + 3):
        trained, untrained = (_network(kind, source, seed).fit_on(corpus) for _ in range(2))
        undo_training(untrained, _network(kind, source, seed))

        def inputs_for(views, network=trained):
            return list(map(network.inputs_for, views))

        splits = [Games(split, corpus.part(split), corpus.environment, inputs_for) for split in SPLITS]
        subject = subject_of(trained)
        with patch("cpa.inside.probing.MOMENTS", (END,)):
            rng = np.random.default_rng(seed)
            scores, _ = probe_sites(subject, subject_of(untrained), splits, PARTNER_KNOWS, [SITE], rng)
        probed.append(scores.assign(seed=seed))
        training = sample_to_edit(subject, splits[0], PARTNER_KNOWS)
        erased.append(erasure_scores(subject, training, splits[-1], PARTNER_KNOWS, [SITE]).assign(seed=seed))
    return Presence(pd.concat(probed), [SITE]), Use(Task.PMK, pd.concat(erased), None, [SITE])


def _trial(trial):
    torch.set_num_threads(1)
    rows = []
    for kind in KINDS:
        with threadpool_limits(1):
            presence, use = looked_into(kind, trial)
        differs = presence.leads["untrained"][SITE].p < ALPHA
        verdicts = {"emerged": presence.emerged, "costly": use.costly, "used": use.used, "unlike untrained": differs}
        rows.append({"kind": kind} | {name: bool(verdict) for name, verdict in verdicts.items()})
    return rows


if __name__ == "__main__":
    with ProcessPoolExecutor() as processes:
        trials = processes.map(_trial, range(1, int(sys.argv[1]) + 1))
        table = pd.DataFrame([row for rows in trials for row in rows])
    print((100 * table.groupby("kind", sort=False).mean()).round().to_string())
