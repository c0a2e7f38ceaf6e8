"""What a language model gave. Replies belong to one job, which keeps them until it ends so that it can resume."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from cpa.core.errors import CpaError
from cpa.core.hashing import digest
from cpa.predictors.prompted.reading import without_reasoning


@dataclass(frozen=True)
class Reply:
    model: str  # As the server names it, or with its revision.
    text: str = ""
    scores: list[list[float]] | None = None  # In place of a text: the log-likelihoods of each question's answers.
    is_cut_off: bool = False  # By a limit on its tokens, or by the server.
    refused: list[str] = field(default_factory=list)  # The parameters that the server did not take.

    @property
    def is_whole(self) -> bool:
        return self.scores is not None or (bool(without_reasoning(self.text).strip()) and not self.is_cut_off)


class Replies:
    """Each under the hash of who was asked, and what. All of one `asked_of` must come from one model."""

    def __init__(self, path: Path | None = None, expected_model: str = "") -> None:
        self._path = path
        self._expected_model = expected_model
        self._replies: dict[str, Reply] = {}
        self._models: dict[str, str] = {}
        for line in path.read_text(encoding="utf-8").splitlines() if path and path.exists() else ():
            with suppress(ValueError):  # A line that was cut off.
                asked_of, key, fields = json.loads(line)
                self._add(asked_of, key, Reply(**fields))

    def require_same_model(self, asked_of: str, reply: Reply) -> None:
        earlier = self._models.setdefault(asked_of, self._expected_model or reply.model)
        if reply.model != earlier:
            raise CpaError(
                f"The language model is now {reply.model}, and was {earlier} before. Bring that one back, or start a "
                "new run: add --force, or delete this one on Train."
            )

    def _add(self, asked_of: str, key: str, reply: Reply) -> None:
        self.require_same_model(asked_of, reply)
        self._replies[key] = reply

    def has(self, asked_of: object, question: object) -> bool:
        return digest([asked_of, question]) in self._replies

    def get(self, asked_of: object, question: object, ask: Callable[[], Reply]) -> Reply:
        """`ask` is called unless there is a reply. An empty or cut-off one is asked for again by a later attempt."""
        key = digest([asked_of, question])
        if key not in self._replies:
            reply = ask()
            self._add(digest(asked_of), key, reply)
            if self._path and reply.is_whole:
                with self._path.open("a", encoding="utf-8") as file:
                    # The line break comes first, in case the last attempt was killed within a line.
                    file.write("\n" + json.dumps([digest(asked_of), key, asdict(reply)]))
        return self._replies[key]

    def summary(self) -> dict[str, Any]:
        """Who answered, and how many requests went without each parameter. Empty if nothing was asked."""
        if not self._replies:
            return {}
        refused = Counter(name for reply in self._replies.values() for name in reply.refused)
        return {"language_model": " and ".join(sorted(set(self._models.values()))), "refused": dict(refused)}


_of_job: ContextVar[Replies | None] = ContextVar("the job's replies", default=None)


@contextmanager
def keeping_replies(path: Path, expected_model: str = "") -> Iterator[Replies]:
    replies = Replies(path, expected_model)
    token = _of_job.set(replies)
    try:
        yield replies
    finally:
        _of_job.reset(token)


def replies_to_use() -> Replies:
    """The job's. Outside a job nothing is kept from before."""
    return _of_job.get() or Replies()
