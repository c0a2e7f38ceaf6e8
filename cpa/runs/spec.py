"""What decides a run's result. `FIELDS` are also the flags of `cpa train`, the keys of a study and Train's form."""

import random
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any

from cpa.core.corpus import Corpus
from cpa.core.environment import Environment
from cpa.core.errors import CpaError
from cpa.core.game import Game
from cpa.core.splits import TRAINING, VALIDATION
from cpa.core.tasks import Task
from cpa.core.vocabulary import Vocabulary
from cpa.environments.registry import all_tasks, environment_named
from cpa.environments.sources import load_corpus
from cpa.predictors.encoders import pinned
from cpa.predictors.interface.declaration import ANY_MODALITY, MODALITIES, TOM_INPUTS
from cpa.predictors.interface.sizes import SIZES
from cpa.predictors.interface.spec import NO_TOM, Spec, flag
from cpa.predictors.interface.spelling import one_of, several_of
from cpa.predictors.shipped import MODELS
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.vintage import CURRENT, Vintage

TOM_INPUT_KINDS = (*TOM_INPUTS, "shuffled-labels")
CROSS_FIT_PARTS = 3
MAX_FOLDS = 100
# Options of shipped models that have flags and columns of their own, with their defaults.
FLAGGED_OPTIONS = {"sampling": "candidate", "loss": "full-plan", "leaked_args": False}


def tom_subsets(environment: Environment) -> tuple[str, ...]:
    """Each choice of its ToM tasks: none first, and all of them last."""
    tasks = environment.tom_tasks
    return tuple(",".join(chosen) or NO_TOM for count in range(len(tasks) + 1) for chosen in combinations(tasks, count))


def _whole(name: str, least: int, most: int, value: object) -> int:
    if not re.fullmatch(r"\d{1,10}", str(value).strip()) or not least <= int(str(value)) <= most:
        raise CpaError(f"{value!r} is not a valid {name}. Give a whole number from {least} to {most}.")
    return int(str(value))


def _modalities(value: object) -> str:
    return ANY_MODALITY if value == ANY_MODALITY else several_of("modality", MODALITIES, "+", value or "")


def _tom(value: object) -> str:
    tom_tasks = [str(task) for task in all_tasks() if task.is_tom]
    subset = several_of("ToM task", (NO_TOM, *tom_tasks), ",", value or NO_TOM)
    if subset.startswith(f"{NO_TOM},"):
        raise CpaError(f"{value!r} is not a valid tom. Give {NO_TOM}, or ToM tasks, but not both.")
    return subset


def _task(value: object) -> Task:
    return Task(one_of("task", all_tasks(), value))


def _tom_input(value: object) -> str:
    return one_of("tom-input", TOM_INPUT_KINDS, flag(str(value)))


def _fold(value: object) -> str | None:
    if str(value).strip().lower() in ("", "none"):
        return None
    fold, _, folds = str(value).partition("/")
    count = _whole("number of folds (write the fold as k/n)", 3, MAX_FOLDS, folds)
    return f"{_whole('fold', 1, count, fold)}/{count}"


def _corpus(source: Any) -> CorpusRef:
    return CorpusRef.to(source if isinstance(source, Corpus) else load_corpus(source))


@dataclass(frozen=True)
class Field:
    default: Any  # None where there is none, or where it depends on other fields.
    help: str
    parse: Callable[[Any], Any]  # From any ordinary spelling to one.


FIELDS = {
    "task": Field(None, "omk, pmk, or a ToM task: status, knowledge, intention or your environment's.", _task),
    "model": Field(None, f"{', '.join(MODELS)}, or file.py:Class. By default grounded.", lambda model: model),
    "size": Field("compact", "compact (the default) or paper.", partial(one_of, "size", SIZES)),
    "modalities": Field(None, "D (text), V (video) and M (moves), joined by +; by default the text.", _modalities),
    "tom": Field(NO_TOM, "none, or ToM tasks joined by commas.", _tom),
    "tom_input": Field("features", "features, guesses, joint, labels or shuffled-labels.", _tom_input),
    "seed": Field(1, "Seeds Python, NumPy and torch.", partial(_whole, "seed", 0, 2**32 - 1)),
    "epochs": Field(
        None, "At most this many; by default 40, or 200 at paper size.", partial(_whole, "number of epochs", 1, 100_000)
    ),
    "text_encoder": Field(
        None, "A Hugging Face model or a folder, for modality D.", lambda name: pinned(str(name).strip())
    ),
    "fold": Field(None, "k/n: test on fold k of n, in place of the corpus's split.", _fold),
    "train_games": Field(
        None, "Train on this many of the training games, drawn by the seed.", partial(_whole, "train-games", 1, 10**9)
    ),
    "train_corpus": Field(None, "Train and validate on this other corpus's split.", _corpus),
}


