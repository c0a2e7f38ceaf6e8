"""Looks inside a stored run, on its own training, validation and test games."""

import zlib
from collections.abc import Mapping, Sequence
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
from cpa.inside.concepts import OF_CANDIDATES, PARTNER_ALONE_KNOWS, PARTNER_KNOWS, Concept, all_concepts
from cpa.inside.erasure import INTACT, edits_at
from cpa.inside.probes import Labelled, Probe, fit_probe
from cpa.inside.probing import probe_sites
from cpa.inside.samples import Games, Sample, sample_to_edit
from cpa.inside.steering import Steerer, can_be_steered, steered, steerer, under_steering
from cpa.inside.subject import Subject, no_sites
from cpa.inside.untrained import undo_training
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.predictions import EdgeRow, Rows, predictions_table
from cpa.predictors.scoring import score
from cpa.predictors.sites import INPUT
from cpa.runs import predicting
from cpa.runs.jobs import Inspection, WhatIf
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
    test = [game for game in corpus.part(TEST, spec.fold) if game.id not in seen]
    if not test:
        raise CpaError(f"{corpus.name} has no test game that run {run.id} has not seen. Train it with a fold.")
    parts = [(split, games, fitted_on) for split, games in spec.fitting_games(fitted_on).items()]
    parts.append((TEST, test, corpus))
    return [
        Games(split, games, home.environment, partial(inference.gather_inputs, spec, run.needs(), home, device=device))
        for split, games, home in parts
    ]


def survey(subject: Subject, training: Games, asked: Concept) -> tuple[list[str], Concept]:
    """All that the network marks, and the concept to use. An OMK network may have states for its candidates alone."""
    for view in views_of(training.games):
        (states,) = subject.states(training.inputs_for([view]))
        sites = [site for site in states if site != INPUT]
        if any(states[site] for site in sites):
            lacks_known_edges = subject.spec.task is Task.OMK and view.plan.edges.isdisjoint(states[sites[-1]])
            return list(states), PARTNER_ALONE_KNOWS if asked is PARTNER_KNOWS and lacks_known_edges else asked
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


def erasure_scores(
    subject: Subject, training: Sample, test: Games, concept: Concept, sites: Sequence[str]
) -> pd.DataFrame:
    """The test scores as they are, and under each edit at each site."""
    scores = [_scored(subject, test, subject.predict(test.inputs)).assign(site="", scope="", edit=INTACT)]
    for site in sites:
        for scope, name, edit in edits_at(site, training, _rng(subject, test, site)):
            rows = subject.edited(test.inputs, site, edit.apply, concept.edges)
            scores.append(_scored(subject, test, rows).assign(site=site, scope=scope, edit=name))
    return pd.concat(scores)


def _keep(entry: StoredJob, by_site: Mapping[str, Probe | Steerer]) -> None:
    arrays = {f"{site}/{name}": array for site, kept in by_site.items() for name, array in kept._asdict().items()}
    inference.save_arrays(arrays, entry.path / WEIGHTS)


def _kept(entry: StoredJob, site: str, names: Sequence[str]) -> list[np.ndarray]:
    arrays = load(entry.file(WEIGHTS).read_bytes())
    return [arrays[f"{site}/{name}"] for name in names]


def _erase(entry: StoredJob, subject: Subject, splits: Sequence[Games], concept: Concept, sites: Sequence[str]) -> None:
    """It also steers, if the concept is about the task's candidates. Only then is there a right way to move."""
    training_games, validation_games, test = splits
    training = sample_to_edit(subject, training_games, concept)
    entry.write_table(SCORES, erasure_scores(subject, training, test, concept, sites))
    if concept is not OF_CANDIDATES.get(subject.spec.task) or not can_be_steered(subject.spec):
        return
    validation = sample_to_edit(subject, validation_games, concept)
    steerers = {}
    for site in sites:
        probe = fit_probe(*(Labelled(part.states[site], part.labels) for part in (training, validation)))
        steerers[site] = steerer(probe, training.states[site], training.residuals)
    tables = [under_steering(subject, test.inputs, concept, site, steer) for site, steer in steerers.items()]
    entry.write_table(PREDICTIONS, pd.concat(tables))
    _keep(entry, steerers)


def inspect(entry: StoredJob, job: Inspection, corpus: Corpus, device: str) -> dict[str, Any]:
    run = StoredJob(job.run)
    splits = _splits(run, corpus, device)
    subject = subject_of(inference.load_predictor(job.run, device))
    marked, concept = survey(subject, splits[0], all_concepts()[job.concept])
    all_sites = [site for site in marked if site != INPUT]
    sites = chosen_sites(job.sites, all_sites)
    if job.method == "erase":
        _erase(entry, subject, splits, concept, sites)
    else:
        untrained = inference.restore(job.run, device)
        undo_training(untrained, inference.untrained(run.training().spec, device))
        rng = _rng(subject, splits[-1], "labels")
        scores, probes = probe_sites(subject, subject_of(untrained), splits, concept, sites, rng)
        entry.write_table(SCORES, scores)
        _keep(entry, probes)
    return {"concept": concept.name, "sites": sites, "last_site": all_sites[-1], "marks_input": INPUT in marked}


def what_if_at_site(job: WhatIf, corpus: Corpus, device: str) -> list[Rows]:
    """Under each edit: the steered predictions, or what the probe reads from each edge."""
    assert job.at_site
    inspection, site, edge, holds = astuple(job.at_site)
    stored = StoredJob(inspection)
    subject = subject_of(inference.load_predictor(job.run, device))
    view = corpus.game(job.game).view(job.player)
    if edge:
        inputs = inference.edited_inputs(job.run, corpus, [view] * len(job.edits), job.edits, device)
        steer = Steerer(*_kept(stored, site, Steerer._fields))
        return steered(subject, inputs, {item.view: edge for item in inputs}, site, steer, holds)

    probe = Probe(*_kept(stored, site, Probe._fields))
    run = StoredJob(job.run)
    views = [subject.as_of(view, cut) for cut in job.edits]
    inputs = inference.gather_inputs(run.training().spec, run.needs(), corpus, views, device)
    about = set(all_concepts()[stored.status().summary["concept"]].edges(view))
    readings: list[Rows] = []
    for states in subject.states(inputs):
        chances = {edge: float(probe.chances(state)) for edge, state in states.get(site, {}).items() if edge in about}
        readings.append([EdgeRow(*edge, chance, False) for edge, chance in chances.items()])
    return readings
