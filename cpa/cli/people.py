"""Commands for studies with people."""

import socket
from contextlib import suppress
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cpa.cli.output import CorpusOption, JsonOption, SetOption, aligned, emit, open_corpus, warn
from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError, FormatError, counted, suggest

if TYPE_CHECKING:
    from cpa.agents.reference import AgentRef

_LONGEST_TEXT = 2**20  # Bytes.
_QUESTIONS_NOTE = (
    "You will also be asked a few questions about yourself and your partner, who does not see your answers."
)


def _adopt_earlier_games() -> None:
    from cpa.people.legacy import adopt_earlier_games

    for problem in adopt_earlier_games():
        warn(problem)


def _text(file: Path) -> str:
    from cpa.files.text import read_lines

    text = "\n".join(read_lines(file, _LONGEST_TEXT)).strip()
    if not text or "\0" in text:
        raise FormatError(file, "holds no plain text. Save what participants are to read as a .txt file.")
    return text


def _partners(named: str, corpus: Corpus, settings: list[str]) -> "dict[str, AgentRef | None]":
    from cpa.agents import registry
    from cpa.people.sittings import PERSON
    from cpa.runs.spec_parsing import parse_settings

    names = list(dict.fromkeys(name.strip() for name in named.split(",")))
    others = [name for name in names if name.lower() != PERSON]
    (agents,) = registry.find_sides([others], corpus.environment.name, parse_settings(settings))
    partners: dict[str, AgentRef | None] = {PERSON: None} if len(others) < len(names) else {}
    for agent in agents:
        if agent.called.label in partners:
            raise CpaError(f"Two partners are called {agent.called.label}. Give each class a name of its own.")
        registry.remember(agent, corpus.environment.name)
        partners[agent.called.label] = agent
    return partners


def _listening(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        raise CpaError(f"Cannot listen on {address}:{port} ({error.strerror}). Choose another --port.") from None


def host(
    corpus: CorpusOption = "simulated",
    partner: Annotated[str, typer.Option(help="The conditions, with commas: person, or any agent.")] = "person",
    study: Annotated[str | None, typer.Option(help="Its name. The same name goes on with the same study.")] = None,
    consent: Annotated[Path | None, typer.Option(help="A text file: what participants agree to.")] = None,
    instructions: Annotated[Path | None, typer.Option(help="A text file, in place of the game's own rules.")] = None,
    code: Annotated[str | None, typer.Option(help="The completion code. By default each gets their own.")] = None,
    games: Annotated[int, typer.Option(min=1, help="The study is full once so many have begun.")] = 500,
    wait: Annotated[float, typer.Option(min=1, help="Seconds in the waiting room.")] = 300,
    patience: Annotated[float, typer.Option(min=1, help="Seconds for a move, after which a player has left.")] = 240,
    settings: SetOption = None,
    address: Annotated[str, typer.Option(help="Where to listen. Keep loopback behind a proxy.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8600,
) -> None:
    """Serve a study to participants, who play each other or an agent. Stopping it loses nothing."""
    import uvicorn
    from filelock import FileLock, Timeout

    from cpa.core.hashing import digest
    from cpa.environments.registry import writer_of
    from cpa.files.workspace import folder
    from cpa.people.participants import Design, open_study
    from cpa.people.server import application

    opened = open_corpus(corpus)
    rules = opened.environment.rules_of_play()(opened.games[0], 0).observe().instructions
    writer_of(opened.environment.name)
    partners = _partners(partner, opened, settings or [])
    design = Design(
        name=(study or "").strip() or f"{opened.name} with {', '.join(sorted(partners))}",
        corpus=opened,
        partners=partners,
        consent=_text(consent) if consent else files("cpa.people").joinpath("consent.txt").read_text("utf-8").strip(),
        instructions=_text(instructions) if instructions else f"{rules}\n\n{_QUESTIONS_NOTE}",
        code=code,
        most_games=games,
        wait_seconds=wait,
        move_seconds=patience,
    )
    _adopt_earlier_games()
    try:
        only_host = FileLock(folder("locks") / f"host-{digest(design.name)}").acquire(blocking=False)
    except Timeout:
        raise CpaError(
            f"The study {design.name!r} is being hosted already. Stop that, or give a new --study."
        ) from None
    with only_host, _listening(address, port) as listener:
        open_study(design)
        if not consent:
            warn("The consent text is a general one. Give the one that your ethics board approved with --consent.")
        place = f"[{address}]" if ":" in address else address
        link = f"http://{place}:{listener.getsockname()[1]}/?participant=ID"
        print(f"Hosting the study {design.name!r}. Participants open {link}", flush=True)
        # An access log would store ids and addresses before any consent.
        config = uvicorn.Config(application(design), log_level="warning", access_log=False, timeout_graceful_shutdown=1)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def people(
    study: Annotated[str | None, typer.Argument(help="By default the latest.")] = None,
    out: Annotated[Path | None, typer.Option(help="A new folder for its games, which opens as a corpus.")] = None,
    partner: Annotated[str | None, typer.Option(help="Export this condition alone.")] = None,
    unfinished: Annotated[bool, typer.Option("--unfinished", help="Export games that someone left, too.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show how a study with people fills and how its conditions compare, or export its games."""
    from cpa.people import exports, sittings
    from cpa.people.results import StudyResults
    from cpa.report.tables.cells import as_text

    _adopt_earlier_games()
    studies = {each.name: each for each in sittings.studies()}
    if not studies:
        raise CpaError("Nobody has played in this workspace yet. Start a study with `cpa host`.")
    if study is not None and study not in studies:
        raise CpaError(f"There is no study {study!r}. {suggest(study, studies)}")
    chosen = studies[study or next(iter(studies))]
    if out:
        place, games = exports.export(chosen, out, condition=partner, with_unfinished=unfinished)
        summary = {"study": chosen.name, "corpus": str(place), "games": games}
        emit(as_json, summary, [f"Wrote {counted(games, 'game')} to {place}. Open them with --corpus."])
        return
    if partner or unfinished:
        raise CpaError("--partner and --unfinished choose what is exported. Add --out.")
    results = StudyResults.of(chosen)
    outcome = results.outcomes[0]
    conditions = as_text(results.table(outcome).table).to_dict("records")
    findings = results.findings(outcome)
    lines = [f"{chosen.name}: {results.progress}", *findings]
    for rows in filter(None, (conditions, results.game_rows, results.participant_rows)):
        lines += ["", *aligned(rows, list(rows[0]))]
    if others := [repr(name) for name in studies if name != chosen.name]:
        lines += ["", f"Other studies: {', '.join(others)}."]
    summary = {"study": chosen.name, "studies": list(studies), "findings": findings}
    emit(as_json, summary | {"games": results.game_rows, "participants": results.participant_rows}, lines)


def withdraw(
    name: Annotated[str, typer.Argument(help="A game, or a participant's id or pseudonym.")],
    as_json: JsonOption = False,
) -> None:
    """Delete a person's game from all that the workspace holds, and name the exports and runs that used it."""
    from cpa.people import withdrawal

    _adopt_earlier_games()
    withdrawn = withdrawal.withdraw(name.strip())
    emit(as_json, asdict(withdrawn), [withdrawn.in_words])