@dataclass(frozen=True)
class RunSpec(Spec):
    """A predictor's spec, and the games that it is fitted on. `spec_parsing` checks what users type."""

    fold: str | None = None
    train_games: int | None = None
    train_corpus: CorpusRef | None = None
    left_out: int | None = None  # For cross-fitting: the part of the training games that it is not fitted on.
    trained_on_nothing: bool = False  # What an import may say of itself.
    vintage: Vintage = CURRENT
    trained_on: CorpusRef | None = None  # Set where another corpus sees the run. No part of its id.

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.is_fitted:
            self._set("train_games", None)
            self._set("train_corpus", None)
        if not self.is_seeded:
            self._set("seed", 1)

    @property
    def model(self) -> str:
        return self.predictor.name

    @property
    def is_seeded(self) -> bool:
        return self.predictor.seeded or self.tom_input == "shuffled-labels" or self.train_games is not None

    @property
    def is_fitted(self) -> bool:
        """Whether it has seen any games."""
        if self.predictor.kind == "imported":
            return not self.trained_on_nothing
        return self.predictor.trains

    def corrects_import(self, earlier: "RunSpec") -> bool:
        """Whether both are imports under one name, which differ in what they were trained on."""
        are_imports = self.predictor.kind == earlier.predictor.kind == "imported"
        is_namesake = are_imports and (self.model, self.task) == (earlier.model, earlier.task)
        is_trained_alike = (self.train_corpus, self.is_fitted) == (earlier.train_corpus, earlier.is_fitted)
        return is_namesake and not is_trained_alike

    def with_vocabulary_of(self, own_corpus: Vocabulary | None) -> "RunSpec":
        """With the vocabulary that it is fitted on, given that of the run's own corpus."""
        vocabulary = self.train_corpus.vocabulary if self.train_corpus else own_corpus
        return self if vocabulary == self.vocabulary else replace(self, vocabulary=vocabulary)

    def fitting_corpus(self, corpus: Corpus) -> Corpus:
        """The corpus that a run on `corpus` is fitted on."""
        return self.train_corpus.load() if self.train_corpus else corpus

    def fitting_games(self, fitting_corpus: Corpus) -> dict[str, list[Game]]:
        """Its training and validation games. At one seed, a larger `train_games` holds each smaller one."""
        fold = None if self.train_corpus else self.fold
        training = fitting_corpus.part(TRAINING, fold)
        if self.train_games:
            order = sorted(game.id for game in training)
            random.Random(f"train-games/{self.seed}").shuffle(order)
            drawn = set(order[: self.train_games])
            training = [game for game in training if game.id in drawn]
        training = [game for game in training if self.cross_fit_part(game.id) != self.left_out]
        return {TRAINING: training, VALIDATION: fitting_corpus.part(VALIDATION, fold)}

    def cross_fit_part(self, game_id: str) -> int:
        """From 1. Every game has one, so guesses for training and test games come from the same kind of model."""
        return zlib.crc32(f"{game_id}/{self.seed}".encode()) % CROSS_FIT_PARTS + 1

    @property
    def version(self) -> int | str:
        return self.vintage.version or self.predictor.version

    @cached_property
    def variants(self) -> tuple[tuple[str, Any], ...]:
        """The options that make it a condition of its own, and not a point of a sweep."""
        variant = {option.name for option in self.predictor.options if option.is_variant}
        return tuple((name, value) for name, value in self.options if name in variant)

    @property
    def switches_a_mechanism(self) -> bool:
        """Whether its options switch a part of its model off or on, against the default."""
        given = dict(self.options)
        return any("ablates" in option.schema and option.name in given for option in self.predictor.options)

    def _options_with(self, trait: str) -> list[Any]:
        """The values that were given for the options which have this trait."""
        given = dict(self.options)
        values = (given.get(option.name) for option in self.predictor.options if option.schema.get(trait))
        return list(filter(None, values))

    @property
    def hosts(self) -> list[str]:
        """The servers that its options name."""
        return self._options_with("host")

    @property
    def encoders(self) -> list[str]:
        """The pretrained models that it reads with."""
        return list(filter(None, (self.text_encoder, *self._options_with("modality"))))

    @property
    def other_encoders(self) -> list[str]:
        """Those that are not our own text encoders."""
        usual = {size.text_encoder for size in SIZES.values()}
        return [name for name in self.encoders if name not in usual]

    def for_task(self, task: Task) -> "RunSpec":
        """The run of `task` without ToM input that has this one's model, options, inputs, seed and fold."""
        return replace(self, task=task, tom=NO_TOM)

    @property
    def feeders(self) -> tuple["RunSpec", ...]:
        """The ToM runs whose features or guesses this run takes: by task, and then by the part that each leaves out."""
        parts = {"features": [None], "guesses": range(1, CROSS_FIT_PARTS + 1)}.get(self.tom_input, ())
        return tuple(replace(self.for_task(task), left_out=part) for task in self.tom_tasks for part in parts)

    @property
    def may_read_moves(self) -> bool:
        """Whether we gave it the moves. What an import read is unknown."""
        has_moves = "M" in environment_named(self.environment).modalities
        return has_moves and self.reads("M") and self.predictor.kind != "imported"

    def as_dict(self) -> dict[str, Any]:
        """The fields as a user names them, and the options that are not at their default."""
        fields = {name: getattr(self, name) for name in FIELDS} | {"task": str(self.task)}
        fields["train_corpus"] = self.train_corpus and self.train_corpus.name
        options = dict(self.options)
        is_shipped = self.predictor.is_shipped  # A user's option of such a name is their own.
        flagged = {name: options.pop(name, usual) if is_shipped else usual for name, usual in FLAGGED_OPTIONS.items()}
        return fields | flagged | {"options": options, "version": self.version, "left_out": self.left_out}

    def identity(self) -> dict[str, Any]:
        """All that decides its result, for a hash. Defaults are left out, so that a new field changes no address."""
        fields = {name: value for name, value in self.as_dict().items() if name in FIELDS}
        identity = {name: value for name, value in fields.items() if value != FIELDS[name].default}
        if self.train_corpus:
            identity["train_corpus"] = self.train_corpus.content
        if self.left_out:
            identity["left_out"] = self.left_out
        if self.trained_on_nothing:
            identity["trained_on_nothing"] = True
        return identity | {"options": dict(self.options), "version": self.version}
