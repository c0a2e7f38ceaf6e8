"""The run store: one folder a job. A job's state is derived from its files and its lock, never recorded."""

import json
import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import BaseFileLock, FileLock, Timeout

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, suggest
from cpa.files import places
from cpa.files.locks import is_held
from cpa.files.workspace import (
    Stamp,
    cached_digest,
    file_digest,
    file_stamp,
    folder,
    home,
    remove,
    replacing,
    write_json,
)
from cpa.predictors import registry
from cpa.runs.jobs import Job, Match, ModelJob, Probing, Training
from cpa.runs.legacy.corpora import with_todays_names
from cpa.runs.legacy.summaries import migrated_summary
from cpa.runs.legacy.tables import migrated_table
from cpa.runs.records import NotInstalled, job_from_json, job_to_json
from cpa.runs.spec import RunSpec

if TYPE_CHECKING:
    import pandas as pd

JOB, ASKED, CURVE, LOG = "job.json", "asked.json", "curve.jsonl", "log.txt"
WEIGHTS, PREDICTIONS, SCORES = "weights.safetensors", "predictions.parquet", "scores.parquet"
WANTED, NOTES = ".wanted", "notes.json"  # A file that ends in the first stands for one who waits for the job.
UNPACKED = "unpacked"  # Marks a job that came from a bundle.
PLANS = "plans.parquet"  # The whole plan that the predictor chose for each view, where plans have a quality.
EXPLANATIONS, TRAINED = "explanations.json", "trained.json"
SEEN_GAMES = "seen_games.json"  # The fingerprints of the games that the predictor was trained or validated on.
SOURCE = "source"  # A folder with a copy of the users' code that it ran, and of the studies that asked for it.
VERSIONS = "versions.json"  # Of Python, and of the libraries that were imported.
TURNS = "turns.json"  # Of a match: each game's turns, with the agents' reasons.
# What an unfinished job has so far: a match's games, and a language model's replies. It goes on from there.
PLAYED, REPLIES = "played.jsonl", "replies.jsonl"
CHOSEN = "chosen.json"  # When it was last asked for. Of several jobs with the same fields, tables take the latest.
RESULTS = (WEIGHTS, PREDICTIONS, SCORES, PLANS, EXPLANATIONS, SEEN_GAMES, VERSIONS, TURNS)
DONE, STARTED, ENDED, STOP = "done.json", "started", "ended.json", "stop"
LEAST_ID_LENGTH = 4  # Of the first characters by which a user may name a run.
_ID = re.compile(r"(?:(predict|probe|whatif|match)-)?[0-9a-f]{16}")
_FOLDERS = {None: "runs", "predict": "jobs", "probe": "jobs", "match": "jobs", "whatif": "cache/what-if"}


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped"
    FAILED = "failed"


@dataclass(frozen=True)
class Status:
    state: State
    reason: str = ""
    summary: dict[str, Any] = field(default_factory=dict)  # Of a finished job: its scores and timings.
    job: Job | None = None  # Of a finished job, unless the `reason` says why it cannot be opened here.

    @property
    def finished(self) -> bool:
        return self.state is State.FINISHED

    @property
    def active(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)


# Each of these is read again only when the file's stamp changes.
@lru_cache(maxsize=16_384)
def _json(path: Path, stamp: Stamp | None) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


@lru_cache(maxsize=16_384)
def _job(path: Path, stamp: Stamp | None, job_id: str) -> Job:
    return job_from_json(_json(path, stamp), job_id)


@lru_cache(maxsize=16_384)
def _summary(path: Path, stamp: Stamp | None) -> dict[str, Any]:
    return migrated_summary(_json(path, stamp)["summary"], is_inference=path.parent.name.startswith("predict-"))


@lru_cache(maxsize=1024)
def _table(path: Path, stamp: Stamp | None) -> "pd.DataFrame":
    import pandas as pd  # A third of a second, which listing runs or resuming a study need not pay.

    with path.open("rb") as file:  # Arrow cannot take every path that the system can.
        return migrated_table(pd.read_parquet(file))


