"""Looks inside a stored run, on its own training, validation and test games."""

import zlib
from collections.abc import Sequence
from dataclasses import astuple
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from safetensors.numpy import load

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, suggest
from cpa.core.game import views_of
from cpa.core.splits import TEST
from cpa.core.tasks import Task
from cpa.inside import editing
from cpa.inside.concepts import CONCEPTS, PARTNER_ALONE_KNOWS, PARTNER_KNOWS, Concept
from cpa.inside.probes import Probe, as_arrays, fit_probe, from_arrays
from cpa.inside.probing import at_site, probe_sites, samples_of
from cpa.inside.samples import Games
from cpa.inside.subject import Subject, no_sites
from cpa.inside.untrained import undo_training
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.predictions import EdgeRow, Rows, predictions_table
from cpa.predictors.sites import INPUT
from cpa.runs import predicting
from cpa.runs.jobs import Inspection, WhatIf
from cpa.runs.scoring import score
from cpa.runs.seen import seen_games
from cpa.runs.store import PREDICTIONS, SCORES, WEIGHTS, StoredJob
from cpa.runs.worker import inference


def subject_of(predictor: Predictor) -> Subject:
    return Subject(predictor.spec, partial(predicting.predict, predictor))


def _splits(run: StoredJob, corpus: Corpus, device: str) -> list[Games]:
    trained = run.training()
    spec = trained.spec
    fitted_on = spec.fitting_corpus(corpus)
    seen = seen_games(run, trained, corpus)
    parts = [(split, games, fitted_on) for split, games in spec.fitting_games(fitted_on).items()]
    parts.append((TEST, [game for game in corpus.part(TEST, spec.fold) if game.id not in seen], corpus))
    return [
        Games(split, games, home.environment, partial(inference.gather_inputs, spec, run.needs(), home, device=device))
        for split, games, home in parts
    ]


def _survey(subject: Subject, training: Games, asked: Concept) -> tuple[list[str], Concept]:
    """The network's sites, and the concept to use. An OMK network may have states for its candidates alone."""
    for view in views_of(training.games):
        (states,) = subject.states(training.inputs_for([view]))
        sites = [site for site in states if site != INPUT]
        if any(states[site] for site in sites):
            lacks_known_edges = subject.spec.task is Task.OMK and view.plan.edges.isdisjoint(states[sites[-1]])
            return sites, PARTNER_ALONE_KNOWS if asked is PARTNER_KNOWS and lacks_known_edges else asked
    raise no_sites(subject.spec.predictor.name)


def chosen_sites(asked: Sequence[str], sites: Sequence[str]) -> list[str]:
    """In the network's order. All, if none was asked for."""
    for site in asked:
        if site not in sites:
            raise CpaError(f"{site!r} is no site of this network. {suggest(site, sites)}")
    return [site for site in sites if site in asked or not asked]


def _rng(subject: Subject, test: Games, purpose: str) -> np.random.Generator:
    """Each seed and fold draws its own controls, so that an interval over them allows for the draw."""
    return np.random.default_rng([subject.spec.seed, zlib.crc32(f"{test.games[0].id}/{purpose}".encode())])


def _scored(subject: Subject, test: Games, rows: Sequence[Rows]) -> pd.DataFrame:
    task = subject.spec.task
    table = predictions_table(task, views_of(test.games), rows)
    return score(table, task, test.games, {game.id: TEST for game in test.games})


def erase_sites(
    subject: Subject, splits: Sequence[Games], concept: Concept, sites: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame | None, dict[str, Probe]]:
    """The test scores under each edit, what steering does if the task has a say on that, and the probes that steer."""
    *fitting, test = splits
    samples = samples_of(subject, fitting, concept)
    inputs = test.inputs_for(views_of(test.games))
    scores = [_scored(subject, test, subject.predict(inputs)).assign(site="", edit=editing.INTACT)]
    probes = {}
    for site in sites:
        training, validation = at_site(samples, site)
        probes[site] = fit_probe(training, validation)
        for edit, rows in editing.under_erasure(subject, inputs, concept, site, training, _rng(subject, test, site)):
            scores.append(_scored(subject, test, rows).assign(site=site, edit=edit))
    task = subject.spec.task
    if task.is_tom or task is not concept.task or subject.spec.predictor.costly:
        return pd.concat(scores), None, probes
    steering = [editing.under_steering(subject, inputs, concept, site, probes[site]) for site in sites]
    return pd.concat(scores), pd.concat(steering), probes


def inspect(entry: StoredJob, job: Inspection, corpus: Corpus, device: str) -> dict[str, Any]:
    splits = _splits(StoredJob(job.run), corpus, device)
    subject = subject_of(inference.load_predictor(job.run, device))
    all_sites, concept = _survey(subject, splits[0], CONCEPTS[job.concept])
    sites = chosen_sites(job.sites, all_sites)
    if job.method == "probe":
        untrained = inference.restore(job.run, device)
        undo_training(untrained, inference.untrained(StoredJob(job.run).training().spec, device))
        rng = _rng(subject, splits[-1], "labels")
        scores, probes = probe_sites(subject, subject_of(untrained), splits, concept, sites, rng)
    else:
        scores, steering, probes = erase_sites(subject, splits, concept, sites)
        if steering is not None:
            entry.write_table(PREDICTIONS, steering)
    entry.write_table(SCORES, scores)
    inference.save_arrays(as_arrays(probes), entry.path / WEIGHTS)
    return {"concept": concept.name, "sites": sites, "last_site": all_sites[-1]}


def what_if_at_site(job: WhatIf, corpus: Corpus, device: str) -> list[Rows]:
    """Under each edit: the steered predictions, or what the probe reads from each edge."""
    assert job.at_site
    inspection, site, edge, holds = astuple(job.at_site)
    stored = StoredJob(inspection)
    probe = from_arrays(load(stored.file(WEIGHTS).read_bytes()), site)
    subject = subject_of(inference.load_predictor(job.run, device))
    view = corpus.game(job.game).view(job.player)
    if edge:
        inputs = inference.edited_inputs(job.run, corpus, [view] * len(job.edits), job.edits, device)
        return editing.steered(subject, {item.view: edge for item in inputs}, inputs, site, probe, holds)

    run = StoredJob(job.run)
    views = [subject.as_of(view, cut) for cut in job.edits]
    inputs = inference.gather_inputs(run.training().spec, run.needs(), corpus, views, device)
    about = set(CONCEPTS[stored.status().summary["concept"]].edges(view))
    readings: list[Rows] = []
    for states in subject.states(inputs):
        chances = {edge: float(probe.chances(state)) for edge, state in states.get(site, {}).items() if edge in about}
        readings.append([EdgeRow(*edge, chance, False) for edge, chance in chances.items()])
    return readings
