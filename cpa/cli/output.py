"""Options that commands share, and their output: results on standard output, all else on standard error."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, TextColumn, TimeElapsedColumn

from cpa.corpus.corpus import Corpus
from cpa.corpus.sources import load_corpus

CorpusOption = Annotated[str, typer.Option("--corpus", help="simulated, mindcraft, a folder or an archive.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
DeviceOption = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]
SizeOption = Annotated[str | None, typer.Option(help="compact (the default) or paper.")]
EpochsOption = Annotated[int | None, typer.Option(help="At most this many; by default 40, or 200 at paper size.")]
EncoderOption = Annotated[str | None, typer.Option(help="A Hugging Face model or a folder, for modality D.")]


def warn(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def open_corpus(source: str) -> Corpus:
    corpus = load_corpus(source)
    for problem in (*corpus.skipped, *corpus.warnings):
        warn(problem)
    return corpus


def emit(as_json: bool, value: Any, lines: Iterable[str]) -> None:
    print(json.dumps(value, indent=1, allow_nan=False) if as_json else "\n".join(lines))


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