class StoredJob:
    """A job's place in the store, whether or not anything is there yet."""

    def __init__(self, job_id: str, root: Path | None = None) -> None:
        if not (match := _ID.fullmatch(job_id)):
            raise CpaError(f"{job_id!r} is not a run's id. `cpa runs` lists them.")
        root = root or home()
        self.id = job_id
        self.path = root / _FOLDERS[match[1]] / job_id
        self.ticket = root / "queue" / job_id
        # Joined once: a page looks at every run's files on every click, and joining costs more than looking.
        self._files = {name: self.path / name for name in (JOB, DONE, STARTED, NOTES, CHOSEN, *RESULTS)}

    @staticmethod
    def create(job: Job) -> "StoredJob":
        """Records the job, unless it is finished. Writing it anew notes where its corpus is now."""
        entry = StoredJob(job.id)
        try:
            entry.job()
        except NotInstalled:
            raise
        except CpaError:
            pass  # Absent or damaged, so it may be written.
        if not entry.status().finished:
            for host in (*job.spec.hosts, *job.spec.other_encoders) if isinstance(job, Training) else ():
                registry.name_host(host)
            write_json(folder(str(entry.path)) / JOB, job_to_json(job))
            places.remember(job.corpus.digest, job.corpus.source)
        return entry

    def lock(self) -> BaseFileLock:
        # Outside the job's folder, since Windows cannot delete a folder with an open file.
        return FileLock(folder("locks") / self.id)

    def job(self) -> Job:
        path = self._files[JOB]
        try:
            return _job(path, file_stamp(path), self.id)
        except FileNotFoundError:
            raise CpaError(f"{path} is missing. Ask for the run again.") from None
        except CpaError as error:
            kind = NotInstalled if isinstance(error, NotInstalled) else CpaError
            raise kind(f"{path} cannot be opened: {error}.") from None
        except (OSError, ValueError, KeyError, TypeError):
            raise CpaError(f"{path} is damaged. Ask for the run again, or delete it.") from None

    def training(self) -> Training:
        job = self.job()
        if not isinstance(job, Training):
            raise CpaError(f"{self.id} is not a training run. `cpa runs` lists those.")
        return job

    def match(self) -> Match:
        job = self.job()
        assert isinstance(job, Match)
        return job

    def model_job(self) -> ModelJob:
        job = self.job()
        if isinstance(job, Match):
            raise CpaError(f"{self.id} is a match between agents, and has no model. `cpa runs` lists the runs.")
        return job

    def trained(self) -> Training | None:
        """For an inference, the run that made it. Its own copy of that run's record outlives the run."""
        run = StoredJob(self.needs()[0], self.path.parents[1])
        for path in (self.path / TRAINED, run.path / JOB):
            with suppress(CpaError, OSError, ValueError, KeyError, TypeError):
                job = _job(path, file_stamp(path), run.id)
                if isinstance(job, Training):
                    return job
        return None

    def needs(self) -> list[str]:
        """The runs that this job takes as input, by the ids that they had when it was asked for."""
        path = self._files[JOB]
        try:
            return list(_json(path, file_stamp(path))["needs"])
        except (OSError, ValueError, KeyError, TypeError):
            return []  # `job` reports the damage.

    def feeders(self) -> tuple[Training, ...]:
        """The ToM runs of a training run, under the ids by which it knows them."""
        return replace(self.training(), fed_by=tuple(self.needs())).feeders

    def status(self) -> Status:
        # A worker marks its start before it takes the ticket, and its end before it lets go of the lock.
        done = self._completion()
        if done and done.finished:
            return done
        queued, started = self.ticket.exists(), self._files[STARTED].exists()
        if started and (home() / "locks").is_dir() and is_held(self.lock()):
            return Status(State.RUNNING)
        if queued:
            return Status(State.QUEUED)
        if done := self._completion():
            return done
        try:
            ended = json.loads((self.path / ENDED).read_text(encoding="utf-8"))
            return Status(State(ended["state"]), ended["reason"])
        except (OSError, ValueError, KeyError, TypeError):
            if started:
                return Status(State.FAILED, "Its worker was killed, or ran out of memory or disk. Retry it.")
            return Status(State.STOPPED, "It was stopped before it began.")

    def was_interrupted(self) -> bool:
        """Whether it has neither finished nor met a fault: it waits or runs, or was stopped or killed."""
        state = self.status().state
        has_met_a_fault = state is State.FAILED and (self.path / ENDED).exists()
        return self.path.exists() and state is not State.FINISHED and not has_met_a_fault

    def state_since(self, earlier: State) -> State:
        """A ticket is enough to know that a queued job still waits, and far cheaper than its whole status."""
        return earlier if earlier is State.QUEUED and self.ticket.exists() else self.status().state

    def _completion(self) -> Status | None:
        """Finished if the completion mark is there and the files match it; failed if they do not."""
        path = self._files[DONE]
        if (stamp := file_stamp(path)) is None:
            return None
        try:
            mark = _json(path, stamp)
            for name in (name for name in RESULTS if name in mark["files"]):
                size, changed, sha256 = mark["files"][name]
                path = self._files[name]
                now = file_stamp(path)
                if now != (size, changed) and cached_digest(path, now) != sha256:
                    raise ValueError(name)
            return Status(State.FINISHED, summary=_summary(self._files[DONE], stamp), job=self.job())
        except NotInstalled as error:
            return Status(State.FINISHED, str(error))
        except CpaError as error:
            return Status(State.FAILED, str(error))
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return Status(State.FAILED, f"{path} is damaged or missing. Retry the run to make it again.")

    def asked(self) -> int:
        """When the job was last asked for."""
        return (file_stamp(self._files[JOB]) or (0, 0))[1]

    def choose(self, when: int | None = None) -> None:
        """Makes it the one that tables show, among the runs or imports of its spec."""
        with suppress(OSError):  # A read-only workspace still returns what is stored.
            write_json(self._files[CHOSEN], when or time.time_ns())

    def chosen(self) -> int:
        """When it was last chosen, or else finished."""
        path = self._files[CHOSEN]
        with suppress(OSError, ValueError, TypeError):
            if stamp := file_stamp(path):
                return int(_json(path, stamp))
        return self.completed()

    def completed(self) -> int:
        """When the job finished: it tells a run from the same run deleted and made again."""
        return (file_stamp(self._files[DONE]) or (0, 0))[1]

    def require_finished(self) -> None:
        if not (status := self.status()).finished:
            why = status.reason or "Wait for it to finish."
            raise CpaError(
                f"Run {self.id} is {status.state}. {why}"
                if self.path.exists()
                else f"Run {self.id} is gone. Train it again."
            )

    def has(self, name: str) -> bool:
        """Whether the finished job left this result file."""
        return name in _json(self._files[DONE], file_stamp(self._files[DONE]))["files"]

    def content(self, name: str) -> Any:
        """A result file's content, or None if the job left no such file."""
        if not self.has(name):
            return None
        path = self.file(name)
        return _json(path, file_stamp(path))

    def explanation(self, game: str, player: int) -> dict[str, Any] | None:
        return (self.content(EXPLANATIONS) or {}).get(f"{game}/{player}")

    def file(self, name: str) -> Path:
        """A result file, checked against its checksum."""
        self.require_finished()
        path, mark = self.path / name, self.path / DONE
        if cached_digest(path, file_stamp(path)) != _json(mark, file_stamp(mark))["files"][name][2]:
            path.touch()  # `status` trusts an unchanged size and time, so change the time.
            self.require_finished()
        return path

    def table(self, name: str = PREDICTIONS) -> "pd.DataFrame":
        path = self.file(name)
        return _table(path, file_stamp(path)).copy(deep=False)

    def table_on(self, corpus: Corpus, name: str = PREDICTIONS) -> "pd.DataFrame":
        """To be set beside the games of its corpus."""
        return with_todays_names(self.table(name), self.job().corpus, corpus)

    def notes(self) -> dict[str, str]:
        """The name and the note that a user gave it. They are no part of its id."""
        blank = {"name": "", "note": ""}
        path = self._files[NOTES]
        with suppress(OSError, ValueError, KeyError, TypeError):
            if stamp := file_stamp(path):
                return {key: str(_json(path, stamp)[key]) for key in blank}
        return blank

    def annotate(self, name: str | None = None, note: str | None = None) -> None:
        given = {"name": name and " ".join(name.split()), "note": note}
        write_json(self._files[NOTES], self.notes() | {key: text for key, text in given.items() if text is not None})

    def curve(self) -> list[dict[str, float]]:
        rows = []
        for line in self.text(CURVE).splitlines():
            try:
                rows.append(json.loads(line))
            except ValueError:
                break  # The line that is being written.
        return rows

    def text(self, name: str) -> str:
        try:
            return (self.path / name).read_text(encoding="utf-8", errors="replace")
        except OSError:
            return ""

    def append(self, name: str, line: str) -> None:
        with (self.path / name).open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(line + "\n")

    def begin(self, *, keep_ticket: bool = False) -> None:
        """Clears an earlier attempt. The caller holds the lock. With its ticket kept, a killed job is queued again."""
        (self.path / STARTED).touch()
        for path in sorted(self.path.iterdir(), key=lambda path: path.name != DONE):
            is_kept = path.name in (STARTED, STOP, PLAYED, REPLIES) or path.name.endswith((JOB, ASKED, WANTED, NOTES))
            if not is_kept and not path.is_dir():  # A folder is its source, or the user's or their editor's.
                remove(path)
        if not keep_ticket:
            remove(self.ticket)

    def adopt(self, finished: Path) -> None:
        """Takes the files of a finished copy. The caller holds the lock. The user's own notes stay."""
        self.begin()
        for file in sorted(finished.iterdir(), key=lambda file: file.name == DONE):
            if file.is_dir():
                shutil.copytree(file, self.path / file.name, dirs_exist_ok=True)
            elif not (file.name == NOTES and self._files[NOTES].exists()):
                file.replace(self.path / file.name)
        remove(self.path / STOP)
        self._leave_queue()

    def write_table(self, name: str, table: "pd.DataFrame") -> None:
        with replacing(self.path / name) as scratch:
            scratch.write_bytes(table.to_parquet(index=False))

    def finish(self, summary: dict[str, Any]) -> None:
        stamps = {name: file_stamp(self.path / name) for name in RESULTS}
        files = {name: [*stamp, file_digest(self.path / name)] for name, stamp in stamps.items() if stamp}
        write_json(self.path / DONE, {"files": files, "summary": summary})
        for name in (PLAYED, REPLIES):
            remove(self.path / name)
        self._leave_queue()

    def _leave_queue(self) -> None:
        for path in (self.ticket, *self.path.glob(f"*{WANTED}")):
            remove(path)

    def end(self, state: State, reason: str) -> None:
        """Gives up on the job. Partial results go first, which leaves a full disk room for the reason."""
        try:
            for name in (DONE, *RESULTS, STOP):
                remove(self.path / name)
            write_json(self.path / ENDED, {"state": state, "reason": reason})
            remove(self.path / STARTED)
        finally:
            self._leave_queue()


