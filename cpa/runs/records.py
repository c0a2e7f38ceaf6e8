"""A job as its job.json."""

from dataclasses import asdict, replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.environments.registry import VARIABLE, environments
from cpa.predictors.shipped import is_shipped, shipped
from cpa.runs.jobs import Inference, Inspection, Job, Match, Probing, Training, WhatIf
from cpa.runs.legacy.corpora import what_it_lacked
from cpa.runs.legacy.records import Record, migrated
from cpa.runs.spec import RunSpec

FORMAT = 4  # Of a job's folder. Raising it needs a migration in `legacy`.
_KINDS = {kind.__name__: kind for kind in (Training, Inference, Probing, Inspection, WhatIf, Match)}


class NotInstalled(CpaError):
    """A job that needs a later release, or an environment that is absent. It is never rewritten."""


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_KINDS[kind])


def job_to_json(job: Job) -> Record:
    record = {"format": FORMAT, "kind": type(job).__name__, "needs": job.needs, **asdict(job)}
    del record["given_id"], record["fed_by"]  # The folder's name and `needs` hold these.
    if isinstance(job, Training | Probing):
        del record["spec"]["vocabulary"]  # The corpus has it.
    if isinstance(job, Training | Probing) and job.spec.predictor.is_shipped:
        # By name and version, since today's version will be an old one some day.
        record["spec"] |= {"predictor": job.spec.model, "vintage": {"version": job.spec.version}}
    return record


def _with_declaration(spec: Record) -> Record:
    name, environment = spec["predictor"], spec["environment"]
    if environment not in environments():
        remedy = f"install it, name its file in {VARIABLE}, or upgrade mindcraft-cpa"
        raise NotInstalled(f"its environment, {environment}, is not installed: {remedy}")
    if not isinstance(name, str):
        return spec
    if not is_shipped(name) or spec["vintage"]["version"] > shipped(name, environment).version:
        raise NotInstalled(f"it was made by a later version of {name}: upgrade mindcraft-cpa")
    declared = shipped(name, environment)
    return spec | {"predictor": declared} | ({"vintage": {}} if spec["vintage"]["version"] == declared.version else {})


def job_from_json(record: Record, job_id: str) -> Job:
    if record["format"] > FORMAT:
        raise NotInstalled(f"it has format {record['format']} and this version reads {FORMAT}: upgrade mindcraft-cpa")
    record = migrated(record) | {"given_id": job_id, "fed_by": record["needs"]}
    if "spec" in record:
        record = record | {"spec": _with_declaration(record["spec"])}
    job: Job = _adapter(record["kind"]).validate_python(record)
    return job


def spec_on(job: Training, corpus: Corpus) -> RunSpec:
    """The spec, marked if the run was trained on another corpus, or on less than is read of this one today."""
    spec = job.spec
    if not job.corpus.matches(corpus):
        return replace(spec, trained_on=job.corpus)
    remark = what_it_lacked(job.corpus, spec, corpus)
    return replace(spec, vintage=replace(spec.vintage, remark=remark)) if remark else spec
