"""The kinds of work that need a model. Each is plain data, stored as job.json."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Literal

from cpa.agents.reference import AgentRef, team_name
from cpa.core.corpus import Corpus
from cpa.core.edits import Edit
from cpa.core.errors import CpaError, counted
from cpa.core.game import Game
from cpa.core.hashing import digest
from cpa.core.names import Name
from cpa.core.splits import ALL, SPLITS, TEST, TRAINING
from cpa.core.tasks import Edge, Task
from cpa.environments.registry import environment_named
from cpa.predictors.interface.spec import NO_TOM
from cpa.runs.corpus_ref import CorpusRef
from cpa.runs.naming import run_name
from cpa.runs.spec import RunSpec

Method = Literal["probe", "erase"]  # Of a look inside a network.


@dataclass(frozen=True, kw_only=True)
class _Job:
    """Jobs are equal if they have the same fields and source, however often they were made."""

    request: str = field(default="", compare=False)  # Shared by the jobs that were asked for together, to be made anew.
    # A stored job keeps its id, and those of the runs that feed it. A new one hashes its fields.
    given_id: str = field(default="", compare=False)
    fed_by: tuple[str, ...] = field(default=(), compare=False)

    def _id(self, prefix: str, *fields: object) -> str:
        return self.given_id or prefix + digest([*fields, self.request])

    def _feeders(self, corpus: CorpusRef, specs: Sequence[RunSpec]) -> tuple["Training", ...]:
        ids = self.fed_by or [""] * len(specs)
        pairs = zip(specs, ids, strict=True)
        return tuple(Training(corpus, spec, request=self.request, given_id=run) for spec, run in pairs)


@dataclass(frozen=True)
class Training(_Job):
    corpus: CorpusRef
    spec: RunSpec
    imported: str | None = None  # For predictions that were made elsewhere, their digest.

    def __post_init__(self) -> None:
        object.__setattr__(self, "spec", self.spec.with_vocabulary_of(self.corpus.vocabulary))

    @cached_property
    def feeders(self) -> tuple["Training", ...]:
        return self._feeders(self.corpus, self.spec.feeders)

    @cached_property
    def id(self) -> str:
        return self._id("", self.spec.identity(), self.corpus.content, self.imported, self.needs)

    def require_environment_of(self, corpus: Corpus) -> None:
        trained_in, asked_in = self.spec.environment, corpus.environment.name
        if trained_in != asked_in:
            raise CpaError(
                f"Run {self.id} is for {trained_in} games, and {corpus.name} has {asked_in} games, so it cannot "
                f"predict on them. Choose a corpus of {trained_in} games, or train a run on this one."
            )

    @property
    def needs(self) -> list[str]:
        return [feeder.id for feeder in self.feeders]

    @cached_property
    def name(self) -> Name:
        return run_name(self.spec).within(f"{self.spec.task.label} · {{}}")


@dataclass(frozen=True)
class Inference(_Job):
    """A finished run's predictions on a split of a corpus, or on one game."""

    corpus: CorpusRef
    run: str
    game: str | None = None
    split: str = TEST

    @cached_property
    def id(self) -> str:
        return self._id("predict-", self.run, self.corpus.content, self.game, self.split)

    @property
    def needs(self) -> list[str]:
        return [self.run]

    def fold(self, trained: Training) -> str | None:
        """On its own corpus a run keeps its fold, so that "test" never means games that it was trained on."""
        return trained.spec.fold if trained.corpus.digest == self.corpus.digest else None

    def games(self, corpus: Corpus, trained: Training) -> list[Game]:
        trained.require_environment_of(corpus)
        return corpus.chosen_games(self.game, self.split, self.fold(trained))

    @property
    def name(self) -> Name:
        games = self.game or f"{self.split} games"
        return Name(f"Inference · run {self.run} · {games}", f"Inference on {games} with run {self.run}")


@dataclass(frozen=True)
class Probing(_Job):
    """Probes on the plain runs, one a task, that share `spec`'s model, inputs, seed and fold."""

    corpus: CorpusRef
    spec: RunSpec

    def __post_init__(self) -> None:
        object.__setattr__(self, "spec", self.spec.for_task(self.tasks[0]))

    @property
    def tasks(self) -> tuple[Task, ...]:
        return environment_named(self.spec.environment).tasks

    @cached_property
    def feeders(self) -> tuple[Training, ...]:
        return self._feeders(self.corpus, [self.spec.for_task(task) for task in self.tasks])

    @cached_property
    def id(self) -> str:
        return self._id("probe-", self.needs)

    @property
    def needs(self) -> list[str]:
        return [feeder.id for feeder in self.feeders]

    @property
    def name(self) -> Name:
        probed = run_name(self.spec)
        return Name(f"Probes · {probed.label}", f"Probes on {probed}")