def spec_of(job: ModelJob) -> RunSpec:
    """The spec of the model that a job trains or uses."""
    return job.spec if isinstance(job, Training | Probing) else StoredJob(job.run).training().spec


def is_job_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def stored_jobs(kind_folder: str = "runs") -> list[StoredJob]:
    """The training runs, or with "jobs" the inferences, probes and matches, oldest first."""
    root = home()
    names = os.listdir(root / kind_folder) if (root / kind_folder).is_dir() else []  # noqa: PTH208
    entries = [stored_job(name, root) for name in sorted(names) if _ID.fullmatch(name)]
    return sorted(entries, key=StoredJob.asked)


stored_job = lru_cache(maxsize=16_384)(StoredJob)  # For many at a time: making one costs more than its status.


def statuses() -> list[tuple[StoredJob, Status]]:
    """The runs, then the inferences, probes and matches."""
    return [(entry, entry.status()) for entry in (*stored_jobs(), *stored_jobs("jobs"))]


def folder_stamps() -> dict[str, int]:
    """When a file last came into or left each job's folder. It takes a tenth of the time of `statuses`."""
    stamps = {}
    for kind_folder in ("runs", "jobs"):
        with suppress(OSError), os.scandir(home() / kind_folder) as entries:  # A job may be deleted meanwhile.
            for entry in entries:
                stamps[entry.name] = entry.stat().st_mtime_ns
    return stamps


