"""Reads a study file, and lays its grids out as jobs on a corpus."""

import json
import os
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError, FormatError, suggest
from cpa.environments.registry import is_the_papers
from cpa.environments.simulated import is_simulated, with_reveal
from cpa.environments.sources import load_corpus
from cpa.files.text import read_lines
from cpa.files.workspace import user_path
from cpa.predictors import registry
from cpa.predictors.interface.declaration import Declaration
from cpa.predictors.interface.sizes import SIZES
from cpa.predictors.interface.spec import NO_TOM, flag
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.jobs import Job, Probing, Training, why_untrainable, with_feeders
from cpa.runs.provenance import StudyFile
from cpa.runs.requests import requested
from cpa.runs.spec import FIELDS, FLAGGED_OPTIONS, MAX_FOLDS, RunSpec, tom_subsets
from cpa.runs.spec_parsing import Inapplicable, idle_fields, make_spec, option_in_file

MAX_RUNS = 20_000
ALL_SUBSETS = "all-subsets"
_SHIPPED = Path(__file__).parent / "shipped"
_FIELDS = [flag(name) for name in (*FIELDS, *FLAGGED_OPTIONS, "options", "folds")]
_TOP_KEYS = ("description", "grid", "reveal", *_FIELDS)


@dataclass(frozen=True)
class Study:
    name: str
    description: str
    specs: tuple[RunSpec, ...]
    reveal: tuple[float, ...] = ()  # Settings of the simulator's dial to repeat the grids at.
    left_out: tuple[str, ...] = ()  # Why some points of its grids are no runs.
    file: StudyFile | None = None


@dataclass(frozen=True)
class StudyPlan:
    jobs: tuple[Job, ...]  # In order, each after the runs that it needs.
    impossible: tuple[tuple[Training, str], ...]  # With the reason.

    @property
    def runs(self) -> list[Training]:
        return [job for job in self.jobs if isinstance(job, Training)]

    def requested(self, *, reuse: bool = False, force: bool = False) -> "StudyPlan":
        """With the jobs that answer a request for it."""
        return replace(self, jobs=tuple(requested(self.jobs, reuse=reuse, force=force)))


def shipped_studies() -> list[str]:
    return sorted((path.stem for path in _SHIPPED.glob("*.toml")), key=lambda name: (name != "starter", name))


