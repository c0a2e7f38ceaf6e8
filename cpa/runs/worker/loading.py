"""Hands a finished run's predictor, or its states, to a notebook."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.game import Game, views_of
from cpa.core.players import partner_of
from cpa.core.view import View
from cpa.inside.samples import cut_at
from cpa.inside.subject import States, no_sites
from cpa.predictors import registry
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.seeding import borrowed_process
from cpa.runs.jobs import Inference
from cpa.runs.seen import seen_games
from cpa.runs.store import StoredJob
from cpa.runs.successor import why_cannot_predict
from cpa.runs.worker.inference import gather_inputs, restore
from cpa.runs.worker.inspecting import chosen_sites, subject_of


def _with_tom_input(entry: StoredJob, device: str, view: View) -> Inputs:
    """What the run was given beside this view."""
    job = entry.training()
    corpus = job.corpus.load()
    is_from_its_corpus = view.game in corpus.splits and corpus.game(view.game).part(view.player) == view.plan
    if job.spec.is_oracle and not is_from_its_corpus:
        raise CpaError(
            f"Run {entry.id} is given the true ToM answers, and {corpus.name} has none for {view.game}. "
            "Use cpa.predict with that game's corpus."
        )
    with borrowed_process(threads=1):
        return gather_inputs(job.spec, entry.needs(), corpus, [view], device)[0]


def load_for_notebook(entry: StoredJob, device: str) -> Predictor:
    """Its `predict` gives what the run gave: it sees the same modalities, and the same ToM input."""
    job = entry.training()
    spec = job.spec
    if reason := why_cannot_predict(job):
        raise CpaError(reason)
    registry.unload()
    with registry.working(spec.predictor, spec.environment), borrowed_process(threads=1):
        predictor = restore(entry.id, device)
    predictor._surroundings = registry.plugin_of(spec.predictor, spec.environment).surroundings
    if spec.tom_tasks:
        predictor._with_tom_input = partial(_with_tom_input, entry, device)
    if spec.predictor.neural and hasattr(predictor, "eval"):
        predictor.eval()
    return predictor


def _state_rows(game: Game, player: int, states: States) -> Iterator[dict[str, object]]:
    known = game.part(player).edges
    known_to_partner = game.part(partner_of(player)).edges
    for site, of_site in states.items():
        for edge, state in of_site.items():
            place = {"game": game.id, "player": player, "site": site, "source": edge[0], "target": edge[1]}
            yield place | {"known": edge in known, "partner_knows": edge in known_to_partner, "state": state}


def states_table(
    entry: StoredJob, corpus: Corpus, asked: Inference, sites: Sequence[str], moment: float, device: str
) -> pd.DataFrame:
    """For the games that `asked` names. `seen` marks those that the run was fitted on."""
    trained = entry.training()
    spec = trained.spec
    games = asked.games(corpus, trained)
    subject = subject_of(load_for_notebook(entry, device))
    views = [subject.as_of(view, cut_at(view, moment)) for view in views_of(games)]
    rows: list[dict[str, object]] = []
    with registry.working(spec.predictor, spec.environment), borrowed_process(threads=1):
        inputs = gather_inputs(spec, entry.needs(), corpus, views, device)
        for view, states in zip(views, subject.states(inputs), strict=True):
            rows += _state_rows(corpus.game(view.game), view.player, states)
    if not rows:
        raise no_sites(spec.predictor.name)
    table = pd.DataFrame(rows)
    table = table[table["site"].isin(chosen_sites(sites, list(table["site"].unique())))].reset_index(drop=True)
    return table.assign(seen=table["game"].isin(list(seen_games(entry, trained, corpus))))
