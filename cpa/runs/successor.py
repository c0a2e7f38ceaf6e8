"""Why a stored run cannot predict anew, and the command that trains one that can."""

import json
import shlex

from cpa.core.corpus import Corpus
from cpa.predictors import registry
from cpa.predictors.interface.spec import flag
from cpa.runs.jobs import Training
from cpa.runs.records import spec_on
from cpa.runs.spec import FIELDS


def _training_command(job: Training) -> str:
    spec = job.spec
    fields = {name: getattr(spec, name) for name in FIELDS} | {
        "model": spec.predictor.source or spec.model,
        "train_corpus": spec.train_corpus and spec.train_corpus.place,
    }
    words = ["cpa", "train", "--corpus", job.corpus.place]
    for name, value in fields.items():
        if value not in (FIELDS[name].default, ""):
            words += [f"--{flag(name)}", str(value)]
    for name, value in spec.options:
        words += ["--set", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    return shlex.join(words)


def why_cannot_predict(job: Training, corpus: Corpus | None = None) -> str | None:
    """On this corpus, if one is given."""
    spec = spec_on(job, corpus) if corpus else job.spec
    declared = spec.predictor
    if not spec.vintage.is_current:
        cause = f"This run is of an earlier form of {spec.model} ({', '.join(spec.vintage.words)})."
    elif registry.is_available(declared):
        return None
    elif declared.source:
        cause = registry.why_unavailable(declared)
    else:
        return registry.why_unavailable(declared)
    return f"{cause} Its stored predictions still open. To predict anew, train its successor: {_training_command(job)}"
