"""One game's plan from its rows."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from cpa.core.errors import counted
from cpa.core.players import PLAYERS
from cpa.environments.crafting.plan import MOST_INGREDIENTS, Node, Plan, made_from
from cpa.environments.crafting.tables.cells import Tables
from cpa.environments.crafting.tables.layout import MATERIALS, MINDCRAFT_RULES, PLANS
from cpa.environments.crafting.tables.names import Materials, Speakers
from cpa.environments.crafting.vocabulary import NO_MINE
from cpa.files import limits
from cpa.files.tables import Row

Recipes = Mapping[str, Sequence[tuple[str, Row]]]  # By product, each ingredient with its row.


def _ingredients(recipes: Recipes) -> dict[str, tuple[str, ...]]:
    return {product: tuple(part for part, _ in parts) for product, parts in recipes.items()}


def _require_no_cycle(recipes: Recipes) -> None:
    try:
        TopologicalSorter(_ingredients(recipes)).prepare()
    except CycleError as error:
        cycle = error.args[1]  # Each goes into the next.
        rows = [dict(recipes[product])[part] for part, product in pairwise(cycle)]
        numbers = ", ".join(str(number) for number in sorted(row.number for row in rows))
        last = max(rows, key=lambda row: row.number)
        raise last.fault(
            f"the recipes form a cycle, {' → '.join(cycle)}. Correct or remove one of its rows: {numbers}."
        ) from None


def _goal(recipes: Recipes) -> str:
    ingredients = _ingredients(recipes)
    used = {part for parts in ingredients.values() for part in parts}
    ends = [product for product in recipes if product not in used]
    goal, *others = sorted(ends, key=lambda product: -len(made_from(ingredients, product)))
    if others:
        raise recipes[others[0]][0][1].fault(
            f"{others[0]!r} goes into nothing, and nor does {goal!r} (row {recipes[goal][0][1].number}), "
            "so the plan has two goals. Add the row that uses one of them, or correct its spelling."
        )
    return goal


def _require_sizes(recipes: Recipes, has_mindcraft_rules: bool) -> None:
    for product, parts in recipes.items():
        has = f"{product!r} has {counted(len(parts), 'ingredient')}"
        last_row = parts[-1][1]
        if has_mindcraft_rules and len(parts) != 2:
            raise last_row.fault(f"{has}, and MindCraft's rules allow two. Leave this game's `rules` blank in games.")
        if len(parts) > MOST_INGREDIENTS:
            raise last_row.fault(f"{has}, and the limit is {MOST_INGREDIENTS}. Split the recipe into two steps.")


def _hidden(recipes: Recipes, speakers: Speakers) -> tuple[frozenset[str], frozenset[str]]:
    lacking = {}
    for product, parts in recipes.items():
        rows = [row for _, row in parts]
        lacking[product] = Counter(map(speakers.lacking, rows)).most_common(1)[0][0]
        usual = next(row for row in rows if speakers.lacking(row) == lacking[product])
        for row in rows:
            if speakers.lacking(row) != lacking[product]:
                raise row.fault(
                    f"the recipe of {product!r} is half hidden: this row's hidden_from differs from that of row "
                    f"{usual.number}. A recipe is hidden whole, so give all its rows the same."
                )
    first, second = (frozenset(product for product in recipes if player in lacking[product]) for player in PLAYERS)
    return first, second


def _node(material: str, parts: Sequence[tuple[str, Row]], about: Mapping[str, Row]) -> Node:
    """`about` has the rows of the table of materials."""

    def stated(name: str, column: str) -> str | None:
        return about[name].name(column) or None if name in about else None

    if not parts:
        return Node(material, stated(material, "tool"), mine=stated(material, "mine") or NO_MINE)
    tools = ((part, row.name("tool")) for part, row in parts)
    own_tools = tuple((part, tool) for part, tool in tools if tool and tool != stated(part, "tool"))
    return Node(material, stated(material, "tool"), recipe=tuple(part for part, _ in parts), recipe_tools=own_tools)


def _has_mindcraft_rules(settings: Row) -> bool:
    rules = settings.name("rules").lower()
    if rules not in ("", MINDCRAFT_RULES):
        raise settings.fault(f"{rules[:60]!r} are no rules that we know. Write {MINDCRAFT_RULES}, or leave it blank.")
    return bool(rules)


def read_plan(
    tables: Tables, settings: Row, materials: Materials, speakers: Speakers
) -> tuple[Plan, tuple[frozenset[str], frozenset[str]]]:
    """The whole plan, and the products hidden from each player. `settings` is the game's row in the table of games."""
    recipes: dict[str, list[tuple[str, Row]]] = defaultdict(list)
    for row in tables[PLANS]:
        recipes[materials.named(row, "product")].append((materials.named(row, "ingredient"), row))
    hidden = _hidden(recipes, speakers)
    has_mindcraft_rules = _has_mindcraft_rules(settings)
    if not has_mindcraft_rules:  # Only there does the order mean something: which block lies below.
        recipes = {product: sorted(dict(parts).items()) for product, parts in recipes.items()}
    _require_no_cycle(recipes)
    _require_sizes(recipes, has_mindcraft_rules)

    goal = materials.named(settings, "goal") if settings.name("goal") else _goal(recipes)
    if not has_mindcraft_rules and any(goal in parts for parts in _ingredients(recipes).values()):
        raise settings.fault(f"the goal {goal!r} is an ingredient of something else. Name the last product.")
    about = {materials.named(row, "material"): row for row in tables[MATERIALS]}
    names = dict.fromkeys([goal, *recipes, *(part for parts in recipes.values() for part, _ in parts), *about])
    if len(names) > limits.TABLE_NODES:
        problem = (
            f"the plan has {len(names)} materials, and the limit is {limits.TABLE_NODES}. Split it into two games."
        )
        raise tables[PLANS][-1].fault(problem)
    nodes = tuple(_node(name, recipes.get(name, ()), about) for name in names)
    return Plan(nodes, materials.lexicon(names), has_mindcraft_rules), hidden
