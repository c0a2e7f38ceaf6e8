"""Commands that let agents play, and compare their teams."""

from pathlib import Path
from typing import Annotated

import typer

from cpa.cli.output import (
    CorpusOption,
    DeviceOption,
    ForceOption,
    JsonOption,
    RayOption,
    ReuseOption,
    SetOption,
    WorkersOption,
    account_for,
    aligned,
    emit,
    open_corpus,
    warn,
)
from cpa.cli.waiting import following_logs, require_all_finished, run_on_workers, tell_what_is_kept
from cpa.core.errors import CpaError, suggest

_AGENT = "belief, silent, tell-all, another of ours, or file.py:Class. Several go with commas, and all means ours."
_SeedOption = Annotated[int, typer.Option(min=0, help="The same seed gives the same games.")]


def _listed(side: str) -> list[str]:
    from cpa.agents.shipped import BUILT_IN

    names = [name.strip() for name in side.split(",")]
    return [agent for name in names for agent in (BUILT_IN if name.lower() == "all" else [name])]


def play(
    a: Annotated[str, typer.Argument(help=f"Player 1: {_AGENT}")],
    b: Annotated[str, typer.Argument(help="The same, for player 2.")],
    corpus: CorpusOption = "simulated",
    out: Annotated[Path | None, typer.Option(help="A new folder for the games, which opens as a corpus.")] = None,
    seed: _SeedOption = 1,
    split: Annotated[str, typer.Option(help="all, test, validation or training.")] = "all",
    games: Annotated[int | None, typer.Option(min=1, help="Only the first so many.")] = None,
    settings: SetOption = None,
    force: ForceOption = False,
    reuse: ReuseOption = False,
    workers: WorkersOption = None,
    ray: RayOption = None,
    device: DeviceOption = "auto",
    as_json: JsonOption = False,
) -> None:
    """Let two agents play each game of a corpus. If it is stopped, asking again resumes."""
    from cpa.analysis.experiments import teamwork
    from cpa.devices.available import check_device
    from cpa.files.workspace import require_new_folder
    from cpa.report.words.jobs import outcome
    from cpa.runs.requests import requested
    from cpa.runs.spec_parsing import parse_settings
    from cpa.runs.worker.execute import run_now

    opened = open_corpus(corpus)
    sides = [_listed(a), _listed(b)]
    is_single = all(len(side) == 1 for side in sides)
    if out and not is_single:
        raise CpaError("--out takes the games of one match. Name one agent for each side.")
    if out:
        require_new_folder(out)
    options = parse_settings(settings or ())
    asked = teamwork.matches_between(sides, opened, options, seed=seed, split=split, games=games)
    matches = requested(asked, reuse=reuse, force=force)
    tell_what_is_kept(matches)
    if calls := teamwork.most_calls(matches, opened):
        warn(f"Cost: up to {calls:,} calls to a language model, one a turn. --games takes fewer games.")
    if is_single and not (workers or ray):
        try:
            with following_logs("Playing") as on_start:
                entries = [run_now(matches[0], check_device(device), on_start)]
        except KeyboardInterrupt:
            warn("Stopped. Finished games are kept: give the same command to resume.")
            raise
    else:
        entries = run_on_workers(matches, "matches", device=device, workers=workers, ray=ray)
        require_all_finished(entries)

    for entry in entries:
        entry.choose()
    summaries = [teamwork.match_summary(entry, opened) for entry in entries]
    lines = [f"{row['a']}+{row['b']} on {opened.name}: {outcome(row)}." for row in summaries]
    if out:
        teamwork.save_games(entries[0], opened, out)
        lines.append(f"Wrote the games to {out}. Open them with --corpus.")
    emit(as_json, summaries[0] if is_single else summaries, [*lines, teamwork.matches_note(opened)])


def teams(
    a: Annotated[str | None, typer.Argument(help="A team to compare, as in belief+silent, or a match's id.")] = None,
    b: Annotated[str | None, typer.Argument(help="The same, for what is subtracted.")] = None,
    corpus: CorpusOption = "simulated",
    metric: Annotated[
        str | None, typer.Option(help="actions or messages; also mistakes, or quality and words.")
    ] = None,
    seed: _SeedOption = 1,
    out: Annotated[Path | None, typer.Option(help="A folder for the tables and figures.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the teams that have played, and what a model of the partner changes. With two teams: A minus B."""
    from cpa.analysis.experiments.teams import team_named, teams_of
    from cpa.report.exhibits.teams import TeamExhibits
    from cpa.report.export.folder import write_exhibits
    from cpa.report.tables.cells import as_numbers, as_text
    from cpa.report.words.verdicts import sentence_on_sides
    from cpa.runs.store import statuses

    opened = open_corpus(corpus)
    outcomes = {outcome.name: outcome for outcome in opened.environment.rules_of_play().outcomes}
    name = (metric or next(iter(outcomes))).strip().lower()
    if name not in outcomes:
        raise CpaError(f"{metric!r} is no metric of these games. {suggest(name, outcomes)}")
    if (a is None) != (b is None):
        raise CpaError("Name two teams to compare, or none to list them all.")
    played = teams_of(opened, statuses(), seed)
    if not any(team.agents for team in played):
        raise CpaError(f"No team has played {opened.name} with seed {seed}. Try `cpa play belief belief`.")
    shown = TeamExhibits(opened, played, seed, outcomes[name])
    if a and b:
        contrast, table, figure = shown.pair(team_named(played, a), team_named(played, b))
        tables, others = {"teams": table}, [figure]
        finding, verdict = " ".join([sentence_on_sides(contrast), *contrast.cautions]), {"verdict": contrast.verdict}
    else:
        tables, others = (
            {"teams": shown.table, "partner_model": shown.partner_table},
            [shown.grid, shown.partner_figure],
        )
        finding, verdict = shown.answer, {}

    lines = []
    for exhibit in (exhibit for exhibit in tables.values() if not exhibit.is_empty):
        text = as_text(exhibit.table)
        lines += [f"{exhibit.title}:", *aligned(text.to_dict("records"), list(text)), ""]
    lines += filter(None, [finding, tables["teams"].source])
    if out:
        report = write_exhibits([(out, exhibit) for exhibit in (*tables.values(), *others)], {})
        lines.append(account_for(report, out))
    numbers = {key: as_numbers(exhibit.table) for key, exhibit in tables.items()}
    rows = {key: table.astype(object).where(table.notna(), None).to_dict("records") for key, table in numbers.items()}
    emit(as_json, {"corpus": opened.name, "metric": name, **rows, **verdict, "finding": finding}, lines)
