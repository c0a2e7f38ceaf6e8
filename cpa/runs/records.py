"""A job as its job.json."""

from dataclasses import asdict
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from cpa.core.errors import CpaError
from cpa.predictors import registry
from cpa.runs.jobs import Inference, Job, Probing, Training, WhatIf
from cpa.runs.legacy.records import Record, migrated

FORMAT = 3  # Of a job's folder. Raising it needs a migration in `legacy`.
_KINDS = {kind.__name__: kind for kind in (Training, Inference, Probing, WhatIf)}


class NewerFormat(CpaError):
    """A job that a later release stored. It is never rewritten."""


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_KINDS[kind])


def job_to_json(job: Job) -> Record:
    record = {"format": FORMAT, "kind": type(job).__name__, "needs": job.needs, **asdict(job)}
    if isinstance(job, Training | Probing) and job.spec.predictor.is_shipped:
        # By name and version, since today's version will be an old one some day.
        record["spec"] |= {"predictor": job.spec.model, "vintage": {"version": job.spec.version}}
    return record


def _with_declaration(spec: Record) -> Record:
    if not isinstance(name := spec["predictor"], str):
        return spec
    if name not in registry.MODELS | registry.CONTROLS or spec["vintage"]["version"] > registry.shipped(name).version:
        raise NewerFormat(f"it was made by a later version of {name}: upgrade mindcraft-cpa")
    return spec | {"predictor": registry.shipped(name)}


def job_from_json(record: Record) -> Job:
    if record["format"] > FORMAT:
        raise NewerFormat(f"it has format {record['format']} and this version reads {FORMAT}: upgrade mindcraft-cpa")
    record = migrated(record)
    if "spec" in record:
        record = record | {"spec": _with_declaration(record["spec"])}
    job: Job = _adapter(record["kind"]).validate_python(record)
    return job
