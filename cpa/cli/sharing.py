"""Commands for a paper and its co-authors: comparing, naming and passing on runs."""

from pathlib import Path
from typing import Annotated

import typer

from cpa.cli.output import CorpusOption, JsonOption, emit, open_corpus, warn
from cpa.core.errors import counted
from cpa.runs.spec import FIELDS

_SIDE = "A run's id, ids joined by commas, a control, or a model with any fields, as in grounded,modalities=D."


def compare(
    a: Annotated[str, typer.Argument(help=_SIDE)],
    b: Annotated[str, typer.Argument(help="The same, for what is subtracted.")],
    task: Annotated[str, typer.Option(help=FIELDS["task"].help)],
    corpus: CorpusOption = "simulated",
    margin: Annotated[float, typer.Option(min=0.1, max=50, help="Differences smaller than this count as none.")] = 2.0,
    out: Annotated[Path | None, typer.Option(help="A folder for its tables and figures, slices and edges too.")] = None,
    as_json: JsonOption = False,
) -> None:
    """A minus B, paired on the test games that both have."""
    from cpa.evaluation.contenders import find_pair
    from cpa.evaluation.pairing import Pair
    from cpa.evaluation.results import load_results

    results = load_results(opened := open_corpus(corpus))
    pair = Pair(*find_pair(results, FIELDS["task"].parse(task), a, b), margin)
    lines = [
        f"{name}: {side.label}: F1 {f1:.1f}" for name, side, f1 in zip("AB", (pair.a, pair.b), pair.scores, strict=True)
    ]
    differs = "; ".join(
        f"{name} ({one or 'none'} against {two or 'none'})" for name, (one, two) in pair.differences.items()
    )
    lines += [
        f"They differ in: {differs or 'nothing'}.",
        f"On {opened.name}. {pair.sentence}",
        *pair.cautions,
        opened.note,
    ]
    if out:
        from cpa.report.pair_exhibits import PairExhibits
        from cpa.report.report import write_exhibits

        exhibits = PairExhibits(results, pair.a, pair.b, margin)
        made = write_exhibits(
            [(out, own) for own in exhibits.all()], {out / f"edges-{exhibits.difference.name}.csv": exhibits.edges()}
        )
        for omission in made.left_out:
            warn(f"Left out {omission}")
        lines.append(f"Wrote {len(made.written)} files to {out}.")
    emit(as_json, pair.summary(), filter(None, lines))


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
    as_json: JsonOption = False,
) -> None:
    """Pack a corpus's finished runs for another machine."""
    from cpa.runs import bundle

    packed = bundle.pack(open_corpus(corpus), out, with_games=with_games)
    emit(as_json, packed, [f"Packed {counted(packed['runs'], 'run')} on {packed['corpus']} into {out}."])


def unpack(file: Annotated[Path, typer.Argument(help="What `cpa pack` wrote.")], as_json: JsonOption = False) -> None:
    """Add a bundle's runs to this workspace. It checks every file, overwrites nothing and runs nothing."""
    from cpa.runs import bundle

    added = bundle.unpack(file)
    emit(
        as_json,
        added,
        [bundle.unpacked_in_words(added), *([f"Use --corpus {added['source']}"] if added["source"] else [])],
    )
