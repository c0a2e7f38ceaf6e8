"""Crafting as an environment."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import Any

from cpa.core.drawing import Box, Colour, EdgeLabel, LayeredGraph
from cpa.core.encoding import Encoding
from cpa.core.environment import Environment, hidden_from
from cpa.core.errors import listed
from cpa.core.events import Message
from cpa.core.grounding import Grounding
from cpa.core.players import PLAYERS
from cpa.core.tasks import Edge, Task
from cpa.core.view import View
from cpa.core.vocabulary import Vocabulary
from cpa.environments.crafting import search, slices, summary
from cpa.environments.crafting.features import CraftingFeatures
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.plan import Node
from cpa.environments.crafting.play.rules import CraftingPlay
from cpa.environments.crafting.prompts import CraftingPrompts, OwnWordsPrompts
from cpa.environments.crafting.questions import ANSWERS
from cpa.environments.crafting.rules import RULES
from cpa.environments.crafting.vocabulary import (
    ARGUMENTS,
    MATERIALS,
    MINES,
    MOVE_WORDS,
    MOVES,
    NO_MINE,
    NOT_SURE,
    STATES_RECIPE,
    TOOLS,
    colour_of,
    spoken,
)

_NOTES = {
    "human-moves": "human-moves is no benchmark. Its move labels describe people's chat, but its plans were derived "
    "from that chat and its text comes from templates, so listening pays more here than it may on the real logs.",
    "human-chat": "People's chat, reconstructed plans. Which player lacked each recipe was partly guessed, so scores "
    "on what the partner lacks (PMK) are uncertain, and cannot show whether the in-game answers help there.",
}
# By content, since a co-author's copy may have any name.
_NAMES = {"172f05d8bd60b446": "human-chat", "a724e923ca3c2812": "human-moves"}
_ARROWS = "The players make the item on top, and each lacks some recipes. An arrow runs from ingredient to product."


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
    tasks = tuple(Task)
    answers = ANSWERS
    modalities = MappingProxyType({"D": "chat text", "V": "video", "M": "move labels"})
    rules = RULES
    measures = slices.MEASURES
    prompts = CraftingPrompts()
    has_clock = True
    asks_at_the_end = False
    is_the_papers = True
    play = CraftingPlay

    end_names = ("ingredient", "product")
    introduction = "In **MindCraft**, two players each hold part of a crafting plan and chat to finish it."
    edges_note = f"{_ARROWS} The tab on a material names its tool."
    timeline_note = "On the slider a dot is a message, a star a stated recipe, and a diamond an in-game question."
    scores_note = (
        "Move labels are notes on what each message does. They were written with the plan in view and know more "
        "than was said, so a score from them is an upper bound. "
        "A rule that reads no chat shows what the plan's shape alone gives away."
    )
    moves_caution = "were written with the plan in view, so they can give the answer away"
    questions_note = (
        "The players have no score here: that takes a question which both have answered, and there is none."
    )

    moves = MOVES
    move_arguments = ARGUMENTS
    moves_help = "It reads the move and its materials, of which a recipe's product comes first."
    key_move = STATES_RECIPE

    @cached_property
    def features(self) -> CraftingFeatures:
        return CraftingFeatures(self.names, self.tools)

    @cached_property
    def grounding(self) -> Grounding:
        from cpa.environments.crafting.grounding import CraftingGrounding  # It loads NumPy.

        return CraftingGrounding(self.features, self.moves)

    def with_vocabulary(self, vocabulary: Vocabulary | None) -> "Crafting":
        return _own_words(vocabulary) if vocabulary else CRAFTING

    def encoding(self, games: Sequence[CraftingGame]) -> Encoding:
        from cpa.environments.crafting.play.encoding import CraftingEncoding  # It loads NumPy.

        return CraftingEncoding(max(len(game.plan.nodes) for game in games))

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

    def move_name(self, name: str) -> str:
        return MOVE_WORDS.get(name, name)

    def colour(self, name: str) -> Colour:
        return colour_of(name)

    def note(self, name: str, digest: str, game_ids: Collection[str]) -> str:
        return _NOTES.get(name) or _NOTES.get(_NAMES.get(digest, ""), "")

    def lacks(self, game: CraftingGame, player: int) -> str:
        products = list(map(spoken, game.view(player).plan.hidden))
        recipes = "the recipes" if len(products) > 1 else "the recipe"
        return f"{recipes} for {listed(products)}" if products else "nothing"

    def plan_lines(self, game: CraftingGame) -> list[str]:
        return [
            f"{product} = {' + '.join(parts)}" + hidden_from([n for n in PLAYERS if product in game.hidden[n - 1]])
            for product, parts in game.plan.recipes.items()
        ]

    def summary(self, game: CraftingGame) -> dict[str, Any]:
        return summary.summary(game)

    def details(self, game: CraftingGame) -> dict[str, Any]:
        return summary.details(game)

    def exchange(self, game: CraftingGame, player: int) -> list[Message]:
        """The first message with all ingredients of a hidden recipe, after the player's question if there is one."""
        for place, said in enumerate(game.messages):
            for product in game.view(player).plan.hidden:
                if said.speaker != player and set(game.plan.recipes[product]) <= set(said.names):
                    before = game.messages[max(place - 3, 0) : place]
                    asked = [message for message in before if message.speaker == player and message.names == (product,)]
                    return [*asked[-1:], said]
        return []

    def find(self, game: CraftingGame, query: str, within: str) -> str | None:
        return search.find(game, query, within, tuple(self.names))

    def view_slices(self, game: CraftingGame, player: int, task: Task) -> Mapping[str, str | None]:
        return slices.view_slices(game, player, task)

    def question_slices(self, game: CraftingGame, player: int, task: Task) -> Sequence[Mapping[str, str]]:
        return slices.question_slices(game, player, task)

    def edge_facts(self, game: CraftingGame, edge: Edge) -> Mapping[str, object]:
        return slices.talk_of(game).get(edge[1], slices.Talk())._asdict()


class OwnWordsCrafting(Crafting):
    """Crafting with one corpus's materials and tools."""

    introduction = "In these games, two players each hold part of a crafting plan and chat to finish it."
    prompts = OwnWordsPrompts()

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.names = vocabulary.names
        self.tools = vocabulary.labels
        self.has_clock = vocabulary.has_clock
        self.answers = ANSWERS | {Task.INTENTION: (NOT_SURE, *self.names)}
        self.move_arguments = (*self.names, *MINES, *self.tools)
        if not self.tools:
            self.edges_note = _ARROWS


@lru_cache(maxsize=64)
def _own_words(vocabulary: Vocabulary) -> Crafting:
    return OwnWordsCrafting(vocabulary)


CRAFTING = Crafting()
