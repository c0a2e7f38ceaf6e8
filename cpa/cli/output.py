"""Options that commands share, and their output: results on standard output, all else on standard error."""

import inspect
import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, TextColumn, TimeElapsedColumn

from cpa.core.corpus import Corpus
from cpa.core.errors import counted
from cpa.environments.sources import load_corpus
from cpa.predictors.interface.spec import flag
from cpa.runs.spec import FIELDS, FLAGGED_OPTIONS

if TYPE_CHECKING:
    from cpa.report.export.folder import Report

CorpusOption = Annotated[
    str, typer.Option("--corpus", help="simulated, a downloaded corpus's name, or a file, folder or archive of games.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
DeviceOption = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="An option of a model or an agent; any number.")
]
WorkersOption = Annotated[int | None, typer.Option(min=1, max=256, help="Jobs at once; by default, what fits.")]
RayOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the Ray cluster at host:port.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Start anew, whatever is stored.")]
ReuseOption = Annotated[
    bool, typer.Option("--reuse", help="Take what is stored, even of your own code or a language model.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the cost, and start nothing.")]


def with_field_flags(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command, in its **fields, a flag for each of these fields of a run."""

    def flag_for(name: str) -> inspect.Parameter:
        usual = FLAGGED_OPTIONS.get(name)
        about = (
            FIELDS[name].help
            if name in FIELDS
            else f"The same as --set {name}={'true' if usual is False else 'VALUE'}."
        )
        kind = Annotated[bool if usual is False else str | None, typer.Option(f"--{flag(name)}", help=about)]  # type: ignore[valid-type]
        return inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=False if usual is False else None, annotation=kind
        )

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *parameters, _ = inspect.signature(command).parameters.values()
        command.__signature__ = inspect.Signature([*parameters, *map(flag_for, names)])  # type: ignore[attr-defined]
        command.__annotations__ = {
            name: parameter.annotation for name, parameter in inspect.signature(command).parameters.items()
        }
        return command

    return decorate


def warn(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def open_corpus(source: str) -> Corpus:
    corpus = load_corpus(source)
    for problem in (*corpus.skipped, *corpus.warnings):
        warn(problem)
    return corpus


def emit(as_json: bool, value: Any, lines: Iterable[str]) -> None:
    print(json.dumps(value, indent=1, allow_nan=False) if as_json else "\n".join(lines))


def account_for(report: "Report", out: Path) -> str:
    """Warns of what was left out, and returns the line that says what was written."""
    for omission in report.left_out:
        warn(f"Left out {omission}")
    return f"Wrote {counted(len(report.written), 'file')} to {out}."


def aligned(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> list[str]:
    """A plain table, never wrapped or cut, so that ids can be copied and lines searched."""

    def cell(value: Any) -> str:
        return f"{value:.1f}" if isinstance(value, float) else "" if value is None else str(value)

    grid = [list(columns), *([cell(row.get(name)) for name in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in grid]


def progress_bar(count: ProgressColumn) -> Progress:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), count, TimeElapsedColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)