def finished_jobs() -> list[StoredJob]:
    return [entry for entry, status in statuses() if status.job]


def runs_beginning(name: str) -> list[StoredJob]:
    """The runs whose ids begin so."""
    return [entry for entry in stored_jobs() if len(name) >= LEAST_ID_LENGTH and entry.id.startswith(name)]


def find_run(name: str) -> StoredJob:
    """A run by its id, or by the first characters of it."""
    matches = runs_beginning(name)
    if len(matches) != 1:
        hint = suggest(name, [entry.id for entry in matches or stored_jobs()])
        raise CpaError(" ".join(f"There is no single run {name!r} in {home()}. {hint} `cpa runs` lists them.".split()))
    return matches[0]


def dependents(job_id: str) -> list[StoredJob]:
    """The runs, inferences and probes that need this run."""
    return [entry for entry in (*stored_jobs(), *stored_jobs("jobs")) if job_id in entry.needs()]


def delete(entry: StoredJob) -> None:
    for other in dependents(entry.id):
        if other.id.startswith("predict") and (entry.path / JOB).exists():
            shutil.copy(entry.path / JOB, other.path / TRAINED)
    try:
        with entry.lock().acquire(timeout=0.5):
            remove(entry.ticket)
            # A link is removed alone: what it points to lies outside the workspace.
            remove(entry.path if entry.path.is_symlink() else entry.path / DONE)
            shutil.rmtree(entry.path, ignore_errors=True)
    except Timeout:
        raise CpaError(f"Run {entry.id} is running. Stop it first.") from None
    for cached in (home() / "cache" / "features").glob(f"{entry.id}-*"):
        remove(cached)
