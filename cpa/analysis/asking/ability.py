"""Whether a predictor can be asked or trained again here. Its scores never depend on that."""

from cpa.analysis.scores.sources import Source
from cpa.core.corpus import Corpus
from cpa.predictors import registry
from cpa.runs.spec import RunSpec
from cpa.runs.store import StoredJob
from cpa.runs.successor import why_cannot_predict


def can_train(spec: RunSpec) -> bool:
    return spec.vintage.is_current and registry.is_available(spec.predictor)


def _why_not_askable(run: str, corpus: Corpus) -> str | None:
    entry = StoredJob(run)
    if not entry.status().finished:
        return "The run that made these predictions was deleted."
    if not all(StoredJob(need).status().finished for need in entry.needs()):
        return "A ToM run that feeds it was deleted or has not finished, and must be trained again."
    return why_cannot_predict(entry.training(), corpus)


def why_not_askable(*sources: Source) -> str | None:
    """Why one of these cannot predict on changed or further views, if one cannot."""
    reasons = (_why_not_askable(source.run, source.corpus) for source in sources if source.run)
    return next(filter(None, reasons), None)


def why_not_live(source: Source) -> str | None:
    """Why a page may not ask it about changed views, unbidden."""
    if source.spec.predictor.costly:
        return "Each change would be another call to the language model, so none is made."
    return why_not_askable(source)


def needs_a_worker(source: Source) -> bool:
    """A page asks a predictor directly only if it is ours and needs no torch."""
    predictor = source.spec.predictor
    return not predictor.is_shipped or predictor.on_device or bool(source.spec.text_encoder)
