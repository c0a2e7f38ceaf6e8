"""Crafting as an environment."""

from collections.abc import Sequence
from functools import lru_cache
from types import MappingProxyType

from cpa.core.drawing import Box, Colour, EdgeLabel, LayeredGraph
from cpa.core.environment import Environment, Extension
from cpa.core.tasks import Edge, Task
from cpa.core.view import View
from cpa.core.vocabulary import Vocabulary
from cpa.environments.crafting.browsing import CraftingBrowsing
from cpa.environments.crafting.features import CraftingFeatures
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.grounding import CraftingGrounding
from cpa.environments.crafting.plan import Node
from cpa.environments.crafting.play.rules import CraftingPlay
from cpa.environments.crafting.prompts import CraftingPrompts, OwnWordsPrompts
from cpa.environments.crafting.questions import ANSWERS
from cpa.environments.crafting.rules import RULES
from cpa.environments.crafting.slices import CraftingSlicing
from cpa.environments.crafting.vocabulary import MATERIALS, MOVES, NO_MINE, NOT_SURE, TOOLS, colour_of, spoken
from cpa.environments.crafting.wording import CraftingWording, OwnWordsWording


def _box(node: Node, is_hidden: bool) -> Box:
    role = "recipe hidden" if is_hidden else "crafted"
    if node.mine:
        role = "a starting material" if node.mine == NO_MINE else f"mined from {spoken(node.mine)}"
    about = [f"{spoken(node.material)}: {role}"]
    if node.tool:
        about.append(f"tool: {spoken(node.tool)}")
    return Box(node.material, spoken(node.material), colour_of(node.material), about=tuple(about))


def _tool_label(edge: Edge, tool: str) -> EdgeLabel:
    return EdgeLabel(edge, spoken(tool), f"tool: {spoken(tool)}")


class Crafting(Environment[CraftingGame]):
    name = "crafting"
    names: tuple[str, ...] = MATERIALS
    tools: tuple[str, ...] = TOOLS
    answers = ANSWERS
    modalities = MappingProxyType({"D": "chat text", "V": "video", "M": "move labels"})
    rules = RULES
    has_clock = True
    play = CraftingPlay
    extensions: tuple[type[Extension], ...] = (
        CraftingWording,
        CraftingBrowsing,
        CraftingSlicing,
        CraftingPrompts,
        CraftingFeatures,
        CraftingGrounding,
    )

    end_names = ("ingredient", "product")

    moves = MOVES

    def with_vocabulary(self, vocabulary: Vocabulary | None) -> "Crafting":
        return _own_words(vocabulary) if vocabulary else CRAFTING

    def allowed_answers(self, view: View, task: Task) -> Sequence[str]:
        if task is Task.INTENTION:  # The view may be of a corpus with other materials.
            return tuple(dict.fromkeys((*self.answers[task], *view.plan.materials)))
        return self.answers[task]

    def draw(self, game: CraftingGame, player: int | None) -> LayeredGraph:
        hidden = game.hidden[player - 1] if player else frozenset()
        boxes = tuple(_box(node, node.material in hidden) for node in game.plan.nodes)
        labels = tuple(_tool_label(edge, tool) for edge, tool in sorted(game.plan.edge_tools.items()) if tool)
        return LayeredGraph(boxes, game.plan.edges, labels)

    def spoken(self, name: str) -> str:
        return spoken(name)

    def colour(self, name: str) -> Colour:
        return colour_of(name)


class OwnWordsCrafting(Crafting):
    """Crafting with one corpus's materials and tools."""

    extensions = (OwnWordsWording, OwnWordsPrompts, *Crafting.extensions)

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.names = vocabulary.names
        self.tools = vocabulary.labels
        self.has_clock = vocabulary.has_clock
        self.answers = ANSWERS | {Task.INTENTION: (NOT_SURE, *self.names)}


@lru_cache(maxsize=64)
def _own_words(vocabulary: Vocabulary) -> Crafting:
    return OwnWordsCrafting(vocabulary)


CRAFTING = Crafting()
