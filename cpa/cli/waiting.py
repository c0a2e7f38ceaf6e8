"""Shows the progress of jobs on standard error, while a command waits for them."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.live import Live
from rich.progress import MofNCompleteColumn
from rich.text import Text

from cpa.cli.output import progress_bar, warn
from cpa.core.errors import CpaError

if TYPE_CHECKING:
    from cpa.runs.jobs import Job
    from cpa.runs.store import StoredJob

_START_ANEW = "Add --force to start anew, as you must after a change to a file or a variable that your code reads."


@contextmanager
def following_logs(verb: str) -> Iterator[Callable[["StoredJob"], None]]:
    """For jobs in this process. Call what it gives as each one starts, and the end of its log is shown."""
    from cpa.runs.store import LOG

    started: list[StoredJob] = []

    def on_start(entry: "StoredJob") -> None:
        started.append(entry)
        warn(f"{verb} {entry.job().name.label} ({entry.id})")

    def last_line() -> Text:
        return Text("".join(started[-1].text(LOG).splitlines()[-1:]) if started else "")

    with (
        redirect_stdout(sys.stderr),  # A library may print.
        Live(console=Console(stderr=True), transient=True, get_renderable=last_line, redirect_stdout=False),
    ):
        yield on_start


def tell_what_is_kept(jobs: Sequence["Job"]) -> None:
    from cpa.runs.store import PLAYED, REPLIES, StoredJob

    entries = [StoredJob(job.id) for job in jobs]
    if stored := sum(entry.status().finished for entry in entries):
        warn(f"Stored, and not done again: {stored} of {len(jobs)}. {_START_ANEW}")
    elif any((entry.path / name).exists() for entry in entries for name in (PLAYED, REPLIES)):
        warn(f"It goes on from where it ended before. {_START_ANEW}")


def run_on_workers(jobs: Sequence["Job"], title: str, **options: Any) -> list["StoredJob"]:
    """`pool.run_all`, with a progress bar."""
    from cpa.runs.worker import pool

    try:
        with progress_bar(MofNCompleteColumn()) as bar:
            task = bar.add_task(title, total=len(jobs))
            return pool.run_all(jobs, lambda ended: bar.update(task, completed=ended), **options)
    except KeyboardInterrupt:
        warn("Stopped. Finished runs are kept: give the same command to resume.")
        raise


def require_all_finished(submitted: Sequence["StoredJob"]) -> None:
    if unfinished := [status.reason for entry in submitted if not (status := entry.status()).finished]:
        raise CpaError(
            f"{len(unfinished)} of {len(submitted)} did not finish; the same command with --reuse retries those alone. "
            f"The first: {unfinished[0]}"
        )
