"""Deals the tables' rows to their games. A row that may belong to another game stops the load."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from cpa.core.errors import counted, suggest
from cpa.core.tasks import Edge
from cpa.environments.crafting.tables.cells import Tables, required
from cpa.environments.crafting.tables.layout import CHAT, GAMES, NAMES, PLANS, TABLES
from cpa.files.tables import Row


def _game_of(row: Row) -> str:
    row.require_values(["game"])
    return required(row, "game")


def _require_whole_ids(rows: Sequence[Row]) -> None:
    """A round id is meant so if another of its length has all its digits."""
    whole = {len(row.text("game")) for row in rows if row.text("game").isdigit() and not row.looks_rounded("game")}
    for row in rows:
        if row.looks_rounded("game") and not (row.text("game").isdigit() and len(row.text("game")) in whole):
            raise row.rounded("game")


def _edges(rows: Sequence[Row]) -> set[Edge]:
    return {(row.text("ingredient").casefold(), row.text("product").casefold()) for row in rows}


def _may_complete(piece: set[Edge], plan: set[Edge], *, has_chat: bool) -> bool:
    """Whether a few edges may have strayed from this plan: it lacks them, and they join on to it."""
    if len(piece) >= len(plan) or not piece.isdisjoint(plan):
        return False
    ingredients = {ingredient for ingredient, _ in plan}
    goals = {product for _, product in plan} - ingredients
    if has_chat:  # The same slip in both tables is rare, and a small game with another's goal is not.
        return all(product in ingredients for _, product in piece)
    return any(product in ingredients | goals or ingredient in goals for ingredient, product in piece)


def _require_no_stray_recipes(games: Mapping[str, Tables]) -> None:
    """A slip in a game's name makes a game that has no chat, or a plan of one row."""
    plans = {name: _edges(tables[PLANS]) for name, tables in games.items()}
    for name, tables in games.items():
        has_chat = bool(tables[CHAT])
        if tables[GAMES] or (has_chat and len(plans[name]) > 1):
            continue
        if owners := [other for other, plan in plans.items() if _may_complete(plans[name], plan, has_chat=has_chat)]:
            row = tables[PLANS][0]
            nearest = min(owners, key=lambda owner: min(abs(own.number - row.number) for own in games[owner][PLANS]))
            raise row.fault(
                f"the game {name[:60]!r} has no chat or hardly a plan, and this row would fit the plan of "
                f"{nearest[:60]!r}. Correct its name. If it is a game of its own, list it in the table {GAMES}."
            )


def _require_one_spelling(rows: Sequence[Row]) -> None:
    first = rows[0]
    for row in rows:
        if row.text("game") != first.text("game"):
            raise row.fault(
                f"the game {row.text('game')!r} is the same number as {first.text('game')!r} in row {first.number}. "
                "Spell one game alike in all rows, and give two games different names."
            )


def by_game(tables: Tables, warnings: list[str]) -> dict[str, Tables]:
    """Each game's own rows, in the order of the games' names."""
    games: dict[str, dict[str, list[Row]]] = defaultdict(lambda: {table: [] for table in TABLES})
    for table in (PLANS, CHAT):
        _require_whole_ids(tables[table])
    for row in tables[PLANS]:
        games[_game_of(row)][PLANS].append(row)
    for table in (table for table in TABLES if table not in (PLANS, NAMES)):
        strays: dict[str, list[Row]] = defaultdict(list)
        for row in tables[table]:
            game = _game_of(row)
            (games[game][table] if game in games else strays[game]).append(row)
        for game, rows in strays.items():
            remedy = f"Add its plan, or correct the name. {suggest(game, games)}".strip()
            problem = f"the game {game[:60]!r} is unknown, since it has no plan. Left out: {counted(len(rows), 'row')}."
            warnings.append(str(rows[0].fault(f"{problem} {remedy}")))
    for own in games.values():
        _require_one_spelling(own[PLANS])
    _require_no_stray_recipes(games)
    in_order = sorted(games, key=lambda game: game.zfill(12) if game.isdigit() else game)
    return {game: games[game] for game in in_order}
