"""Reads and writes plan_<game>.json."""

from pathlib import Path
from typing import Any

from cpa.core.errors import FormatError
from cpa.core.players import PLAYERS
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.plan import Node, Plan
from cpa.environments.crafting.vocabulary import MATERIALS, MINES, TOOLS
from cpa.files import limits
from cpa.files.text import known_name, line_of, read_json

HIDDEN = [[-1, -1]]
_REQUIRED = ("materials", "mines", "full", "player1", "player2")


def read_plan(path: Path) -> tuple[Plan, tuple[frozenset[str], frozenset[str]]]:
    """The full plan, and the products hidden from each player."""
    data = read_json(path)
    if not isinstance(data, dict):
        raise FormatError(
            path,
            "is a bare list with no material names or player views. "
            f"Use the plan saved with the game, an object with {', '.join(_REQUIRED)}.",
        )
    for key in _REQUIRED:
        if not isinstance(data.get(key), list):
            raise FormatError(path, f"has no list {key!r}. A plan needs {', '.join(_REQUIRED)}.")
    size = len(data["full"])
    if not 1 <= size <= limits.PLAN_NODES:
        raise FormatError(path, f"has {size} nodes. A plan must have 1 to {limits.PLAN_NODES}.")
    if len(data["materials"]) < size:
        raise FormatError(path, f"names {len(data['materials'])} materials for {size} nodes. Add the others.")
    names = [known_name(name, MATERIALS, "material", path) for name in data["materials"][:size]]
    try:
        plan = Plan(tuple(_nodes(data, names, path)))
        return plan, (_hidden(data, "player1", names), _hidden(data, "player2", names))
    except ValueError as error:
        raise FormatError(path, f"{error}. Correct the plan.", line_of(path, '"full"')) from None


def _make(node: Any, size: int, where: str) -> list[list[int]]:
    match node:
        case {"make": []}:
            return []
        case {"make": [[int(a), int(b)]]} if a == b == -1 or (0 <= a < size and 0 <= b < size):
            return [[a, b]]
    raise ValueError(f'{where} needs "make" to be [], [[-1, -1]] or [[a, b]] with nodes from 0 to {size - 1}')


def _nodes(data: dict[str, Any], names: list[str], path: Path) -> list[Node]:
    mines = iter(data["mines"])
    nodes = []
    for index, (name, node) in enumerate(zip(names, data["full"], strict=True)):
        where = f"node {index} of 'full'"
        make = _make(node, len(names), where)
        if make == HIDDEN:
            raise ValueError(f"{where} is hidden, but the full plan must show every recipe")
        match node.get("tools"), data.get("tools"):
            case (_, None) | ([], _):
                tool = None  # Early plans do not name their tools.
            case [int(k), *_], list(tools) if 0 <= k < len(tools):
                tool = known_name(tools[k], TOOLS, "tool", path)
            case _:
                raise ValueError(f'{where} needs "tools" to be [k], with k a place in the list of tools')
        if make:
            nodes.append(Node(name, tool, recipe=(names[make[0][0]], names[make[0][1]])))
        else:
            mine = next(mines, None)
            if mine is None:
                raise ValueError(f"{where} is mined, but the list of mines has run out")
            nodes.append(Node(name, tool, mine=known_name(mine, MINES, "mine", path)))
    return nodes


def _hidden(data: dict[str, Any], key: str, names: list[str]) -> frozenset[str]:
    if len(data[key]) != len(names):
        raise ValueError(f"{key!r} has {len(data[key])} nodes and 'full' has {len(names)}")
    hidden = set()
    for index, (node, full) in enumerate(zip(data[key], data["full"], strict=True)):
        make = _make(node, len(names), f"node {index} of {key!r}")
        if make == HIDDEN and full["make"]:
            hidden.add(names[index])
        elif [sorted(pair) for pair in make] != [sorted(pair) for pair in full["make"]]:
            raise ValueError(f"node {index} of {key!r} disagrees with the full plan")
    return frozenset(hidden)


def plan_json(game: CraftingGame) -> dict[str, Any]:
    plan = game.plan

    def nodes(shown: Plan) -> list[dict[str, Any]]:
        def make(node: Node) -> list[list[int]]:
            if node.recipe:
                return [[plan.materials.index(part) for part in node.recipe]]
            return [] if node.mine else HIDDEN

        return [{"make": make(n), "tools": [TOOLS.index(n.tool)] if n.tool else []} for n in shown.nodes]

    mines = [node.mine for node in plan.nodes if node.mine]
    return {
        "materials": [*plan.materials, *(name for name in MATERIALS if name not in plan.materials)],
        "mines": [*mines, *(name for name in MINES if name not in mines)],
        "tools": list(TOOLS),
        "full": nodes(plan),
        **{f"player{player}": nodes(game.view(player).plan) for player in PLAYERS},
    }
