"""The kinds of work that need a model. Each is plain data, stored as job.json and known by its hash."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from pydantic import TypeAdapter

from cpa.corpus.corpus import Corpus
from cpa.corpus.sources import load_corpus
from cpa.corpus.splits import SPLITS
from cpa.errors import CpaError
from cpa.game.edits import Edit
from cpa.game.game import Game
from cpa.game.tasks import Task
from cpa.runs.spec import DEFAULTS, NO_TOM, RunSpec
from cpa.workspace import digest

FORMAT = 1  # Of a job's folder. Raising it needs a migration in `job_from_json`.
VERSION = 1  # Raise it when the same spec would compute something new.


@dataclass(frozen=True)
class CorpusRef:
    name: str
    source: str
    digest: str

    @staticmethod
    def to(corpus: Corpus) -> "CorpusRef":
        return CorpusRef(corpus.name, corpus.source, corpus.digest)

    def load(self) -> Corpus:
        corpus = load_corpus(self.source)
        if corpus.digest != self.digest:
            raise CpaError(
                f"{self.source}: the corpus has changed since this was asked for. "
                "Restore it and retry, or start a new run on it as it is now."
            )
        return corpus


@dataclass(frozen=True)
class Training:
    corpus: CorpusRef
    spec: RunSpec

    @cached_property
    def feeders(self) -> tuple["Training", ...]:
        return tuple(Training(self.corpus, spec) for spec in self.spec.feeders)

    @cached_property
    def id(self) -> str:
        # Fields at their default are left out, so that adding a field keeps the ids of stored runs.
        chosen = {name: value for name, value in self.spec.as_dict().items() if value != DEFAULTS[name]}
        return digest([VERSION, chosen, self.corpus.digest, self.needs])

    @property
    def needs(self) -> list[str]:
        return [feeder.id for feeder in self.feeders]

    @property
    def title(self) -> str:
        return f"{self.spec.task.label} · {self.spec.label}"


@dataclass(frozen=True)
class Inference:
    """A finished run's predictions on a corpus's test split, or on one game."""

    corpus: CorpusRef
    run: str
    game: str | None = None

    @cached_property
    def id(self) -> str:
        return "predict-" + digest([VERSION, self.run, self.corpus.digest, self.game])

    @property
    def needs(self) -> list[str]:
        return [self.run]

    def fold(self, trained: Training) -> str | None:
        """On its own corpus a run keeps its fold, so that "test" never means games that it was trained on."""
        return trained.spec.fold if trained.corpus.digest == self.corpus.digest else None

    def games(self, corpus: Corpus, trained: Training) -> list[Game]:
        return corpus.test_games(self.game, self.fold(trained))

    @property
    def title(self) -> str:
        return f"Inference · run {self.run} · {self.game or 'test split'}"


@dataclass(frozen=True)
class Probing:
    """Probes on the five plain runs that share `spec`'s model, inputs, seed and fold."""

    corpus: CorpusRef
    spec: RunSpec

    def __post_init__(self) -> None:
        object.__setattr__(self, "spec", self.spec.for_task(Task.STATUS))

    @cached_property
    def feeders(self) -> tuple[Training, ...]:
        return tuple(Training(self.corpus, self.spec.for_task(task)) for task in Task)

    @cached_property
    def id(self) -> str:
        return "probe-" + digest([VERSION, self.needs])

    @property
    def needs(self) -> list[str]:
        return [feeder.id for feeder in self.feeders]

    @property
    def title(self) -> str:
        return f"Probes · {self.spec.label}"


@dataclass(frozen=True)
class WhatIf:
    """A finished run's predictions on changed copies of one view, one for each edit."""

    corpus: CorpusRef
    run: str
    game: str
    player: int
    edits: tuple[Edit, ...]

    @cached_property
    def id(self) -> str:
        edits = [asdict(edit) for edit in self.edits]
        return "whatif-" + digest([VERSION, self.run, self.corpus.digest, self.game, self.player, edits])

    @property
    def needs(self) -> list[str]:
        return [self.run]

    @property
    def title(self) -> str:
        return f"What if · run {self.run} · {self.game}"


Job = Training | Inference | Probing | WhatIf
_KINDS: dict[str, TypeAdapter[Any]] = {
    kind.__name__: TypeAdapter(kind) for kind in (Training, Inference, Probing, WhatIf)
}


def job_to_json(job: Job) -> dict[str, Any]:
    return {"format": FORMAT, "kind": type(job).__name__, "needs": job.needs, **asdict(job)}


def job_from_json(data: dict[str, Any]) -> Job:
    if data["format"] != FORMAT:
        raise CpaError(f"it has format {data['format']} and this version reads {FORMAT}: upgrade mindcraft-cpa")
    job: Job = _KINDS[data["kind"]].validate_python(data)
    return job


def with_feeders(job: Job) -> list[Job]:
    """The job, after the runs that it brings in."""
    return [*job.feeders, job] if isinstance(job, Training | Probing) else [job]


def why_untrainable(spec: RunSpec, corpus: Corpus) -> str | None:
    """Why this corpus cannot train this spec, if it cannot."""
    if (spec.task.is_tom or spec.tom != NO_TOM) and not corpus.has_questions:
        return f"{corpus.name} has no pop-up questions, which ToM tasks, features and labels need"
    if "V" in spec.modalities and not corpus.has_video:
        return f"{corpus.name} has no video, which modality V needs"
    if "M" in spec.modalities and not corpus.has_moves:
        return f"{corpus.name} has no move labels, which modality M needs (D reads the text alone)"
    for split in SPLITS:
        games = corpus.part(split, spec.fold)
        if not games:
            return f"{corpus.name} has no {split} games; training needs some in each of the three splits"
        if (spec.task.is_tom or spec.feeders) and not any(game.has_questions for game in games):
            return f"{corpus.name} has no pop-up questions in its {split} games"
    return None


def training(spec: RunSpec, corpus: Corpus) -> Training:
    if reason := why_untrainable(spec, corpus):
        raise CpaError(f"Cannot train {spec.task.label} · {spec.variant}: {reason}. Change the run or the corpus.")
    return Training(CorpusRef.to(corpus), spec)
