"""Reads a study file, and lays its grids out as jobs on a corpus."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from cpa.corpus.corpus import Corpus
from cpa.corpus.sources import with_reveal
from cpa.corpus.text import read_lines
from cpa.errors import CpaError, FormatError, suggest
from cpa.runs.jobs import CorpusRef, Job, Probing, Training, why_untrainable, with_feeders
from cpa.runs.sizes import SIZES
from cpa.runs.spec import DEFAULTS, MAX_FOLDS, TOM_SUBSETS, RunSpec, flag, make_spec

MAX_RUNS = 20_000
ALL_SUBSETS = "all-subsets"
_SHIPPED = Path(__file__).parent / "shipped"
_FIELDS = [flag(name) for name in DEFAULTS]
_TOP_KEYS = ("description", "grid", "folds", "reveal", *_FIELDS)


@dataclass(frozen=True)
class Study:
    name: str
    description: str
    specs: tuple[RunSpec, ...]
    reveal: tuple[float, ...] = ()  # Settings of the simulator's dial to repeat the grids at.


@dataclass(frozen=True)
class StudyPlan:
    jobs: tuple[Job, ...]  # In order, each after the runs that it needs.
    impossible: tuple[tuple[Training, str], ...]  # With the reason.

    @property
    def runs(self) -> list[Training]:
        return [job for job in self.jobs if isinstance(job, Training)]


def shipped_studies() -> list[str]:
    return sorted((path.stem for path in _SHIPPED.glob("*.toml")), key=lambda name: (name != "starter", name))


def load_study(name: str | os.PathLike[str], **overrides: Any) -> Study:
    """A shipped study or a TOML file. `overrides` replace its `folds` or any spec field, in every grid."""
    path = _SHIPPED / f"{name}.toml" if name in shipped_studies() else Path(name).expanduser()
    if not path.is_file():
        raise CpaError(f"{name}: no such study or file. {suggest(name, shipped_studies())}")
    try:
        data = _keys(tomllib.loads("\n".join(read_lines(path))))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FormatError(path, f"is not valid TOML: {error}. Correct it there.") from None
    try:
        return _study(path.stem, data, _keys({key: v for key, v in overrides.items() if v is not None}))
    except CpaError as error:
        raise FormatError(path, str(error)) from None


def _keys(table: Mapping[str, Any]) -> dict[str, Any]:
    return {flag(key.lower()): value for key, value in table.items()}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _study(name: str, data: dict[str, Any], overrides: dict[str, Any]) -> Study:
    if unknown := [key for key in data if key not in _TOP_KEYS]:
        raise CpaError(f"{unknown[0]!r} is not a key of a study. {suggest(unknown[0], _TOP_KEYS) or 'Remove it.'}")
    folds = overrides.pop("folds", data.get("folds"))
    if folds is not None:
        if not isinstance(folds, int) or not 3 <= folds <= MAX_FOLDS:
            raise CpaError(f"folds is {folds!r}. Give a whole number from 3 to {MAX_FOLDS}.")
        overrides["fold"] = [f"{fold}/{folds}" for fold in range(1, folds + 1)]
    reveal = _listed(data.get("reveal", []))
    if not all(isinstance(level, int | float) and 0 <= level <= 1 for level in reveal):
        raise CpaError(f"reveal is {data['reveal']!r}. Give numbers from 0 to 1.")
    grids = _listed(data.get("grid", {}))
    if not grids or not all(isinstance(grid, dict) for grid in grids):
        raise CpaError("grid must hold tables. Begin each with a line [[grid]].")
    shared = {key: value for key, value in data.items() if key in _FIELDS}
    specs: list[RunSpec] = []
    for number, grid in enumerate(grids, 1):
        try:
            specs += _expand(shared | _keys(grid) | overrides, MAX_RUNS // max(len(reveal), 1) - len(specs))
        except CpaError as error:
            raise CpaError(f"grid {number}: {error}" if "grid" in data else str(error)) from None
    _refuse_idle_keys([shared, *map(_keys, grids)], specs)
    return Study(name, str(data.get("description", "")), tuple(dict.fromkeys(specs)), tuple(map(float, reveal)))


def _refuse_idle_keys(tables: list[dict[str, Any]], specs: list[RunSpec]) -> None:
    """A field is dropped from the runs that it does not apply to. If that is all of them, it is a mistake."""
    for name in ("tom", "tom_input", "sampling", "loss", "leaked_args"):
        usual = DEFAULTS[name]
        given = [value for table in tables for value in _listed(table.get(flag(name), []))]
        unusual = any(not isinstance(value, dict) and str(value).lower() != str(usual).lower() for value in given)
        if unusual and all(getattr(spec, name) == usual for spec in specs):
            raise CpaError(f"{flag(name)} applies to none of its runs. Remove it, or check task, model and tom.")


def _expand(grid: dict[str, Any], room: int) -> Iterator[RunSpec]:
    axes = {key: _listed(value) for key, value in grid.items()}
    if "tom" in axes:
        if near := [value for value in axes["tom"] if str(value).lower().startswith("all") and value != ALL_SUBSETS]:
            raise CpaError(f"{near[0]!r} is not a valid tom. Did you mean {ALL_SUBSETS!r}?")
        axes["tom"] = [s for value in axes["tom"] for s in (TOM_SUBSETS if value == ALL_SUBSETS else [value])]
    if empty := [key for key, values in axes.items() if not values]:
        raise CpaError(f"{empty[0]} is an empty list. Give it a value, or remove it.")
    if prod(map(len, axes.values())) > room:
        raise CpaError(f"the study has more than the limit of {MAX_RUNS} runs. Split it into several.")
    # Seeds vary slowest, so that a study's first runs cover the most conditions.
    keys = sorted(axes, key=lambda key: key != "seed")
    for values in product(*(axes[key] for key in keys)):
        point = dict(zip(keys, values, strict=True))
        size = str(point.get("size", DEFAULTS["size"])).lower()
        yield make_spec({key: _for_size(key, value, size) for key, value in point.items()}, drop_inapplicable=True)


def _for_size(key: str, value: Any, size: str) -> Any:
    """A value may depend on the size: { compact = "D+M", paper = "D+V+M" }."""
    if not isinstance(value, dict):
        return value
    if unknown := [name for name in value if name not in SIZES]:
        raise CpaError(f"{unknown[0]!r} in {key} is not a size. {suggest(unknown[0], SIZES)}")
    return value.get(size)


def plan_study(study: Study, corpus: Corpus) -> StudyPlan:
    """Adds the ToM runs that the grids need, and probes wherever all five plain runs are there."""
    jobs: dict[str, Job] = {}
    impossible = []
    for target in [with_reveal(corpus, level) for level in study.reveal] or [corpus]:
        for spec in study.specs:
            run = Training(CorpusRef.to(target), spec)
            if reason := why_untrainable(spec, target):
                impossible.append((run, reason))
                continue
            jobs |= {job.id: job for job in with_feeders(run)}
            probing = Probing(run.corpus, spec)
            if not study.reveal and all(need in jobs for need in probing.needs):
                jobs[probing.id] = probing
    return StudyPlan(tuple(jobs.values()), tuple(impossible))