@dataclass(frozen=True)
class Inspection(_Job):
    """A look inside a finished run: probes at its sites, or erasure and steering there."""

    corpus: CorpusRef
    run: str
    method: Method
    concept: str
    sites: tuple[str, ...] = ()  # Empty for all.
    version: int = 1  # Of the method.

    @cached_property
    def id(self) -> str:
        return self._id("probe-", self.run, self.corpus.content, self.method, self.concept, self.sites, self.version)

    @property
    def needs(self) -> list[str]:
        return [self.run]

    @property
    def name(self) -> Name:
        noun = "Probes" if self.method == "probe" else "Erasure"
        return Name(f"{noun} · {self.concept} · run {self.run}", f"{noun} of {self.concept} in run {self.run}")


@dataclass(frozen=True)
class AtSite:
    """A what-if's use of a stored probe. It steers an edge, or without one gives what the probe reads."""

    inspection: str
    site: str
    edge: Edge | None = None
    holds: bool = True


@dataclass(frozen=True)
class WhatIf(_Job):
    """A finished run's predictions on changed copies of one view, one for each edit."""

    corpus: CorpusRef
    run: str
    game: str
    player: int
    edits: tuple[Edit, ...]
    explains: bool = False  # It also gives its explanation under each edit.
    at_site: AtSite | None = None

    @cached_property
    def id(self) -> str:
        edits = [asdict(edit) for edit in self.edits]
        question = [self.game, self.player, edits, self.explains, self.at_site and asdict(self.at_site)]
        return self._id("whatif-", self.run, self.corpus.content, *question)

    @property
    def needs(self) -> list[str]:
        return [self.run]

    @property
    def name(self) -> Name:
        return Name(f"What if · run {self.run} · {self.game}", f"A what-if on {self.game} with run {self.run}")


@dataclass(frozen=True)
class Match(_Job):
    """Two agents play each game of a corpus once. The first is player 1."""

    corpus: CorpusRef
    agents: tuple[AgentRef, AgentRef]
    seed: int = 1
    split: str = ALL
    most_games: int | None = None
    rules: int = field(kw_only=True)  # Their version.

    @cached_property
    def id(self) -> str:
        played = [self.rules, self.corpus.content, self.split, self.most_games, self.seed]
        return self._id("match-", *played, [agent.id for agent in self.agents])

    @property
    def needs(self) -> list[str]:
        return []

    def games(self, corpus: Corpus) -> list[Game]:
        return corpus.chosen_games(split=self.split)[: self.most_games]

    @property
    def name(self) -> Name:
        team = team_name(self.agents)
        return Name(f"Match · {team.label} · seed {self.seed}", f"Match of {team}, seed {self.seed}")


ModelJob = Training | Inference | Probing | Inspection | WhatIf
Job = ModelJob | Match


def with_feeders(job: Job) -> list[Job]:
    """The job, after the runs that it brings in."""
    return [*job.feeders, job] if isinstance(job, Training | Probing) else [job]


def _what_it_lacks(corpus: Corpus, spec: RunSpec) -> str | None:
    if (spec.task.is_tom or spec.tom != NO_TOM) and not corpus.has_questions:
        return f"{corpus.name} has no pop-up questions, which ToM tasks, features and labels need"
    if "V" in spec.modalities and not corpus.has_video:
        return f"{corpus.name} has no video, which modality V needs"
    if "M" in spec.modalities and not corpus.has_moves:
        moves = corpus.environment.modalities["M"]
        return f"{corpus.name} has no {moves}, which modality M needs (D reads the text alone)"
    return None


def why_untrainable(spec: RunSpec, corpus: Corpus) -> str | None:
    """Why this corpus cannot train this spec, if it cannot."""
    fitted_on = spec.fitting_corpus(corpus)
    reason = _what_it_lacks(corpus, spec) or _what_it_lacks(fitted_on, spec)
    if reason or not spec.predictor.trains:
        return reason
    parts = spec.fitting_games(fitted_on)
    for split, games in parts.items():
        if not games:
            too_few = ", and so three games or more" if len(fitted_on.games) < len(SPLITS) else ""
            return f"{fitted_on.name} has no {split} games; training needs both training and validation games{too_few}"
        if (spec.task.is_tom or spec.feeders or spec.joint_tasks) and not any(game.has_questions for game in games):
            return f"{fitted_on.name} has no pop-up questions in its {split} games"
    available = len(parts[TRAINING])
    if spec.train_games and spec.train_games > available:
        return f"{fitted_on.name} has {counted(available, 'training game')}, fewer than train-games asks for"
    if any(why_untrainable(feeder, corpus) for feeder in spec.feeders):
        return f"{fitted_on.name} has too few training games with questions to leave a part of them out"
    return None


def training(spec: RunSpec, corpus: Corpus) -> Training:
    if reason := why_untrainable(spec, corpus):
        raise CpaError(
            f"Cannot train {run_name(spec).words} for {spec.task.label}: {reason}. Change the run or the corpus."
        )
    return Training(CorpusRef.to(corpus), spec)
