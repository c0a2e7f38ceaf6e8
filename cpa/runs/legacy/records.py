"""Brings a job.json of an older format up to today's."""

from typing import Any

Record = dict[str, Any]


def _from_format_1(record: Record) -> Record:
    if spec := record.get("spec"):
        options = [(name, spec[name]) for name in ("sampling", "loss", "leaked_args")]
        record = record | {"spec": spec | {"predictor": spec["model"], "options": options, "old_version": 1}}
    return record | {"format": 2}


def _from_format_2(record: Record) -> Record:
    if spec := record.get("spec"):
        record = record | {"spec": spec | {"environment": "crafting", "vintage": {"version": spec.get("old_version")}}}
    return record | {"format": 3}


def _from_format_3(record: Record) -> Record:
    """A run was marked as version 1 even where version 2 of its model computes the same."""
    spec = record.get("spec")
    if spec and spec["vintage"]["version"] == 1:
        is_unchanged = {
            "graph": dict(spec["options"]).get("loss") != "candidates",
            "grounded": "D" not in spec["modalities"] and spec["modalities"] != "all",
            "listener": spec["environment"] != "crafting",
        }
        if is_unchanged.get(str(spec["predictor"])):
            record = record | {"spec": spec | {"vintage": {"version": 2}}}
    return record | {"format": 4}


_MIGRATIONS = {1: _from_format_1, 2: _from_format_2, 3: _from_format_3}


def migrated(record: Record) -> Record:
    while migrate := _MIGRATIONS.get(record["format"]):
        record = migrate(record)
    return record
