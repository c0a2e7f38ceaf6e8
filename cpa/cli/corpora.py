"""Commands on games and corpora."""

import time
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import DownloadColumn

from cpa.cli.output import CorpusOption, JsonOption, aligned, emit, open_corpus, progress_bar, warn
from cpa.environments.crafting import simulator
from cpa.environments.crafting.download.audit import audit, audit_lines
from cpa.environments.crafting.summary import game_details, game_rows
from cpa.environments.sources import MINDCRAFT


def games(corpus: CorpusOption = "simulated", as_json: JsonOption = False) -> None:
    """List a corpus's games."""
    rows = game_rows(open_corpus(corpus))
    emit(as_json, rows, aligned(rows, list(rows[0])))


def show(
    game: Annotated[str, typer.Argument(help="The game's id: its folder's name.")],
    corpus: CorpusOption = "simulated",
    as_json: JsonOption = False,
) -> None:
    """Show one game: its plan, what each player lacks, and the chat."""
    opened = open_corpus(corpus)
    found = opened.game(game)
    details = game_details(opened, found)
    lines = [
        f"{found.id} ({opened.name}, {details['split']}): {found.duration} s, {len(found.pairs)} question pairs"
        + f", {len(found.unpaired)} unpaired answers" * bool(found.unpaired),
        "",
    ]
    for product, (bottom, top) in found.plan.recipes.items():
        lacking = "".join(
            f"  (hidden from player {n})" for n, hidden in enumerate(found.hidden, 1) if product in hidden
        )
        lines.append(f"{product} = {bottom} + {top}{lacking}")
    chat = [said | {"materials": " ".join(said["materials"])} for said in details["utterances"]]
    emit(as_json, details, [*lines, "", *aligned(chat, ["second", "speaker", "move", "text", "materials"])])


def simulate(
    out: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    games: Annotated[int, typer.Option(help="How many.")] = simulator.GAMES,
    seed: Annotated[int, typer.Option(min=0, max=999_999_999, help="0 gives the default corpus.")] = 0,
    reveal: Annotated[float, typer.Option(help="0 to 1: how much the answers tell that the chat does not.")] = 0.0,
    as_json: JsonOption = False,
) -> None:
    """Write simulated games as MindCraft folders."""
    from cpa.environments.crafting.mindcraft.writer import write_corpus

    write_corpus(simulator.simulate(games, seed, reveal), out)
    emit(as_json, {"corpus": str(out), "games": games}, [f"Wrote {games} simulated games to {out}."])


def download(as_json: JsonOption = False) -> None:
    """Fetch the real MindCraft corpus, resuming an earlier try, and check it."""
    from cpa.environments.crafting.download.fetch import download as fetch_corpus

    with progress_bar(DownloadColumn()) as bar:
        task, told = bar.add_task("listing"), 0.0

        def on_progress(name: str, done: int, total: int) -> None:
            nonlocal told
            bar.update(task, description=name, completed=done, total=total)
            if bar.disable and time.monotonic() - told > 2:  # A log gets a line now and then.
                told = time.monotonic()
                warn(f"{done / 1e6:.0f} of {total / 1e6:.0f} MB: {name}")

        root = fetch_corpus(on_progress, tell=warn)
    report = audit(open_corpus(MINDCRAFT))
    emit(
        as_json,
        {"corpus": str(root), **report},
        [f"The corpus is in {root}. Use --corpus mindcraft.", *audit_lines(report)],
    )