def load_study(name: str | os.PathLike[str], corpus: Corpus, **overrides: Any) -> Study:
    """A shipped study or a TOML file. `overrides` replace its `folds` or any spec field or option, in every grid."""
    path = _SHIPPED / f"{name}.toml" if name in shipped_studies() else user_path(name)
    if not path.is_file():
        raise CpaError(f"{name}: no such study or file. {suggest(name, shipped_studies())}")
    text = "\n".join(read_lines(path))
    try:
        data = _keys(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FormatError(path, f"is not valid TOML: {error}. Correct it there.") from None
    if name in shipped_studies():
        data = _suited(data, corpus)
    given = _keys({key: value for key, value in overrides.items() if value not in (None, {})})
    if given:
        text = f"# Overridden by: {json.dumps(given, default=str)}\n{text}"
    try:
        return replace(_study(path, data, given, corpus), file=StudyFile(path.stem, text))
    except registry.NotNamed:
        raise
    except CpaError as error:
        raise FormatError(path, str(error)) from None


def _suited(table: dict[str, Any], corpus: Corpus) -> dict[str, Any]:
    """A shipped study takes the environment's folds, and each set of modalities also without those that it lacks.

    A grid that reads the moves alone does so to need no download. It reads the text where there are no moves, and
    outside the paper's games.
    """
    environment = corpus.environment

    def narrowed(modalities: str | dict[str, str]) -> str | dict[str, Any]:
        if isinstance(modalities, dict):
            return {size: narrowed(letters) for size, letters in modalities.items()}
        return "+".join(letter for letter in modalities.split("+") if letter in environment.modalities) or modalities

    suited = dict(table)
    if "grid" in table:
        suited["grid"] = [_suited(grid, corpus) for grid in table["grid"]]
        if environment.folds:
            suited.setdefault("folds", environment.folds)
    if "modalities" in table:
        named = _listed(table["modalities"])
        keeps_moves = corpus.has_moves and (is_the_papers(environment) or named != ["M"])
        given = named if keeps_moves else ["D" if letters == "M" else letters for letters in named]
        suited["modalities"] = [*given, *(fewer for fewer in map(narrowed, given) if fewer not in given)]
    return suited


def _keys(table: Mapping[str, Any]) -> dict[str, Any]:
    return {flag(key.lower()): value for key, value in table.items()}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _study(path: Path, data: dict[str, Any], overrides: dict[str, Any], corpus: Corpus) -> Study:
    if unknown := [key for key in data if key not in _TOP_KEYS]:
        raise CpaError(f"{unknown[0]!r} is not a key of a study. {suggest(unknown[0], _TOP_KEYS) or 'Remove it.'}")
    reveal = _listed(data.get("reveal", []))
    if not all(isinstance(level, int | float) and 0 <= level <= 1 for level in reveal):
        raise CpaError(f"reveal is {data['reveal']!r}. Give numbers from 0 to 1.")
    grids = _listed(data.get("grid", {}))
    if not grids or not all(isinstance(grid, dict) for grid in grids):
        raise CpaError("grid must hold tables. Begin each with a line [[grid]].")
    shared = {key: value for key, value in data.items() if key in _FIELDS}
    points: list[RunSpec | Inapplicable] = []
    for number, grid in enumerate(grids, 1):
        try:
            axes = _axes([shared, _keys(grid), overrides], path.parent, corpus.environment)
            points += _expand(axes, MAX_RUNS // max(len(reveal), 1) - len(points), corpus)
        except registry.NotNamed:
            raise
        except CpaError as error:
            raise CpaError(f"grid {number}: {error}" if "grid" in data else str(error)) from None
    specs = [spec for spec in points if isinstance(spec, RunSpec)]
    left_out = tuple(dict.fromkeys(str(reason) for reason in points if isinstance(reason, Inapplicable)))
    if not specs:
        raise CpaError(f"it has no runs: {left_out[0]}")
    # A key is not idle if the runs that it applies to were left out.
    asked_for = [point if isinstance(point, RunSpec) else point.spec for point in points]
    _refuse_idle_keys(
        [shared, *map(_keys, grids), {"options": overrides.get("options", {})}], asked_for, "model" in overrides
    )
    left_out += _idle_everywhere([shared, *map(_keys, grids), overrides], asked_for)
    if any({"fold", "folds"} <= table.keys() for table in (shared, *map(_keys, grids), overrides)):
        left_out += ("fold has no effect beside folds, which asks for every fold. Keep one of the two.",)
    description = str(data.get("description", ""))
    return Study(path.stem, description, tuple(dict.fromkeys(specs)), tuple(map(float, reveal)), left_out)


def _idle_everywhere(tables: list[dict[str, Any]], specs: list[RunSpec]) -> tuple[str, ...]:
    """Says which of the fields that were given have an effect on no run."""
    given = {name: value for table in tables for name, value in table.items() if name != "tom-input"}
    by_run = [idle_fields(given, spec) for spec in specs]
    idle = [name for name in by_run[0] if all(name in reasons for reasons in by_run)]
    return tuple(f"{flag(name)} has no effect on any run, since {by_run[0][name]}." for name in idle)


def _refuse_idle_keys(tables: list[dict[str, Any]], specs: list[RunSpec], other_model: bool) -> None:
    """A field or option is dropped from the runs that it does not apply to. If that is all of them, it is a mistake."""
    checked = {} if other_model else {"tom": NO_TOM, "tom_input": "features"} | FLAGGED_OPTIONS
    for name, usual in checked.items():
        given = [value for table in tables for value in _listed(table.get(flag(name), []))]
        unusual = any(
            not isinstance(value, dict) and str(value).lower() not in (str(usual).lower(), ALL_SUBSETS)
            for value in given
        )
        if unusual and all((spec.as_dict() | dict(spec.options))[name] == usual for spec in specs):
            raise CpaError(f"{flag(name)} applies to none of its runs. Remove it, or check task, model and tom.")
    options = (option for spec in specs for option in spec.predictor.options if option.applies_to(spec.task))
    known = {flag(option.name.lower()) for option in options}
    for name in (name for table in tables[-1 if other_model else 0 :] for name in _keys(table.get("options", {}))):
        if name not in known:
            raise CpaError(f"{name!r} is an option of none of its runs. {suggest(name, sorted(known)) or 'Remove it.'}")


def _model(name: Any, folder: Path, environment: Environment) -> Declaration | dict[str, Any]:
    """A model's file is sought beside the study, and then in the working folder."""
    if isinstance(name, dict):
        return name
    beside = (folder / str(name).rpartition(":")[0]).is_file()
    return registry.find(name, environment.name, folder if beside else None)


def _train_corpus(name: Any, folder: Path) -> Any:
    """It is sought beside the study, and then as `--corpus` is."""
    if not isinstance(name, str) or name.lower() == "none":
        return name
    is_beside = not is_simulated(name) and (folder / name).exists()
    return load_corpus(folder / name if is_beside else name)


def _with_each_fold(table: dict[str, Any]) -> dict[str, Any]:
    """`folds` stands for every `fold`, so that whichever of the two comes in a later table overrides the other."""
    rest = {key: value for key, value in table.items() if key != "folds"}
    folds = table.get("folds")
    if folds is None:
        return rest
    if not isinstance(folds, int) or not 3 <= folds <= MAX_FOLDS:
        raise CpaError(f"folds is {folds!r}. Give a whole number from 3 to {MAX_FOLDS}.")
    return rest | {"fold": [f"{fold}/{folds}" for fold in range(1, folds + 1)]}


def _option_value(value: Any, folder: Path) -> Any:
    """The file of an "@file" is sought beside the study, and then in the working folder. Without one it is text."""
    if isinstance(value, dict):
        return {size: _option_value(of_size, folder) for size, of_size in value.items()}
    if not isinstance(value, str) or not value.startswith("@"):
        return value
    places = (user_path(value[1:], folder), user_path(value[1:]))
    # Path.is_file raises for a text that is too long to be a name.
    return next((option_in_file(place) for place in places if os.path.isfile(place)), value)  # noqa: PTH113


def _axes(tables: list[dict[str, Any]], folder: Path, environment: Environment) -> dict[tuple[str, ...], list[Any]]:
    """The values of each field, and of each ("options", name). Later tables override earlier ones."""
    grid = {key: value for table in tables for key, value in _with_each_fold(table).items() if key != "options"}
    usual_folds = next((table["folds"] for table in reversed(tables) if "folds" in table), None)
    if usual_folds:  # Beside folds = 5, fold = 2 is 2/5.
        grid["fold"] = [f"{fold}/{usual_folds}" if isinstance(fold, int) else fold for fold in _listed(grid["fold"])]
    if "model" in grid:
        grid["model"] = [_model(name, folder, environment) for name in _listed(grid["model"])]
    if "train-corpus" in grid:
        grid["train-corpus"] = [_train_corpus(name, folder) for name in _listed(grid["train-corpus"])]
    if "tom" in grid:
        toms = _listed(grid["tom"])
        if near := [value for value in toms if str(value).lower().startswith("all") and value != ALL_SUBSETS]:
            raise CpaError(f"{near[0]!r} is not a valid tom. Did you mean {ALL_SUBSETS!r}?")
        subsets = tom_subsets(environment)
        grid["tom"] = [subset for value in toms for subset in (subsets if value == ALL_SUBSETS else [value])]
    axes: dict[tuple[str, ...], list[Any]] = {(key,): _listed(value) for key, value in grid.items()}
    for options in (table.get("options", {}) for table in tables):
        if not isinstance(options, dict):
            raise CpaError("options must be a table. Begin it with a line [grid.options].")
        for name, values in _keys(options).items():
            axes["options", name] = [_option_value(value, folder) for value in _listed(values)]
    if empty := [key[-1] for key, values in axes.items() if not values]:
        raise CpaError(f"{empty[0]} is an empty list. Give it a value, or remove it.")
    return axes


def _expand(axes: dict[tuple[str, ...], list[Any]], room: int, corpus: Corpus) -> Iterator[RunSpec | Inapplicable]:
    if prod(map(len, axes.values())) > room:
        raise CpaError(f"the study has more than the limit of {MAX_RUNS} runs. Split it into several.")
    # Seeds vary slowest, so that a study's first runs cover the most conditions.
    keys = sorted(axes, key=lambda key: key != ("seed",))
    for values in product(*(axes[key] for key in keys)):
        point = dict(zip(keys, values, strict=True))
        size = str(point.get(("size",), FIELDS["size"].default)).lower()
        point = {key: _for_size(key[-1], value, size) for key, value in point.items()}
        fields = {key[0]: value for key, value in point.items() if len(key) == 1}
        options = {key[1]: value for key, value in point.items() if len(key) == 2 and value is not None}
        try:
            yield make_spec(fields | {"options": options}, drop_inapplicable=True, corpus=corpus)
        except Inapplicable as reason:
            yield reason


def _for_size(key: str, value: Any, size: str) -> Any:
    """A value may depend on the size: { compact = "D+M", paper = "D+V+M" }."""
    if not isinstance(value, dict):
        return value
    if unknown := [name for name in value if name not in SIZES]:
        raise CpaError(f"{unknown[0]!r} in {key} is not a size. {suggest(unknown[0], SIZES)}")
    return value.get(size)


def plan_study(study: Study, corpus: Corpus) -> StudyPlan:
    """Adds the ToM runs that the grids need, and probes wherever every task has a plain run."""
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
            is_plain = not (study.reveal or spec.train_games or spec.train_corpus)
            can_probe = spec.predictor.probing and target.has_questions and is_plain
            if can_probe and all(need in jobs for need in probing.needs):
                jobs[probing.id] = probing
    return StudyPlan(tuple(jobs.values()), tuple(impossible))
