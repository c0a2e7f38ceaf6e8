"""A crafting plan, whole or as one player is shown it."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from cpa.core.events import Utterance
from cpa.core.tasks import Edge
from cpa.environments.crafting.lexicon import MINECRAFT_NAMES, CraftingMessage, Lexicon
from cpa.environments.crafting.vocabulary import spoken

Recipe = tuple[str, ...]  # The product, then its ingredients by name.

MAX_USES = 4  # In MindCraft, no material serves more recipes than this.
MOST_INGREDIENTS = 6


@dataclass(frozen=True)
class Node:
    material: str
    tool: str | None = None
    mine: str | None = None  # Set for a starting material.
    recipe: tuple[str, ...] | None = None  # In MindCraft (bottom, top). None if mined or hidden.
    # By ingredient, where a recipe names another tool than the ingredient's own. They are hidden with the recipe.
    recipe_tools: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Plan:
    """Nodes are kept goal first, then by name: the order of a plan file would give hidden recipes away."""

    nodes: tuple[Node, ...]
    lexicon: Lexicon = MINECRAFT_NAMES
    # MindCraft's: every recipe has two ingredients, and `MAX_USES` holds. Otherwise a hidden recipe may have any size.
    has_mindcraft_rules: bool = True

    def __post_init__(self) -> None:
        goal, *rest = self.nodes
        object.__setattr__(self, "nodes", (goal, *sorted(rest, key=lambda node: node.material)))
        if twice := [name for name, count in Counter(self.materials).items() if count > 1]:
            raise ValueError(f"{twice[0]} is in the plan twice")
        if strangers := {ingredient for ingredient, _ in self.edges} - set(self.materials):
            raise ValueError(f"{min(strangers)} is an ingredient but not in the plan")
        try:
            TopologicalSorter(self.recipes).prepare()
        except CycleError as error:
            raise ValueError(f"the recipes form a cycle: {' -> '.join(error.args[1])}") from None

    @property
    def goal(self) -> str:
        return self.nodes[0].material

    @cached_property
    def materials(self) -> tuple[str, ...]:
        return tuple(node.material for node in self.nodes)

    @cached_property
    def recipes(self) -> dict[str, tuple[str, ...]]:
        return {node.material: node.recipe for node in self.nodes if node.recipe}

    @cached_property
    def tools(self) -> dict[str, str | None]:
        return {node.material: node.tool for node in self.nodes}

    @cached_property
    def edge_tools(self) -> dict[Edge, str | None]:
        usual = {edge: self.tools[edge[0]] for edge in self.edges}
        return usual | {(part, node.material): tool for node in self.nodes for part, tool in node.recipe_tools}

    @property
    def recipe_sizes(self) -> range:
        """The numbers of ingredients that a hidden recipe may have."""
        return range(2, 3) if self.has_mindcraft_rules else range(1, MOST_INGREDIENTS + 1)

    @property
    def most_uses(self) -> int:
        return MAX_USES if self.has_mindcraft_rules else len(self.nodes)

    @cached_property
    def mined(self) -> tuple[str, ...]:
        return tuple(node.material for node in self.nodes if node.mine)

    @cached_property
    def hidden(self) -> tuple[str, ...]:
        """The products whose recipe is not shown."""
        return tuple(node.material for node in self.nodes if not node.mine and not node.recipe)

    @cached_property
    def edges(self) -> frozenset[Edge]:
        return frozenset((part, product) for product, parts in self.recipes.items() for part in parts)

    @cached_property
    def contents(self) -> dict[str, set[str]]:
        """For each material: itself, and all that the known recipes put into it."""
        return {material: made_from(self.recipes, material) for material in self.materials}

    @cached_property
    def uses(self) -> Counter[str]:
        """Each material's out-degree."""
        return Counter(ingredient for ingredient, _ in self.edges)

    @cached_property
    def unused(self) -> tuple[str, ...]:
        """Materials, the goal aside, that no known recipe takes."""
        return tuple(material for material in self.materials[1:] if not self.uses[material])

    @property
    def sources(self) -> tuple[str, ...]:
        return self.materials

    @property
    def targets(self) -> tuple[str, ...]:
        return self.materials

    def unknown_edges(self) -> list[Edge]:
        """OMK's candidates (Bortoletto et al. 2024, section 4.2). Degrees are those of the player's own plan."""
        # Recipes are hidden whole, so the crafted materials with in-degree <= 1 are the hidden ones.
        free = [material for material in self.materials if self.uses[material] < self.most_uses]
        return [(ingredient, product) for product in self.hidden for ingredient in free if ingredient != product]

    def read(self, said: Utterance) -> CraftingMessage:
        return CraftingMessage(said.second, said.speaker, said.text, said.move, self.materials, self.lexicon)

    def hiding(self, products: Collection[str]) -> "Plan":
        nodes = (replace(n, recipe=None, recipe_tools=()) if n.material in products else n for n in self.nodes)
        return replace(self, nodes=tuple(nodes))


def made_from(recipes: Mapping[str, tuple[str, ...]], material: str) -> set[str]:
    """`material` and all that goes into it."""
    found, waiting = set(), [material]
    while waiting:
        if (next_one := waiting.pop()) not in found:
            found.add(next_one)
            waiting += recipes.get(next_one, ())
    return found


def recipe_text(product: str, ingredients: Iterable[str]) -> str:
    return f"{spoken(product)} = {' + '.join(map(spoken, ingredients))}"
