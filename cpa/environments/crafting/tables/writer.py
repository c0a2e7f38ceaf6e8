"""Writes a crafting corpus as tables."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from cpa.core.corpus import Corpus
from cpa.core.errors import CpaError
from cpa.core.players import PLAYERS
from cpa.core.tasks import MINDCRAFT_TOM_TASKS
from cpa.environments.crafting.environment import CRAFTING
from cpa.environments.crafting.game import CraftingGame, crafting_games
from cpa.environments.crafting.mentions import NICKNAMES
from cpa.environments.crafting.questions import Submission
from cpa.environments.crafting.tables import layout
from cpa.environments.crafting.vocabulary import NO_MINE
from cpa.files.sheets import write_csv, write_workbook
from cpa.files.workspace import new_folder, replacing

Record = Mapping[str, object]  # A row, by column.


def _plan(game: CraftingGame) -> Iterator[Record]:
    for product, parts in game.plan.recipes.items():
        lacking = [player for player in PLAYERS if product in game.hidden[player - 1]]
        hidden_from = layout.BOTH if len(lacking) > 1 else min(lacking, default=None)
        for part in parts:
            tool = game.plan.edge_tools[part, product]
            yield {"game": game.id, "product": product, "ingredient": part, "hidden_from": hidden_from, "tool": tool}


def _materials(game: CraftingGame) -> Iterator[Record]:
    """Those of which the plan's rows do not say everything."""
    for node in game.plan.nodes:
        mine = None if node.mine == NO_MINE else node.mine
        if node.tool or mine or node.material in game.plan.unused:
            yield {"game": game.id, "material": node.material, "tool": node.tool, "mine": mine}


def _chat(game: CraftingGame, has_clock: bool) -> Iterator[Record]:
    for said in game.utterances:
        row = {
            "game": game.id,
            "speaker": said.speaker,
            "text": said.text,
            "second": said.second if has_clock else None,
        }
        if said.move:
            row |= {"move": said.move.name, **dict(zip(layout.ARGUMENTS, said.move.args, strict=False))}
        yield row


def _answers(game: CraftingGame, given: Submission, pop_up: int | None) -> Record:
    row: dict[str, object] = {"game": game.id, "speaker": given.player, "second": given.record.second, "pop_up": pop_up}
    row["status_material"], row["knowledge_material"] = given.subjects
    for task, form, answer in zip(MINDCRAFT_TOM_TASKS, given.record.forms, given.record.answers, strict=True):
        row |= {str(task): answer, f"{task}_about": form}
    return row


def _questions(game: CraftingGame) -> Iterator[Record]:
    for number, pair in enumerate(game.pairs, 1):
        for player in PLAYERS:
            yield _answers(game, Submission(player, pair.subjects, pair.record(player)), number)
    for given in game.unpaired:
        yield _answers(game, given, None)


def _settings(game: CraftingGame, corpus: Corpus) -> Record:
    plan = game.plan
    is_goal_unclear = plan.goal not in plan.recipes or plan.uses[plan.goal] or set(plan.unused) & plan.recipes.keys()
    return {
        "game": game.id,
        "split": corpus.splits[game.id],
        "duration": game.duration if corpus.environment.has_clock else None,
        "rules": layout.MINDCRAFT_RULES if plan.has_mindcraft_rules else None,
        "goal": plan.goal if is_goal_unclear else None,
        "simulated": layout.YES if corpus.simulated else None,
        "agent": game.agent,
    }


def _names(games: Sequence[CraftingGame]) -> list[Record]:
    aliases = {alias for game in games for alias in game.plan.lexicon.aliases}
    if all(game.plan.lexicon.is_minecraft for game in games):
        aliases |= NICKNAMES.items()
    return [{"material": material, "alias": alias} for alias, material in sorted(aliases, key=lambda pair: pair[::-1])]


def _sheets(corpus: Corpus) -> dict[str, list[Sequence[object]]]:
    """Each with its header. An optional table or column that would be empty is left out."""
    games = crafting_games(corpus.games)
    tables = {
        layout.PLANS: [row for game in games for row in _plan(game)],
        layout.CHAT: [row for game in games for row in _chat(game, corpus.environment.has_clock)],
        layout.NAMES: _names(games),
        layout.GAMES: [_settings(game, corpus) for game in games],
        layout.MATERIALS: [row for game in games for row in _materials(game)],
        layout.QUESTIONS: [row for game in games for row in _questions(game)],
    }
    sheets: dict[str, list[Sequence[object]]] = {}
    for table, rows in tables.items():
        columns = layout.TABLES[table]
        filled = [column for column in columns.optional if any(row.get(column) is not None for row in rows)]
        header = [*columns.required, *filled]
        if rows or table in layout.REQUIRED_TABLES:
            sheets[table] = [header, *([row.get(column) for column in header] for row in rows)]
    return sheets


def write_tables(corpus: Corpus, out: Path) -> None:
    """To a workbook if `out` ends in .xlsx, and else to a folder of CSV files."""
    if corpus.environment.name != CRAFTING.name:
        raise CpaError(
            f"{corpus.name} has {corpus.environment.name} games, and the tables hold crafting games. "
            "To share it, use `cpa pack --with-games`."
        )
    if out.suffix.lower() != ".xlsx":
        with new_folder(out) as folder:
            for table, rows in _sheets(corpus).items():
                write_csv(folder / f"{table}.csv", rows)
        return
    if out.exists():
        raise CpaError(f"{out}: already exists. Choose a new name.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as scratch:
        write_workbook(scratch, _sheets(corpus))
