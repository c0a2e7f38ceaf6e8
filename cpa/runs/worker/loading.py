"""Hands a finished run's predictor to a notebook."""

from functools import partial

from cpa.core.errors import CpaError
from cpa.core.view import View
from cpa.predictors import registry
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.predictor import Predictor
from cpa.predictors.seeding import borrowed_process
from cpa.runs.store import StoredJob
from cpa.runs.successor import why_cannot_predict
from cpa.runs.worker.inference import gather_inputs, restore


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
