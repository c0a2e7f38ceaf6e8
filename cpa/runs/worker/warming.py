"""What the warm parent does before a job, so that its forks find ready what a shipped model's worker would."""

from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from typing import Any

from cpa.core.corpus import Corpus
from cpa.core.game import views_of
from cpa.predictors import registry
from cpa.predictors.interface.examples import Inputs
from cpa.predictors.interface.spec import NO_TOM
from cpa.predictors.shipped import shipped
from cpa.runs import queue
from cpa.runs.jobs import Inspection, Match, Training
from cpa.runs.provenance import installed_versions
from cpa.runs.spec import RunSpec
from cpa.runs.store import StoredJob, spec_of


@lru_cache(maxsize=16)
def _rehearse(spec: RunSpec, corpus: Corpus) -> None:
    """A shipped model reads each view, which fills the caches that its subclasses use."""
    from cpa.predictors.seeding import borrowed_process
    from cpa.runs import predicting

    with registry.working(spec.predictor, spec.environment), borrowed_process(threads=1):
        predictor: Any = predicting.build(spec)
        for view in views_of(corpus.games):
            if spec.predictor.neural:
                predictor.encode(Inputs(view))
            else:
                predictor.predict(view)


def _is_worth_rehearsing(spec: RunSpec) -> bool:
    """An encoder or a language model would start threads or a GPU, which a process that forks must not."""
    loads_a_model = spec.encoders or spec.predictor.costly or spec.reads("V")
    return bool(spec.predictor.parent and not loads_a_model and queue.tickets())


def warm_up(job_id: str) -> None:
    """It runs no user's code."""
    job = StoredJob(job_id).job()
    corpus = job.corpus.load()
    installed_versions()
    if isinstance(job, Match):
        return

    spec = spec_of(job)
    import_module("cpa.runs.worker.work")
    if spec.predictor.neural:
        import_module("cpa.predictors.neural.predictor")
        import_module("torch._dynamo")  # An optimiser imports it, which takes seconds.
    if isinstance(job, Inspection):
        import_module("sklearn.linear_model")
    corpus.splits_for(None)
    for view in views_of(corpus.games):
        for said in spec.visible(view).utterances:
            said.names  # noqa: B018  It is kept once it is worked out.
    if isinstance(job, Training) and _is_worth_rehearsing(spec):
        parent = shipped(spec.predictor.parent, spec.environment)
        _rehearse(replace(spec, predictor=parent, options=(), tom=NO_TOM, seed=1, fold=None), corpus)
