"""Finds games by their chat or their plan. A material is found however the query or a player spelt it."""

from dataclasses import dataclass

from cpa.core.events import Mention
from cpa.environments.crafting.game import CraftingGame
from cpa.environments.crafting.plan import Plan, recipe_text
from cpa.environments.crafting.vocabulary import MATERIALS, spoken


def _mentions(text: str, plan: Plan) -> list[Mention]:
    """In a query, "goal" is a word like any other, so the plan is given a goal with no name."""
    materials = MATERIALS if plan.lexicon.is_minecraft else plan.materials
    return [mention for mention in plan.lexicon.find(text, ("", *materials)) if mention.name]


@dataclass(frozen=True)
class Query:
    materials: frozenset[str]
    words: tuple[str, ...]  # What is left of it.

    @staticmethod
    def of(text: str, plan: Plan) -> "Query":
        named = _mentions(text, plan)
        for _, start, end in reversed(named):
            text = f"{text[:start]} {text[end:]}"
        return Query(frozenset(mention.name for mention in named), tuple(text.lower().split()))

    def finds(self, text: str, materials: set[str]) -> bool:
        return self.materials <= materials and all(word in text.lower() for word in self.words)


def _chat_line(game: CraftingGame, query: Query) -> str | None:
    for said in game.messages:
        named = {mention.name for mention in _mentions(said.text, game.plan)}
        # The game's own reading knows, say, that "green" is its lime wool. "Goal" names nothing that was searched for.
        named |= {
            m.name for m in said.mentions if not said.text[m.start : m.end].lower().startswith(("goal", "target"))
        }
        if query.finds(said.text, named):
            return said.text
    return None


def _plan_line(game: CraftingGame, query: Query) -> str | None:
    recipes = [(recipe_text(made, parts), {made, *parts}) for made, parts in game.plan.recipes.items()]
    whole = ", ".join(map(spoken, game.plan.materials)), set(game.plan.materials)
    return next((line for line, materials in (*recipes, whole) if query.finds(line, materials)), None)


def find(game: CraftingGame, text: str, within: str) -> str | None:
    line_of = _chat_line if within == "chat" else _plan_line
    return line_of(game, Query.of(text, game.plan))
