"""The reader of crafting games as tables."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cpa.core.corpus import Corpus, marked_name
from cpa.core.errors import CpaError, counted, readable, suggest
from cpa.core.reader import Reader
from cpa.core.splits import SPLITS, UNASSIGNED, balanced_split, split_named
from cpa.core.vocabulary import Vocabulary
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.simulator import simulate
from cpa.environments.crafting.tables.cells import Tables, require_clear_decimals, seconds, with_empty_blanks
from cpa.environments.crafting.tables.events import read_chat, read_pop_ups
from cpa.environments.crafting.tables.games import by_game
from cpa.environments.crafting.tables.layout import CHAT, GAMES, QUESTIONS, TABLES, YES
from cpa.environments.crafting.tables.names import Materials, Speakers, speakers_in
from cpa.environments.crafting.tables.plans import read_plan
from cpa.environments.crafting.tables.rows import find_files, read_tables
from cpa.environments.crafting.tables.writer import write_tables
from cpa.environments.crafting.vocabulary import MOVES, NOT_SURE, TOOLS
from cpa.files.sheets import CSV_SUFFIXES
from cpa.files.tables import Row, RowError

_NO_SETTINGS = Row("", 0, {})


def _settings(tables: Tables) -> Row:
    """The game's row in the table of games."""
    first, *others = tables[GAMES] or [_NO_SETTINGS]
    for row in others:
        if row.cells != first.cells:
            raise row.fault(f"names the same game as row {first.number}. Keep one.")
    return first


def _split(settings: Row) -> str:
    given = settings.name("split") or UNASSIGNED
    if split_named(given) not in (*SPLITS, UNASSIGNED):
        raise settings.fault(f"{given[:60]!r} is not a split. {suggest(given, SPLITS)}")
    return split_named(given)


def _game(
    name: str, tables: Tables, materials: Materials, all_speakers: Collection[str], warnings: list[str]
) -> CraftingGame:
    for table, rows in tables.items():
        for row in rows:  # A message that is lost does not spoil its game, so `read_chat` sees to the texts.
            row.require_values(column for column in TABLES[table].all if column != "text")
    settings = _settings(tables)
    speakers = Speakers(tables, all_speakers)
    plan, hidden = read_plan(tables, settings, materials, speakers)
    chat = read_chat(tables[CHAT], materials, speakers, warnings)
    pairs, unpaired = read_pop_ups(tables[QUESTIONS], materials, speakers)
    times = [said.second for said in chat] + [seconds(row, "second") or 0 for row in tables[QUESTIONS]]
    duration = seconds(settings, "duration") or max(times, default=0) + 1
    agent = speakers.player(settings, "agent") if settings.name("agent") else None
    return CraftingGame(name, 0, max(duration, 1), plan, hidden, chat, pairs, unpaired=unpaired, agent=agent)


def _vocabulary(games: Sequence[CraftingGame], has_clock: bool) -> Vocabulary | None:
    """None if these are MindCraft's games in every way."""
    plans = [game.plan for game in games]
    tools = {tool for plan in plans for tool in (*plan.tools.values(), *plan.edge_tools.values()) if tool}
    are_minecrafts = all(plan.lexicon.is_minecraft and plan.has_mindcraft_rules for plan in plans)
    if are_minecrafts and has_clock and tools <= set(TOOLS):
        return None
    names = {material for plan in plans for material in plan.materials}
    for given in (given for game in games for given in game.submissions):
        names |= {*given.subjects, given.record.answers[-1]} - {NOT_SURE}
    return Vocabulary(tuple(sorted(names)), tuple(sorted(tools)), has_clock)


def _remarks(games: Sequence[CraftingGame], splits: Mapping[str, str], *, simulated: bool) -> list[str]:
    """What is allowed, but is more often a slip."""
    remarks = []
    silent = [game.id for game in games if not game.utterances]
    if silent and not simulated:  # Agents may well play without a word.
        remarks.append(f"has no chat for {counted(len(silent), 'game')}, first {silent[0]}. Check the column game.")
    if not any(any(game.hidden) for game in games):
        remarks.append("hides no recipe from anyone, so there is nothing to predict. Fill in hidden_from.")
    seconds_said = [said.second for game in games for said in game.utterances]
    if len(seconds_said) > 1 and not any(seconds_said):
        remarks.append("has every message at second 0. If the column second has formulas, recalculate them.")
    if left_out := [game.id for game in games if splits[game.id] == UNASSIGNED]:
        remarks.append(
            f"gives no split for {counted(len(left_out), 'game')}, first {left_out[0]}. "
            "Give one in the table games, to train or test on them."
        )
    moves = {said.move.name for game in games for said in game.utterances if said.move}
    if own_moves := sorted(moves - set(MOVES)):
        remarks.append(
            f"has {counted(len(own_moves), 'move')} that the shipped models cannot tell apart, first "
            f"{own_moves[0][:60]!r}. They know MindCraft's, such as Statement-Recipe and Inquiry-Recipe."
        )
    return remarks


class CraftingTables(Reader):
    environment = CRAFTING
    title = "tables of"
    expects = "Crafting games as tables need plans.csv and chat.csv, or a workbook with sheets of those names."
    writes = True

    def files(self, path: Path) -> list[Path]:
        return find_files(path)

    def copy(self, corpus: Corpus, path: Path, folder: Path) -> Path:
        write_tables(corpus, folder)
        return folder

    def write(self, corpus: Corpus, folder: Path) -> None:
        write_tables(corpus, folder)

    def sample(self) -> Corpus:
        return simulate(10, 1)

    def read(self, path: Path, source: str, name: str | None) -> Corpus:
        files = find_files(path)
        warnings: list[str] = []
        tables = with_empty_blanks(read_tables(files, warnings))
        require_clear_decimals(tables)
        materials = Materials(tables, warnings)
        all_speakers = {speaker.casefold() for speaker, _ in speakers_in(tables)}

        games, skipped, splits = [], [], {}
        for game_id, own in by_game(tables, warnings).items():
            try:
                game = _game(game_id, own, materials, all_speakers, warnings)
                splits[game_id] = _split(_settings(own))
                games.append(game)
            except RowError as error:
                skipped.append(f"Skipped {game_id}: {error}")
        if not games:
            reasons = skipped[:5] or ["Its table plans has no rows. Add one for each ingredient of each recipe."]
            raise CpaError("\n".join([f"{readable(str(path))}: none of its games can be read.", *reasons]))

        has_no_pairs = not any(game.pairs for game in games)
        games = [replace(game, asks_unpaired=has_no_pairs) for game in games]
        if set(splits.values()) == {UNASSIGNED}:
            splits = balanced_split(games)
        simulated = any(row.name("simulated").lower() in (YES, "true", "1") for row in tables[GAMES])
        warnings += [readable(f"{path}: {remark}") for remark in _remarks(games, splits, simulated=simulated)]

        name = name or readable(files[0].parent.name if files[0].suffix.lower() in CSV_SUFFIXES else files[0].stem)
        name = marked_name(name, simulated=simulated)
        has_clock = any(row.text("second") for row in tables[CHAT])
        environment = CRAFTING.with_vocabulary(_vocabulary(games, has_clock))
        return Corpus(
            name, source, tuple(games), splits, simulated, tuple(skipped), tuple(warnings), environment=environment
        )
