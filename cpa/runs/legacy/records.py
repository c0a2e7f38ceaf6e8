"""Brings a job.json of an older format up to today's."""

from typing import Any

from cpa.runs.legacy.flags import FLAGGED_OPTIONS

Record = dict[str, Any]


def _from_format_1(record: Record) -> Record:
    if spec := record.get("spec"):
        options = [(name, spec[name]) for name in FLAGGED_OPTIONS]
        record = record | {"spec": spec | {"predictor": spec["model"], "options": options, "old_version": 1}}
    return record | {"format": 2}


def _from_format_2(record: Record) -> Record:
    if spec := record.get("spec"):
        record = record | {"spec": spec | {"environment": "crafting", "vintage": {"version": spec.get("old_version")}}}
    return record | {"format": 3}


_MIGRATIONS = {1: _from_format_1, 2: _from_format_2}


def migrated(record: Record) -> Record:
    while migrate := _MIGRATIONS.get(record["format"]):
        record = migrate(record)
    return record
