"""Commands on games and corpora."""

import time
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import DownloadColumn

from cpa.cli.output import CorpusOption, JsonOption, aligned, emit, open_corpus, progress_bar, warn
from cpa.core.errors import CpaError, counted, suggest
from cpa.environments.browsing import game_details, game_rows
from cpa.environments.crafting import simulator
from cpa.environments.crafting.made_up import kitchen_corpus
from cpa.environments.crafting.tables.writer import write_tables
from cpa.environments.extensions.browsing import Browsing
from cpa.environments.extensions.wording import Wording
from cpa.environments.registry import downloads


def games(corpus: CorpusOption = "simulated", as_json: JsonOption = False) -> None:
    """List a corpus's games."""
    rows = game_rows(open_corpus(corpus))
    emit(as_json, rows, aligned(rows, list(rows[0])))


def show(
    game: Annotated[str, typer.Argument(help="The game's id, as `cpa games` lists it.")],
    corpus: CorpusOption = "simulated",
    as_json: JsonOption = False,
) -> None:
    """Show one game: its plan, what each player lacks, and the chat."""
    opened = open_corpus(corpus)
    environment, shown = opened.environment, opened.game(game)
    browsing = Browsing.of(environment)
    summary = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in browsing.summary(shown).items())
    chat = [
        {
            "second" if environment.has_clock else "message": said.second,
            "speaker": said.speaker,
            "move": said.move and said.move.name,
            "text": Wording.of(environment).move_text(said.move) if said.move and not said.text else said.text,
        }
        for said in shown.messages
    ]
    lines = [f"{shown.id} ({opened.name}, {opened.splits[shown.id]}): {summary}", "", *browsing.plan_lines(shown)]
    if chat:
        lines += ["", *aligned(chat, list(chat[0]))]
    emit(as_json, game_details(opened, shown), lines)


def simulate(
    out: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    games: Annotated[int, typer.Option(help="How many.")] = simulator.GAMES,
    seed: Annotated[int, typer.Option(min=0, max=999_999_999, help="0 gives the default corpus.")] = 0,
    reveal: Annotated[float, typer.Option(help="0 to 1: how much the answers tell that the chat does not.")] = 0.0,
    materials: Annotated[int | None, typer.Option(help="Write tables of kitchen plans of this size instead.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Write simulated games as MindCraft folders."""
    from cpa.environments.crafting.mindcraft.writer import write_corpus

    if materials is None:
        write_corpus(simulator.simulate(games, seed, reveal), out)
    elif reveal:
        raise CpaError("Kitchen games have no questions, so --reveal does nothing. Leave it out.")
    else:
        write_tables(kitchen_corpus(games, seed, materials), out)
    emit(as_json, {"corpus": str(out), "games": games}, [f"Wrote {games} simulated games to {out}."])


def export(
    out: Annotated[Path, typer.Argument(help="A new folder for CSV files, or a new file that ends in .xlsx.")],
    corpus: CorpusOption = "simulated",
    as_json: JsonOption = False,
) -> None:
    """Write a crafting corpus as tables."""
    opened = open_corpus(corpus)
    write_tables(opened, out)
    lines = [f"Wrote {counted(len(opened.games), 'game')} of {opened.name} to {out}."]
    if opened.has_video:
        lines.append("Tables hold no video, so it was left out.")
    emit(as_json, {"corpus": str(out), "games": len(opened.games)}, lines)


def download(
    name: Annotated[str, typer.Argument(help="mindcraft or dialop.")] = "mindcraft", as_json: JsonOption = False
) -> None:
    """Fetch a real corpus, keeping the whole files of an earlier try, and check it."""
    if not (wanted := downloads().get(name.strip().lower())):
        raise CpaError(f"{name!r} is no corpus to download. {suggest(name, downloads())}")

    with progress_bar(DownloadColumn()) as bar:
        task, told = bar.add_task("listing"), 0.0

        def on_progress(file: str, done: int, total: int) -> None:
            nonlocal told
            bar.update(task, description=file, completed=done, total=total)
            if bar.disable and time.monotonic() - told > 2:  # A log gets a line now and then.
                told = time.monotonic()
                warn(f"{done / 1e6:.0f} of {total / 1e6:.0f} MB: {file}")

        root = wanted.fetch(on_progress, tell=warn)
    report = wanted.audit(open_corpus(wanted.name))
    emit(
        as_json,
        {"corpus": str(root), **report},
        [f"The corpus is in {root}. Use --corpus {wanted.name}.", *wanted.audit_lines(report)],
    )
