"""Commands for a paper and its co-authors: comparing, naming and passing on runs."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from cpa.cli.output import CorpusOption, JsonOption, account_for, emit, open_corpus, warn
from cpa.core.errors import counted
from cpa.core.metrics import METRICS
from cpa.environments.extensions.wording import note_on
from cpa.runs.spec import FIELDS

_SIDE = "A run's id, ids joined by commas, a control, or a model with any fields, as in grounded,modalities=D."


def compare(
    a: Annotated[str, typer.Argument(help=_SIDE)],
    b: Annotated[str, typer.Argument(help="The same, for what is subtracted.")],
    task: Annotated[str, typer.Option(help=FIELDS["task"].help)],
    corpus: CorpusOption = "simulated",
    margin: Annotated[
        float | None, typer.Option(help="A smaller difference counts as none: 2, or 0 for your metric.")
    ] = None,
    metric: Annotated[
        str, typer.Option(help=f"{', '.join(METRICS)}; for ToM, f1 or accuracy; or file.py:function.")
    ] = "f1",
    out: Annotated[Path | None, typer.Option(help="A folder for its tables and figures, slices and edges too.")] = None,
    as_json: JsonOption = False,
) -> None:
    """A minus B, paired on the test games that neither has seen."""
    from cpa.analysis.asking.comparing import comparison_summary, margin_for, named_pair
    from cpa.analysis.scores.metrics import parse_metric
    from cpa.report.exhibits.pair import PairExhibits
    from cpa.report.export.folder import write_exhibits
    from cpa.report.words.verdicts import sentence_on_sides
    from cpa.runs.spec_parsing import task_in

    opened = open_corpus(corpus)
    asked = task_in(opened.environment, task)
    chosen = parse_metric(metric, asked)
    with redirect_stdout(sys.stderr):
        results, side_a, side_b = named_pair(opened, asked, a, b)
    exhibits = PairExhibits(results, side_a, side_b, margin_for(chosen, margin), chosen)
    difference = exhibits.contrast
    assert difference
    summary = comparison_summary(side_a, side_b, chosen, difference)
    differs = [
        f"{name} ({of_a or 'none'} against {of_b or 'none'})" for name, (of_a, of_b) in summary["differs"].items()
    ]
    lines = [
        f"A: {summary['a']}: {summary['metric']} {difference.a.score:.{difference.decimals}f}",
        f"B: {summary['b']}: {summary['metric']} {difference.b.score:.{difference.decimals}f}",
        f"They differ in: {'; '.join(differs) or 'nothing'}.",
        f"On {opened.name}. {sentence_on_sides(difference)}",
        *difference.cautions,
        note_on(opened),
    ]
    if out:
        edges = {out / f"edges-{exhibits.difference.name}.csv": exhibits.edges()}
        report = write_exhibits([(out, exhibit) for exhibit in exhibits.all()], edges)
        lines.append(account_for(report, out))
    emit(as_json, summary, filter(None, lines))


def note(
    run: Annotated[str, typer.Argument(help="A run's id or its first characters.")],
    name: Annotated[str | None, typer.Option(help="What lists and tables call it. An empty one removes it.")] = None,
    text: Annotated[str | None, typer.Option(help="A note to keep with it.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Give a run a name or a note, or show them."""
    from cpa.runs.store import find_run

    entry = find_run(run)
    if (name, text) != (None, None):
        entry.annotate(name, text)
    emit(as_json, {"run": entry.id, **entry.notes()}, [f"{key}: {value}" for key, value in entry.notes().items()])


def pack(
    out: Annotated[Path, typer.Argument(help="A new zip file.")],
    corpus: CorpusOption = "simulated",
    with_games: Annotated[bool, typer.Option("--with-games", help="Put the games in too.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would go in, and pack nothing.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Pack a corpus's finished runs for another machine."""
    from cpa.runs import packing

    opened = open_corpus(corpus)
    contents = packing.contents(opened, with_games=with_games)
    lines = ["The bundle holds:", *(f"- {sentence}" for sentence in contents)]
    if dry_run:
        return emit(as_json, {"corpus": opened.name, "contents": contents}, lines)
    warn("\n".join(lines))
    packed = packing.pack(opened, out, with_games=with_games)
    emit(as_json, packed, [f"Packed {counted(packed['runs'], 'run')} on {packed['corpus']} into {out}."])


def unpack(file: Annotated[Path, typer.Argument(help="What `cpa pack` wrote.")], as_json: JsonOption = False) -> None:
    """Add a bundle's runs to this workspace. It checks every file, overwrites nothing and runs nothing."""
    from cpa.runs import unpacking

    added = unpacking.unpack(file)
    emit(
        as_json,
        added,
        [unpacking.unpacked_in_words(added), *([f"Use --corpus {added['source']}"] if added["source"] else [])],
    )
